"""Finds the parts of an English text that are worth a parse, which costs more than all else here.

Most sentences of a chat have neither a name nor a word that a rule of `claims` acts on.
"""

import re

import regex

from graphsvc.language.extraction.claims import CUES
from graphsvc.language.text import segments
from graphsvc.language.text.lexicon import FILLER, STOP_WORDS
from graphsvc.language.text.segments import Span
from graphsvc.language.text.terms import terms, words

_CUE_TERMS = frozenset(terms(" ".join(CUES)))
_SUBJECTS = frozenset("i we my our user im ive".split())
# The cues that are made of stop words.
_IS_SOMETHING = re.compile(
    r"(?:\b(?:am|is|are|im)|['’](?:m|re))(?: \w+){0,2} (?:an?|from)\b|\bown\b|\bas an?\b",
    re.IGNORECASE,
)
_WITH_CAPITAL = regex.compile(r"\b\w*?\p{Lu}[\w'’]*")
_PARAGRAPH = re.compile(r"[^\n]+(?:\n[^\n]+)*")
_QUOTE = re.compile('["“”]')


def spans_to_parse(text: str) -> list[Span]:
    """Runs of whole sentences. A quotation may span sentences, and is split only by paragraph."""
    if _QUOTE.search(text):
        return [each.span() for each in _PARAGRAPH.finditer(text)]
    whole = 0, len(text)
    runs: list[Span] = []
    joins = False
    for start, end in segments.split(text, whole, segments.SENTENCE_BREAK):
        wanted = _may_name(text[start:end]) or _may_state(text[start:end])
        if wanted:
            joins = joins and start - runs[-1][1] <= 2
            runs.append((runs.pop()[0] if joins else start, end))
        joins = wanted
    return runs


def _may_name(sentence: str) -> bool:
    for match in _WITH_CAPITAL.finditer(sentence):
        word = words(match[0])[:1]
        common = STOP_WORDS.issuperset(word) or FILLER.issuperset(word)
        # "Will" and "The Who" are names where nothing else explains their capitals.
        if not common or (match.start() and word != ["i"]) or word in (["will"], ["may"]):
            return True
    return False


def _may_state(sentence: str) -> bool:
    return not _SUBJECTS.isdisjoint(words(sentence)) and bool(
        _IS_SOMETHING.search(sentence) or not _CUE_TERMS.isdisjoint(terms(sentence))
    )
