"""Scores statements, and orders their memories."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from propcache import cached_property

from graphsvc.language.reader.labels import Flag
from graphsvc.language.statements.standing import Standing
from graphsvc.language.statements.statement import Cue, Statement
from graphsvc.memory.retrieval.matching import Values
from graphsvc.memory.retrieval.pool import Candidate, CandidatePool
from graphsvc.memory.retrieval.signals import measure
from graphsvc.memory.retrieval.weights import Weights
from graphsvc.memory.statement_table import statement_of

# Among what stands, these weigh a score above the floor, and a limit of the user's own rather than
# their dog's, against the classifier's probability.
RELEVANCE_PER_CERTAINTY = 8.0
OWN_LIMIT = 0.3


@dataclass(frozen=True, eq=False)
class Ranked:
    """A candidate with some of its statements, the best first, as `indexes` into the ranking.

    `adjustments` are the signals that are added after scoring, such as `echo`.
    """

    ranking: "Ranking"
    candidate: Candidate
    indexes: Sequence[int]
    adjustments: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def statements(self) -> list[Statement]:
        found = self.ranking.measures.match.statements
        return [statement_of(found.rows[at], found.sentences[at]) for at in self.indexes]

    @cached_property
    def scores(self) -> list[float]:
        return list(self.ranking.scores[list(self.indexes)].tolist())

    @cached_property
    def score(self) -> float:
        return self.scores[0] + self._breadth + sum(self.adjustments.values())

    @property
    def signals(self) -> dict[str, float]:
        """Those of the best statement. They add up to the score."""
        shares = self.ranking.shares_of(self.indexes[0])
        return {**shares, "breadth": self._breadth, **self.adjustments}

    @property
    def is_hard_limit(self) -> bool:
        return bool(self.ranking.rows["standing"][self.indexes[0]] == Standing.HARD_LIMIT)

    @property
    def certainty(self) -> float:
        """The reader's probability for the class of the best statement."""
        row = self.ranking.rows[self.indexes[0]]
        return float(row["chances"][row["standing"]] / 255)

    @property
    def _breadth(self) -> float:
        """What its further statements add to the odds."""
        further = float(np.logaddexp.reduce(self.scores)) - self.scores[0]
        return self.ranking.weights.priors["breadth"] * further

    def adjusted(self, name: str, by: float) -> "Ranked":
        total = self.adjustments.get(name, 0) + by
        return replace(self, adjustments={**self.adjustments, name: total})

    def only(self, kept: Iterable[bool]) -> "Ranked | None":
        indexes = [at for at, is_kept in zip(self.indexes, kept, strict=True) if is_kept]
        return replace(self, indexes=indexes) if indexes else None


class Ranking:
    """`scores` are by statement. `floor` is the score of "nothing here bears on the message"."""

    def __init__(self, pool: CandidatePool, weights: Weights) -> None:
        self.pool = pool
        self.weights = weights
        self.measures = measures = measure(pool)
        self.rows = measures.match.statements.rows
        self.owner = measures.match.statements.owner

        network, by_name = weights.network, weights.fitted | weights.priors
        gates, wording = network.gates(measures.inputs)
        gate = dict(zip(network.signals.tolist(), gates.T, strict=True))
        values = measures.signals | {"wording": wording}
        self._names = [name for name in by_name if name in values]
        shares = [by_name[name] * gate.get(name, 1) * values[name] for name in self._names]
        self._shares = np.array(shares, np.float64).T
        self.scores: Values = self._shares.sum(axis=1)
        self.floor = network.floor_for(measures.message) + settings_floor(pool, weights)

    def shares_of(self, index: int) -> dict[str, float]:
        return dict(zip(self._names, (self._shares[index] + 0.0).tolist(), strict=True))

    def best(self, count: int, among: NDArray[np.bool_] | None = None) -> list[Ranked]:
        """The memories with the highest scores, each text once. `among` is by statement."""
        return list(islice(_distinct(self.in_order(among)), count))

    def standing(self, kind: Standing) -> list[Ranked]:
        """Those that bear on the message come first, then the surest and the user's own."""

        def claim(ranked: Ranked) -> float:
            row = self.rows[ranked.indexes[0]]
            is_own = kind is Standing.HARD_LIMIT and not row["cues"] & Cue.SOMEONE_ELSES.value
            relevance = max(ranked.score - self.floor, 0) / RELEVANCE_PER_CERTAINTY
            return float(relevance + row["chances"][kind] / 255 + OWN_LIMIT * is_own)

        found = _distinct(self.in_order(self.rows["standing"] == kind))
        return sorted(found, key=claim, reverse=True)

    def pinned(self) -> list[Ranked]:
        is_pinned = np.array([bool(each.pinned) for each in self.pool.candidates])
        return list(_distinct(self.in_order(is_pinned[self.owner])))

    def in_order(self, among: NDArray[np.bool_] | None = None) -> Iterator[Ranked]:
        """Of equals, the one that was stored last comes first."""
        indexes = np.arange(len(self.scores)) if among is None else np.flatnonzero(among)
        if not len(indexes):
            return
        indexes = indexes[np.lexsort((-self.scores[indexes], self.owner[indexes]))]
        scores, owners = self.scores[indexes], self.owner[indexes]
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        further = np.logaddexp.reduceat(scores, starts) - scores[starts]
        totals = scores[starts] + self.weights.priors["breadth"] * further
        candidates = [self.pool.candidates[at] for at in owners[starts].tolist()]
        edges = [*starts.tolist(), len(indexes)]
        for at in np.lexsort(([each.id for each in candidates], totals))[::-1].tolist():
            yield Ranked(self, candidates[at], indexes[edges[at] : edges[at + 1]].tolist())


def settings_floor(pool: CandidatePool, weights: Weights) -> float:
    turns = sum(each.thread is not None for each in pool.candidates)
    return weights.floor_for(turns, len(pool.candidates) - turns, pool.chance(Flag.GENERAL))


def _distinct(ranked: Iterable[Ranked]) -> Iterator[Ranked]:
    """The same words from two named speakers are two memories: "I am allergic to nuts"."""
    speakers: dict[str, set[str | None]] = {}
    for each in ranked:
        seen = speakers.setdefault(each.candidate.fingerprint, set())
        speaker = each.candidate.speaker
        if not seen or (speaker is not None and seen.isdisjoint((speaker, None))):
            seen.add(speaker)
            yield each
