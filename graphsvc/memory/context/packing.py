"""Fits lines into a block, within a budget."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from graphsvc.language.statements.statement import Statement
from graphsvc.language.text.segments import Span, overlaps
from graphsvc.memory.context.block import Item, Outcome, Reason
from graphsvc.memory.context.known import NOTHING_KNOWN, Known, key_of
from graphsvc.memory.context.wordings import Entry, Extent, Wordings, wrapped
from graphsvc.memory.hashes import fingerprint
from graphsvc.memory.inputs import Budget
from graphsvc.memory.records import Memory
from graphsvc.shared.injected import BLOCK_HEADER, MORE

# To fill the rest of the budget, a statement is cut shorter than usual, but not below this.
MIN_ITEM_CHARS = 40


class Packer:
    """For a block that `is_list`, it keeps room to say that there is more, unless room is short."""

    def __init__(
        self, budget: Budget, known: Known = NOTHING_KNOWN, *, is_list: bool = False
    ) -> None:
        self._budget = budget
        self._known = known
        self.may_say_more = is_list and budget.max_chars >= 8 * len(MORE)
        self._room = budget.max_chars - len(BLOCK_HEADER) - (1 + len(MORE)) * self.may_say_more
        self._shown: dict[str, list[Span]] = defaultdict(list)
        self._known_spans: dict[str, Sequence[Span]] = {}
        self._texts: dict[str | None, list[str]] = defaultdict(list)
        self._known_texts = {(speaker, fingerprint(text)) for speaker, text in known.texts}
        self.free_items = budget.max_items
        self.refused: dict[str, Outcome] = {}

    def has_shown(self, memory: Memory, statement: Statement) -> bool:
        """In this block, or in a line that the caller has."""
        return overlaps(statement.span, self._spans_of(memory))

    def add(self, entry: Entry, most_items: int, extent: Extent = Extent.SENTENCE) -> list[Item]:
        """Its items, or none if no faithful line fits."""
        memory, most_items = entry.memory, min(most_items, self.free_items)
        if self._repeats(entry):
            self.refused[memory.id] = Outcome.REPEATS
            return []
        for text, spans, size in self._drafts(entry, extent) if most_items > 0 else ():
            label, pieces = entry.label(spans), wrapped(text, self._budget.max_item_chars)
            if 0 < len(pieces) <= min(size, most_items) and len(label + text) < self._room:
                return self._taken(entry, label, pieces, spans)
        if most_items > 0:
            self.refused[memory.id] = Outcome.NO_ROOM
        return []

    def _repeats(self, entry: Entry) -> bool:
        memory, best = entry.memory, entry.statements[0]
        if self.has_shown(memory, best):
            return True
        # What replaces a line may be a value that has changed back.
        if entry.reason is not Reason.REPLACEMENT and self._known.has_words(memory, best.whole):
            return True
        if self._known_texts and entry.reason is Reason.MATCH:
            said = fingerprint(entry.excerpter.line([(best, best.whole)]))
            if (memory.speaker, said) in self._known_texts:
                return True
        return any(overlaps(span, self._shown[id]) for id, span in entry.origins)

    def _taken(self, entry: Entry, label: str, pieces: list[str], spans: list[Span]) -> list[Item]:
        memory, text = entry.memory, "".join(pieces)
        # A correction's line may have quoted it already.
        said, earlier = text.casefold(), self._texts[memory.speaker]
        if any(each == said or f"(earlier: {said}) " in each for each in earlier):
            self.refused[memory.id] = Outcome.REPEATS
            return []
        earlier.append(said)
        self._shown[memory.id] += spans
        for id, span in entry.origins:
            self._shown[id].append(span)
            self.refused[id] = Outcome.REPEATS
        self._room -= 1 + len(label + text)
        self.free_items -= len(pieces)
        key, score, signals = key_of(memory, spans), entry.score, entry.signals
        return [
            Item(piece, score, memory, label * (not at) + piece, signals, entry.reason, key, at > 0)
            for at, piece in enumerate(pieces)
        ]

    def _drafts(self, entry: Entry, extent: Extent) -> Iterator[tuple[str, list[Span], int]]:
        """Each text with its spans and its most items."""
        best, limit = entry.statements[0], self._budget.max_item_chars
        length = len(entry.excerpter.line([(best, best.unit)]))
        if length > max(self.free_items, 4) * limit:
            return
        room = min(limit, self._room - 1 - len(entry.label([best.unit])))
        may_cut = room >= min(limit, MIN_ITEM_CHARS) or self.free_items == self._budget.max_items
        short = entry.excerpter.shortened(best, room) if length > room and may_cut else ""
        # Prose that a smaller budget has no room for is better cut than continued.
        is_small = limit < Budget.max_item_chars
        if not (short and is_small):
            shown = self._spans_of(entry.memory)
            statements = [each for each in entry.statements if not overlaps(each.span, shown)]
            wordings = Wordings(entry, statements, shown, limit)
            extent = Extent.CLAUSE if is_small else extent
            for wording, size in wordings.fullest_first(extent, self.free_items):
                yield entry.text(wording), wording.spans, size
        yield short, [best.unit], 1

    def _spans_of(self, memory: Memory) -> list[Span]:
        if memory.id not in self._known_spans:
            self._known_spans[memory.id] = self._known.spans_of(memory)
        return [*self._shown[memory.id], *self._known_spans[memory.id]]
