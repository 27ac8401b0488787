"""Splits a paragraph into sentences, and a long sentence into clauses that keep their meaning."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import regex

from graphsvc.language.statements.cues import COMMAND
from graphsvc.language.statements.statement import NO_CUES, NO_SPAN, Cue, Statement
from graphsvc.language.text import segments
from graphsvc.language.text.dates import has_relative_date
from graphsvc.language.text.segments import Span
from graphsvc.runtime.fair_queue import paced

# An item's default length, less a mark at each cut.
MAX_CHARS = 118
# What the resolved form of a date such as "yesterday" adds.
DATE_CHARS = 18
# A shorter clause says too little alone, and joins its neighbour.
MIN_CLAUSE_CHARS = 28
# A line that is this long and has no closing punctuation was wrapped by an editor.
WRAPPED_LINE_CHARS = 60
# A denial or condition is taken to govern no more than this of a run-on sentence.
REACH = 360

# No cut falls within a code span, a link, a quotation, a short bracket, a date or a spaced number.
ATOM = re.compile(
    r"(`{1,3})[^`]{1,2000}\1|\[[^\]\n]{1,200}\]\([^)\s]{1,2000}\)"
    r"|(?<!\w)[\"“][^\"“”\n]{1,110}[\"”]"
    r"|\([^()\n]{1,60}\)|\*\*[^*\n]{1,80}\*\*|\d(?:,? \d+)+|\d (?:to|or|and|[-–]) \d"
    r"|[$£€] \d|\d (?:%|[a-zA-Z]{1,8}\b)"
)
_SENTENCE_BREAK = regex.compile(
    r"(?<=[^\s/.])(?<!\b(?:Mr|Mrs|Ms|Dr|Prof|St|vs|e\.g|i\.e|approx|incl|excl|\p{Lu})"
    r"|^\W{0,4}\d{1,3})(?:\.|\.{3}|[!?]+)[\"”')*]{0,3}\K\s+(?![-&|]\S)|[。！？]\K",
    regex.MULTILINE,
)
_LINE = re.compile(r"[^\n]+")
_SUBJECT = (
    r"(?i:i|im|ive|id|we|my|our|he|hes|she|shes|they|it|its|there|please|always|never|dont"
    r"|can (?:you|u)|could you|how|what|whats)\b"
)
# Where to cut, the safest first: between clauses, at a comma, before a phrase, and between words.
_BREAKS = [
    regex.compile(
        r";\K\s+|[；]\K|\s(?=[-–—]\s|\[)|(?<=\w)(?=—)"
        rf"|,\K\s+(?=(?:but|so|because|since|though|although)\s|(?:and\s|as\s)?{_SUBJECT})"
        rf"|(?<!\b(?:and|oh|but|so))\s"
        rf"(?=(?:(?:and|but|so|because|also|plus|anyway|oh|btw|um|uh)\s){{1,3}}{_SUBJECT})"
    ),
    regex.compile(r",\K\s+|[，、]\K|\s(?=(?:but|because|which|since|although|though)\s)"),
    segments.PHRASE_BREAK,
    regex.compile(r"\s+"),
]
_CONDITION = re.compile(
    r"\b(?:(?<!sure )(?<!know )(?<!wondering )(?<!wonder )(?<!see )(?<!check )(?<!ask )(?<!as )if"
    r"|unless|except|excluding|provid(?:ed|ing) (?:that|the|they|you|it|we|there|an?)|otherwise"
    r"|(?:as|so) long as|on condition|subject to|apart from|other than|in case"
    r"|only (?:when|after|once|for|with|on|in|during|while|before|where|to)"
    r"|but (?:not|only|never|no))\b",
    re.IGNORECASE,
)
_RULE = re.compile(
    r"\b(?:may|must|shall|always|never|allowed|permitted|required?|entitled|eligible|up to"
    r"|do not|don['’]?t ever|can(?:not|['’]t)? (?!you\b|u\b|i\b|help\b)\w+|should(?! i\b))\b",
    re.IGNORECASE,
)
_QUALIFIES = re.compile(
    r"\b(?:(?:always|never) .{1,200}\bwhen(?:ever)?|until|without|within|before|after)\b", re.I
)
_EXCEPTION = re.compile(
    r"\W{0,3}(?:except|unless|otherwise|provided|as long as|only|not (?:if|when|for|on|in)"
    r"|(?:but|however),? (?:only|not|never|no|do not|don['’]?t|if)|the (?:only )?exception"
    r"|(?:this|that|it) (?:does not|doesn['’]?t|only) appl)",
    re.IGNORECASE,
)
# A line that starts with a time or a level is an entry of a log, and no wrapped prose.
_LOG_ENTRY = re.compile(
    r"\[?(?:(?:[\d/-]{8,10}[ T]|[A-Z][a-z]{2} +\d+ )?\d\d:\d\d:\d\d|DEBUG|INFO|WARN|ERROR|FATAL)"
)
_UNREAL = re.compile(
    r"\b(?:avoid\w*|stop\w*|quit|refus\w+|hate\w*|dislike\w*|allergic|used to|wish|imagine|suppose"
    r"|pretend|thinking (?:of|about)|might|maybe|said|says|claims?|instead of|rather than)\b",
    re.IGNORECASE,
)


def split_prose(text: str, span: Span, *, is_note: bool) -> list[Statement]:
    """In a note, any sentence with a condition is taken for a rule."""
    atoms = [match.span() for match in ATOM.finditer(text, *span)]
    found: list[Statement] = []
    for line in _unwrapped(text, span, atoms):
        for sentence in paced(_split(text, line, _SENTENCE_BREAK, atoms)):
            clauses = _clauses(text, sentence, atoms, is_note)
            if found and _EXCEPTION.match(text, *sentence):
                unit = found[-1].unit[0], sentence[1]
                if unit[1] - unit[0] <= 2 * REACH:
                    first = bisect_left(found, unit[0], key=lambda each: each.span[0])
                    found[first:] = [bound(each, unit) for each in found[first:]]
                    clauses = [bound(each, unit) for each in clauses]
            found += clauses
    return found


def bound(statement: Statement, unit: Span) -> Statement:
    """The statement, to be shown with all of the unit or not at all."""
    whole = min(unit[0], statement.unit[0]), max(unit[1], statement.unit[1])
    is_wider = statement.group[0] <= whole[0] and whole[1] <= statement.group[1]
    group = statement.group if is_wider else NO_SPAN
    return replace(statement, unit=whole, group=group, cues=statement.cues | Cue.INDIVISIBLE)


def governs(text: str, span: Span) -> bool:
    """Whether it denies, doubts or sets a condition on what follows it."""
    return bool(
        segments.negations(text, span)
        or _CONDITION.search(text, *span)
        or _UNREAL.search(text, *span)
    )


def _unwrapped(text: str, span: Span, atoms: Sequence[Span]) -> list[Span]:
    """The paragraph's lines, each joined to the next if it runs on there."""
    lines: list[Span] = []
    runs_on = False
    for match in _LINE.finditer(text, *span):
        if line := match[0].strip():
            runs_on = runs_on and not _LOG_ENTRY.match(line)
            lines.append((lines.pop()[0] if runs_on else match.start(), match.end()))
            runs_on = (
                line.endswith((":", ",", "\\", "&&", "|"))
                or len(line) >= WRAPPED_LINE_CHARS
                or segments.is_inside(match.end(), atoms)
            )
    return lines


