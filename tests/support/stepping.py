"""A clock that stands still, and background jobs that run only when the test says so."""

import asyncio
import time
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta

from graphsvc.runtime import clock

MAX_ROUNDS = 500


def paused(replica):
    """Waits for each of its jobs to end its round, and lets none begin another."""
    return replica.portal.wrap_async_context_manager(_holding_locks(replica.service.supervisor))


@asynccontextmanager
async def _holding_locks(supervisor):
    async with AsyncExitStack() as stack:
        for job in supervisor.background + supervisor.workers:
            await stack.enter_async_context(job.lock)
        yield


class Stepper:
    """Steps the jobs of one replica, which is paused."""

    def __init__(self, replica):
        self._portal, self._supervisor = replica.portal, replica.service.supervisor
        self._nanoseconds = time.time_ns()

    def nanoseconds(self):
        return self._nanoseconds

    @property
    def now(self):
        return clock.now()

    def advance(self, **span):
        """Move the clock on, and do what is then due."""
        self._nanoseconds += timedelta(**span) // timedelta(microseconds=1) * 1000
        self.settle()

    def settle(self):
        """Fire triggers, take steps and make deliveries until nothing more is due."""
        self._portal.call(self._settle)

    async def _settle(self):
        supervisor = self._supervisor
        by_event = [job for job in supervisor.workers if isinstance(job.when, asyncio.Event)]
        for _ in range(MAX_ROUNDS):
            if tasks := {*supervisor.runner._tasks.values(), *supervisor.dispatcher._tasks}:
                await asyncio.wait(tasks)
            await supervisor.poller.poll()
            due = [job for job in by_event if job.when.is_set()]
            if not (due or tasks):
                return
            for job in due:
                job.when.clear()
                await job.work()
        raise AssertionError(f"Still due after {MAX_ROUNDS} rounds: {[job.what for job in due]}")
