"""The backfill: splits the memories that an earlier release stored, or that `reembed` has reset.

Each batch is committed with its progress, so it resumes after a stop. Until a memory has been
split, retrieval splits it for each request, without vectors for its statements.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphsvc.errors import ModelChangedError
from graphsvc.language.models.embedder import Embedder
from graphsvc.language.models.quantized import quantize
from graphsvc.memory.hashes import fingerprint
from graphsvc.memory.indexing import Indexed, Source, index_texts
from graphsvc.memory.records import Memory
from graphsvc.memory.write.derived import REWORDED_KINDS
from graphsvc.memory.write.drafts import keywords
from graphsvc.memory.write.rows import statement_rows, table_changes
from graphsvc.store import models
from graphsvc.store.database import Database, Row, Transaction
from graphsvc.store.mapping import to_changes
from graphsvc.store.read_retry import require_whole, retry_torn_reads

log = logging.getLogger(__name__)

BATCH = 64


@dataclass(frozen=True)
class _Pending:
    memory: Memory
    vector: list[float]


@dataclass(frozen=True)
class Backfill:
    database: Database
    embedder: Embedder

    async def run(self) -> int:
        """Returns how many memories it split. Replicas may run it at once, and repeat some work."""
        count = 0
        while (after := (await self.database.read("backfill.progress"))[0]["after"]) is not None:
            pending, up_to = await self._next(after)
            if pending and not count:
                log.info("Splitting older memories into statements")
            await self._store(pending, after, up_to)
            count += len(pending)
        if count:
            log.info("Split %d older memories into statements", count)
        return count

    @retry_torn_reads
    async def _next(self, after: str) -> tuple[list[_Pending], str | None]:
        rows = await self.database.read(
            "backfill.next", after=after, scan=BATCH, reworded=REWORDED_KINDS
        )
        found = [row["pending"] for row in rows if row["pending"]]
        require_whole(*(row["id"] for row in rows), *(vector for _, vector in found))
        pending = [_Pending(Memory.of(memory), vector) for memory, vector in found]
        return pending, rows[-1]["id"] if rows else None

    async def _store(self, pending: Sequence[_Pending], after: str, up_to: str | None) -> None:
        memories = [each.memory for each in pending]
        sources = [Source(m.text, m.role, m.speaker, m.derived) for m in memories]
        # The old vector of a text with boilerplate is mostly that of the boilerplate.
        cleaned = [each for each in sources if each.said != each.text]
        fresh = iter(await self.embedder.passages([each.passage for each in cleaned]))
        vectors = [
            np.array(each.vector, np.float32) if source.said == source.text else next(fresh)
            for each, source in zip(pending, sources, strict=True)
        ]
        indexed = await index_texts(self.embedder, sources, vectors)
        rows = list(map(_row, memories, indexed))

        async def work(transaction: Transaction) -> None:
            await transaction.lock(each.scope.stripe for each in memories)
            (store,) = await transaction.run("store.ping", model=self.embedder.name)
            if not store["current"]:
                raise ModelChangedError
            await transaction.run("backfill.store", rows=rows)
            await transaction.run("backfill.advance", after=after, upTo=up_to)

        await self.database.transact(work)


def _row(memory: Memory, indexed: Indexed) -> Row:
    properties, vector = table_changes(indexed), None
    if indexed.said != memory.text:
        vector = indexed.vector.tolist()
        properties |= to_changes(
            models.Memory,
            quantized=quantize(indexed.vector),
            terms=keywords(indexed.said, memory.speaker),
            fingerprint=fingerprint(indexed.said),
        )
    statements = statement_rows(indexed, memory.scope.key)
    return {"id": memory.id, "properties": properties, "vector": vector, "statements": statements}
