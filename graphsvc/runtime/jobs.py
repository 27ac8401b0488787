"""Background work: periodic jobs on APScheduler, and workers that wait for an event."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.base import BaseTrigger

from graphsvc.shared.errors import UnavailableError

log = logging.getLogger(__name__)

Work = Callable[[], Awaitable[object]]

# How long steps and deliveries in progress get to finish when the service stops.
GRACE_SECONDS = 10


class _Interval(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own lists every run that it missed: 36,000 for an hour asleep, at 0.1 s."""

    def __init__(self, seconds: float) -> None:
        self._interval = timedelta(seconds=seconds)

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return now + self._interval


@contextmanager
def open_scheduler() -> Iterator[AsyncIOScheduler]:
    """A job that is late still runs, and one that is still running is not started again."""
    defaults = {"misfire_grace_time": None, "max_instances": 1}
    scheduler = AsyncIOScheduler(timezone=UTC, job_defaults=defaults)
    scheduler.start()
    try:
        yield scheduler
    finally:
        scheduler.shutdown(wait=False)


@asynccontextmanager
async def periodic(
    scheduler: AsyncIOScheduler, seconds: float, what: str, work: Work
) -> AsyncIterator[None]:
    """Run `work` at an interval for the length of the block, and no longer."""
    task: asyncio.Task[Any] | None = None

    async def run() -> None:
        nonlocal task
        task = asyncio.current_task()
        # APScheduler would log the cancellation as the job's failure.
        with suppress(asyncio.CancelledError), log_errors(what):
            await work()

    job = scheduler.add_job(run, _Interval(seconds), name=what)
    try:
        yield
    finally:
        job.remove()
        # APScheduler neither stops nor awaits a run. One that it has just submitted starts here.
        await asyncio.sleep(0)
        await stop_tasks([task] if task else [])


@dataclass(frozen=True)
class Job:
    """Work that is done `when` an event is set, or at an interval of that many seconds.

    Each round takes `lock`, so whoever holds that has paused the job, and can call `work` by hand.
    """

    what: str
    when: asyncio.Event | float
    work: Work
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    def running(self, scheduler: AsyncIOScheduler) -> AbstractAsyncContextManager[None]:
        if isinstance(self.when, asyncio.Event):
            return self._each_time(self.when)
        return periodic(scheduler, self.when, self.what, self._round)

    async def _round(self) -> None:
        async with self.lock:
            if isinstance(self.when, asyncio.Event):
                self.when.clear()
            await self.work()

    @asynccontextmanager
    async def _each_time(self, event: asyncio.Event) -> AsyncIterator[None]:
        async def run() -> None:
            while await event.wait():
                with log_errors(self.what):
                    await self._round()

        task = asyncio.create_task(run())
        try:
            yield
        finally:
            await stop_tasks([task])


@contextmanager
def log_errors(what: str) -> Iterator[None]:
    """For work that has no caller. The graph still records it as due, so it is tried again."""
    try:
        yield
    except UnavailableError as error:
        log.debug("Could not %s: %s", what, error)
    except Exception:
        log.exception("Could not %s", what)


async def stop_tasks(tasks: Collection[asyncio.Task[Any]], grace: float = 0) -> None:
    """Give the tasks `grace` seconds to finish, then cancel them and wait until they have ended."""
    tasks = list(tasks)
    if tasks and grace:
        await asyncio.wait(tasks, timeout=grace)
    for task in tasks:
        task.cancel()
    for task in tasks:
        with suppress(asyncio.CancelledError):
            await task
