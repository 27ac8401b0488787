"""The ways in which a statement can be shown, from its whole turn down to one clause."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import NamedTuple

from graphsvc.language.statements.statement import NO_SPAN, NOT_PROSE, Cue, Statement
from graphsvc.language.text.roles import is_reply
from graphsvc.language.text.segments import Span, overlaps
from graphsvc.memory.context.block import Reason
from graphsvc.memory.context.excerpts import Excerpter, Part
from graphsvc.memory.context.references import antecedent_start, lead_for, opens_with_pronoun
from graphsvc.memory.records import Memory
from graphsvc.memory.retrieval.loaded import NO_SURROUNDINGS, Surroundings

# A longer turn is shown by its sentences, and a longer sentence by its clauses.
WHOLE_CHARS = 240
REPORT_ITEMS = 3
MAX_SPEAKER_CHARS = 24
MAX_NAME_CHARS = 48
CHANGED = "(since changed)"
QUOTED = "(quoting)"
PRETENDED = "(may be pretending)"
ACCEPTED = "(the user agreed)"


class Extent(IntEnum):
    """What a line may take further items for. Each line has what fits in those that it takes."""

    CLAUSE = auto()
    SENTENCE = auto()
    TURN = auto()
    # A short list, or an explanation with its code.
    GROUP = auto()
    # The assistant's account of a cause and its fix, or the steps of its plan.
    REPORT = auto()


class Wording(NamedTuple):
    """With `has_lead`, it opens with what it refers back to, if anything."""

    parts: Sequence[Part]
    has_labels: bool = False
    has_lead: bool = False

    @property
    def spans(self) -> list[Span]:
        return [span for _, span in self.parts]


@dataclass(frozen=True)
class Entry:
    """A line to be. It has the first of the statements, and the others while they fit.

    A line that shows any of the `changed` spans is labelled so, and none shows the `avoided` ones.
    It says the same as the spans of other memories that are its `origins`.
    """

    memory: Memory
    excerpter: Excerpter
    statements: Sequence[Statement]
    reason: Reason
    score: float = 0
    signals: Mapping[str, float] = field(default_factory=dict)
    surroundings: Surroundings = NO_SURROUNDINGS
    changed: Sequence[Span] = ()
    avoided: Sequence[Span] = ()
    origins: Sequence[tuple[str, Span]] = ()
    _texts: dict[object, str] = field(default_factory=dict, init=False, compare=False)

    def text(self, wording: Wording) -> str:
        """Packing asks for each several times."""
        if (key := (*wording.parts, *wording[1:])) not in self._texts:
            self._texts[key] = self._rendered(wording)
        return self._texts[key]

    def _rendered(self, wording: Wording) -> str:
        line = self.excerpter.line(wording.parts, labels=wording.has_labels)
        if not (wording.has_lead and self.memory.is_turn):
            return line
        return lead_for(self.excerpter.text, *wording.parts[0], line, self.surroundings) + line

    def label(self, spans: Sequence[Span], *, with_role: bool = True) -> str:
        memory, cues = self.memory, self.statements[0].cues
        name = memory.label if with_role else memory.speaker
        notes = {
            CHANGED: any(overlaps(span, self.changed) for span in spans),
            QUOTED: cues & Cue.QUOTED and not is_reply(memory.role),
            PRETENDED: cues & Cue.PRETENDED,
            ACCEPTED: cues & Cue.FINDING and self.surroundings.is_accepted,
        }
        note = next((each for each, applies in notes.items() if applies), "")
        speaker = " ".join((name or "").split())[:MAX_SPEAKER_CHARS]
        parts = memory.local_time.date().isoformat(), speaker, _title(memory.name), note
        return " ".join(filter(None, parts)) + ": "


@dataclass(frozen=True)
class Wordings:
    """`statements` are those of the entry that are not `shown`. An item has `limit` characters."""

    entry: Entry
    statements: Sequence[Statement]
    shown: Sequence[Span]
    limit: int

    def fullest_first(self, extent: Extent, free_items: int) -> Iterator[tuple[Wording, int]]:
        """Each with the most items that it may take."""
        best, whole = self.statements[0], self.entry.excerpter.whole
        least = self.items(Wording([(best, best.unit)]))
        alone = self._standing_alone()
        size = max(least, self.items(alone[0])) if alone and extent > Extent.CLAUSE else least
        if best.group not in (NO_SPAN, best.unit) and self._is_clear(best.group):
            yield Wording([(best, best.group)]), free_items if extent >= Extent.GROUP else size
        size = max(size, min(free_items, REPORT_ITEMS)) if extent is Extent.REPORT else size
        if self._may_show(whole) and self.entry.memory.is_turn and not best.cues & NOT_PROSE:
            turn = Wording([(best, whole)], has_lead=True)
            yield turn, self.items(turn) if extent >= Extent.TURN else size
        for core in alone:
            yield from self._filled(core, size)
        for has_lead in (True, False):
            yield from self._filled(Wording([(best, best.unit)], has_lead=has_lead), least)

    def shortest_whole(self, *, is_limit: bool) -> Iterator[Wording]:
        """Nothing beyond what the statement needs in order to stand alone."""
        best = self.statements[0]
        yield from self._standing_alone(is_limit=is_limit)
        yield Wording([(best, best.unit)], has_lead=True)

    def _standing_alone(self, *, is_limit: bool = False) -> list[Wording]:
        """ "He is coeliac" needs the start of its turn, and an answer needs its question."""
        best, excerpter = self.statements[0], self.entry.excerpter
        spans = [best.whole]
        if self.entry.memory.is_turn and not best.cues & NOT_PROSE:
            start = antecedent_start(excerpter.text, best.whole, anywhere=is_limit)
            spans.insert(0, (start, best.whole[1]))
        if self.entry.memory.is_turn and opens_with_pronoun(excerpter.text[slice(*best.whole)]):
            spans.insert(0, (excerpter.whole[0], best.whole[1]))
        return [
            Wording([(best, span)], has_lead=has_lead)
            for span in dict.fromkeys(spans)
            if self._may_show(span)
            for has_lead in (True, False)
        ]

    def _filled(self, core: Wording, size: int) -> Iterator[tuple[Wording, int]]:
        """With such further statements as fit: whole sentences, or clauses of its own sentence."""
        if self.items(core) > size:
            return
        (best, _), wording = core.parts[0], core
        for each in self.statements[1:]:
            span = each.unit if each.sentence == best.sentence else each.whole
            if not overlaps(each.span, wording.spans) and self._is_clear(span):
                trial = wording._replace(parts=[*wording.parts, (each, span)])
                # Rendering is slow, and the spans' lengths rule most out.
                length = sum(end - start for start, end in trial.spans)
                if length <= size * self.limit + 8 and self.items(trial) <= size:
                    wording = trial
        if any(each.label != NO_SPAN for each, _ in wording.parts):
            yield wording._replace(has_labels=True), size
        yield wording, size
        yield core, size

    def _may_show(self, span: Span) -> bool:
        is_least = span == self.statements[0].unit
        return is_least or (span[1] - span[0] <= WHOLE_CHARS and self._is_clear(span))

    def _is_clear(self, span: Span) -> bool:
        return not overlaps(span, [*self.shown, *self.entry.avoided])

    def items(self, wording: Wording) -> int:
        return len(wrapped(self.entry.text(wording), self.limit))


def _title(name: str | None) -> str:
    """The two ends of a long name tell the most: its first words, and a path's file."""
    words, third = " ".join((name or "").split()), MAX_NAME_CHARS // 3
    return words if len(words) <= MAX_NAME_CHARS else f"{words[:third]}…{words[-2 * third :]}"


def sentence_or_unit(statement: Statement) -> Span:
    """Its whole sentence, unless that is too long to show."""
    start, end = statement.whole
    return (start, end) if end - start <= WHOLE_CHARS else statement.unit


def wrapped(text: str, limit: int) -> list[str]:
    """Pieces that join to the text. They break after a space, unless one word is too long."""
    pieces, start = [], 0
    while len(text) - start > limit:
        end = text.rfind(" ", start, start + limit) + 1
        following = text.find(" ", max(end, start)) % (len(text) + 1)
        end = end if end > start and following - end <= limit else start + limit
        pieces.append(text[start:end])
        start = end
    return [*pieces, text[start:]] if text else []
