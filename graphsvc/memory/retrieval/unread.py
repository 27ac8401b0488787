"""Stands in for the backfill on candidates that it has yet to reach, so that they can be ranked."""

import asyncio
from collections.abc import Sequence
from itertools import accumulate

from graphsvc.language.embedder import Embedder
from graphsvc.language.models.quantized import quantize
from graphsvc.language.text.terms import index_terms
from graphsvc.memory.indexing import Source, index_texts, table_without_vectors
from graphsvc.memory.retrieval.pool import Candidate
from graphsvc.memory.statement_table import rows_of

# So much of their text is read for one request, in the order in which they were found.
READ_CHARS = 2_000


async def made_rankable(embedder: Embedder, candidates: list[Candidate]) -> list[Candidate]:
    """Those that are not read now keep their labels, and are ranked by their words alone."""
    if not any(each.unsplit for each in candidates):
        return candidates
    unread = {each.id: _source(each) for each in candidates if not each.is_read}
    short = [id for id, each in unread.items() if len(each.text) <= READ_CHARS / 4]
    totals = accumulate(len(unread[id].text) for id in short)
    chosen = [id for id, total in zip(short, totals, strict=True) if total <= READ_CHARS]
    indexed = await index_texts(embedder, [unread[id] for id in chosen])
    fresh = dict(zip(chosen, indexed, strict=True))
    neutral = quantize(embedder.calibration.background)

    def rankable(candidate: Candidate) -> Candidate:
        if (found := fresh.get(candidate.id)) and found.table:
            return candidate._replace(quantized=quantize(found.vector), **found.table._asdict())
        if candidate.unsplit and not candidate.rows:
            table = table_without_vectors(_source(candidate), _further_terms(candidate.unsplit))
            candidate = candidate._replace(**table._asdict())
        if candidate.is_read:
            return candidate
        rows = rows_of(candidate.rows).copy()
        rows["has_vector"] = 0
        return candidate._replace(quantized=neutral, rows=rows.tobytes(), vectors=b"")

    return await asyncio.to_thread(lambda: list(map(rankable, candidates)))


def _source(candidate: Candidate) -> Source:
    text, _, derived = candidate.unsplit or ("", "", False)
    return Source(text, candidate.role, derived)


def _further_terms(unsplit: Sequence[str]) -> list[str]:
    """A trigger's memory is also found by words that its text lacks."""
    text, terms, derived = unsplit
    return sorted(set(terms.split()) - set(index_terms(text))) if derived else []
