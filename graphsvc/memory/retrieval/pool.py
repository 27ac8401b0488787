"""A message's candidates, as ranking reads them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from propcache import cached_property

from graphsvc.language.models.calibration import Calibration
from graphsvc.language.models.runtime import Vector
from graphsvc.language.reader.labels import Flag, Reading
from graphsvc.language.text.roles import is_reply
from graphsvc.memory.retrieval.question import Question


class Candidate(NamedTuple):
    """A row of parts.candidate.

    One that is not `is_read` has the vectors of other models. `unsplit` has the text and terms of
    such a one, and of one that has no statements. Each of `links` has the start of a statement, the
    memory that may change it, the start of the statement there, and the link's score.
    """

    id: str
    quantized: bytes
    fingerprint: str
    thread: str | None
    position: int | None
    live: bool | None
    layer: str
    level: str
    role: str | None
    speaker: str | None
    day: int
    seconds: int
    utc_offset: int
    traits: int
    confidence: float
    accesses: int
    pinned: bool | None
    sources: list[str] | None
    is_read: bool | None
    unsplit: list[Any] | None
    links: list[list[Any]]
    entities: list[str | None]
    rows: bytes
    terms: bytes
    vectors: bytes

    @property
    def is_reply(self) -> bool:
        return is_reply(self.role)


@dataclass(frozen=True)
class CandidatePool:
    """Each candidate has at least one statement.

    `vector` is the question's, read with the turns in `tail`, and `plain_vector` is without them.
    `fact_closeness` is, for each candidate, that of the nearest fact that was extracted from it.
    """

    question: Question
    reading: Reading
    candidates: list[Candidate]
    vector: Vector
    plain_vector: Vector
    calibration: Calibration
    fact_closeness: NDArray[np.float64]
    tail: frozenset[str]
    asking_thread: str
    today: int

    @cached_property
    def is_reply(self) -> NDArray[np.bool_]:
        return np.array([each.is_reply for each in self.candidates])

    @property
    def is_small_talk(self) -> bool:
        follows = self.chance(Flag.FOLLOWS) * bool(self.tail)
        # With no turn before it, a bare acceptance accepts nothing.
        idle = max(self.chance(Flag.CHAT), self.chance(Flag.ACCEPTS) * (not self.tail))
        return idle > max(0.5, follows, self.chance(Flag.RECALL))

    @property
    def gives_role(self) -> bool:
        """As in "a gift for my sister's husband", which needs his name, and then his tastes."""
        return self.question.resolves_role or self.reading.has(Flag.ROLE)

    @property
    def wants_history(self) -> bool:
        return self.reading.has(Flag.PAST) or bool(self.question.periods)

    def chance(self, flag: Flag) -> float:
        return float(self.reading.flags[flag])
