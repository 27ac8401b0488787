"""The one source of the current time. Durations and timeouts use the monotonic clock instead.

It is one for the whole process, as the system's is, so that no two parts disagree on what is due.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_nanoseconds: Callable[[], int] = time.time_ns


def now() -> datetime:
    return EPOCH + timedelta(microseconds=_nanoseconds() // 1_000)


def now_ms() -> int:
    return _nanoseconds() // 1_000_000


@contextmanager
def injected(nanoseconds: Callable[[], int]) -> Iterator[None]:
    """Read the time, since 1970, from another source for the length of the block."""
    global _nanoseconds
    before, _nanoseconds = _nanoseconds, nanoseconds
    try:
        yield
    finally:
        _nanoseconds = before
