"""Candidate generation: asks the graph for everything that might bear on a message."""

import asyncio
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone, tzinfo
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache
from more_itertools import flatten
from numpy.typing import NDArray

from graphsvc.language.embedder import Embedder
from graphsvc.language.models.quantized import dequantize
from graphsvc.language.models.runtime import Vector
from graphsvc.language.reader.labels import Reading
from graphsvc.language.statements.boilerplate import without_boilerplate
from graphsvc.language.text.terms import index_terms
from graphsvc.memory.hashes import fingerprint
from graphsvc.memory.reached import keys_reached
from graphsvc.memory.retrieval.follow_ups import tail_for
from graphsvc.memory.retrieval.keywords import keyword_query
from graphsvc.memory.retrieval.narrowing import Narrowing
from graphsvc.memory.retrieval.pool import Candidate, CandidatePool
from graphsvc.memory.retrieval.question import (
    Person,
    Question,
    ends_of,
    lookup,
    parse_question,
    people_in,
)
from graphsvc.memory.retrieval.request import SearchRequest
from graphsvc.memory.retrieval.unread import made_rankable
from graphsvc.shared.errors import ModelChangedError
from graphsvc.shared.limits import MAX_BLOCK_ITEMS
from graphsvc.store.database import Database, Row
from graphsvc.store.read_retry import require_whole

# Hits taken from each index, and from each date and entity that the question names.
DEPTH = 24
EXTRA = 8
# Of each index's hits, this many bring the turns around them.
LEADING = 8
# And this many bring what else was said of as many of their entities.
HOPPING = 3
# People talk about a day in the days after it.
DAYS_BEFORE = 1
DAYS_AFTER = 7
MAX_SPEAKERS_MET = 16
MAX_UNREAD_SCOPES = 100
# The share of a follow-up's vector that comes from reading it after the thread's last turns.
TAIL_SHARE = 0.6
DAY_SECONDS = 86_400


_ALWAYS = attrgetter(
    *"id quantized fingerprint layer level day seconds utc_offset".split(),
    *"traits confidence accesses".split(),
)


class _Found(NamedTuple):
    vector: Vector
    plain_vector: Vector
    candidates: list[Candidate]
    people: list[Person]


class CandidateFinder:
    """`unread_scopes` has the keys of requests that met memories which await the backfill."""

    def __init__(self, database: Database, embedder: Embedder) -> None:
        self._database = database
        self._embedder = embedder
        self._speakers: LRUCache[str, dict[str, Person]] = LRUCache(10_000)
        self.unread_scopes = deque[Sequence[str]](maxlen=MAX_UNREAD_SCOPES)

    async def gather(self, request: SearchRequest, limit: int) -> CandidatePool:
        """How a question is read depends on the scope's speakers and zone, which the graph knows.

        So it is first read with the speakers met before, and asked again if the graph's answer
        changes the reading. The guess can cost time, but never changes a result.
        """
        said = without_boilerplate(request.text, "user").strip() or request.text
        text, keys = ends_of(said), request.key_scope.visible_keys(request.scope)
        search = _Search(self._database, self._embedder, request, keys, max(DEPTH, limit))
        met = self._speakers.setdefault(request.scope.for_turns.key, {})
        guessed = people_in(text, met.values()), _today(request, [])
        guess = parse_question(text, *guessed)
        reading, by_words = await search.begin(guess)
        vector = None
        if (tail := await tail_for(self._database, request, text, reading)).texts:
            guess = parse_question(text, *guessed, tail.texts)
            vector, by_words = await asyncio.gather(search.with_tail(guess), search.by_words(guess))
        found = await search.finish(guess, reading, vector, by_words)
        today = _today(request, found.candidates)
        is_as_guessed = (people_in(text, found.people), today) == guessed
        question = guess if is_as_guessed else parse_question(text, found.people, today, tail.texts)
        if question != guess:
            _learn(met, found.people, wrong=set(guess.speakers) - set(question.speakers))
            reading, by_words = await search.begin(question)
            vector = await search.with_tail(question) if tail.texts else None
            found = await search.finish(question, reading, vector, by_words)

        if not all(each.is_read for each in found.candidates) and keys not in self.unread_scopes:
            self.unread_scopes.append(keys)
        candidates, facts = _apart_from_their_facts(found.candidates)
        candidates = await made_rankable(self._embedder, candidates)
        message, thread = fingerprint(said), request.scope.thread_key
        candidates = [
            _in_zone(each, request.zone)
            for each in candidates
            if each.rows and not (each.fingerprint == message and each.thread == thread)
        ]
        return CandidatePool(
            question,
            reading,
            candidates,
            found.vector,
            found.plain_vector,
            self._embedder.calibration,
            self._fact_closeness(found.vector, candidates, [e for e in facts if e.is_read]),
            tail.ids,
            thread,
            today.toordinal(),
        )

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


