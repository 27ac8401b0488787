"""From a message to its block: rank the statements, load the best memories, and choose lines."""

import asyncio
from dataclasses import dataclass, replace

from graphsvc.language.reader.labels import Reading
from graphsvc.memory.context.access_counter import AccessCounter
from graphsvc.memory.context.block import Block
from graphsvc.memory.context.profile import ProfileReader, categories_asked_for, profile_block
from graphsvc.memory.context.selection import Selection, Shortlist
from graphsvc.memory.inputs import Budget
from graphsvc.memory.retrieval.ranking import Ranking
from graphsvc.memory.retrieval.request import SearchRequest
from graphsvc.memory.retrieval.retriever import RERANKED, Retriever
from graphsvc.store.read_retry import retry_torn_reads
from graphsvc.tracing import Tracing

# Memories that are loaded beyond the budget's items, for those that turn out to be unusable.
SPARE = 3


@dataclass(frozen=True)
class Recall:
    """If it `masks`, no block shows a secret."""

    retriever: Retriever
    profiles: ProfileReader
    accesses: AccessCounter
    tracing: Tracing
    masks: bool

    async def context(
        self, request: SearchRequest, budget: Budget, *, rerank: bool = False, counts: bool = True
    ) -> Block:
        with self.tracing.span("context", "retriever", run_id=request.scope.run_id) as span:
            span.text("input", request.text)
            block, _ = await self.ranked_block(request, budget, rerank)
            if counts:
                self.accesses.count({item.memory.id for item in block.items})
            span.set({"graphsvc.items": len(block.items)})
            span.text("output", block.text)
            return block

    async def profile_block(
        self, request: SearchRequest, message: Reading, budget: Budget
    ) -> Block | None:
        """None unless the message asks for the profile, and there is one."""
        if not (categories := categories_asked_for(message)):
            return None
        entries = [e for e in await self.profiles.entries(request) if e.category in categories]
        return profile_block(entries, budget) if entries else None

    @retry_torn_reads
    async def ranked_block(
        self, request: SearchRequest, budget: Budget, rerank: bool = False
    ) -> tuple[Block, Ranking | None]:
        """A message that asks for the profile gets that, if there is one, and no ranking."""
        size = max(budget.max_items + SPARE, RERANKED * rerank)
        if not (ranking := await self.retriever.rank(replace(request, finds_replaced=True), size)):
            return Block(), None
        if block := await self.profile_block(request, ranking.pool.reading, budget):
            return block, None
        if not (shortlist := Shortlist.of(ranking, size, budget)).ids:
            return Block(), ranking
        loaded = await self.retriever.load(request, shortlist.ids)
        if rerank:
            matches = await self.retriever.reranked(request.text, shortlist.matches, loaded)
            shortlist = replace(shortlist, matches=matches)
        with_history = ranking.pool.wants_history or request.filter.until is not None
        selection = Selection(shortlist, loaded, budget, with_history, self.masks)
        # A large budget has enough lines to hold up other requests.
        is_large = budget.max_chars > 4 * Budget.max_chars
        return await asyncio.to_thread(selection.block) if is_large else selection.block(), ranking
