"""Transactions that want the same lock queue here, in order, and not in Neo4j.

Neo4j's waiters poll for a lock every millisecond. A few dozen take the cores that its holder needs,
and are served in no order. Its locks still decide: a lane only limits how many wait for one.
"""

import asyncio
from collections.abc import Iterable
from typing import Literal
from weakref import WeakValueDictionary

# Places are taken in this order, so a user's writes never wait behind all of an agent's runs.
Kind = Literal["patterns", "trigger", "writes"]
LockKey = tuple[Kind, int | str]
LockQueues = WeakValueDictionary[LockKey, asyncio.Semaphore]

# A run's end needs its patterns' lock only for its last part, so the next can begin meanwhile.
CONCURRENCY: dict[Kind, int] = {"patterns": 2, "trigger": 1, "writes": 1}


class LockBusyError(Exception):
    """Neo4j cannot see a wait in a lane, so a transaction must let its locks go before it waits."""


class Reservation:
    """The places of one transaction, over all its attempts."""

    def __init__(self, locks: LockQueues) -> None:
        self._queues = locks
        self._wanted: set[LockKey] = set()
        self._held: dict[LockKey, asyncio.Semaphore] = {}

    async def enter(self, locks: Iterable[LockKey]) -> None:
        """At once, or not at all."""
        self._wanted.update(locks)
        for lock in self._wanted - self._held.keys():
            if self._semaphore(lock).locked():
                raise LockBusyError
            await self._take(lock)

    async def wait(self) -> None:
        """For all that it has asked for. One order for everyone rules out a deadlock."""
        self.leave()
        for lock in sorted(self._wanted):
            await self._take(lock)

    def leave(self) -> None:
        while self._held:
            self._held.popitem()[1].release()

    async def _take(self, lock: LockKey) -> None:
        semaphore = self._semaphore(lock)
        await semaphore.acquire()
        self._held[lock] = semaphore

    def _semaphore(self, lock: LockKey) -> asyncio.Semaphore:
        return self._queues.setdefault(lock, asyncio.Semaphore(CONCURRENCY[lock[0]]))
