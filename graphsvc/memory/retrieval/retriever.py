"""The retriever: finds candidates for a question, ranks them, and loads the best in full."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphsvc.language.models.embedder import Embedder
from graphsvc.language.models.reranker import Reranker
from graphsvc.limits import MAX_HITS, check_range, check_text
from graphsvc.memory.records import Memory
from graphsvc.memory.retrieval.candidates import CandidateFinder, SearchRequest
from graphsvc.memory.retrieval.ranking import Ranked, Ranking, Weights
from graphsvc.store.database import Database
from graphsvc.store.read_retry import retry_torn_reads, whole
from graphsvc.tracing import Tracing

RETRIEVED = 12
RERANKED = 24


@dataclass(frozen=True)
class Hit:
    """`outdated` has (start, end, fact id) for each clause whose fact has been superseded."""

    memory: Memory
    ranked: Ranked
    outdated: Sequence[tuple[int, int, str]] = ()


class Retriever:
    def __init__(
        self,
        database: Database,
        embedder: Embedder,
        reranker: Reranker,
        weights: Weights,
        tracing: Tracing,
    ) -> None:
        self._database = database
        self._finder = CandidateFinder(database, embedder)
        self._reranker = reranker
        self._weights = weights
        self._tracing = tracing

    async def search(
        self, request: SearchRequest, limit: int, *, rerank: bool = False
    ) -> list[Hit]:
        """The best matches, however weak."""
        check_range(limit, 1, MAX_HITS, "limit")
        with self._tracing.span("search", "retriever", run_id=request.scope.run_id) as span:
            span.text("input", request.text)
            hits = await self._nearest(request, limit, rerank)
            span.set({"graphsvc.items": len(hits)})
            return hits

    async def rank(self, request: SearchRequest, limit: int = RETRIEVED) -> Ranking | None:
        check_text(request.text, "query")
        pool = await self._finder.gather(request, limit)
        return Ranking(pool, self._weights) if pool.candidates else None

    async def load(self, request: SearchRequest, best: list[Ranked], rerank: bool) -> list[Hit]:
        """The whole memories, in their order or else in the cross-encoder's."""
        ranked = {each.candidate.id: each for each in best}
        (row,) = await self._database.read("search.load", ids=list(ranked), heldAt=request.held_at)
        hits = [
            Hit(Memory.of(memory, request.scope.thread_key), ranked[memory["id"]], whole(outdated))
            for memory, outdated in row["found"]
        ]
        if not rerank:
            return hits
        top = hits[:RERANKED]
        passages = [hit.memory.passage for hit in top]
        logits = await self._reranker.scores(request.text, passages)
        # Those past the cut are not scored, and get the lowest score of those that were.
        logits += [min(logits, default=0)] * (len(hits) - len(top))
        for hit, logit in zip(hits, logits, strict=True):
            hit.ranked.signals["rerank"] = self._weights.rerank * logit
        return sorted(hits, key=lambda hit: hit.ranked.score, reverse=True)

    @retry_torn_reads
    async def _nearest(self, request: SearchRequest, limit: int, rerank: bool) -> list[Hit]:
        if not (ranking := await self.rank(request, limit)):
            return []
        best = ranking.best(max(limit, RERANKED) if rerank else limit)
        return (await self.load(request, best, rerank))[:limit]
