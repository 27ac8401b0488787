"""Wakes when the next trigger is due. The graph holds them all, and APScheduler just that one."""

import asyncio
from datetime import datetime, timedelta

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.base import BaseTrigger

from graphsvc.runtime import clock
from graphsvc.schedules.rules import Schedule
from graphsvc.store.database import Database, Row
from graphsvc.store.values import time_of
from graphsvc.workflows.triggers.catch_up import CatchUp
from graphsvc.workflows.triggers.firing import TriggerDispatcher


class ScheduleTrigger(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own cron numbers weekdays from Monday, and fires twice in a repeated hour."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule

    def get_next_fire_time(
        self, previous_fire_time: datetime | None, now: datetime
    ) -> datetime | None:
        # Slots that have passed are counted from the graph, so none is listed here.
        return self._schedule.next(max(previous_fire_time or now, now))


class TriggerScheduler:
    """`due` is set when there may be something to fire, or a sooner time to wake at."""

    def __init__(
        self,
        database: Database,
        firing: TriggerDispatcher,
        scheduler: AsyncIOScheduler,
        grace_seconds: float,
    ) -> None:
        self._database = database
        self._firing = firing
        self._scheduler = scheduler
        self._grace = timedelta(seconds=grace_seconds)
        self._catch_up = CatchUp(clock.now(), self._grace)
        self._set_for: int | None = None
        self.due = asyncio.Event()

    def start(self) -> None:
        self._catch_up = CatchUp(clock.now(), self._grace)

    async def tick(self) -> None:
        while await self._firing.fire_due(self._catch_up):
            pass
        (row,) = await self._database.read("triggers.next_due")
        self.set(row["soonest"])

    def set(self, soonest: Row | None) -> None:
        if soonest is None:
            return
        if soonest["at"] <= clock.now_ms():
            self.due.set()
        elif soonest["at"] != self._set_for:
            self._set_for = soonest["at"]
            self._scheduler.add_job(
                self._wake,
                ScheduleTrigger(Schedule.from_json(soonest["schedule"])),
                id="triggers",
                replace_existing=True,
                next_run_time=time_of(soonest["at"]),
            )

    async def _wake(self) -> None:
        """A coroutine, since APScheduler would call a plain function on another thread."""
        self.due.set()
