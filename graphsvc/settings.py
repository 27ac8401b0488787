"""Settings, read from GRAPHSVC_* variables. docs/running.md describes each."""

from pathlib import Path

import platformdirs
from pydantic import Field, FilePath, HttpUrl, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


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

    java_home: Path | None = None
    neo4j_heap_mb: int = Field(768, ge=256)
    neo4j_page_cache_mb: int = Field(384, ge=16)

    embedding_model: str = "intfloat/e5-small-v2"
    embedding_url: HttpUrl | None = None
    embedding_key: SecretStr | None = None
    embedding_query_prefix: str | None = None
    embedding_passage_prefix: str | None = None
    rerank_model: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    ranking_weights: FilePath | None = None
    spacy_model: str = "en_core_web_sm"

    admin_key: SecretStr | None = None

    @field_validator("data_dir", "cache_dir", "java_home")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().resolve()
