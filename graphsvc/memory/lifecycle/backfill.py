"""The backfill: reads again the memories that other models than the graph's present ones have read.

Those are all of them after an upgrade that brings a new reader, and after `reembed`, and some after
a restore. Each batch is committed before its progress, so it resumes after a stop.
"""

import logging
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby

from more_itertools import partition

from graphsvc.language.models.quantized import quantize
from graphsvc.memory.indexing import Source, index_texts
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
    """`gist` is what a trigger's or a pattern's vector is made from. A summary may have claims."""

    memory: Memory
    recorded_in: Scope
    is_standalone: bool
    has_claims: bool
    gist: str | None

    @property
    def source(self) -> Source:
        source = Source.of(self.memory)
        if source.is_reworded or not (self.is_standalone or self.memory.standing):
            return replace(source, text=self.gist or source.text, is_reworded=True)
        return source

    @property
    def is_rewritten(self) -> bool:
        """If not, its entities are another memory's doing, and only its vectors are made again."""
        is_fact = self.memory.derived and not self.is_standalone
        return not (is_fact or Source.of(self.memory).is_reworded)


@dataclass(frozen=True)
class Backfill:
    """`gist_of` takes a trigger's or a pattern's properties.

    `asked` has the scope keys of requests that met memories still to be read. Those go first.
    """

    database: Database
    drafter: Drafter
    gist_of: Callable[[Row], str]
    asked: deque[Sequence[str]] = field(default_factory=deque)

    async def run(self, advance: Callable[[int], object] = lambda count: None) -> int:
        """Returns how many memories it read. Replicas may run it at once, and repeat some work."""
        count = 0
        while (after := await self._progress()) is not None:
            keys = self.asked.popleft() if self.asked else None
            if keys:
                pending, _ = await self._next("backfill.in_scopes", keys=keys)
                self.asked.extend([keys] * (len(pending) == BATCH and keys not in self.asked))
            else:
                pending, up_to = await self._next("backfill.next", after=after)
            if pending and not count:
                log.info("Reading older memories again")
            reindexed, rewritten = partition(lambda each: each.is_rewritten, pending)
            await self._reindex(list(reindexed))
            await self._rewrite(list(rewritten))
            if not keys:
                await self.database.write("backfill.advance", after=after, upTo=up_to)
            advance(count := count + len(pending))
        if count:
            log.info("Read %d older memories again", count)
        return count

    async def _progress(self) -> str | None:
        (row,) = await self.database.read("backfill.progress", readBy=self.database.read_by)
        after: str | None = row["after"]
        return after

    @retry_torn_reads
    async def _next(self, query: str, **choice: object) -> tuple[list[_Pending], str | None]:
        """Those of a batch that are still to be read, and the batch's last id."""
        rows = await self.database.read(query, scan=BATCH, readBy=self.database.read_by, **choice)
        require_whole(*(row["id"] for row in rows))
        pending = [self._pending(row["pending"]) for row in rows if row["pending"]]
        return pending, rows[-1]["id"] if rows else None

    def _pending(self, row: Row) -> _Pending:
        require_whole(row["scope"], row["standalone"])
        memory, gist = Memory.of(row["memory"]), row["source"] and self.gist_of(row["source"])
        return _Pending(memory, Scope.of(row["scope"]), row["standalone"], row["relates"], gist)

    async def _reindex(self, pending: Sequence[_Pending]) -> None:
        indexed = await index_texts(self.drafter.embedder, [each.source for each in pending])
        rows = [
            {
                "id": each.memory.id,
                "properties": table_changes(found) | {"sketch": quantize(found.vector)},
                "vector": found.vector.tolist(),
                "statements": statement_rows(found.statements, each.memory),
            }
            for each, found in zip(pending, indexed, strict=True)
        ]

        async def work(transaction: Transaction) -> None:
            await transaction.lock(each.memory.scope.stripe for each in pending)
            await require_model(transaction)
            await transaction.run("backfill.store", rows=rows, readBy=transaction.read_by)

        if rows:
            await self.database.transact(work)

    async def _rewrite(self, pending: Sequence[_Pending]) -> None:
        """One thread's turns at a time, so that the next find those that they change."""
        runs = groupby(pending, lambda e: (e.recorded_in, e.memory.scope, e.memory.thread_key))
        for (recorded_in, *_), run in ((key, list(some)) for key, some in runs):
            drafts = await self.drafter.draft(
                [each.memory for each in run],
                [
                    first_person(each.memory) or ("user" if each.has_claims else None)
                    for each in run
                ],
            )
            await self.database.transact(partial(_store, recorded_in, drafts))


async def _store(scope: Scope, drafts: list[Draft], transaction: Transaction) -> None:
    """A memory may have been erased or changed, or read by another replica, meanwhile."""
    await transaction.lock([scope.stripe, drafts[0].memory.scope.stripe])
    ids = [each.memory.id for each in drafts]
    rows = await transaction.run("backfill.left", ids=ids, readBy=transaction.read_by)
    left = {row["memory"]["id"]: Memory.of(row["memory"]) for row in rows}
    if drafts := [replace(d, memory=left[d.memory.id]) for d in drafts if d.memory.id in left]:
        await rewrite(transaction, scope, drafts, is_edit=False)
