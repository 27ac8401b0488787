"""The learned score of a link: how likely a later statement is to change an earlier one.

A first linear model chooses the few pairs that are worth the reader's time. A second says whether
one of a pair only restates the other. A third adds that, and what the reader makes of the pair.
A fourth, for the profile, says whether a statement repeats another that may be on any subject.
`training/links.py` fits them, and sets the score from which a link is sure.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from propcache import cached_property
from pydantic import BaseModel

from graphsvc.language.models.runtime import Vector
from graphsvc.language.reader.labels import CHANGES, Relation, log_odds
from graphsvc.language.statements.standing import Labels, Standing
from graphsvc.language.text.segments import negations
from graphsvc.language.text.terms import terms

SCORER_FILE = Path(__file__).with_name("link_scorer.json")
# Of a statement's nearest, this many are scored, and of those, this many are read as pairs.
NEAREST = 8
PAIRS = 3
MIN_PROMISE = 0.03

Values = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Stated:
    """A statement as the scorer sees it. One that `corrects` mends what was said just before."""

    text: str
    vector: Vector
    labels: Labels
    corrects: bool

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms(self.text))

    @cached_property
    def is_denied(self) -> bool:
        return bool(negations(self.text, (0, len(self.text))))

    @cached_property
    def figures(self) -> frozenset[str]:
        return frozenset(each for each in self.terms if each.isdigit())


class Pair(NamedTuple):
    """`gap` is how much less alike they are than the statement and its nearest."""

    earlier: Stated
    later: Stated
    likeness: float
    gap: float
    is_previous: bool

    @property
    def texts(self) -> tuple[str, str]:
        return self.earlier.text, self.later.text

    @property
    def inputs(self) -> list[float]:
        earlier, later = self.earlier.labels, self.later.labels
        shared = len(self.earlier.terms & self.later.terms)
        return [
            1,
            self.likeness,
            self.gap,
            log_odds(later.change),
            log_odds(1 - earlier.chances[Standing.NONE]),
            log_odds(1 - later.chances[Standing.NONE]),
            float(earlier.chances[1:] @ later.chances[1:]),
            # One shared word says little of two very short statements.
            shared / (len(self.earlier.terms | self.later.terms) + 3),
            self.is_previous and self.later.corrects,
        ]


def repeat_inputs(known: Stated, other: Stated, likeness: float) -> list[float]:
    """A further limit is often worded like the first, with a term added or in another's place."""
    added, dropped = other.terms - known.terms, known.terms - other.terms
    shared = len(known.terms & other.terms)
    return [
        1,
        likeness,
        max(likeness, 0) ** 4,
        shared / max(len(known.terms), 1),
        bool(shared) and not added,
        bool(added) and not dropped,
        (not dropped) / len(added) if added else 0,
        shared / len(known.terms | other.terms) if added and dropped else 0,
        bool(known.figures and other.figures) and known.figures != other.figures,
        max(known.labels.change, other.labels.change),
    ]


class LinkScorer(BaseModel):
    """The weights are those of `Pair.inputs`, of `inputs_with` and, twice, of `repeat_inputs`."""

    before_reading: list[float]
    after_reading: list[float]
    restatements: list[float]
    repeats: list[float]
    sure: float

    @staticmethod
    @cache
    def load() -> "LinkScorer":
        return LinkScorer.model_validate_json(SCORER_FILE.read_bytes())

    def shortlist(self, pairs: Sequence[Pair]) -> list[int]:
        """The places of the pairs that are worth reading. Of equals, the first are taken."""
        promise = [_probability(each.inputs, self.before_reading) for each in pairs]
        best = sorted(range(len(pairs)), key=lambda at: -promise[at])[:PAIRS]
        return [at for at in best if promise[at] >= MIN_PROMISE]

    def inputs_with(self, pair: Pair, relations: NDArray[np.float32]) -> list[float]:
        changes = log_odds(relations[list(CHANGES)].sum())
        return [*pair.inputs, changes, self.restatement_chance(pair)]

    def chance(self, pair: Pair, relations: NDArray[np.float32]) -> float:
        """That the later changes the earlier, in whole or in part."""
        return _probability(self.inputs_with(pair, relations), self.after_reading)

    def sureness(self, pair: Pair, relations: NDArray[np.float32]) -> float:
        """It is high only if both models expect that all of the earlier is outdated."""
        whole = relations[Relation.REPLACES] + relations[Relation.CORRECTS]
        return self.chance(pair, relations) * float(whole)

    def restatement_chance(self, pair: Pair) -> float:
        """That the later says nothing further, given that both are on one subject."""
        return _adds_nothing(pair.earlier, pair.later, pair.likeness, self.restatements)

    def repeat_chance(self, known: Stated, other: Stated, likeness: float) -> float:
        """That the other says nothing further, whatever its subject."""
        return _adds_nothing(known, other, likeness, self.repeats)


def redundancy(likeness: float) -> float:
    """The share of its worth that a statement loses to a nearly identical one, repeat or not."""
    return 0.7 * max(likeness, 0) ** 8


def _adds_nothing(known: Stated, other: Stated, likeness: float, weights: Sequence[float]) -> float:
    """The same terms with a denial say the opposite."""
    if known.text.casefold() == other.text.casefold():
        return 1
    is_within = known.terms <= other.terms or other.terms <= known.terms
    if is_within and known.is_denied != other.is_denied:
        return 0
    return _probability(repeat_inputs(known, other, likeness), weights)


def _probability(inputs: Sequence[float], weights: Sequence[float]) -> float:
    return float((np.tanh(np.dot(inputs, weights) / 2) + 1) / 2)
