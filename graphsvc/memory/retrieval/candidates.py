"""Candidate generation: asks the graph for everything that might bear on a message."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone, tzinfo
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray
from propcache import cached_property

from graphsvc.errors import ModelChangedError
from graphsvc.language.models.calibration import Calibration
from graphsvc.language.models.embedder import Embedder
from graphsvc.language.models.quantized import dequantize
from graphsvc.language.models.runtime import Vector
from graphsvc.language.statements.boilerplate import without_boilerplate
from graphsvc.language.text.terms import index_terms
from graphsvc.memory.hashes import fingerprint
from graphsvc.memory.indexing import Source, table_without_vectors
from graphsvc.memory.records import is_reply
from graphsvc.memory.retrieval.follow_ups import Tail, tail_for
from graphsvc.memory.retrieval.lucene import keyword_query
from graphsvc.memory.retrieval.narrowing import Narrowing
from graphsvc.memory.retrieval.question import (
    Person,
    Question,
    ends_of,
    lookup,
    parse_question,
    people_in,
)
from graphsvc.memory.retrieval.request import SearchRequest
from graphsvc.memory.scope import Reach
from graphsvc.store.database import Database, Row
from graphsvc.store.read_retry import require_whole

# Hits taken from each index, and from each date and entity that the question names.
DEPTH = 24
EXTRA = 8
# Of each index's hits, this many bring the turns around them.
LEADING = 8
# People talk about a day in the days after it.
DAYS_BEFORE = 1
DAYS_AFTER = 7
MAX_SPEAKERS_MET = 16
# The share of a follow-up's vector that comes from reading it after the thread's last turns.
TAIL_SHARE = 0.6
DAY_SECONDS = 86_400


class Candidate(NamedTuple):
    """A row of parts.candidate. `unsplit` has the text and terms of one that has no statements."""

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
    unsplit: list[Any] | None
    rows: bytes
    terms: bytes
    vectors: bytes

    @property
    def is_reply(self) -> bool:
        return is_reply(self.role)


_ALWAYS = attrgetter(
    *"id quantized fingerprint layer level day seconds utc_offset".split(),
    *"traits confidence accesses".split(),
)


@dataclass(frozen=True)
class CandidatePool:
    """Each candidate has at least one statement.

    `vector` is the question's, read with the turns in `tail`, and `plain_vector` is without them.
    `fact_closeness` is, for each candidate, that of the nearest fact that was extracted from it.
    """

    question: Question
    candidates: list[Candidate]
    vector: Vector
    plain_vector: Vector
    embedding_model: str
    calibration: Calibration
    fact_closeness: NDArray[np.float64]
    tail: frozenset[str]
    asking_thread: str
    today: int

    @cached_property
    def is_reply(self) -> NDArray[np.bool_]:
        return np.array([each.is_reply for each in self.candidates])


class _Found(NamedTuple):
    vector: Vector
    plain_vector: Vector
    candidates: list[Candidate]
    people: list[Person]


class CandidateFinder:
    def __init__(self, database: Database, embedder: Embedder) -> None:
        self._database = database
        self._embedder = embedder
        self._speakers: LRUCache[str, dict[str, Person]] = LRUCache(10_000)

    async def gather(self, request: SearchRequest, limit: int) -> CandidatePool:
        """How a question is read depends on the scope's speakers and zone, which the graph knows.

        So it is first read with the speakers met before, and asked again if the graph's answer
        changes the reading. The guess can cost time, but never changes a result.
        """
        said = without_boilerplate(request.text, "user").strip() or request.text
        text = ends_of(said)
        tail = await tail_for(self._database, request, text)
        ask = self._from_indexes if request.uses_indexes else self._from_scan
        common = {"keys": request.key_scope.visible_keys(request.scope), "depth": max(DEPTH, limit)}
        met = self._speakers.setdefault(request.scope.for_turns.key, {})
        guessed = people_in(text, met.values()), _today(request, [])
        guess = parse_question(text, *guessed, tail.texts)
        found = await ask(request, guess, tail, common)
        today = _today(request, found.candidates)
        is_as_guessed = (people_in(text, found.people), today) == guessed
        question = guess if is_as_guessed else parse_question(text, found.people, today, tail.texts)
        if question != guess:
            _learn(met, found.people, wrong=set(guess.speakers) - set(question.speakers))
            found = await ask(request, question, tail, common)

        candidates, facts = _apart_from_their_facts(found.candidates)
        if any(each.unsplit for each in candidates):
            candidates = await asyncio.to_thread(lambda: list(map(_split, candidates)))
        message, thread = fingerprint(said), request.scope.thread_key
        candidates = [
            _in_zone(each, request.zone)
            for each in candidates
            if each.rows and not (each.fingerprint == message and each.thread == thread)
        ]
        return CandidatePool(
            question,
            candidates,
            found.vector,
            found.plain_vector,
            self._embedder.name,
            self._embedder.calibration,
            self._fact_closeness(found.vector, candidates, facts),
            tail.ids,
            thread,
            today.toordinal(),
        )

    async def _from_indexes(
        self, request: SearchRequest, question: Question, tail: Tail, common: Row
    ) -> _Found:
        now_ms = int(request.now.timestamp() * 1000)
        common = {**common, "nowMs": now_ms, "extra": EXTRA, "leading": LEADING}
        common["replaced"] = request.finds_replaced
        (vector, plain), first = await asyncio.gather(
            self._embed(question, tail),
            self._search(
                "search.by_words",
                lucene=keyword_query(question, common["keys"]),
                **lookup(" ".join([*tail.texts, question.text]), common["keys"]),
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
        return _found(vector, plain, first["candidates"] + second["candidates"], first["people"])

    async def _from_scan(
        self, request: SearchRequest, question: Question, tail: Tail, common: Row
    ) -> _Found:
        vector, plain = await self._embed(question, tail)
        names = [term for speaker in question.speakers for term in index_terms(speaker)]
        among: Row
        if request.reach is Reach.WITHIN:
            query, among = "search.within", {"within": request.scope.within()}
        else:
            narrowing = Narrowing(self._database, request, question, vector, common["depth"])
            query, among = "search.among", {"found": await narrowing.element_ids(common["keys"])}
        row = await self._search(
            query,
            vector=vector.tolist(),
            terms=[*question.terms, *question.borrowed, *names],
            **among,
            **request.visibility,
            **lookup(" ".join([*tail.texts, question.text]), common["keys"]),
            **common,
        )
        return _found(vector, plain, row["candidates"], row["people"])

    async def _search(self, query: str, /, **parameters: Any) -> Row:
        for row in await self._database.read(query, model=self._embedder.name, **parameters):
            return row
        raise ModelChangedError

    async def _embed(self, question: Question, tail: Tail) -> tuple[Vector, Vector]:
        """The vector with the thread's last turns, and without them."""
        focus = self._embedder.calibration.focus
        plain = focus(await self._embedder.question(question.embedded))
        if not tail.texts:
            return plain, plain
        whole = focus(await self._embedder.question(" ".join([*tail.texts, question.embedded])))
        return TAIL_SHARE * whole + (1 - TAIL_SHARE) * plain, plain

    def _fact_closeness(
        self, vector: Vector, candidates: Sequence[Candidate], facts: Sequence[Candidate]
    ) -> NDArray[np.float64]:
        vectors = dequantize([each.quantized for each in facts], len(vector))
        best: dict[str, float] = {}
        for fact, value in zip(
            facts, self._embedder.calibration.closeness(vector, vectors), strict=True
        ):
            best |= {id: max(value, best.get(id, value)) for id in fact.sources or ()}
        return np.array([best.get(each.id, -np.inf) for each in candidates])


