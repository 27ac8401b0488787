"""Shares a replica's slots among agents, and each agent's among the owners of its runs.

A run's owner is its user, or else its workflow. A step is never preempted, so the last quarter of
the slots is a reserve for those who hold few.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

from cachetools import LRUCache

from graphsvc.store.database import Database

# How many agents, and how many owners of each, one search of the queue looks at.
WINDOW = 16
REMEMBERED = 10_000


class Share(NamedTuple):
    agent_id: str
    owner: str


class FairShare:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._turns = count()
        self._served: LRUCache[Share | str, int] = LRUCache(REMEMBERED)
        # Where the next search begins, so that in time it reaches everyone.
        self._last_agent = ""
        self._last_owners: LRUCache[str, str] = LRUCache(WINDOW**2)

    async def queued(self, most: int) -> dict[str, Share]:
        """The oldest runs by their ids. If there are over `most`, also the oldest of each owner."""
        (row,) = await self._database.read(
            "runs.queued",
            count=most,
            window=WINDOW,
            afterAgent=self._last_agent,
            afterOwners=dict(self._last_owners),
        )
        # A run that is claimed or deleted while it is read may lack its ids.
        return {id: Share(*share) for id, *share in row["runs"] if id and all(share)}

    def choose(self, queued: dict[str, Share], held: Iterable[Share], slots: int) -> list[str]:
        """The runs to start: first for the agent that holds fewest slots, then for its owner."""
        owners = Counter(held)
        agents = Counter(share.agent_id for share in owners.elements())
        queues: dict[Share, deque[str]] = defaultdict(deque)
        for id in sorted(queued):
            queues[queued[id]].append(id)

        def order(share: Share) -> tuple[int, int, int, int, str]:
            agent, served = share.agent_id, self._served
            turns = served.get(agent, -1), served.get(share, -1)
            return agents[agent], turns[0], owners[share], turns[1], queues[share][0]

        chosen: list[str] = []
        for free in range(slots - owners.total(), 0, -1):
            allowed = [
                share
                for share, ids in queues.items()
                if ids and _allows(slots, free, agents[share.agent_id], owners[share])
            ]
            if not allowed:
                break
            share = min(allowed, key=order)
            chosen.append(queues[share].popleft())
            owners[share] += 1
            agents[share.agent_id] += 1
            self._served[share] = self._served[share.agent_id] = next(self._turns)
            self._last_agent, self._last_owners[share.agent_id] = share
        return chosen


def _allows(slots: int, free: int, agent_holds: int, owner_holds: int) -> bool:
    """The reserve's first half is for other owners, and its second for other agents."""
    reserve = slots // 4
    if free > reserve:
        return True
    return 2 * (owner_holds if free > reserve // 2 else agent_holds) < free
