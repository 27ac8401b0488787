"""What mem0's client sends. An option that is not here is refused, and never ignored."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from graphsvc.shared.errors import InvalidInputError
from graphsvc.shared.limits import MAX_BATCH, MAX_HITS, MAX_INT, MAX_PAGE


class NotSupportedError(InvalidInputError):
    def __init__(self, what: str) -> None:
        super().__init__(f"{what} is not supported by graphsvc. Its docs/mem0.md says what is.")


class _Input(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    # These choose among versions of mem0's own service, and change nothing here.
    version: Any = None
    output_format: Any = None
    async_mode: Any = None
    source: Any = None

    @classmethod
    def of(cls, given: dict[str, Any]) -> Self:
        """An option that is off asks for nothing, whatever its name."""
        asked = {k: v for k, v in given.items() if k in cls.model_fields or v not in (None, False)}
        try:
            return cls.model_validate(asked)
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"]))
            if first["type"] == "extra_forbidden":
                raise NotSupportedError(f"The option {field}") from None
            raise InvalidInputError(f"{first['msg']}.", field) from None


class Ids(_Input):
    user_id: str | None = None
    agent_id: str | None = None
    app_id: str | None = None
    run_id: str | None = None
    filters: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None

    @property
    def ids(self) -> dict[str, str]:
        names = {"user_id", "agent_id", "app_id", "run_id"}
        return self.model_dump(include=names, exclude_none=True)

    def conditions(self) -> list[dict[str, Any]]:
        """All that the call filters by, each part as a filter."""
        parts = self.ids, self.filters, self.metadata and {"metadata": self.metadata}
        return [each for each in parts if each]


class Message(BaseModel):
    role: str = "user"
    content: str | list[dict[str, Any]] | dict[str, Any] | None = None
    name: str | None = None

    @property
    def text(self) -> str:
        if not isinstance(self.content, list | dict):
            return (self.content or "").strip()
        parts = self.content if isinstance(self.content, list) else [self.content]
        if other := next((each for each in parts if each.get("type") != "text"), None):
            raise NotSupportedError(f"Content of the type {other.get('type')}")
        return "\n".join(str(each.get("text") or "") for each in parts).strip()


class Add(Ids):
    messages: list[Message] = Field(min_length=1, max_length=MAX_BATCH)
    infer: bool = True
    timestamp: datetime | None = None
    expiration_date: date | None = None


class _Listing(Ids):
    fields: list[str] | None = None
    latest_only: bool = False


class Search(_Listing):
    query: str
    top_k: int | None = Field(None, ge=1, le=MAX_HITS)
    limit: int = Field(10, ge=1, le=MAX_HITS)
    threshold: float = Field(0, ge=0, le=1)
    rerank: bool = False
    # Keywords are always searched.
    keyword_search: bool = True


class GetAll(_Listing):
    page: int = Field(1, ge=1, le=MAX_INT)
    page_size: int | None = Field(None, ge=1, le=MAX_PAGE)
    top_k: int = Field(100, ge=1, le=MAX_PAGE)
    start_date: str | None = None
    end_date: str | None = None

    def conditions(self) -> list[dict[str, Any]]:
        bounds = {"gte": self.start_date, "lte": self.end_date}
        dated = [{"created_at": {name: value}} for name, value in bounds.items() if value]
        return [*super().conditions(), *dated]


class Update(_Input):
    text: str | None = None
    metadata: dict[str, Any] | None = None
    expiration_date: date | None = None


class Delete(_Input):
    delete_linked: bool = False


def end_of(day: date | None) -> datetime | None:
    """mem0 keeps a memory through the whole of its last day."""
    if day is None:
        return None
    return datetime.combine(min(day, date(9999, 1, 1)), time(), UTC) + timedelta(days=1)
