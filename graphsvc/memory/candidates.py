"""Asks the graph for everything that might answer a question."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphsvc.language.embedder import Embedder
from graphsvc.language.terms import index_terms
from graphsvc.limits import checked_time
from graphsvc.memory.drafts import speaker_term
from graphsvc.memory.inputs import Filter
from graphsvc.memory.question import Known, Question, lookup, shortened, understand
from graphsvc.memory.scope import Reach, Scope
from graphsvc.store.database import Database

# Hits taken from each index, and from each date and entity that the question names.
DEPTH = 24
EXTRA = 8
# People tell of a day in the days after it.
DAYS_BEFORE = 1
DAYS_AFTER = 7


class Candidate(NamedTuple):
    """A row of parts.candidate."""

    id: str
    similarity: float
    terms: str
    fingerprint: str
    thread: str | None
    position: int | None
    live: bool | None
    layer: str
    level: str
    role: str | None
    speaker: str | None
    day: int
    traits: int
    confidence: float
    accesses: int
    sources: list[str] | None


@dataclass(frozen=True)
class Pool:
    """`closeness` is each candidate's calibrated cosine with the question."""

    question: Question
    candidates: list[Candidate]
    closeness: NDArray[np.float64]
    asking_thread: str
    today: int


@dataclass(frozen=True)
class Request:
    scope: Scope
    text: str
    now: datetime
    filter: Filter
    reach: Reach = Reach.CASCADE

    @property
    def held_at(self) -> datetime:
        """The time at which a fact must have been true."""
        return checked_time(self.filter.as_of, "filter.asOf") or self.now


async def gather(database: Database, embedder: Embedder, request: Request, limit: int) -> Pool:
    scope, text = request.scope, shortened(request.text)
    chosen = request.filter.parameters(request.now)
    today = request.held_at.date()
    keys = scope.visible_keys

    (row,) = await database.read("search.named", keys=keys, **lookup(text))
    question = understand(text, list(map(Known._make, row["entities"])), today)
    vector = await embedder.question(question.embedded)

    common = {"vector": vector.tolist(), "depth": max(DEPTH, limit), "keys": keys}
    if request.reach is Reach.CASCADE and request.filter == Filter():
        (row,) = await database.read(
            "search.cascade",
            **common,
            nowMs=int(request.now.timestamp() * 1000),
            lucene=_lucene(question, keys),
            days=[
                [period.first.toordinal() - DAYS_BEFORE, period.last.toordinal() + DAYS_AFTER]
                for period in question.periods
            ],
            entities=list(question.entities),
            extra=EXTRA,
        )
    else:
        (row,) = await database.read(
            "search.within" if request.reach is Reach.WITHIN else "search.cascade_filtered",
            **common,
            within=scope.within(),
            terms=question.terms + [term for name in question.speakers for term in index_terms(name)],
            filter=chosen,
            threadKey=scope.thread_key,
            now=request.now,
        )
    candidates, similarities = _fold_facts(list(map(Candidate._make, row["candidates"])))
    # Neo4j's similarity is (1 + cosine) / 2.
    closeness = embedder.calibration.closeness(vector, 2 * np.array(similarities) - 1)
    return Pool(question, candidates, closeness, scope.thread_key, today.toordinal())


def _lucene(question: Question, keys: list[str]) -> list[str]:
    """The keyword query, if there is one. Terms hold no quote or backslash, so quoting is enough."""
    names = [term for name in question.speakers for term in (speaker_term(name), *index_terms(name))]
    required, optional = (question.terms, names) if question.terms else (names, [])
    if not required:
        return []

    def any_of(terms: list[str]) -> str:
        return "terms:(" + " ".join(f'"{term}"' for term in terms) + ")"

    query = f"+scopeKey:({' '.join(keys)})^0 +{any_of(required)}"
    return [f"{query} {any_of(optional)}" if optional else query]


def _fold_facts(found: list[Candidate]) -> tuple[list[Candidate], list[float]]:
    """A fact and its turn count as one: the turn stays, as near as the nearer of the two."""
    similarity = {each.id: each.similarity for each in found}
    for each in found:
        if each.sources and each.layer == "GRAPH":
            for source in (present := [id for id in each.sources if id in similarity]):
                similarity[source] = max(similarity[source], each.similarity)
            if present:
                del similarity[each.id]
    kept = [each for each in found if each.id in similarity]
    return kept, [similarity[each.id] for each in kept]
