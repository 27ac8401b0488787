"""Turns signals into an order, and decides what is relevant enough to show."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, FiniteFloat, ValidationError, with_config
from typing_extensions import TypedDict

from graphsvc.errors import SetupError
from graphsvc.language.text.terms import terms
from graphsvc.memory.hashes import SPEAKER_MARK
from graphsvc.memory.retrieval.candidates import Candidate, CandidatePool
from graphsvc.memory.retrieval.question import Question
from graphsvc.memory.retrieval.signals import Measures, Values, measure

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

# These terms do not distinguish one memory from another.
_EMPTY_TERMS = terms("yes say tell mention yeah well like really actually")


@with_config(extra="forbid")
class FloorGrowth(TypedDict):
    turns: FiniteFloat
    standalone: FiniteFloat


class Weights(BaseModel):
    """A score is the log of the odds that a memory holds the answer, less a constant.

    benchmarks/fit.py writes all but `priors` and `echo`, which its data cannot teach. The priors
    are small enough to decide only close cases.
    """

    fitted: dict[str, FiniteFloat]
    priors: dict[str, FiniteFloat]
    clause: dict[str, FiniteFloat]
    echo: FiniteFloat
    rerank: FiniteFloat
    floor: float
    floor_growth: FloorGrowth
    floor_impersonal: float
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
            faults = (
                f"{'.'.join(map(str, e['loc'])) or 'file'}: {e['msg']}" for e in error.errors()
            )
            raise SetupError(
                f"{path} does not hold ranking weights. {'; '.join(faults)}."
            ) from None
        if (
            unknown := (weights.fitted | weights.priors).keys()
            - usual.fitted.keys()
            - usual.priors.keys()
        ):
            raise SetupError(
                f"{path} weighs signals that do not exist: {', '.join(sorted(unknown))}."
            )
        if weights.clause.keys() != usual.clause.keys():
            raise SetupError(f"{path} must weigh these under clause: {', '.join(usual.clause)}.")
        # A file from before there were summaries does not weigh them.
        weights.priors.setdefault("retells", usual.priors["retells"])
        return weights

    def relevant(self, relevance: Values, standalone: Values, personal: bool) -> NDArray[np.bool_]:
        """Which candidates pass the floor.

        The best of many unrelated memories looks better than the best of three, so the floor rises
        with their number. Turns and standalone memories are counted apart. It is also higher
        for a question that is about no one, as questions of general knowledge are.
        """
        growth, alone = self.floor_growth, standalone.sum()
        rise = np.where(
            standalone,
            growth["standalone"] * np.log(max(alone, 1)),
            growth["turns"] * np.log(max(len(standalone) - alone, 1)),
        )
        return np.asarray(relevance >= self.floor + rise + self.floor_impersonal * (not personal))


@dataclass(frozen=True)
class Ranked:
    candidate: Candidate
    signals: dict[str, float]
    terms: set[str]

    @property
    def score(self) -> float:
        return sum(self.signals.values())


class Ranking:
    def __init__(self, pool: CandidatePool, weights: Weights) -> None:
        self.pool = pool
        self.measures: Measures = measure(pool)
        self.weights = weights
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
        """The best that are relevant, with near-duplicates penalised. There may be none."""
        best = self.best(3 * count, self._worth_showing())
        return _varied(best, count, self.pool.question, self.weights.echo)

    def _worth_showing(self) -> NDArray[np.bool_]:
        signals, relevance = self.measures.signals, self.measures.relevance
        passes = self.weights.relevant(
            relevance, signals["standalone"], self.pool.question.personal
        )
        # "What did we discuss yesterday?" is similar to nothing that was said, and still has an
        # answer.
        if any(period.unit != "year" for period in self.pool.question.periods):
            passes |= signals["date"] == 1
        if not passes.any():
            return passes
        # Once one candidate passes, the others need only a keyword, or a score close to the best. A
        # turn may owe that score to its neighbours, but any other memory must have some relevance
        # of its own.
        alone = signals["standalone"] > 0
        plausible = np.where(alone, relevance >= self.weights.floor, passes[~alone].any())
        close = self._scores >= self._scores[passes].max() - self.weights.margin
        return np.asarray(passes | (signals["keywords"] > 0) | (plausible & close))

    def _ranked(self, index: int) -> Ranked:
        signals = dict(zip(self._names, (self._parts[index] + 0.0).tolist(), strict=True))
        return Ranked(self.pool.candidates[index], signals, self.measures.terms[index])


def _varied(ranked: list[Ranked], count: int, question: Question, weight: float) -> list[Ranked]:
    """Diversify: choose one at a time, and penalise the rest by their overlap with each choice."""
    asked = {*question.terms, *_EMPTY_TERMS}
    news = [{term for term in each.terms - asked if term[0] != SPEAKER_MARK} for each in ranked]
    scores = [each.score for each in ranked]
    echoes = dict.fromkeys(range(len(ranked)), 0.0)
    chosen: list[Ranked] = []
    while echoes and len(chosen) < count:
        best = max(echoes, key=lambda index: scores[index] - echoes[index])
        ranked[best].signals["echo"] = -echoes.pop(best)
        chosen.append(ranked[best])
        for index, echo in echoes.items():
            if shared := len(news[index] & news[best]):
                echoes[index] = echo + weight * (shared / len(news[index])) ** 3
        # A second version may differ by a "not". A third only wastes the budget.
        echoes = {index: echo for index, echo in echoes.items() if echo < 2 * weight or not echo}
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
