"""Upkeep: the periodic job that erases expired memories and digests old ones, under a lease."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import timedelta

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from graphsvc.memory.context.profile_cache import delete_old_profiles
from graphsvc.memory.lifecycle.archiving import Archiver
from graphsvc.runtime import clock
from graphsvc.runtime.jobs import periodic
from graphsvc.settings import Settings
from graphsvc.store.database import Database
from graphsvc.store.values import new_id

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class UpkeepResult:
    erased: int
    digests: int
    runs: int


@dataclass(frozen=True)
class Upkeep:
    """`delete_runs` enforces the retention of runs, and gives the number that it deleted."""

    settings: Settings
    database: Database
    archiver: Archiver
    scheduler: AsyncIOScheduler
    delete_runs: Callable[[], Awaitable[int]]

    async def run(self, *, if_due: bool = False) -> UpkeepResult | None:
        """None if another replica holds the lease, or has done the round that is due."""
        holder, now = new_id("round"), clock.now_ms()
        lease_ms = int(self.settings.lease_seconds * 1000)
        done_by = now - int(self.settings.upkeep_seconds * 1000) if if_due else 2**62
        claim = {"holder": holder, "now": now, "doneBy": done_by, "until": now + lease_ms}
        if not await self.database.write("upkeep.claim", **claim):
            return None

        async def renew() -> None:
            await self.database.write(
                "upkeep.renew", holder=holder, until=clock.now_ms() + lease_ms
            )

        async with periodic(self.scheduler, lease_ms / 3000, "renew the upkeep lease", renew):
            runs = await self.delete_runs()
            erased = await self.archiver.erase_expired()
            await delete_old_profiles(self.database)
            before = clock.now() - timedelta(days=self.settings.archive_days)
            digests = await self.archiver.digest(before)
        await self.database.write("upkeep.release", holder=holder, doneAt=now)
        return UpkeepResult(erased, digests, runs)

    async def run_if_due(self) -> None:
        done = await self.run(if_due=True)
        if done and (done.erased or done.digests):
            log.info("Upkeep erased %d memories and made %d digests", done.erased, done.digests)
        if done and done.runs:
            log.info("Upkeep deleted %d old runs", done.runs)
