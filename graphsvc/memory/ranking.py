"""Turns signals into an order, and decides what is relevant enough to show."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from graphsvc.errors import SetupError
from graphsvc.memory.candidates import Candidate, Pool
from graphsvc.memory.question import Question
from graphsvc.memory.signals import Measures, Values, measure

WEIGHTS_FILE = Path(__file__).with_name("weights.json")


class Weights(BaseModel):
    """A score is the log of the odds that a memory holds the answer, less a constant.

    benchmarks/fit.py writes all but `priors` and `echo`, which its data cannot teach. The priors
    are small enough to decide only near ties.
    """

    fitted: dict[str, float]
    priors: dict[str, float]
    echo: float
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
        if (
            unknown := (weights.fitted | weights.priors).keys()
            - usual.fitted.keys()
            - usual.priors.keys()
        ):
            raise SetupError(
                f"{path} weighs signals that do not exist: {', '.join(sorted(unknown))}."
            )
        return weights

    def relevant(self, relevance: Values, standalone: Values) -> NDArray[np.bool_]:
        """Which candidates pass the floor.

        The best of many unrelated memories looks better than the best of three, so the floor rises
        with their number. Turns and standalone memories are counted apart.
        """
        rivals = np.where(standalone, standalone.sum(), len(standalone) - standalone.sum())
        return np.asarray(relevance >= self.floor + self.floor_growth * np.log(rivals))


@dataclass(frozen=True)
class Ranked:
    candidate: Candidate
    signals: dict[str, float]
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
        self._scores = self._parts.sum(axis=1)

    def best(self, count: int, among: NDArray[np.bool_] | None = None) -> list[Ranked]:
        """The highest scores, each text once. Of equals, the one stored last comes first."""
        order = np.lexsort(([each.id for each in self.pool.candidates], self._scores))[::-1]
        order = order if among is None else order[among[order]]
        return list(islice(_distinct(map(self._ranked, order.tolist())), count))

    def for_block(self, count: int) -> list[Ranked]:
        """The best that are relevant, with echoes of one another marked down. There may be none."""
        if not (allowed := self._worth_showing()).any():
            return []
        allowed &= self._scores >= self._scores[allowed].max() - self._weights.margin
        return _varied(self.best(3 * count, allowed), count, self.pool.question, self._weights.echo)

    def _worth_showing(self) -> NDArray[np.bool_]:
        signals, relevance = self.measures.signals, self.measures.relevance
        alone = signals["standalone"] > 0
        passes = self._weights.relevant(relevance, signals["standalone"])
        # "What did we discuss yesterday?" is like nothing that was said, and still has an answer.
        if any(period.unit != "year" for period in self.pool.question.periods):
            passes |= signals["date"] == 1
        # A turn may matter for its place beside a relevant one. Others must match by themselves.
        near = passes.any() & (relevance >= self._weights.floor)
        return np.asarray(passes | np.where(alone, near, passes[~alone].any()))

    def _ranked(self, index: int) -> Ranked:
        signals = dict(zip(self._names, (self._parts[index] + 0.0).tolist(), strict=True))
        return Ranked(self.pool.candidates[index], signals, self.measures.terms[index])


def _varied(ranked: list[Ranked], count: int, question: Question, weight: float) -> list[Ranked]:
    """Choose one at a time, marking each down by how much of it an earlier choice has said."""
    asked = set(question.terms)
    news = [{term for term in each.terms - asked if term[0] != "@"} for each in ranked]
    scores = [each.score for each in ranked]
    echoes = dict.fromkeys(range(len(ranked)), 0.0)
    chosen = []
    while echoes and len(chosen) < count:
        best = max(echoes, key=lambda index: scores[index] - echoes[index])
        ranked[best].signals["echo"] = -echoes.pop(best)
        chosen.append(ranked[best])
        for index, echo in echoes.items():
            if shared := len(news[index] & news[best]):
                echoes[index] = max(echo, weight * (shared / len(news[index])) ** 2)
    return chosen


def _distinct(ranked: Iterable[Ranked]) -> Iterator[Ranked]:
    """The same words from two named speakers are two memories: "I am allergic to nuts"."""
    speakers: dict[str, set[str | None]] = {}
    for each in ranked:
        seen = speakers.setdefault(each.candidate.fingerprint, set())
        speaker = each.candidate.speaker
        if not seen or (speaker is not None and seen.isdisjoint((speaker, None))):
            seen.add(speaker)
            yield each
