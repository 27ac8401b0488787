"""Fits lines into a block, within a budget."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from graphsvc.language.statements.boilerplate import BLOCK_HEADER
from graphsvc.language.statements.statement import NO_SPAN, Cue, Statement
from graphsvc.language.text.segments import Span, overlaps
from graphsvc.memory.context.block import Item, Outcome, Reason
from graphsvc.memory.context.excerpts import Excerpter
from graphsvc.memory.inputs import Budget
from graphsvc.memory.records import is_reply

MAX_SPEAKER_CHARS = 24
# To fill the rest of the budget, a statement is cut shorter than usual, but not below this.
MIN_ITEM_CHARS = 40
CHANGED = "(since changed)"
QUOTED = "(quoting)"
PRETENDED = "(may be pretending)"


@dataclass(frozen=True)
class Entry:
    """A line to be. It has the first of the statements, and the others while they fit.

    A line that shows any of the `changed` spans is labelled so. It says the same as the spans
    of other memories that are its `origins`.
    """

    excerpter: Excerpter
    statements: Sequence[Statement]
    score: float
    signals: Mapping[str, float]
    reason: Reason
    changed: Sequence[Span] = ()
    origins: Sequence[tuple[str, Span]] = ()


class Packer:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._room = budget.max_chars - len(BLOCK_HEADER)
        self._shown: dict[str, list[Span]] = defaultdict(list)
        self._texts: dict[str | None, list[str]] = defaultdict(list)
        self.free_items = budget.max_items
        self.refused: dict[str, Outcome] = {}

    def has_shown(self, memory_id: str, statement: Statement) -> bool:
        return overlaps(statement.span, self._shown[memory_id])

    def add(self, entry: Entry, most_items: int, *, entire: bool = False) -> list[Item]:
        """Its items, or none if no faithful line fits. `entire` prefers the statement's group."""
        memory = entry.excerpter.memory
        most_items = min(most_items, self.free_items)
        statements = [each for each in entry.statements if not self.has_shown(memory.id, each)]
        if most_items < 1 or not statements or statements[0] is not entry.statements[0]:
            return []
        self.refused[memory.id] = Outcome.REPEATS
        if any(overlaps(span, self._shown[id]) for id, span in entry.origins):
            return []
        for text, spans, size in self._drafts(entry, statements, entire):
            label = _label(entry, spans)
            pieces = _wrapped(text, self._budget.max_item_chars)
            fits = len(pieces) <= min(size, most_items) and len(label + text) < self._room
            if pieces and fits:
                # A correction's line may have quoted it already.
                said, earlier = text.casefold(), self._texts[memory.speaker]
                if any(each == said or f"(earlier: {said}) " in each for each in earlier):
                    return []
                earlier.append(said)
                self._shown[memory.id] += spans
                for id, span in entry.origins:
                    self._shown[id].append(span)
                    self.refused[id] = Outcome.REPEATS
                self._room -= 1 + len(label + text)
                self.free_items -= len(pieces)
                return [
                    Item(
                        piece,
                        entry.score,
                        memory,
                        label * (not at) + piece,
                        entry.signals,
                        entry.reason,
                        at > 0,
                    )
                    for at, piece in enumerate(pieces)
                ]
        self.refused[memory.id] = Outcome.NO_ROOM
        return []

    def _drafts(
        self, entry: Entry, statements: Sequence[Statement], entire: bool
    ) -> Iterator[tuple[str, list[Span], int]]:
        """Ways to show it, the fullest first, each with its spans and its most items."""
        excerpter, best, limit = entry.excerpter, statements[0], self._budget.max_item_chars
        least = excerpter.line([best], [best.unit], labels=False)
        size = len(_wrapped(least, limit))
        if size > self.free_items and len(least) > 4 * limit:
            return
        # Prose that a smaller budget has no room for is better cut than continued.
        room = min(limit, self._room - 1 - len(_label(entry, [best.unit])))
        may_cut = room >= min(limit, MIN_ITEM_CHARS) or self.free_items == self._budget.max_items
        short = excerpter.shortened(best, room) if len(least) > room and may_cut else ""
        if short and limit < Budget.max_item_chars:
            size = 1
        group, shown = best.group, self._shown[excerpter.memory.id]
        if group not in (NO_SPAN, best.unit) and not overlaps(group, shown):
            most = self.free_items if entire and limit >= Budget.max_item_chars else size
            yield excerpter.line([best], [group], labels=False), [group], most

        def fits(text: str) -> bool:
            return len(text) <= room if size == 1 else len(_wrapped(text, limit)) <= size

        whole = excerpter.from_start(best)
        if whole and whole[1] - whole[0] <= limit and not overlaps(whole, shown):
            line = excerpter.line([best], [whole], labels=False)
            yield excerpter.with_reference(best, line), [whole], size

        chosen, plain = [best], least
        for each in statements[1:]:
            trial = [*chosen, each]
            # Rendering is slow, and the spans' lengths rule most out.
            length = sum(end - start for start, end in {one.unit for one in trial})
            if length <= size * limit + 8 and fits(line := _line(excerpter, trial, labels=False)):
                chosen, plain = trial, line
        spans = [each.unit for each in chosen]
        if any(each.label != NO_SPAN for each in chosen):
            yield _line(excerpter, chosen, labels=True), spans, size
        yield excerpter.with_reference(best, plain), spans, size
        yield excerpter.with_reference(best, least), [best.unit], size
        yield plain, spans, size
        yield least, [best.unit], size
        yield short, [best.unit], 1


def _line(excerpter: Excerpter, statements: Sequence[Statement], *, labels: bool) -> str:
    return excerpter.line(statements, [each.unit for each in statements], labels=labels)


def _wrapped(text: str, limit: int) -> list[str]:
    """Pieces that join to the text. They break after a space, unless one word is too long."""
    pieces, start = [], 0
    while len(text) - start > limit:
        end = text.rfind(" ", start, start + limit) + 1
        following = text.find(" ", max(end, start)) % (len(text) + 1)
        end = end if end > start and following - end <= limit else start + limit
        pieces.append(text[start:end])
        start = end
    return [*pieces, text[start:]] if text else []


def _label(entry: Entry, spans: Sequence[Span]) -> str:
    memory = entry.excerpter.memory
    speaker = " ".join((memory.label or "").split())[:MAX_SPEAKER_CHARS]
    note = CHANGED * any(overlaps(span, entry.changed) for span in spans)
    is_quoted = entry.statements[0].cues & Cue.QUOTED and not is_reply(memory.role)
    note = (
        note or QUOTED * bool(is_quoted) or PRETENDED * (Cue.PRETENDED in entry.statements[0].cues)
    )
    return " ".join(filter(None, (memory.local_time.date().isoformat(), speaker, note))) + ": "
