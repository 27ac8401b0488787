"""Digests of old, unused memories, and the erasing of expired ones."""

import asyncio
from datetime import datetime
from functools import partial

from graphsvc.memory.lifecycle.forgetting import BATCH_SIZE, erase, find
from graphsvc.memory.lifecycle.summaries import Source, Summariser
from graphsvc.memory.records import Layer, Memory, NewMemory
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.derived import DerivedDrafter, store_derived
from graphsvc.memory.write.drafts import Draft
from graphsvc.runtime import clock
from graphsvc.store.database import Database, Row, Transaction
from graphsvc.store.read_retry import retry_torn_reads, whole

SCOPES_PER_PAGE = 200
MIN_SOURCES = 3
MAX_SOURCES = 40


class Archiver:
    def __init__(self, database: Database, drafter: DerivedDrafter, summariser: Summariser) -> None:
        self._database = database
        self._drafter = drafter
        self._summariser = summariser

    async def erase_expired(self) -> int:
        return await self._erase("upkeep.expired")

    async def digest(self, before: datetime) -> int:
        """Digest the memories that occurred before then, and have been in no block since."""
        await self._erase("upkeep.stale_digests")
        after, count = "", 0
        while scopes := await self._database.read(
            "upkeep.scopes", after=after, limit=SCOPES_PER_PAGE, before=before, least=MIN_SOURCES
        ):
            for row in scopes:
                while row["due"] and await self._digest_next(Scope.of(row["scope"]), before):
                    count += 1
            after = scopes[-1]["scope"]["key"]
        return count

    async def _erase(self, query: str) -> int:
        count = 0
        while found := await find(self._database, query, now=clock.now(), limit=BATCH_SIZE):
            count += await self._database.transact(partial(erase, found))
        return count

    @retry_torn_reads
    async def _digest_next(self, scope: Scope, before: datetime) -> bool:
        choice = {"key": scope.key, "before": before, "least": MIN_SOURCES, "most": MAX_SOURCES}
        rows = await self._database.read("upkeep.to_digest", heldAt=clock.now(), **choice)
        if not rows:
            return False
        memories = [Memory.of(row["memory"]) for row in rows]
        sources = [
            Source(each.label, self._summariser.text_of(each), each.local_time.date(), _spans(row))
            for each, row in zip(memories, rows, strict=True)
        ]
        digest = NewMemory(
            text=await asyncio.to_thread(self._summariser.summary, sources),
            layer=Layer.ARCHIVES,
            kind="digest",
            occurred_at=memories[-1].local_time,
        )
        drafts = await self._drafter.draft(memories[0].scope, [digest], deduplicate=False)
        versions = {each.id: each.version for each in memories}
        await self._database.transact(partial(_store, scope, drafts, versions))
        return True


def _spans(row: Row) -> list[tuple[int, int]]:
    return [(start, end) for start, end, _ in whole(row["outdated"])]


async def _store(
    scope: Scope, drafts: list[Draft], versions: dict[str, int], transaction: Transaction
) -> None:
    stripes = {scope.stripe, drafts[0].memory.scope.stripe}
    await transaction.lock(stripes)
    # A source that was forgotten or edited meanwhile must not survive in its digest.
    (left,) = await transaction.run("upkeep.undigested", versions=versions)
    if left["count"] == len(versions):
        await store_derived(transaction, scope, drafts, sources=list(versions))
