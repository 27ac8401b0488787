"""A statement, and the cues that are read from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntFlag, auto

from more_itertools import split_after

from graphsvc.language.text.segments import Span

NO_SPAN = 0, 0


class Cue(IntFlag):
    """They are stored as bits. Format 4 gave the bits that are skipped other meanings."""

    # Its form.
    CODE = auto()
    ENTRY = auto()
    ROW = auto()
    VALUE = auto()
    QUOTED = auto()
    LEAD_IN = auto()
    STARTS_MID_SENTENCE = auto()
    ENDS_MID_SENTENCE = auto()
    # Cut short, or without its label, it could mean something else.
    INDIVISIBLE = auto()
    NEEDS_LABEL = auto()
    ASKS = 1 << 12
    NEGATES = 1 << 16
    NUMBER = 1 << 17
    SAYS_WHEN = 1 << 18
    SAYS_NAME = 1 << 19
    COMMAND = 1 << 23
    # What the reader takes it for.
    SMALL_TALK = 1 << 10
    BARE_QUESTION = 1 << 11
    REQUESTS = 1 << 13
    CORRECTS = 1 << 21
    # It follows the start of a role play or a supposition.
    PRETENDED = 1 << 25
    # A limit of someone other than the speaker.
    SOMEONE_ELSES = 1 << 26
    # It agrees to what the turn before has proposed.
    ACCEPTS = 1 << 27
    # What an assistant found, tried, decided, proposed or promised.
    FINDING = 1 << 28


NEVER_A_LINE = Cue.SMALL_TALK | Cue.BARE_QUESTION | Cue.LEAD_IN
NOT_PROSE = Cue.CODE | Cue.ROW | Cue.VALUE
NOT_OWN_WORD = Cue.QUOTED | Cue.PRETENDED
NO_CUES = Cue(0)


@dataclass(frozen=True, slots=True)
class Statement:
    """All spans are of the text that it was split from.

    `span` is what is ranked. `unit` contains it, and is the least that can be shown: a rule with
    its conditions, or a command with the words that introduce it. `group` is a short list or
    paragraph that is better shown entire. `label` is what it stands under: a heading, a list's
    lead-in, a table's header row, or the name of a JSON object. `ordinal` is an entry's place in
    its list, from 1. `sentence` is the one that `span` is a part of.
    """

    span: Span
    unit: Span
    cues: Cue = NO_CUES
    label: Span = NO_SPAN
    section: int = 0
    ordinal: int = 0
    group: Span = NO_SPAN
    sentence: Span = NO_SPAN

    @property
    def whole(self) -> Span:
        """Its unit, out to the ends of its sentence."""
        return min(self.unit[0], self.sentence[0]), max(self.unit[1], self.sentence[1])


def sentences_of(statements: Sequence[Statement]) -> dict[Span, list[int]]:
    """The span of each sentence, with the positions of its statements."""
    runs = split_after(
        range(len(statements)), lambda at: not statements[at].cues & Cue.ENDS_MID_SENTENCE
    )
    return {(statements[run[0]].span[0], statements[run[-1]].span[1]): run for run in runs}
