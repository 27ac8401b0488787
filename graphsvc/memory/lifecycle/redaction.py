"""Cuts the words that state one fact out of a turn."""

import re
from collections.abc import Sequence

from graphsvc.language.text.lexicon import FILLER
from graphsvc.language.text.segments import Span, outside
from graphsvc.language.text.terms import terms, terms_of_words
from graphsvc.language.text.terms import words as words_of

_JOINED_BEFORE = re.compile(r"[\s,;]*(?:\b(?:and|but)\s*)?\Z")
_JOINED_AFTER = re.compile(r"[\s,;.]*(?:(?:and|but)\s+)?")


def own_spans(turn: str, fact: str, span: Span, others: Sequence[tuple[Span, str]]) -> list[Span]:
    """The parts of the fact's span that the turn's other facts, given with theirs, do not need."""
    if siblings := [text for each, text in others if each == span]:
        # "I like figs and dates" states two facts in one clause.
        own = set(terms(fact)) - set(terms(" ".join(siblings)))
        words = re.compile(r"\w+").finditer(turn, *span)
        if found := [each.span() for each in words if not own.isdisjoint(terms(each[0]))]:
            return [(found[0][0], found[-1][1])]
    inner = [(a, b) for (a, b), _ in others if span[0] <= a and b <= span[1] and (a, b) != span]
    return [(start, end) for start, end in outside(span, inner) if start < end]


def without(turn: str, spans: Sequence[Span]) -> str:
    """With a mark at each cut. It is empty if what is left says nothing."""
    parts = [turn[start:end] for start, end in outside((0, len(turn)), spans)]
    for at in range(1, len(parts)):
        joint = _JOINED_BEFORE.search(parts[at - 1], max(0, len(parts[at - 1]) - 16))
        parts[at - 1] = parts[at - 1][: joint.start() if joint else None]
        parts[at] = _JOINED_AFTER.sub("", parts[at], count=1)
    rest = " … ".join(parts).strip()
    return rest if terms_of_words(each for each in words_of(rest) if each not in FILLER) else ""
