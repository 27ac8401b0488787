"""What callers pass in, each with its check."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from graphsvc import limits
from graphsvc.errors import InvalidInputError, LimitExceededError
from graphsvc.limits import check_id, check_range, check_size, check_text, checked_time
from graphsvc.memory.metadata import Metadata, check_metadata, tags
from graphsvc.memory.records import Layer


@dataclass(frozen=True, kw_only=True)
class _Stored:
    text: str
    metadata: Metadata | None = None
    occurred_at: datetime | None = None
    external_id: str | None = None

    def check(self, field: str) -> None:
        check_text(self.text, f"{field}.text")
        check_metadata(self.metadata, f"{field}.metadata")
        checked_time(self.occurred_at, f"{field}.occurredAt")
        check_id(self.external_id, f"{field}.externalId")


@dataclass(frozen=True, kw_only=True)
class NewMemory(_Stored):
    layer: Layer = Layer.GRAPH
    kind: str = "fact"
    confidence: float = 1.0
    expires_at: datetime | None = None
    supersedes: str | None = None

    def check(self, field: str) -> None:
        super().check(field)
        check_id(self.kind, f"{field}.kind")
        check_id(self.supersedes, f"{field}.supersedes")
        checked_time(self.expires_at, f"{field}.expiresAt")
        if not 0 <= self.confidence <= 1:
            raise InvalidInputError("must be between 0 and 1.", f"{field}.confidence")


@dataclass(frozen=True, kw_only=True)
class NewTurn(_Stored):
    role: str = "user"
    speaker: str | None = None
    tool_call_ids: Sequence[str] | None = None

    def check(self, field: str) -> None:
        super().check(field)
        check_id(self.role, f"{field}.role")
        check_id(self.speaker, f"{field}.speaker")
        check_ids(self.tool_call_ids or (), f"{field}.toolCallIds")


@dataclass(frozen=True, kw_only=True)
class Filter:
    """An empty list allows nothing; an absent one allows all. Both ends of a time are included."""

    layers: Sequence[Layer] | None = None
    kinds: Sequence[str] | None = None
    metadata: Metadata | None = None
    since: datetime | None = None
    until: datetime | None = None
    as_of: datetime | None = None

    def parameters(self, held_at: datetime | None) -> dict[str, Any]:
        """The `$filter` of a query. With no `asOf`, it hides what was superseded by `held_at`."""
        check_metadata(self.metadata, "filter.metadata")
        check_ids(self.kinds or (), "filter.kinds")
        as_of = _in_utc(self.as_of, "filter.asOf")
        ends = filter(None, (_in_utc(self.until, "filter.until"), as_of))
        return {
            "layers": None if self.layers is None else [layer.value for layer in self.layers],
            "kinds": None if self.kinds is None else list(self.kinds),
            "tags": tags(self.metadata),
            "since": _in_utc(self.since, "filter.since"),
            "until": min(ends, default=None),
            "heldAt": as_of or held_at,
        }


@dataclass(frozen=True)
class Budget:
    max_chars: int = 900
    max_items: int = 6
    max_item_chars: int = 120

    def __post_init__(self) -> None:
        check_range(self.max_chars, 1, limits.MAX_TEXT_CHARS, "budget.maxChars")
        check_range(self.max_items, 1, limits.MAX_BLOCK_ITEMS, "budget.maxItems")
        check_range(self.max_item_chars, 1, limits.MAX_TEXT_CHARS, "budget.maxItemChars")


def check_ids(values: Sequence[str], field: str) -> None:
    check_size(values, limits.MAX_BATCH, "items", field)
    for index, value in enumerate(values):
        check_id(value, f"{field}[{index}]")


def check_batch(items: Sequence[_Stored], field: str) -> None:
    check_size(items, limits.MAX_BATCH, "items", field)
    for index, item in enumerate(items):
        item.check(f"{field}[{index}]")
    if (total := sum(len(item.text) for item in items)) > limits.MAX_BATCH_CHARS:
        raise LimitExceededError(
            f"has {total} characters in all, and the limit is {limits.MAX_BATCH_CHARS}.", field
        )


def _in_utc(value: datetime | None, field: str) -> datetime | None:
    time = checked_time(value, field)
    return time and time.astimezone(UTC)
