"""The order in which owners' jobs run, and when a long one pauses."""

import asyncio
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from graphsvc.runtime import fair_queue
from graphsvc.runtime.fair_queue import SHORT_CHARS, FairExecutor, map_texts, paced, working_for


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


@pytest.mark.parametrize(
    ("chars", "costs", "expected"),
    [
        (SHORT_CHARS + 1, [15, 15, 15, 15, 15], [30, 30]),
        (SHORT_CHARS + 1, [5, 5, 5], []),
        (SHORT_CHARS + 1, [5, 900], [300]),
        (SHORT_CHARS, [50, 50], []),
    ],
)
def test_only_a_long_job_pauses_and_for_as_long_as_it_has_run(monkeypatch, chars, costs, expected):
    spent, pauses = [], []
    clock = SimpleNamespace(thread_time=lambda: sum(spent) / 1000, sleep=pauses.append)
    monkeypatch.setattr(fair_queue, "time", clock)
    asyncio.run(map_texts(lambda job: spent.extend(paced(job)), [costs], chars))
    assert spent == costs
    assert [round(1000 * each) for each in pauses] == expected
