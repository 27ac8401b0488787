"""Scores how likely each clause of a text is to hold the answer, with fitted weights."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graphsvc.language.text.lexicon import FILLER
from graphsvc.language.text.terms import terms_of_words, words

_NAMES_AND_NUMBERS = re.compile(r"(?<=[a-z,] )[\"“]?[A-ZÀ-Þ]\w+|\d+")
_FIRST_PERSON = frozenset(("i", "me", "my", "we", "our"))
_SECOND_PERSON = frozenset(("you", "your"))


class Part(NamedTuple):
    text: str
    sentence: int
    has_date: bool


@dataclass(frozen=True)
class ClauseScorer:
    """The question's terms, and how many of its `size` candidates hold each term."""

    asked: frozenset[str]
    wants_time: bool
    frequency: Counter[str]
    size: int
    weights: Mapping[str, float]

    def odds(self, signals: Mapping[str, float]) -> float:
        """The odds of holding the answer, up to a factor that all parts of one text share."""
        return math.exp(sum(self.weights[name] * value for name, value in signals.items()))

    def signals(self, parts: Sequence[Part]) -> list[dict[str, float]]:
        said = [set(words(part.text)) for part in parts]
        terms = [set(terms_of_words(each)) for each in said]
        total = self._rarity({term for each in terms for term in each & self.asked}) or 1
        matches = [self._rarity(each & self.asked) / total for each in terms]
        in_sentence: dict[int, float] = defaultdict(float)
        for part, match in zip(parts, matches, strict=True):
            in_sentence[part.sentence] = min(1, in_sentence[part.sentence] + match)
        return [
            {
                "substance": math.log1p(self._rarity(terms[at])),
                "match": matches[at],
                "matchInSentence": in_sentence[part.sentence],
                "matchBefore": matches[at - 1] if at else 0,
                "names": min(2, len(_NAMES_AND_NUMBERS.findall(part.text))),
                "saysWhen": part.has_date and self.wants_time,
                "aboutSelf": (not _FIRST_PERSON.isdisjoint(said[at]))
                - (not _SECOND_PERSON.isdisjoint(said[at])),
                "chatter": -(not FILLER.isdisjoint(said[at])) - part.text.endswith("?"),
            }
            for at, part in enumerate(parts)
        ]

    def _rarity(self, terms: frozenset[str] | set[str]) -> float:
        return sum(math.log((self.size + 10) / (self.frequency[term] + 1)) for term in terms)
