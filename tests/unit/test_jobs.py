"""Periodic jobs and event workers."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from graphsvc.runtime.jobs import Job, open_scheduler, periodic

pytestmark = pytest.mark.anyio


async def test_a_periodic_job_outlives_an_error_and_stops_with_its_block(caplog):
    events, is_stuck = [], asyncio.Event()

    async def work():
        events.append("start")
        if len(events) == 1:
            raise KeyError("a bug")
        try:
            is_stuck.set()
            await asyncio.Future()
        finally:
            await asyncio.sleep(0.01)
            events.append("cleaned up")

    with open_scheduler() as scheduler:
        async with periodic(scheduler, 0.01, "count", work):
            await is_stuck.wait()
            # Several intervals pass, and no second run starts beside the one that is stuck.
            await asyncio.sleep(0.05)
        assert events == ["start", "start", "cleaned up"]
        assert scheduler.get_jobs() == []
    errors = [each.message for each in caplog.records if each.levelname == "ERROR"]
    assert errors == ["Could not count"]


async def test_a_job_that_is_a_day_late_is_next_due_after_one_interval():
    with open_scheduler() as scheduler:
        async with periodic(scheduler, 60, "wait", asyncio.Event().wait):
            (job,), now = scheduler.get_jobs(), datetime.now(UTC)
            next_time = job.trigger.get_next_fire_time(now - timedelta(days=1), now)
    assert next_time == now + timedelta(seconds=60)


async def test_an_event_that_is_set_during_the_work_runs_it_again():
    event, done, calls = asyncio.Event(), asyncio.Event(), []

    async def work():
        calls.append(None)
        (event if len(calls) == 1 else done).set()

    async with Job("work", event, work).running(scheduler=None):
        event.set()
        await done.wait()
    assert len(calls) == 2


async def test_a_paused_job_leaves_its_event_set_and_runs_when_it_is_resumed():
    event, done = asyncio.Event(), asyncio.Event()

    async def work():
        done.set()

    job = Job("work", event, work)
    async with job.running(scheduler=None):
        async with job.lock:
            event.set()
            for _ in range(5):
                await asyncio.sleep(0)
            assert event.is_set() and not done.is_set()
        await done.wait()
