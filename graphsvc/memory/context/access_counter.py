"""Counts how often memories go into a block, and writes the counts in the background."""

import asyncio
import logging
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from graphsvc.runtime import clock
from graphsvc.shared.errors import UnavailableError
from graphsvc.store.database import Database

log = logging.getLogger(__name__)

FLUSH_SECONDS = 2


class AccessCounter:
    """Counts are only a hint to ranking, so pending ones are dropped if the database is down."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._counts: Counter[str] = Counter()
        self._task: asyncio.Task[None] | None = None
        self._closing = asyncio.Event()

    def count(self, ids: Iterable[str]) -> None:
        self._counts.update(ids)
        if self._counts and (self._task is None or self._task.done()):
            self._task = asyncio.create_task(self._drain())

    async def close(self) -> None:
        self._closing.set()
        if self._task:
            await self._task

    async def _drain(self) -> None:
        while self._counts:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closing.wait(), FLUSH_SECONDS)
            counts, self._counts = sorted(self._counts.items()), Counter()
            try:
                with suppress(UnavailableError):
                    await self._database.write(
                        "search.count_accesses", counts=counts, now=clock.now()
                    )
            except Exception:  # there is no caller to report it to
                log.exception("Could not count accesses")
