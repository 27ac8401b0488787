"""The retriever: finds candidates for a question, ranks them, and loads the best in full."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter

from more_itertools import map_reduce

from graphsvc.language.embedder import Embedder
from graphsvc.language.models.reranker import Reranker
from graphsvc.memory.records import MIN_CHANCE_SHOWN, Memory
from graphsvc.memory.retrieval.candidates import CandidateFinder
from graphsvc.memory.retrieval.loaded import Loaded
from graphsvc.memory.retrieval.ranking import Ranked, Ranking
from graphsvc.memory.retrieval.request import SearchRequest
from graphsvc.memory.retrieval.weights import Weights
from graphsvc.observability.tracing import Tracing
from graphsvc.shared.limits import MAX_HITS, check_range, check_text
from graphsvc.store.database import Database
from graphsvc.store.read_retry import retry_torn_reads

RETRIEVED = 12
RERANKED = 24
# Past this many bytes of statements, ranking them would hold up other requests.
INLINE_BYTES = 1_000_000


@dataclass(frozen=True)
class Hit:
    loaded: Loaded
    ranked: Ranked

    @property
    def memory(self) -> Memory:
        return self.loaded.memory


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
        self._reranker = reranker
        self._weights = weights
        self._tracing = tracing
        self.finder = CandidateFinder(database, embedder)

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
        pool = await self.finder.gather(request, limit)
        if sum(len(each.terms) + len(each.vectors) for each in pool.candidates) > INLINE_BYTES:
            return await asyncio.to_thread(Ranking, pool, self._weights)
        return Ranking(pool, self._weights) if pool.candidates else None

    async def load(self, request: SearchRequest, ids: Iterable[str]) -> dict[str, Loaded]:
        """One that has been erased meanwhile is left out."""
        (row,) = await self._database.read(
            "search.load",
            ids=list(dict.fromkeys(ids)),
            heldAt=request.held_at,
            least=MIN_CHANCE_SHOWN,
            **request.visibility,
        )
        changes = map_reduce(row["changes"], itemgetter("id"))
        found = (
            Loaded.of(each, changes.get(each["memory"]["id"], []), request.scope.thread_key)
            for each in row["found"]
        )
        return {each.memory.id: each for each in found}

    async def reranked(
        self, text: str, best: Sequence[Ranked], loaded: Mapping[str, Loaded]
    ) -> list[Ranked]:
        """In the order that they have with the cross-encoder's score added."""
        best = [each for each in best if each.candidate.id in loaded]
        passages = [_passage(each, loaded[each.candidate.id].memory) for each in best[:RERANKED]]
        logits = await self._reranker.scores(text, passages)
        # Those past the cut are not scored, and get the lowest score of those that were.
        logits += [min(logits, default=0)] * (len(best) - len(passages))
        scored = (
            each.adjusted("rerank", self._weights.rerank * logit)
            for each, logit in zip(best, logits, strict=True)
        )
        return sorted(scored, key=lambda each: each.score, reverse=True)

    @retry_torn_reads
    async def _nearest(self, request: SearchRequest, limit: int, rerank: bool) -> list[Hit]:
        if not (ranking := await self.rank(request, limit)):
            return []
        best = ranking.best(max(limit, RERANKED) if rerank else limit)
        loaded = await self.load(request, (each.candidate.id for each in best))
        best = await self.reranked(request.text, best, loaded) if rerank else best
        found = ((loaded.get(each.candidate.id), each) for each in best[:limit])
        return [Hit(whole, each) for whole, each in found if whole]


def _passage(ranked: Ranked, memory: Memory) -> str:
    """The cross-encoder reads only so far, so a long text starts shortly before its best part."""
    text = memory.text[max(0, ranked.statements[0].unit[0] - 300) :]
    return f"{memory.speaker}: {text}" if memory.speaker else text
