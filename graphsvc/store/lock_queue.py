"""FIFO queues in this process, in front of Neo4j's contended locks.

Neo4j's waiters poll for a lock every millisecond. A few dozen of them take the cores that its
holder needs, and are served in no order. Neo4j's locks still give the mutual exclusion: a queue
only limits how many transactions wait for one.
"""

import asyncio
from collections.abc import Iterable
from typing import Literal
from weakref import WeakValueDictionary

# Queues are entered in this order, so a user's writes never wait behind all of an agent's runs.
Kind = Literal["patterns", "trigger", "writes"]
LockKey = tuple[Kind, int | str]
LockQueues = WeakValueDictionary[LockKey, asyncio.Semaphore]

# A run's end needs its patterns' lock only for its last part, so the next can begin meanwhile.
CONCURRENCY: dict[Kind, int] = {"patterns": 2, "trigger": 1, "writes": 1}


class LockBusyError(Exception):
    """Neo4j cannot see a deadlock through these queues, so a transaction rolls back to wait."""


class Reservation:
    """The slots that one transaction holds in the queues, over all its attempts."""

    def __init__(self, locks: LockQueues) -> None:
        self._queues = locks
        self._wanted: set[LockKey] = set()
        self._held: dict[LockKey, asyncio.Semaphore] = {}

    async def enter(self, locks: Iterable[LockKey]) -> None:
        """Take a slot in each queue without waiting, or raise LockBusyError."""
        self._wanted.update(locks)
        for lock in self._wanted - self._held.keys():
            if self._semaphore(lock).locked():
                raise LockBusyError
            await self._take(lock)

    async def wait(self) -> None:
        """Wait for every slot that it has asked for. A fixed order rules out a deadlock."""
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
