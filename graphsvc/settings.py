"""Settings, read from GRAPHSVC_* variables. docs/running.md describes each."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

import platformdirs
from pydantic import (
    Field,
    FilePath,
    HttpUrl,
    NonNegativeFloat,
    SecretStr,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

# The reader's own vectors.
OWN_EMBEDDER = "graphsvc"
# The default of formats 3 and 4.
FORMER_EMBEDDER = "intfloat/e5-small-v2"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="GRAPHSVC_", env_ignore_empty=True, hide_input_in_errors=True
    )

    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("graphsvc"))
    cache_dir: Path = Field(default_factory=lambda: platformdirs.user_cache_path("graphsvc"))

    neo4j_uri: str | None = None
    neo4j_user: str = "neo4j"
    neo4j_password: SecretStr = SecretStr("")
    neo4j_database: str = "neo4j"
    neo4j_allow_query_log: bool = False

    java_home: Path | None = None
    neo4j_heap_mb: int | None = Field(None, ge=256)
    neo4j_page_cache_mb: int | None = Field(None, ge=16)

    embedding_model: str = OWN_EMBEDDER
    embedding_revision: str | None = None
    embedding_url: HttpUrl | None = None
    embedding_key: SecretStr | None = None
    embedding_timeout_seconds: float = Field(30, gt=0)
    embedding_query_prefix: str | None = None
    embedding_passage_prefix: str | None = None
    rerank_model: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    rerank_revision: str | None = None
    ranking_weights: FilePath | None = None
    spacy_model: str = "en_core_web_sm"

    llm_url: HttpUrl | None = None
    llm_model: str | None = None
    llm_key: SecretStr | None = None
    llm_timeout_seconds: float = Field(300, gt=0)
    proxy: bool = False
    consolidate: bool = False
    consolidate_seconds: float = Field(10, gt=0)
    consolidate_daily_tokens: int = Field(1_000_000, ge=0)
    mask_secrets: bool = True

    wipe_base: float = Field(0.55, gt=0, le=1)
    wipe_slope: float = Field(0.005, ge=0, le=1)
    context_window: int = Field(32_768, ge=1)

    max_runs: int = Field(32, ge=0)
    max_attempts: int = Field(3, ge=1)
    lease_seconds: float = Field(20, ge=1)
    run_retention_days: float | None = Field(None, gt=0, le=36_500)
    run_retention_count: int | None = Field(None, ge=1, le=10**9)
    catch_up_seconds: float = Field(3_600, ge=0, le=10**9)
    webhook_allow: Annotated[list[str], NoDecode] = []
    webhook_timeout_seconds: float = Field(15, gt=0)
    webhook_retry_seconds: Annotated[list[NonNegativeFloat], NoDecode] = [
        1, 5, 30, 300, 1_800, 7_200, 18_000, 36_000
    ]  # fmt: skip

    upkeep_seconds: float = Field(3_600, ge=1)
    archive_days: float = Field(90, ge=0, le=36_500)
    trace_text: bool = False

    admin_key: SecretStr | None = None
    mcp_any_user: bool = False
    allowed_origins: Annotated[list[str], NoDecode] = []
    rate_limit: int = Field(200, ge=0)
    max_requests: int = Field(256, ge=1)
    query_seconds: float = Field(60, gt=0)

    log_format: Literal["json", "text"] | None = None
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"

    @model_validator(mode="after")
    def _names_its_embedder(self) -> Self:
        """The reader has no endpoint, revision or prefix, so those are settings of e5-small-v2."""
        prefixes = self.embedding_query_prefix, self.embedding_passage_prefix
        is_adjusted = any((self.embedding_url, self.embedding_revision, *prefixes))
        if is_adjusted and self.embedding_model == OWN_EMBEDDER:
            self.embedding_model = FORMER_EMBEDDER
        return self

    @field_validator("consolidate")
    @classmethod
    def _has_model(cls, is_on: bool, info: ValidationInfo) -> bool:
        if is_on and not (info.data.get("llm_url") and info.data.get("llm_model")):
            raise ValueError("it needs GRAPHSVC_LLM_URL and GRAPHSVC_LLM_MODEL")
        return is_on

    @field_validator("proxy")
    @classmethod
    def _has_upstream(cls, is_on: bool, info: ValidationInfo) -> bool:
        if is_on and not info.data.get("llm_url"):
            raise ValueError("it needs GRAPHSVC_LLM_URL")
        return is_on

    @field_validator("allowed_origins")
    @classmethod
    def _origins(cls, given: list[str]) -> list[str]:
        origins = [each.lower().rstrip("/") for each in given]
        for each in origins:
            if not re.fullmatch(r"[a-z][a-z\d+.-]*://[^/*?#@]+", each):
                raise ValueError(f"{each} is not an origin, such as https://app.example.com")
        return [re.sub(r"^(https://.*):443$|^(http://.*):80$", r"\1\2", each) for each in origins]

    @field_validator("allowed_origins", "webhook_allow", "webhook_retry_seconds", mode="before")
    @classmethod
    def _listed(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("data_dir", "cache_dir", "java_home")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().resolve()
