"""From a message to its block: rank the statements, load the best memories, and choose lines."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime
from uuid import uuid4

from graphsvc.memory.context.access_counter import AccessCounter
from graphsvc.memory.context.block import Block
from graphsvc.memory.context.profile import ProfileReader, categories_asked_for, profile_block
from graphsvc.memory.context.selection import Selection, Shortlist, wants_history
from graphsvc.memory.inputs import Budget, Filter
from graphsvc.memory.retrieval.request import SearchRequest
from graphsvc.memory.retrieval.retriever import RERANKED, Retriever
from graphsvc.memory.scope import Scope
from graphsvc.store.read_retry import retry_torn_reads
from graphsvc.tracing import Tracing

# Memories that are loaded beyond the budget's items, for those that turn out to be unusable.
SPARE = 3


class Recall:
    def __init__(
        self,
        retriever: Retriever,
        profiles: ProfileReader,
        accesses: AccessCounter,
        tracing: Tracing,
    ) -> None:
        self._retriever = retriever
        self._profiles = profiles
        self._accesses = accesses
        self._tracing = tracing

    async def context(
        self, request: SearchRequest, budget: Budget, *, rerank: bool = False, counts: bool = True
    ) -> Block:
        with self._tracing.span("context", "retriever", run_id=request.scope.run_id) as span:
            span.text("input", request.text)
            block = await self._profile(request, budget) or await self._block(
                request, budget, rerank
            )
            if counts:
                self._accesses.count({item.memory.id for item in block.items})
            span.set({"graphsvc.items": len(block.items)})
            span.text("output", block.text)
            return block

    async def warm_up(self) -> None:
        """Have Neo4j plan the queries now, or that would add seconds to the first request."""
        scope = Scope(agent_id=uuid4().hex, thread_id="warm-up")
        request = SearchRequest(scope, "Is it ready?", datetime.now(UTC), Filter())
        await self._retriever.rank(request)
        await self._retriever.load(request, [])

    async def _profile(self, request: SearchRequest, budget: Budget) -> Block | None:
        if not (categories := categories_asked_for(request.text)):
            return None
        entries = [e for e in await self._profiles.entries(request) if e.category in categories]
        return profile_block(entries, budget) if entries else None

    @retry_torn_reads
    async def _block(self, request: SearchRequest, budget: Budget, rerank: bool) -> Block:
        size = max(budget.max_items + SPARE, RERANKED * rerank)
        if not (ranking := await self._retriever.rank(request, size)):
            return Block()
        if not (shortlist := Shortlist.of(ranking, size, budget)).ids:
            return Block()
        loaded = await self._retriever.load(request, shortlist.ids)
        if rerank:
            matches = await self._retriever.reranked(request.text, shortlist.matches, loaded)
            shortlist = replace(shortlist, matches=matches)
        with_history = wants_history(ranking) or request.filter.until is not None
        selection = Selection(shortlist, loaded, budget, with_history)
        # A large budget has enough lines to hold up other requests.
        is_large = budget.max_chars > 4 * Budget.max_chars
        return await asyncio.to_thread(selection.block) if is_large else selection.block()
