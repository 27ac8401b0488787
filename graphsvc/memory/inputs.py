"""The options of a read, each with its check: a filter, a budget, and what the caller holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from graphsvc.memory.metadata import Metadata, check_metadata, tags
from graphsvc.memory.records import Layer
from graphsvc.shared import limits
from graphsvc.shared.limits import check_ids, check_range, check_size, in_utc

_EARLIEST = datetime(1, 1, 2, tzinfo=UTC)
_LATEST = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True, kw_only=True)
class Filter:
    """An empty list allows nothing; an absent one allows all. Both ends of a time are included.

    With `given_only`, nothing that the service derived passes.
    """

    layers: Sequence[Layer] | None = None
    kinds: Sequence[str] | None = None
    metadata: Metadata | None = None
    since: datetime | None = None
    until: datetime | None = None
    as_of: datetime | None = None
    ids: Sequence[str] | None = None
    given_only: bool = False

    def parameters(self, held_at: datetime | None) -> dict[str, Any]:
        """The `$filter` of a query. With no `asOf`, it hides what was superseded by `held_at`."""
        check_metadata(self.metadata, "filter.metadata")
        check_ids(self.kinds or (), "filter.kinds")
        as_of = in_utc(self.as_of, "filter.asOf")
        ends = filter(None, (in_utc(self.until, "filter.until"), as_of))
        return {
            "ids": None if self.ids is None else list(self.ids),
            "givenOnly": self.given_only,
            "layers": None if self.layers is None else [layer.value for layer in self.layers],
            "kinds": None if self.kinds is None else list(self.kinds),
            "tags": tags(self.metadata),
            "since": in_utc(self.since, "filter.since"),
            "until": min(ends, default=None),
            "heldAt": as_of or held_at,
        }

    @property
    def period(self) -> tuple[datetime, datetime]:
        """With a time for an end that is open, since an index cannot seek by null."""
        given = self.parameters(None)
        return given["since"] or _EARLIEST, given["until"] or _LATEST


@dataclass(frozen=True)
class Budget:
    max_chars: int = 900
    max_items: int = 6
    max_item_chars: int = 120

    def __post_init__(self) -> None:
        check_range(self.max_chars, 1, limits.MAX_TEXT_CHARS, "budget.maxChars")
        check_range(self.max_items, 1, limits.MAX_BLOCK_ITEMS, "budget.maxItems")
        check_range(self.max_item_chars, 1, limits.MAX_TEXT_CHARS, "budget.maxItemChars")

    @property
    def longest_line(self) -> int:
        return min(self.max_chars, self.max_items * self.max_item_chars)


@dataclass(frozen=True)
class Held:
    """What the caller's prompt holds beside the block: a profile block, and the `known` items."""

    profile_chars: int = 0
    known: Sequence[str] = ()

    def __post_init__(self) -> None:
        check_range(self.profile_chars, 0, limits.MAX_TEXT_CHARS, "profileChars")
        check_size(self.known, limits.MAX_KNOWN_KEYS, "keys", "known")


NOTHING_HELD = Held()
