"""Sentences, clauses, phrases and negations as spans of a text.

These go by punctuation and conjunctions. A parse would cost more than the rest of a request.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

import regex

from graphsvc.language.text.lexicon import NEGATIONS

Span = tuple[int, int]

# Each branch starts with a character, which the engine can skip ahead to. \K leaves it in place.
SENTENCE_BREAK = regex.compile(
    r"[.!?](?<!\b(?:Mr|Mrs|Ms|Dr|St|vs|e\.g|i\.e|\p{Lu})\.)[\"”')]?\K\s+|[。！？]\K|\n(?<!:\n)"
)
PHRASE_BREAK = regex.compile(
    r"\s(?=(?:and|or|that|who|when|while|where|with|for|from|about|after|before|to|in|on|at)\s)"
)
_FOREIGN = "nicht kein keine keinen nie niemals pas jamais nunca não niet не нет ни никогда"
_UNSPACED_NEGATION = "[不没沒未非无無]|ない|ません|않|못"
_NEGATION = re.compile(
    rf"\b(?:{'|'.join([*NEGATIONS, *_FOREIGN.split()])})\b|n['’]t\b|{_UNSPACED_NEGATION}",
    re.IGNORECASE,
)
# A quick test that rules most clauses out. The "t" is that of "don't".
_NEGATION_WORDS = frozenset([*NEGATIONS, *_FOREIGN.split(), "t"])
_LETTERS = re.compile("[a-z]+")
_LEAD = re.compile(r"(?:\S{1,20}\s+)?\S{0,8}$")
_TRAIL = re.compile(r"\S{0,6}(?:\s+\S{1,20}(?!\S)){0,2}")

_OTHER_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u205f]")


def plain_spaces(text: str) -> str:
    """With each no-break or typographic space as an ordinary one, so that spans stay valid."""
    return text if text.isascii() else _OTHER_SPACE.sub(" ", text)


def split(text: str, span: Span, breaks: "regex.Pattern[str]") -> list[Span]:
    """The parts of the span between the breaks, less the space around each."""
    edges = [
        span[0],
        *(at for match in breaks.finditer(text, *span) for at in match.span()),
        span[1],
    ]
    parts = (trimmed(text, start, end) for start, end in zip(edges[::2], edges[1::2], strict=True))
    return [(start, end) for start, end in parts if start < end]


def negations(text: str, span: Span) -> list[Span]:
    """Each negation in the span, with the word before it and the two that it bears on."""
    part = text[span[0] : span[1]]
    if part.isascii() and _NEGATION_WORDS.isdisjoint(_LETTERS.findall(part.lower())):
        return []
    found = []
    for match in _NEGATION.finditer(text, *span):
        lead = _LEAD.search(text, max(span[0], match.start() - 32), match.start())
        trail = _TRAIL.match(text, match.end(), span[1])
        found.append(((lead or match).start(), (trail or match).end()))
    return found


def outside(span: Span, holes: Sequence[Span]) -> Iterator[Span]:
    start, end = span
    for hole_start, hole_end in sorted(holes):
        if hole_start < end and hole_end > start:
            yield start, max(start, hole_start)
            start = min(end, hole_end)
    yield start, end


def overlaps(span: Span, others: Iterable[Span]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)


def is_inside(at: int, spans: Sequence[Span]) -> bool:
    """Whether a cut here would split one of the spans, which are in order and do not overlap."""
    before = bisect_left(spans, (at, 0))
    return before > 0 and at < spans[before - 1][1]


def trimmed(text: str, start: int, end: int) -> Span:
    part = text[start:end]
    return end - len(part.lstrip()), start + len(part.rstrip())
