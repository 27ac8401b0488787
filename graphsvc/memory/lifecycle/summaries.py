"""Extractive summaries, made of a text's own sentences with no model.

Decisions come first, then open tasks, then what has names and numbers, each in its own order.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from heapq import nlargest

from graphsvc.language.statements.markdown import split_statements
from graphsvc.language.statements.statement import Cue
from graphsvc.language.text import segments
from graphsvc.language.text.lexicon import FILLER
from graphsvc.language.text.secrets import filled, with_masks
from graphsvc.language.text.segments import Span
from graphsvc.language.text.terms import fold, terms, words
from graphsvc.memory.context.excerpts import CUT, Excerpter, Part
from graphsvc.memory.context.wordings import MAX_SPEAKER_CHARS, WHOLE_CHARS, sentence_or_unit
from graphsvc.memory.records import Memory

MAX_WORDS = 200
# For scripts that put no space between words.
MAX_CHARS = 1_800
SHORTLIST = 200
# Below this a sentence is small talk, and the summary is better short.
MIN_VALUE = 0.25

_DECISION = re.compile(
    r"\b(?:decid\w+|decision|agreed|settled on|chose|chosen|approved|rejected|confirmed|cancell?ed"
    r"|opted|picked|go(?:ing)? with|(?:let['’]s|we['’]ll|we will) (?:use|keep|switch|drop|ship))\b",
    re.IGNORECASE,
)
_TASK = re.compile(
    r"\b(?:to-?do|action item|next step|deadline|due|remind me|remember to|don['’]t forget"
    r"|(?:needs?|ha(?:ve|s)|plan(?:s|ning)?|yet) to|follow up|waiting (?:on|for)|blocked"
    r"|must(?! be| have| feel)"
    r"|still (?:open|pending|need\w*)|open (?:task|question|item)|unresolved"
    r"|(?:by|before) (?:\w+day|tomorrow|tonight|next|the end))\b",
    re.IGNORECASE,
)
_NAME = re.compile(r"(?<=[\w,:] )[\"“]?([A-ZÀ-Þ][\w-]+)")
_NUMBER = re.compile(
    r"\d[\d,.:/-]*|\b(?:two|three|four|five|six|seven|eight|nine|ten|twelve|hundred|thousand)\b"
)
_OF_SELF = frozenset(("i", "my", "we", "our"))


@dataclass(frozen=True)
class Source:
    """`without` are spans that are no longer true. `weight` multiplies its sentences' worth."""

    label: str | None
    text: str
    day: date
    without: Sequence[Span] = ()
    weight: float = 1


@dataclass(frozen=True)
class _Sentence:
    place: tuple[int, int]
    label: str | None
    excerpter: Excerpter
    part: Part
    terms: frozenset[str]
    section: int
    worth: float


@dataclass(frozen=True)
class Summariser:
    masks: bool = True

    def text_of(self, memory: Memory) -> str:
        return memory.safe_text if self.masks else memory.text

    def summary(self, sources: Sequence[Source], max_words: int = MAX_WORDS) -> str:
        """One sentence a line. It is empty only if every source is."""
        # Cut short, a secret might no longer be recognised.
        sources = [replace(e, text=filled(e.text)) for e in sources] if self.masks else sources
        speakers = {word for source in sources for word in words(source.label or "")}
        sentences = list(_sentences(sources, speakers))
        frequency = Counter(term for each in sentences for term in each.terms)

        def rarity(some: frozenset[str]) -> float:
            return sum(math.log1p(len(sentences) / frequency[term]) for term in some)

        def value(each: _Sentence, told: set[str]) -> float:
            """Lower for terms that are frequent, or that the summary already has."""
            news = each.terms - told
            fresh = rarity(news) / (rarity(each.terms) or 1)
            usual = rarity(each.terms) / (len(each.terms) * math.log1p(len(sentences)) or 1)
            return each.worth * fresh**2 * usual

        left = nlargest(SHORTLIST, sentences, key=lambda each: value(each, set()))
        told: set[str] = set()
        lines: dict[tuple[int, ...], str] = {}
        while left:
            best = max(left, key=lambda each: value(each, told))
            left.remove(best)
            if lines and value(best, told) < MIN_VALUE:
                break
            line = _line(best)
            text = "\n".join([*lines.values(), line])
            if line and len(text.split()) <= max_words and len(text) <= MAX_CHARS:
                lines[best.section, *best.place] = line
                told |= best.terms
        chosen = "\n".join(lines[place] for place in sorted(lines))
        return chosen or shortened(with_masks(" ".join(each.text for each in sources)), max_words)


def earlier_lines(summary: str, day: date) -> list[Source]:
    """A summary's lines, to compete for a place in the next one."""
    split = (line.partition(": ") for line in summary.splitlines())
    return [
        Source(label, text, day)
        if text and len(label) <= 24
        else Source(None, label + colon + text, day)
        for label, colon, text in split
    ]


def shortened(text: str, max_words: int = MAX_WORDS) -> str:
    """The text up to its last sentence that fits, or else its last word."""
    text = text.strip()
    ends = [word.end() for word in re.finditer(r"\S+", text[:MAX_CHARS])][:max_words]
    if not ends or ends[-1] == len(text):
        return text
    whole = segments.split(text, (0, ends[-1]), segments.SENTENCE_BREAK)[:-1]
    return text[: whole[-1][1]] if whole else text[: ends[-1]] + CUT


def _sentences(sources: Sequence[Source], speakers: set[str]) -> Iterator[_Sentence]:
    """One that is too long to show whole competes by its clauses."""
    for number, source in enumerate(sources):
        text, excerpter = source.text, Excerpter(source.text, source.day, hidden=source.without)
        parts: dict[Span, Part] = {}
        for each in split_statements(text, is_note=False):
            span = sentence_or_unit(each)
            if span[1] - span[0] <= 2 * WHOLE_CHARS and not each.cues & Cue.LEAD_IN:
                parts.setdefault(span, (each, span))
        for span, part in parts.items():
            kept = " ".join(
                text[start:end] for start, end in segments.outside(span, source.without)
            )
            if content := frozenset(terms(" ".join(set(words(kept)) - FILLER - speakers))):
                section, worth = _worth(kept, len(content), speakers)
                place, weighted = (number, span[0]), worth * source.weight
                yield _Sentence(place, source.label, excerpter, part, content, section, weighted)


def _worth(sentence: str, size: int, speakers: set[str]) -> tuple[int, float]:
    # A speaker's own name, or a short form of it, adds no information.
    names = {
        name
        for name in _NAME.findall(sentence)
        if not any(speaker.startswith(fold(name)) for speaker in speakers)
    }
    facts = min(len(names) + len(_NUMBER.findall(sentence)), 3)
    asks = sentence.rstrip().endswith("?")
    cues = [bool(cue.search(sentence)) and not asks for cue in (_DECISION, _TASK)]
    of_self = not _OF_SELF.isdisjoint(words(sentence))
    plain = (0.4 + 0.6 * of_self) * min(1, size / 5) ** 2
    worth = (4 * any(cues) + 1.5 * facts) * min(1, size / 4) + plain
    section = [*cues, facts > 0, True].index(True)
    return section, worth * (0.3 if asks else 1)


def _line(sentence: _Sentence) -> str:
    text = sentence.excerpter.line([sentence.part])
    label = " ".join((sentence.label or "").split())[:MAX_SPEAKER_CHARS]
    return f"{label}: {text}" if label and text else text