def _found(vector: Vector, plain: Vector, candidates: list[Any], people: list[Any]) -> _Found:
    found, named = list(map(Candidate._make, candidates)), list(map(Person._make, people))
    for each in found:
        table = each.unsplit or (each.rows, each.terms, each.vectors)
        require_whole(*_ALWAYS(each), *(each.sources or ()), *table)
    for person in named:
        require_whole(person.name, *person.tied)
    return _Found(vector, plain, found, named)


def _today(request: SearchRequest, candidates: Sequence[Candidate]) -> date:
    turns = [(each.seconds, each.utc_offset) for each in candidates if each.thread]
    zone = request.zone or (timezone(timedelta(seconds=max(turns)[1])) if turns else None)
    is_now = request.filter.as_of is None
    return (request.held_at.astimezone(zone) if zone and is_now else request.held_at).date()


def _in_zone(candidate: Candidate, zone: tzinfo | None) -> Candidate:
    """A time that was stored in UTC gets the asker's day. Midnight there is a date with no time."""
    if not zone or candidate.utc_offset or not candidate.seconds % DAY_SECONDS:
        return candidate
    # Python cannot shift a time at either end of its calendar.
    if not 1 < candidate.day < date.max.toordinal():
        return candidate
    return candidate._replace(day=datetime.fromtimestamp(candidate.seconds, zone).toordinal())


def _apart_from_their_facts(found: list[Candidate]) -> tuple[list[Candidate], list[Candidate]]:
    """A fact and its turn count as one, which is the turn. Returns the rest, and those facts."""
    ids = {each.id for each in found}
    facts = {
        each.id: each
        for each in found
        if each.layer == "GRAPH" and not ids.isdisjoint(each.sources or ())
    }
    return [each for each in found if each.id not in facts], list(facts.values())


def _split(candidate: Candidate) -> Candidate:
    if not candidate.unsplit:
        return candidate
    text, terms, derived = candidate.unsplit
    source = Source(text, candidate.role, candidate.speaker, derived)
    # A trigger's memory is also found by words that its text lacks.
    further = sorted(set(terms.split()) - set(index_terms(text))) if derived else []
    return candidate._replace(**table_without_vectors(source, further)._asdict())


def _learn(met: dict[str, Person], people: list[Person], wrong: set[str]) -> None:
    met |= {person.name: person._replace(tied=[], aliases=()) for person in people if person.speaks}
    for name in wrong | set(list(met)[:-MAX_SPEAKERS_MET]):
        met.pop(name, None)
