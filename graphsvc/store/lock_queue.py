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
Lane = tuple[Kind, int | str]
Lanes = WeakValueDictionary[Lane, asyncio.Semaphore]

# A run's end needs its patterns' lock only for its last part, so the next can begin meanwhile.
WIDTHS: dict[Kind, int] = {"patterns": 2, "trigger": 1, "writes": 1}


class CrowdedError(Exception):
    """Neo4j cannot see a wait in a lane, so a transaction must let its locks go before it waits."""


class Ticket:
    """The places of one transaction, over all its attempts."""

    def __init__(self, lanes: Lanes) -> None:
        self._lanes = lanes
        self._wanted: set[Lane] = set()
        self._held: dict[Lane, asyncio.Semaphore] = {}

    async def enter(self, lanes: Iterable[Lane]) -> None:
        """At once, or not at all."""
        self._wanted.update(lanes)
        for lane in self._wanted - self._held.keys():
            if self._places(lane).locked():
                raise CrowdedError
            await self._take(lane)

    async def wait(self) -> None:
        """For all that it has asked for. One order for everyone rules out a deadlock."""
        self.leave()
        for lane in sorted(self._wanted):
            await self._take(lane)

    def leave(self) -> None:
        while self._held:
            self._held.popitem()[1].release()

    async def _take(self, lane: Lane) -> None:
        places = self._places(lane)
        await places.acquire()
        self._held[lane] = places

    def _places(self, lane: Lane) -> asyncio.Semaphore:
        return self._lanes.setdefault(lane, asyncio.Semaphore(WIDTHS[lane[0]]))
