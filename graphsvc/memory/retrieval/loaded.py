"""A whole memory as a block needs it: with what has changed since, and the turns before it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graphsvc.language.text.segments import Span
from graphsvc.memory.records import Memory
from graphsvc.store.database import Row
from graphsvc.store.read_retry import whole

# Of the statements that may have replaced a span, the latest few are shown with it.
UNCERTAIN_PER_SPAN = 2


class Successor(NamedTuple):
    """Where what is true now was said. `outdated` are that memory's own retired spans.

    `rows` are those of its statement table, if it has one.
    """

    memory: Memory
    span: Span | None
    outdated: Sequence[Span]
    rows: bytes | None


class Change(NamedTuple):
    """A span that has been retired if this is `certain`, and otherwise may have been.

    If it is `partial`, the span says something that its successor does not. There is no successor
    where the asker cannot see it.
    """

    span: Span
    certain: bool
    partial: bool
    successor: Successor | None


class Surroundings(NamedTuple):
    """The end of the turn before, if another party took that, and the user's own last turn."""

    preceding: str | None = None
    earlier: str | None = None


NO_SURROUNDINGS = Surroundings()


@dataclass(frozen=True)
class Loaded:
    """`origins` are the turns and spans that the chat model drew a fact from."""

    memory: Memory
    changes: Sequence[Change] = ()
    surroundings: Surroundings = NO_SURROUNDINGS
    is_stale: bool = False
    origins: Sequence[tuple[str, Span]] = ()

    @classmethod
    def of(cls, row: Row, changes: Sequence[Row], asking_thread: str) -> "Loaded":
        return cls(
            Memory.of(row["memory"], asking_thread),
            list(_changes(changes, asking_thread)),
            Surroundings(row["preceding"], row["earlier"]),
            row["stale"],
            [(id, (start, end)) for id, start, end in whole(row["origins"])],
        )

    @property
    def outdated(self) -> list[Span]:
        return [each.span for each in self.changes if each.certain]


def _changes(rows: Sequence[Row], asking_thread: str) -> Iterator[Change]:
    """The rows have the latest first."""
    changes = whole([row["change"] for row in rows])
    retired = {(start, end) for start, end, certain, _ in changes if certain}
    seen: list[Span] = []
    for (start, end, certain, partial), row in zip(changes, rows, strict=True):
        span, found = (start, end), row["successor"]
        is_needed = certain or (found and span not in retired)
        if is_needed and seen.count(span) < (1 if certain else UNCERTAIN_PER_SPAN):
            seen.append(span)
            successor = _successor(row, asking_thread) if found else None
            yield Change(span, certain, partial or bool(found and row["place"][2]), successor)


def _successor(row: Row, asking_thread: str) -> Successor:
    start, end, _ = row["place"]
    span = None if start is None or end is None else (start, end)
    spans = [(first, last) for first, last, _ in whole(row["outdated"])]
    return Successor(Memory.of(row["successor"], asking_thread), span, spans, row["statements"])
