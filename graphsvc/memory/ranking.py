"""Turns signals into an order, and decides what is relevant enough to show."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from graphsvc.errors import SetupError
from graphsvc.memory.candidates import Candidate, Pool
from graphsvc.memory.signals import Measures, measure

WEIGHTS_FILE = Path(__file__).with_name("weights.json")


class Weights(BaseModel):
    """A score is the log of the odds that a memory holds the answer, less a constant.

    benchmarks/fit.py writes all but `priors`, which chat data cannot teach and which are set small
    enough to decide only near ties.
    """

    fitted: dict[str, float]
    priors: dict[str, float]
    rerank: float
    floor: float
    floor_growth: float
    margin: float

    @classmethod
    def load(cls, path: Path | None = None) -> "Weights":
        """The weights that ship, or those of a file with the same names."""
        usual = cls.model_validate_json(WEIGHTS_FILE.read_bytes())
        if path is None:
            return usual
        try:
            weights = cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise SetupError(f"{path} does not hold ranking weights: {error}") from None
        if unknown := (weights.fitted | weights.priors).keys() - usual.fitted.keys() - usual.priors.keys():
            raise SetupError(f"{path} weighs signals that do not exist: {', '.join(sorted(unknown))}.")
        return weights

    def floor_among(self, count: int) -> float:
        """The best of many unrelated memories looks better than the best of three."""
        return self.floor + self.floor_growth * math.log(count)


@dataclass(frozen=True)
class Ranked:
    candidate: Candidate
    signals: dict[str, float]
    relevance: float
    terms: set[str]

    @property
    def score(self) -> float:
        return sum(self.signals.values())


class Ranking:
    def __init__(self, pool: Pool, weights: Weights) -> None:
        self.pool = pool
        self.measures: Measures = measure(pool)
        self._weights = weights
        by_name = weights.fitted | weights.priors
        self._names = list(by_name)
        self._parts = np.array([by_name[name] * self.measures.signals[name] for name in by_name]).T

    def best(self, count: int) -> list[Ranked]:
        """The highest scores, each text once. Of equals, the one stored last comes first."""
        ids = [each.id for each in self.pool.candidates]
        order = np.lexsort((ids, self._parts.sum(axis=1)))[::-1]
        return list(islice(_distinct(map(self._ranked, order.tolist())), count))

    def worth_showing(self, ranked: list[Ranked]) -> list[Ranked]:
        """Nothing, if nothing relevant is known; else those not far behind the best."""
        weights = self._weights
        dated = any(period.unit != "year" for period in self.pool.question.periods)
        on_the_date = dated and self.measures.signals["date"].max() == 1
        floor = weights.floor_among(len(self.pool.candidates))
        if not (on_the_date or self.measures.relevance.max() >= floor):
            return []
        return [
            each
            for each in ranked
            if each.score >= ranked[0].score - weights.margin
            # A turn may matter for its place in a thread; anything else must match by itself.
            and (each.candidate.thread or on_the_date or each.relevance >= weights.floor)
        ]

    def _ranked(self, index: int) -> Ranked:
        return Ranked(
            self.pool.candidates[index],
            dict(zip(self._names, (self._parts[index] + 0.0).tolist(), strict=True)),
            float(self.measures.relevance[index]),
            self.measures.terms[index],
        )


def _distinct(ranked: Iterable[Ranked]) -> Iterator[Ranked]:
    """The same words from two named speakers are two memories: "I am allergic to nuts"."""
    speakers: dict[str, set[str | None]] = {}
    for each in ranked:
        seen = speakers.setdefault(each.candidate.fingerprint, set())
        speaker = each.candidate.speaker
        if not seen or (speaker is not None and seen.isdisjoint((speaker, None))):
            seen.add(speaker)
            yield each
