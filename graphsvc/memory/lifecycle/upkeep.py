"""A round of upkeep, which one copy of the service does at a time."""

import asyncio
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from graphsvc.jobs import every, stop
from graphsvc.memory.lifecycle.archiving import Archiver
from graphsvc.settings import Settings
from graphsvc.store.database import Database
from graphsvc.workflows.records import new_id, now_ms


@dataclass(frozen=True)
class Round:
    erased: int
    digests: int


@dataclass(frozen=True)
class Upkeep:
    settings: Settings
    database: Database
    archiver: Archiver

    async def run(self, *, if_due: bool = False) -> Round | None:
        """None if another copy is at it, or has done the round that is due."""
        holder, now = new_id("round"), now_ms()
        lease_ms = int(self.settings.lease_seconds * 1000)
        done_by = now - int(self.settings.upkeep_seconds * 1000) if if_due else 2**62
        claim = {"holder": holder, "now": now, "doneBy": done_by, "until": now + lease_ms}
        if not await self.database.write("upkeep.claim", **claim):
            return None

        async def hold() -> None:
            until = now_ms() + lease_ms
            await self.database.write("upkeep.hold", holder=holder, until=until)

        holding = asyncio.create_task(every(lease_ms / 3000, "hold the round of upkeep", hold))
        try:
            erased = await self.archiver.erase_expired()
            before = datetime.now(UTC) - timedelta(days=self.settings.archive_days)
            digests = await self.archiver.digest(before)
        finally:
            await stop([holding])
        await self.database.write("upkeep.release", holder=holder, doneAt=now)
        return Round(erased, digests)
