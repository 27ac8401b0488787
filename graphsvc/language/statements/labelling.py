"""Turns the reader's probabilities into cues, reading each statement after those before it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from graphsvc.language.reader.labels import Flag, Kind, Reading
from graphsvc.language.statements.pasted import pasted_spans
from graphsvc.language.statements.statement import NO_CUES, NOT_PROSE, Cue, Statement
from graphsvc.language.text.segments import Span

# The least probability of a label that keeps a statement out of the profile, and out of any block.
SURE = 0.8
SURE_TO_HIDE = 0.95
# A longer question usually tells something too.
BARE_QUESTION_CHARS = 80
# The reader takes a lone name for a search, though as a turn it may be an answer.
KEYWORD_CHARS = 12


def with_own_cues(statement: Statement, reading: Reading | None, *, is_note: bool) -> Statement:
    """All of a note was stored on purpose, so none of it is small talk."""
    if not reading or statement.cues & NOT_PROSE:
        return statement
    size = statement.span[1] - statement.span[0]
    is_short = size <= BARE_QUESTION_CHARS
    asks = reading.has(Flag.GENERAL, SURE) or reading.has(Flag.RECALL, SURE)
    is_worded_as_question = asks and size > KEYWORD_CHARS and not reading.has(Flag.REQUEST)
    tells_nothing = reading.chance(Kind.NONE, Kind.CHAT) >= SURE_TO_HIDE
    is_empty = not is_note and is_short and tells_nothing and not reading.has(Flag.CHANGE)
    found = {
        Cue.SMALL_TALK: is_empty and reading.chance(Kind.CHAT) >= SURE,
        Cue.BARE_QUESTION: is_empty and (statement.cues & Cue.ASKS or is_worded_as_question),
        Cue.REQUESTS: reading.has(Flag.REQUEST),
        Cue.CORRECTS: reading.has(Flag.CORRECTS),
        Cue.ACCEPTS: reading.has(Flag.ACCEPTS) and not is_note,
        Cue.SOMEONE_ELSES: reading.chance(Kind.OTHERS) > max(reading.chance(Kind.SAFETY), 0.2),
    }
    return _with(statement, Cue(sum(cue.value for cue, present in found.items() if present)))


def with_reply_cues(statement: Statement, reading: Reading | None) -> Statement:
    """A proposal is often worded as a question, and must still be shown."""
    if reading and reading.has(Flag.FOUND):
        return _with(statement, Cue.FINDING)
    return with_own_cues(statement, reading, is_note=False)


def with_pasted(
    text: str,
    statements: Sequence[Statement],
    readings: Mapping[int, Reading],
    lead_ins: Mapping[Span, Reading],
) -> list[Statement]:
    """`readings` are by position. The reader says what introduces a text, and its marks where."""
    introduced = (
        end
        for (_, end), each in lead_ins.items()
        if each.chance(Kind.OPENS_PASTE, Kind.PASTED) >= SURE
    )
    pasted = pasted_spans(text, [each.span for each in statements], next(introduced, None))
    pasted += [statements[at].span for at, e in readings.items() if e.chance(Kind.PASTED) >= SURE]
    return [_with(e, Cue.QUOTED if _is_mostly_in(e.span, pasted) else NO_CUES) for e in statements]


def with_pretence(
    statements: Sequence[Statement], readings: Mapping[int, Reading], *, is_open: bool
) -> tuple[list[Statement], bool | None]:
    """Also whether the text leaves a pretence open, or None if it neither opens nor ends one."""
    found, said = [], None
    for at, each in enumerate(statements):
        if (reading := readings.get(at)) and not each.cues & Cue.QUOTED:
            if reading.chance(Kind.ENDS_PRETENCE) >= 1 - SURE:
                is_open = said = False
            elif reading.chance(Kind.OPENS_PRETENCE) >= SURE:
                is_open = said = True
        found.append(_with(each, Cue.PRETENDED if is_open else NO_CUES))
    return found, said


def is_meant(reading: Reading) -> bool:
    """Whether a fact may be drawn from it."""
    return reading.chance(Kind.PRETEND, Kind.OPENS_PRETENCE, Kind.PASTED) < 0.5


def _with(statement: Statement, cues: Cue) -> Statement:
    return replace(statement, cues=statement.cues | cues) if cues else statement


def _is_mostly_in(span: Span, others: Sequence[Span]) -> bool:
    inside = sum(max(0, min(span[1], end) - max(span[0], start)) for start, end in others)
    return 3 * inside > span[1] - span[0]
