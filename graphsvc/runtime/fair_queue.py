"""Fair queueing for CPU work, so that one user's long texts do not hold up another's short one."""

import asyncio
import heapq
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import count
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Work on no more characters than this is short: it takes tens of milliseconds at most.
SHORT_CHARS = 2_000
# While a thread runs Python code, every request takes about four times as long. So a long job
# that has run for more than a time slice pauses for as long again, and requests can catch up.
TIME_SLICE_SECONDS = 0.02
MAX_PAUSE_SECONDS = 0.3

_owner: ContextVar[str] = ContextVar("owner", default="")
# The thread's CPU time when its job began or last paused. Only a long job has one.
_slice_start: ContextVar[float | None] = ContextVar("slice_start", default=None)


@contextmanager
def working_for(owner: str) -> Iterator[None]:
    """Jobs that the block queues are this owner's. All other jobs count as one owner's."""
    token = _owner.set(owner)
    try:
        yield
    finally:
        _owner.reset(token)


class FairExecutor:
    """A pool of threads that works in rounds, and starts one job of each owner in a round."""

    def __init__(
        self, threads: int, name: str, initializer: Callable[[], object] | None = None
    ) -> None:
        self._threads = ThreadPoolExecutor(threads, name, initializer)
        self._lock = threading.Lock()
        self._jobs: list[tuple[int, int, Future[Any], Callable[[], object]]] = []
        self._order = count()
        self._round = 0
        self._next_round: dict[str, int] = {}

    async def map(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Each item is one job. Those that have not started are dropped if one fails."""
        futures = [asyncio.wrap_future(self._submit(partial(work, each))) for each in items]
        try:
            return await asyncio.gather(*futures)
        finally:
            for future in futures:
                future.cancel()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _submit(self, job: Callable[[], R]) -> Future[R]:
        future, owner = Future[R](), _owner.get()
        with self._lock:
            round = self._next_round.get(owner, self._round)
            self._next_round[owner] = round + 1
            heapq.heappush(self._jobs, (round, next(self._order), future, job))
        self._threads.submit(self._run_next)
        return future

    def _run_next(self) -> None:
        with self._lock:
            round, _, future, job = heapq.heappop(self._jobs)
            if round > self._round:
                self._round = round
                self._next_round = {o: at for o, at in self._next_round.items() if at > round}
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)


# One thread, since each further one would only take the GIL from the event loop more often.
_long_work = FairExecutor(1, "long-texts")


async def map_texts(work: Callable[[T], R], items: Iterable[T], chars: int) -> list[R]:
    """Run Python code off the event loop, on items that have `chars` characters in all."""
    if chars > SHORT_CHARS:
        return await _long_work.map(partial(_in_time_slices, work), items)
    return await asyncio.to_thread(lambda: list(map(work, items)))


def paced(items: Iterable[T]) -> Iterator[T]:
    """For a loop over the parts of a text, so that a long job can pause between two of them."""
    for each in items:
        _pause_if_due()
        yield each


def _in_time_slices(work: Callable[[T], R], item: T) -> R:
    _slice_start.set(time.thread_time())
    result = work(item)
    _pause_if_due()
    return result


def _pause_if_due() -> None:
    started = _slice_start.get()
    if started is not None and (spent := time.thread_time() - started) > TIME_SLICE_SECONDS:
        time.sleep(min(spent, MAX_PAUSE_SECONDS))
        _slice_start.set(time.thread_time())
