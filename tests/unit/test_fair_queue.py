"""The order in which owners' jobs run."""

import asyncio
import threading
from contextlib import closing

import pytest

from graphsvc.runtime.fair_queue import FairExecutor, working_for


def order_of(*queued):
    """Each is an owner and its jobs. They are queued in turn, while the first job is running."""
    done, started, release = [], threading.Event(), threading.Event()

    def work(name):
        started.set()
        release.wait()
        done.append(name)

    async def run(executor):
        tasks = []
        for owner, names in queued:
            with working_for(owner):
                tasks.append(asyncio.create_task(executor.map(work, names)))
            await asyncio.to_thread(started.wait)
        release.set()
        await asyncio.gather(*tasks)

    with closing(FairExecutor(1, "test")) as executor:
        asyncio.run(run(executor))
    return "".join(done)


def test_a_newcomer_waits_only_for_the_job_that_is_running():
    assert order_of(("ada", "abcd"), ("bob", "X")) == "aXbcd"


def test_owners_take_turns_however_many_calls_each_makes():
    assert order_of(("ada", "ab"), ("ada", "cd"), ("ada", "ef"), ("bob", "XYZ")) == "aXbYcZdef"


def test_a_failure_reaches_its_caller_and_the_queue_goes_on():
    async def run(executor):
        with pytest.raises(ValueError, match="two"):
            await executor.map(int, ["1", "two", "3"])
        return await executor.map(int, ["4", "5"])

    with closing(FairExecutor(2, "test")) as executor:
        assert asyncio.run(run(executor)) == [4, 5]
