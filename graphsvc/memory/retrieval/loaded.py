"""A whole memory as a block needs it: with what has changed since, and the turns before it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graphsvc.language.statements.statement import Cue
from graphsvc.language.text.secrets import masked
from graphsvc.language.text.segments import Span
from graphsvc.memory.records import Memory
from graphsvc.memory.statement_table import rows_of
from graphsvc.store.database import Row
from graphsvc.store.read_retry import whole

# Of the statements that may have replaced a span, the likeliest few are shown with it.
SUCCESSORS = 2


class Successor(NamedTuple):
    """Where what is true now was said. `outdated` are that memory's own retired spans.

    `rows` are those of its statement table, if it has one.
    """

    memory: Memory
    span: Span | None
    outdated: Sequence[Span]
    rows: bytes | None


class Change(NamedTuple):
    """A span that has been retired if this is `certain`, and otherwise may have been, by `chance`.

    If it `is_guess`, the span is never hidden. There is no successor where the asker cannot see it.
    """

    span: Span
    certain: bool
    is_guess: bool
    chance: float
    successor: Successor | None


class Surroundings(NamedTuple):
    """The end of the turn before, if another party took that, and the user's own last turn.

    An assistant's turn `is_accepted` if the user's next one agrees to it.
    """

    preceding: str | None = None
    earlier: str | None = None
    is_accepted: bool = False

    @classmethod
    def of(cls, row: Row) -> "Surroundings":
        cues = rows_of(row["answer"] or b"")["cues"]
        return cls(row["preceding"], row["earlier"], bool((cues & Cue.ACCEPTS.value).any()))

    def masked(self) -> "Surroundings":
        preceding, earlier = (each and masked(each) for each in (self.preceding, self.earlier))
        return Surroundings(preceding, earlier, self.is_accepted)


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
            Surroundings.of(row),
            row["stale"],
            [(id, (start, end)) for id, start, end in whole(row["origins"])],
        )

    @property
    def outdated(self) -> list[Span]:
        return [each.span for each in self.changes if each.certain]

    @property
    def hidden(self) -> list[Span]:
        """What a caller or the chat model has superseded a fact of."""
        return [each.span for each in self.changes if not each.is_guess]


def _changes(rows: Sequence[Row], asking_thread: str) -> Iterator[Change]:
    """The rows have the likeliest first, and of a chain, its last two steps."""
    seen: dict[Span, list[Change]] = defaultdict(list)
    for row in rows:
        ((start, end, certain, is_guess, chance),) = whole([row["change"]])
        successor = _successor(row, asking_thread) if row["successor"] else None
        earlier = seen[start, end]
        is_new = successor and not any(_is_same(each.successor, successor) for each in earlier)
        is_current = successor and not (successor.span and successor.span in successor.outdated)
        if (is_new and is_current and len(earlier) < SUCCESSORS) if earlier else certain or is_new:
            earlier.append(change := Change((start, end), certain, is_guess, chance, successor))
            yield change


def _is_same(one: Successor | None, other: Successor) -> bool:
    return one is not None and one.memory.id == other.memory.id


def _successor(row: Row, asking_thread: str) -> Successor:
    start, end = row["place"]
    span = None if start is None or end is None else (start, end)
    spans = [(first, last) for first, last, _ in whole(row["outdated"])]
    return Successor(Memory.of(row["successor"], asking_thread), span, spans, row["statements"])
