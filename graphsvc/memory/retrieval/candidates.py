"""Candidate generation: asks the graph for everything that might answer a question."""

import asyncio
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from graphsvc.errors import ModelChangedError
from graphsvc.language.models.embedder import Embedder
from graphsvc.language.models.quantized import dequantize
from graphsvc.language.models.runtime import Vector
from graphsvc.language.text.terms import index_terms
from graphsvc.limits import checked_time
from graphsvc.memory.hashes import speaker_term
from graphsvc.memory.inputs import Filter
from graphsvc.memory.key_scope import UNRESTRICTED, KeyScope
from graphsvc.memory.retrieval.question import Person, Question, ends_of, lookup, parse_question
from graphsvc.memory.scope import Reach, Scope
from graphsvc.store.database import Database, Row
from graphsvc.store.read_retry import require_whole

# Hits taken from each index, and from each date and entity that the question names.
DEPTH = 24
EXTRA = 8
# People talk about a day in the days after it.
DAYS_BEFORE = 1
DAYS_AFTER = 7
MAX_SPEAKERS_MET = 16


class Candidate(NamedTuple):
    """A row of parts.candidate."""

    id: str
    quantized: bytes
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


_ALWAYS = attrgetter(
    *"id quantized terms fingerprint layer level day traits confidence accesses".split()
)


@dataclass(frozen=True)
class CandidatePool:
    """`closeness` is each candidate's calibrated cosine with the question."""

    question: Question
    candidates: list[Candidate]
    closeness: NDArray[np.float64]
    asking_thread: str
    today: int


@dataclass(frozen=True)
class SearchRequest:
    scope: Scope
    text: str
    now: datetime
    filter: Filter
    reach: Reach = Reach.CASCADE
    key_scope: KeyScope = UNRESTRICTED

    @property
    def uses_indexes(self) -> bool:
        """If not, the scope is scanned, since the indexes can apply neither filters nor WITHIN."""
        return (
            self.reach is Reach.CASCADE
            and self.filter == Filter()
            and not self.key_scope.names_thread_or_run
        )

    @property
    def held_at(self) -> datetime:
        """The time at which a fact must have been true."""
        return checked_time(self.filter.as_of, "filter.asOf") or self.now


_Found = tuple[Vector, list[Candidate], list[Person]]


class CandidateFinder:
    def __init__(self, database: Database, embedder: Embedder) -> None:
        self._database = database
        self._embedder = embedder
        self._speakers: LRUCache[str, dict[str, Person]] = LRUCache(10_000)

    async def gather(self, request: SearchRequest, limit: int) -> CandidatePool:
        """How a question is read depends on the scope's speakers, whom only the graph knows.

        So it is first read with the speakers met before, and asked again if the graph's answer
        changes the reading. The guess can cost time, but never changes a result.
        """
        text, today = ends_of(request.text), request.held_at.date()
        ask = self._from_indexes if request.uses_indexes else self._from_scan
        common = {"keys": request.key_scope.visible_keys(request.scope), "depth": max(DEPTH, limit)}
        met = self._speakers.setdefault(request.scope.for_turns.key, {})
        guess = parse_question(text, list(met.values()), today)
        vector, found, people = await ask(request, guess, common)
        question = parse_question(text, people, today)
        if question != guess:
            _learn(met, people, wrong=set(guess.speakers) - set(question.speakers))
            vector, found, _ = await ask(request, question, common)

        vectors = dequantize([each.quantized for each in found], self._embedder.dimensions)
        closeness = self._embedder.calibration.closeness(vector, vectors)
        kept = _fold_facts(found, closeness)
        candidates, thread = [found[index] for index in kept], request.scope.thread_key
        return CandidatePool(question, candidates, closeness[kept], thread, today.toordinal())

    async def _from_indexes(
        self, request: SearchRequest, question: Question, common: Row
    ) -> _Found:
        common = {**common, "nowMs": int(request.now.timestamp() * 1000), "extra": EXTRA}
        vector, first = await asyncio.gather(
            self._embed(question),
            self._search(
                "search.by_words",
                lucene=_lucene(question, common["keys"]),
                **lookup(question.text),
                **common,
            ),
        )
        (second,) = await self._database.read(
            "search.by_meaning",
            vector=vector.tolist(),
            days=[
                [each.first.toordinal() - DAYS_BEFORE, each.last.toordinal() + DAYS_AFTER]
                for each in question.periods
            ],
            known=[candidate[0] for candidate in first["candidates"]],
            **common,
        )
        return _found(vector, first["candidates"] + second["candidates"], first["people"])

    async def _from_scan(self, request: SearchRequest, question: Question, common: Row) -> _Found:
        vector = await self._embed(question)
        names = [term for speaker in question.speakers for term in index_terms(speaker)]
        row = await self._search(
            "search.within" if request.reach is Reach.WITHIN else "search.cascade_filtered",
            vector=vector.tolist(),
            terms=question.terms + names,
            within=request.scope.within(),
            filter=request.filter.parameters(request.now),
            threadKey=request.scope.thread_key,
            now=request.now,
            keyScope=request.key_scope.ids,
            **lookup(question.text),
            **common,
        )
        return _found(vector, row["candidates"], row["people"])

    async def _search(self, query: str, /, **parameters: Any) -> Row:
        for row in await self._database.read(query, model=self._embedder.name, **parameters):
            return row
        raise ModelChangedError

    async def _embed(self, question: Question) -> Vector:
        return self._embedder.calibration.focus(await self._embedder.question(question.embedded))


def _found(vector: Vector, candidates: list[Any], people: list[Any]) -> _Found:
    found, named = list(map(Candidate._make, candidates)), list(map(Person._make, people))
    for each in found:
        require_whole(*_ALWAYS(each), *(each.sources or ()))
    for person in named:
        require_whole(person.name, *person.tied)
    return vector, found, named


def _learn(met: dict[str, Person], people: list[Person], wrong: set[str]) -> None:
    met |= {person.name: person._replace(tied=[]) for person in people if person.speaks}
    for name in wrong | set(list(met)[:-MAX_SPEAKERS_MET]):
        met.pop(name, None)


def _lucene(question: Question, keys: list[str]) -> list[str]:
    """The keyword query, if there is one. No term has a quote or backslash to escape."""
    names = [
        term for name in question.speakers for term in (speaker_term(name), *index_terms(name))
    ]
    required, optional = (question.terms, names) if question.terms else (names, [])
    if not required:
        return []

    def any_of(terms: list[str]) -> str:
        return "terms:(" + " ".join(f'"{term}"' for term in terms) + ")"

    query = f"+scopeKey:({' '.join(keys)})^0 +{any_of(required)}"
    return [f"{query} {any_of(optional)}" if optional else query]


def _fold_facts(found: list[Candidate], closeness: NDArray[np.float64]) -> list[int]:
    """A fact and its turn count as one: the turn stays, and takes the greater closeness."""
    places = {each.id: index for index, each in enumerate(found)}
    kept = []
    for index, each in enumerate(found):
        is_fact = each.sources and each.layer == "GRAPH"
        turns = [places[id] for id in each.sources or () if id in places] if is_fact else []
        for turn in turns:
            closeness[turn] = max(closeness[turn], closeness[index])
        if not turns:
            kept.append(index)
    return kept
