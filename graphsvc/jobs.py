"""Loops that outlive their errors, and tasks that are given time to finish."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from graphsvc.errors import UnavailableError

log = logging.getLogger(__name__)

GRACE_SECONDS = 10


@contextmanager
def unattended(what: str) -> Iterator[None]:
    """For work with no caller to tell. The graph still says that it is to do, so none is lost."""
    try:
        yield
    except UnavailableError as error:
        log.debug("Could not %s: %s", what, error)
    except Exception:
        log.exception("Could not %s", what)


async def every(seconds: float, what: str, work: Callable[[], Awaitable[None]]) -> None:
    while True:
        with unattended(what):
            await work()
        await asyncio.sleep(seconds)


async def whenever(event: asyncio.Event, what: str, work: Callable[[], Awaitable[None]]) -> None:
    while await event.wait():
        event.clear()
        with unattended(what):
            await work()


async def ring(event: asyncio.Event) -> None:
    """For APScheduler, which would call a plain function on another thread."""
    event.set()


async def stop(tasks: Collection[asyncio.Task[Any]], grace: float = 0) -> None:
    tasks = list(tasks)
    if tasks and grace:
        await asyncio.wait(tasks, timeout=grace)
    for task in tasks:
        task.cancel()
    for task in tasks:
        with suppress(asyncio.CancelledError):
            await task