def _clauses(text: str, sentence: Span, atoms: Sequence[Span], is_note: bool) -> list[Statement]:
    start, end = sentence
    is_rule = bool(_RULE.search(text, start, end))
    is_whole = bool(
        COMMAND.search(text, start, end)
        or (_CONDITION.search(text, start, end) and (is_note or is_rule))
        or (is_rule and _QUALIFIES.search(text, start, end) and (is_note or end - start < 160))
    )
    found = []
    for clause in _joined(text, _cut(text, sentence, 0, atoms), MIN_CLAUSE_CHARS):
        is_conditional = _CONDITION.search(text, *clause) and clause[1] - clause[0] <= REACH
        governor = None
        for span in _pieces(text, clause, 1, atoms):
            cues = NO_CUES
            cues |= Cue.STARTS_MID_SENTENCE if span[0] > start else NO_CUES
            cues |= Cue.ENDS_MID_SENTENCE if span[1] < end else NO_CUES
            piece = Statement(span, span, cues)
            if is_whole and (is_note or end - start <= REACH or COMMAND.search(text, *clause)):
                piece = bound(piece, sentence)
            elif is_conditional:
                piece = bound(piece, clause)
            elif governor is not None and span[1] - governor <= REACH:
                piece = bound(piece, (governor, span[1]))
            elif governs(text, span):
                governor = span[0]
            found.append(piece)
    return found


def _pieces(text: str, span: Span, level: int, atoms: Sequence[Span]) -> Iterator[Span]:
    if level == len(_BREAKS) or _fits(text, span):
        yield span
        return
    for part in _joined(text, _cut(text, span, level, atoms), MAX_CHARS):
        yield from _pieces(text, part, level + 1, atoms)


def _cut(text: str, span: Span, level: int, atoms: Sequence[Span]) -> list[Span]:
    return [span] if _fits(text, span) else _split(text, span, _BREAKS[level], atoms)


def _joined(text: str, parts: Sequence[Span], shorter_than: int) -> list[Span]:
    """Neighbours are joined where one of them is short and the two fit in an item."""
    joined = list(parts[:1])
    for start, end in parts[1:]:
        first, last = joined[-1]
        if min(last - first, end - start) < shorter_than and _fits(text, (first, end)):
            joined[-1] = first, end
        else:
            joined.append((start, end))
    return joined


def _fits(text: str, span: Span) -> bool:
    size = span[1] - span[0]
    return size <= MAX_CHARS - DATE_CHARS or (
        size <= MAX_CHARS and not has_relative_date(text[span[0] : span[1]])
    )


def _split(
    text: str, span: Span, breaks: "regex.Pattern[str]", atoms: Sequence[Span]
) -> list[Span]:
    cuts = [
        match.end()
        for match in breaks.finditer(text, *span)
        if not segments.is_inside(match.start(), atoms)
    ]
    parts = (segments.trimmed(text, *each) for each in pairwise([span[0], *cuts, span[1]]))
    return [(start, end) for start, end in parts if start < end]
