"""From a message to its block: rank the statements, load the best memories, and choose lines."""

import asyncio
from dataclasses import dataclass, replace

from graphsvc.language.reader.labels import Reading
from graphsvc.memory.context.access_counter import AccessCounter
from graphsvc.memory.context.block import NO_PROFILE, Block, ProfileBlock
from graphsvc.memory.context.known import NOTHING_KNOWN, Known
from graphsvc.memory.context.profile_answer import ProfileAnswer, categories_asked_for
from graphsvc.memory.context.profile_cache import ProfileBlocks
from graphsvc.memory.context.selection import Selection, Shortlist
from graphsvc.memory.inputs import NOTHING_HELD, Budget, Held
from graphsvc.memory.retrieval.ranking import Ranking
from graphsvc.memory.retrieval.request import SearchRequest
from graphsvc.memory.retrieval.retriever import RERANKED, Retriever
from graphsvc.observability.tracing import Tracing
from graphsvc.shared.limits import check_text
from graphsvc.store.read_retry import retry_torn_reads

# Memories that are loaded beyond the budget's items, for those that turn out to be unusable.
SPARE = 3


@dataclass(frozen=True)
class Recall:
    """If it `masks`, no block shows a secret."""

    retriever: Retriever
    profiles: ProfileBlocks
    accesses: AccessCounter
    tracing: Tracing
    masks: bool

    async def context(
        self,
        request: SearchRequest,
        budget: Budget,
        held: Held = NOTHING_HELD,
        *,
        rerank: bool = False,
        counts: bool = True,
    ) -> Block:
        with self.tracing.span("context", "retriever", run_id=request.scope.run_id) as span:
            span.text("input", request.text)
            block, _ = await self.ranked_block(request, budget, held, rerank)
            if counts:
                self.accesses.count({item.memory.id for item in block.items})
            span.set({"graphsvc.items": len(block.items)})
            span.text("output", block.text)
            return block

    async def profile_answer(
        self, request: SearchRequest, message: Reading, budget: Budget, known: Known = NOTHING_KNOWN
    ) -> Block | None:
        """None unless the message asks for the profile, and there is one."""
        if not (categories := categories_asked_for(message)):
            return None
        profile = await self.profiles.reader.profile(request)
        if not (answer := ProfileAnswer.of(profile, categories, budget, known)):
            return None
        return answer.block(await self.retriever.load(request, answer.ids), self.masks)

    @retry_torn_reads
    async def ranked_block(
        self,
        request: SearchRequest,
        budget: Budget,
        held: Held = NOTHING_HELD,
        rerank: bool = False,
    ) -> tuple[Block, Ranking | None]:
        """A message that asks for the profile gets that, if there is one, and no ranking."""
        check_text(request.text, "query")
        size = max(budget.max_items + SPARE, RERANKED * rerank)
        ranking, profile = await asyncio.gather(
            self.retriever.rank(replace(request, finds_replaced=True), size),
            self._profile(request, held.profile_chars),
        )
        if not ranking:
            return Block(profile=profile), None
        known = Known.of(held.known, profile)
        if block := await self.profile_answer(request, ranking.pool.reading, budget, known):
            return replace(block, profile=profile), None
        if not (shortlist := Shortlist.of(ranking, size, budget, known)).ids:
            return Block(profile=profile), ranking
        loaded = await self.retriever.load(request, shortlist.ids)
        if rerank:
            matches = await self.retriever.reranked(request.text, shortlist.matches, loaded)
            shortlist = replace(shortlist, matches=matches)
        with_history = ranking.pool.wants_history or request.filter.until is not None
        selection = Selection(shortlist, loaded, budget, with_history, self.masks, known)
        # A large budget has enough lines to hold up other requests.
        is_large = budget.max_chars > 4 * Budget.max_chars
        block = await asyncio.to_thread(selection.block) if is_large else selection.block()
        return replace(block, profile=profile), ranking

    async def _profile(self, request: SearchRequest, max_chars: int) -> ProfileBlock:
        return await self.profiles.block(request, max_chars) if max_chars else NO_PROFILE