@dataclass(frozen=True)
class _Search:
    """One request's queries. The first needs no vector, and runs while the message is read."""

    database: Database
    embedder: Embedder
    request: SearchRequest
    keys: Sequence[str]
    depth: int

    async def begin(self, question: Question) -> tuple[Reading, Row | None]:
        reading = self.embedder.read_message(question.embedded)
        return await asyncio.gather(reading, self.by_words(question))

    async def by_words(self, question: Question) -> Row | None:
        """None for a request that cannot use the indexes."""
        if not self.request.uses_indexes:
            return None
        lucene = keyword_query(question, self.keys)
        return await self._ask("search.by_words", lucene=lucene, **self._lookup(question))

    async def with_tail(self, question: Question) -> Vector:
        """Its vector when it is read after the thread's last turns."""
        return await self.embedder.question(" ".join([*question.last_turns, question.embedded]))

    async def finish(
        self, question: Question, reading: Reading, with_tail: Vector | None, by_words: Row | None
    ) -> _Found:
        focus = self.embedder.calibration.focus
        vector = plain = focus(reading.vector)
        if with_tail is not None:
            vector = TAIL_SHARE * focus(with_tail) + (1 - TAIL_SHARE) * plain
        if not by_words:
            row = await self._scan(question, vector)
            return _found(vector, plain, row["candidates"], row["people"])
        row = await self._ask(
            "search.by_meaning",
            vector=vector.tolist(),
            days=[
                [each.first.toordinal() - DAYS_BEFORE, each.last.toordinal() + DAYS_AFTER]
                for each in question.periods
            ],
            known=[candidate[0] for candidate in by_words["candidates"]],
        )
        return _found(vector, plain, by_words["candidates"] + row["candidates"], by_words["people"])

    async def _scan(self, question: Question, vector: Vector) -> Row:
        request = self.request
        names = [term for speaker in question.speakers for term in index_terms(speaker)]
        query, among = "search.within", {}
        keys = await keys_reached(self.database, request.scope, request.reach, request.key_scope)
        if keys is not None:
            narrowing = Narrowing(self.database, request, question, vector, self.depth)
            query, among = "search.among", {"found": await narrowing.element_ids(keys)}
        return await self._ask(
            query,
            vector=vector.tolist(),
            terms=[*question.terms, *question.borrowed, *names],
            **among,
            **request.reached,
            **request.visibility,
            **self._lookup(question),
        )

    def _lookup(self, question: Question) -> dict[str, Any]:
        return lookup(" ".join([*question.last_turns, question.text]), self.keys)

    async def _ask(self, query: str, /, **parameters: Any) -> Row:
        rows = await self.database.read(
            query,
            readBy=self.database.read_by,
            keys=self.keys,
            depth=self.depth,
            extra=EXTRA,
            leading=LEADING,
            hopping=HOPPING,
            pins=MAX_BLOCK_ITEMS,
            nowMs=int(self.request.now.timestamp() * 1000),
            replaced=self.request.finds_replaced,
            **parameters,
        )
        for row in rows:
            return row
        raise ModelChangedError


def _found(vector: Vector, plain: Vector, candidates: list[Any], people: list[Any]) -> _Found:
    found, named = list(map(Candidate._make, candidates)), list(map(Person._make, people))
    for each in found:
        table = each.unsplit or (each.rows, each.terms, each.vectors)
        require_whole(*_ALWAYS(each), *(each.sources or ()), *table, *flatten(each.links))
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


def _learn(met: dict[str, Person], people: list[Person], wrong: set[str]) -> None:
    met |= {person.name: person._replace(tied=[], aliases=()) for person in people if person.speaks}
    for name in wrong | set(list(met)[:-MAX_SPEAKERS_MET]):
        met.pop(name, None)
