"""The workflows' part of upkeep: deletes old runs, and triggers that will never fire again."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from graphsvc.runtime import clock
from graphsvc.settings import Settings
from graphsvc.shared.limits import MAX_INT
from graphsvc.store.database import Database
from graphsvc.store.values import milliseconds_of
from graphsvc.workflows.triggers.service import TriggerService

BATCH_SIZE = 500
# Until then a spent trigger can be read, or given a new time.
SPENT_TRIGGERS_STAY = timedelta(days=1)


@dataclass(frozen=True)
class Retention:
    settings: Settings
    database: Database
    triggers: TriggerService

    async def enforce(self) -> int:
        """Returns how many runs it deleted. Triggers' statistics, lessons and patterns stay."""
        days, count = self.settings.run_retention_days, self.settings.run_retention_count
        now, is_on, deleted = clock.now(), days is not None or count is not None, 0
        if is_on:
            before = None if days is None else now - timedelta(days=days)
            deleted = await self._delete_runs(before, count or MAX_INT)
        spent_before = milliseconds_of(now - SPENT_TRIGGERS_STAY)
        await self.triggers.delete_found("triggers.spent", before=spent_before, hasRetention=is_on)
        return deleted

    async def _delete_runs(self, before: datetime | None, kept: int) -> int:
        deleted = 0
        for workflow in await self.database.read(
            "runs.retention_cutoffs", before=before, count=kept
        ):
            count = BATCH_SIZE
            while count == BATCH_SIZE:
                (row,) = await self.database.write("runs.delete_old", limit=BATCH_SIZE, **workflow)
                deleted += (count := row["count"])
        return deleted
