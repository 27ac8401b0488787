"""The backfill: reads again the memories that an earlier release stored, or `reembed` has reset.

Each batch is committed before its progress, so it resumes after a stop. Until a memory has been
reached, retrieval splits it for each request, and it keeps the entities and facts that it had.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import numpy as np

from graphsvc.language.models.runtime import Vector
from graphsvc.memory.indexing import REWORDED_KINDS, Source, index_texts
from graphsvc.memory.lifecycle.rewriting import rewrite
from graphsvc.memory.records import Memory
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.drafts import Draft, Drafter, first_person
from graphsvc.memory.write.rows import statement_rows, table_changes
from graphsvc.memory.write.store import require_model
from graphsvc.store.database import Database, Row, Transaction
from graphsvc.store.read_retry import require_whole, retry_torn_reads

log = logging.getLogger(__name__)

BATCH = 64


@dataclass(frozen=True)
class _Pending:
    """One that `is_analysed` lacks only its statements. A summary that `relates` has claims."""

    memory: Memory
    vector: Vector
    recorded_in: Scope
    is_analysed: bool
    relates: bool

    @classmethod
    def of(cls, row: Row) -> "_Pending":
        require_whole(row["vector"], row["scope"])
        vector, scope = np.array(row["vector"], np.float32), Scope.of(row["scope"])
        return cls(Memory.of(row["memory"]), vector, scope, row["analysed"], row["relates"])


@dataclass(frozen=True)
class Backfill:
    database: Database
    drafter: Drafter

    async def run(self) -> int:
        """Returns how many memories it read. Replicas may run it at once, and repeat some work."""
        count = 0
        while (after := (await self.database.read("backfill.progress"))[0]["after"]) is not None:
            pending, up_to = await self._next(after)
            if pending and not count:
                log.info("Reading older memories again")
            await self._split([each for each in pending if each.is_analysed])
            await self._analyse([each for each in pending if not each.is_analysed])
            await self.database.write("backfill.advance", after=after, upTo=up_to)
            count += len(pending)
        if count:
            log.info("Read %d older memories again", count)
        return count

    @retry_torn_reads
    async def _next(self, after: str) -> tuple[list[_Pending], str | None]:
        rows = await self.database.read(
            "backfill.next", after=after, scan=BATCH, reworded=REWORDED_KINDS
        )
        require_whole(*(row["id"] for row in rows))
        pending = [_Pending.of(row["pending"]) for row in rows if row["pending"]]
        return pending, rows[-1]["id"] if rows else None

    async def _split(self, pending: Sequence[_Pending]) -> None:
        embedder, memories = self.drafter.embedder, [each.memory for each in pending]
        vectors = [each.vector for each in pending]
        indexed = await index_texts(embedder, list(map(Source.of, memories)), vectors)
        rows = [
            {
                "id": memory.id,
                "properties": table_changes(each),
                "statements": statement_rows(each.statements, memory.scope.key),
            }
            for memory, each in zip(memories, indexed, strict=True)
        ]

        async def work(transaction: Transaction) -> None:
            await transaction.lock(each.scope.stripe for each in memories)
            await require_model(transaction)
            await transaction.run("backfill.store", rows=rows)

        if rows:
            await self.database.transact(work)

    async def _analyse(self, pending: Sequence[_Pending]) -> None:
        if not pending:
            return
        # The old vector of a text with boilerplate is mostly that of the boilerplate.
        sources = [Source.of(each.memory) for each in pending]
        cleaned = {at: each.passage for at, each in enumerate(sources) if each.said != each.text}
        passages = await self.drafter.embedder.passages(list(cleaned.values()))
        fresh = dict(zip(cleaned, passages, strict=True))
        drafts = await self.drafter.draft(
            [each.memory for each in pending],
            [first_person(each.memory) or ("user" if each.relates else None) for each in pending],
            [fresh.get(at, each.vector) for at, each in enumerate(pending)],
        )
        runs = groupby(
            zip(pending, drafts, strict=True),
            lambda pair: (pair[0].recorded_in, pair[0].memory.scope, pair[0].memory.thread_key),
        )
        for (recorded_in, *_), run in runs:
            await self.database.transact(partial(self._store, recorded_in, [d for _, d in run]))

    async def _store(self, scope: Scope, drafts: list[Draft], transaction: Transaction) -> None:
        """A memory may have been erased or changed, or read by another replica, meanwhile."""
        await transaction.lock([scope.stripe, drafts[0].memory.scope.stripe])
        rows = await transaction.run("backfill.left", ids=[each.memory.id for each in drafts])
        left = {row["memory"]["id"]: Memory.of(row["memory"]) for row in rows}
        if drafts := [replace(d, memory=left[d.memory.id]) for d in drafts if d.memory.id in left]:
            await rewrite(transaction, scope, drafts, self.drafter.embedder.calibration)
