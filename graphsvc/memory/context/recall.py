"""Builds the context block: takes the retriever's best hits, updates them, and packs them."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime
from uuid import uuid4

from graphsvc.language.text.segments import outside
from graphsvc.language.text.terms import terms
from graphsvc.memory.context.access_counter import AccessCounter
from graphsvc.memory.context.clause_scoring import ClauseScorer
from graphsvc.memory.context.excerpt import Excerpter
from graphsvc.memory.context.packing import Block, Entry, pack
from graphsvc.memory.inputs import Budget, Filter
from graphsvc.memory.records import Memory
from graphsvc.memory.retrieval.candidates import SearchRequest
from graphsvc.memory.retrieval.ranking import Ranking
from graphsvc.memory.retrieval.retriever import RERANKED, RETRIEVED, Hit, Retriever
from graphsvc.memory.scope import Scope
from graphsvc.store.database import Database, Row
from graphsvc.store.read_retry import retry_torn_reads, whole
from graphsvc.tracing import Tracing

# Past this much text, cutting excerpts would hold up other requests.
INLINE_CHARS = 10_000


class Recall:
    def __init__(
        self, database: Database, retriever: Retriever, accesses: AccessCounter, tracing: Tracing
    ) -> None:
        self._database = database
        self._retriever = retriever
        self._accesses = accesses
        self._tracing = tracing

    async def context(
        self, request: SearchRequest, budget: Budget, *, rerank: bool = False, counts: bool = True
    ) -> Block:
        with self._tracing.span("context", "retriever", run_id=request.scope.run_id) as span:
            span.text("input", request.text)
            block = await self._block(request, budget, rerank)
            if counts:
                self._accesses.count(item.memory.id for item in block.items)
            span.set({"graphsvc.items": len(block.items)})
            span.text("output", block.text)
            return block

    @retry_torn_reads
    async def _block(self, request: SearchRequest, budget: Budget, rerank: bool) -> Block:
        count = max(RERANKED if rerank else RETRIEVED, 2 * budget.max_items)
        ranking = await self._retriever.rank(request, count)
        if ranking is None or not (best := ranking.for_block(count)):
            return Block()
        hits = await self._without_stale(request, await self._retriever.load(request, best, rerank))
        with_history = ranking.pool.question.about_the_past or request.filter.until is not None
        if not with_history:
            hits = await self._brought_up_to_date(request, ranking, hits)
        scorer = ClauseScorer.of(ranking)
        entries = [_entry(hit, scorer, with_history) for hit in hits]
        if sum(len(hit.memory.text) for hit in hits) > INLINE_CHARS:
            return await asyncio.to_thread(pack, entries, budget)
        return pack(entries, budget)

    async def warm_up(self) -> None:
        """Have Neo4j plan the queries now, or that would add seconds to the first request."""
        request = SearchRequest(Scope(agent_id=uuid4().hex), "Ready?", datetime.now(UTC), Filter())
        await self._retriever.rank(request)
        await self._retriever.load(request, [], rerank=False)
        await self._current_versions(request, [])

    async def _without_stale(self, request: SearchRequest, hits: list[Hit]) -> list[Hit]:
        """Drop outdated summaries. One cannot be corrected in part, and its sources remain."""
        ids = [hit.memory.id for hit in hits if hit.memory.kind in ("summary", "digest")]
        rows = await self._database.read("search.stale", ids=ids, now=request.now) if ids else ()
        stale = {row["id"] for row in rows}
        return [hit for hit in hits if hit.memory.id not in stale]

    async def _brought_up_to_date(
        self, request: SearchRequest, ranking: Ranking, hits: list[Hit]
    ) -> list[Hit]:
        """Put what is true now in the place of each turn that states a superseded fact.

        The turn stays, less that clause, only if the rest of it bears on the question.
        """
        facts = [fact for hit in hits for _, _, fact in hit.outdated]
        if not facts:
            return hits
        current = await self._current_versions(request, facts)
        kept: dict[str, Hit] = {}
        for hit in hits:
            versions = [current[fact] for _, _, fact in hit.outdated if fact in current]
            for row in versions:
                memory = Memory.of(row["memory"], request.scope.thread_key)
                kept.setdefault(memory.id, Hit(memory, hit.ranked, whole(row["outdated"])))
            if not hit.outdated or _rest_bears_on(hit, ranking.pool.question.terms):
                kept.setdefault(hit.memory.id, hit)
        return list(kept.values())

    async def _current_versions(self, request: SearchRequest, facts: list[str]) -> dict[str, Row]:
        rows = await self._database.read(
            "search.current_versions",
            ids=facts,
            heldAt=request.held_at,
            filter=request.filter.parameters(request.now),
            threadKey=request.scope.thread_key,
            now=request.now,
            keyScope=request.key_scope.ids,
        )
        return {row["id"]: row for row in rows}


def _rest_bears_on(hit: Hit, asked: Sequence[str]) -> bool:
    text = hit.memory.text
    spans = outside((0, len(text)), [(start, end) for start, end, _ in hit.outdated])
    rest = {term for start, end in spans for term in terms(text[start:end])}
    # With no word in common, it was found for its meaning, and that may lie in the rest.
    return not rest.isdisjoint(asked) or (len(rest) >= 3 and hit.ranked.terms.isdisjoint(asked))


def _entry(hit: Hit, scorer: ClauseScorer, with_history: bool) -> Entry:
    memory = hit.memory
    hidden = [] if with_history else [(start, end) for start, end, _ in hit.outdated]

    def cut_to(limit: int) -> str:
        day = memory.local_time.date()
        return Excerpter(memory.text, scorer, day, chat=memory.is_turn, without=hidden).cut_to(
            limit
        )

    note = "(since changed)" if with_history and hit.outdated else ""
    return Entry(memory, hit.ranked.score, cut_to, hit.ranked.signals, note)
