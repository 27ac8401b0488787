"""The inbox: marks notifications read, and sends them to subscribers, who can resume from any."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass, field

from graphsvc.memory.key_scope import UNRESTRICTED, KeyScope
from graphsvc.runtime import clock
from graphsvc.shared.errors import InvalidInputError, LimitExceededError
from graphsvc.shared.limits import MAX_SUBSCRIBERS, check_id, check_ids
from graphsvc.store.database import Database
from graphsvc.store.read_retry import retry_torn_reads
from graphsvc.workflows.records import Notification, sequence_of

PAGE = 200
# A subscriber that is further behind reads from the graph until it has caught up.
MAX_QUEUED = 1_000


@dataclass(eq=False)
class _Subscriber:
    """`having` are the ids that it asked for. A None in its queue means that some were left out."""

    having: Mapping[str, str]
    key_scope: KeyScope
    queue: asyncio.Queue[Notification | None] = field(default_factory=asyncio.Queue)

    def offer(self, notification: Notification) -> None:
        ids, size = notification.ids, self.queue.qsize()
        is_own = KeyScope(dict(self.having)).allows(ids) and self.key_scope.allows(ids)
        if is_own and size <= MAX_QUEUED:
            self.queue.put_nowait(notification if size < MAX_QUEUED else None)


class Inbox:
    """One query for all of a replica's subscribers polls the graph, so it covers every replica."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._subscribers: set[_Subscriber] = set()
        self._polled_up_to = 0

    async def mark_read(self, ids: Sequence[str], key_scope: KeyScope) -> int:
        """Returns how many of them were unread."""
        check_ids(ids, "ids")
        choice = {"sequences": list(map(sequence_of, ids)), "keyScope": key_scope.ids}
        (row,) = await self._database.write("inbox.mark_read", now=clock.now(), **choice)
        return int(row["count"])

    async def subscribe(
        self,
        ids: Mapping[str, str | None],
        after: str | None,
        key_scope: KeyScope,
        started: Callable[[], None],
    ) -> AsyncIterator[Notification]:
        """Those that have all of the `ids`, each once and in order, from `after` or from now."""
        for name, id in ids.items():
            check_id(id, name)
        if len(self._subscribers) >= MAX_SUBSCRIBERS:
            raise LimitExceededError(
                f"This replica has {MAX_SUBSCRIBERS} subscriptions, the limit."
            )
        latest = (await self._database.read("inbox.latest"))[0]["sequence"]
        if (last := latest if after is None else sequence_of(after)) is None:
            raise InvalidInputError("is not the id of a notification.", "after")
        own = {name: id for name, id in key_scope.ids.items() if name == "userId"}
        subscriber = _Subscriber(own | {name: id for name, id in ids.items() if id}, key_scope)
        self._polled_up_to = self._polled_up_to if self._subscribers else latest
        self._subscribers.add(subscriber)
        started()
        try:
            while True:
                subscriber.queue = asyncio.Queue()
                while stored := await self._after(last, subscriber.having, key_scope):
                    for each in stored:
                        last = each.sequence
                        yield each
                while queued := await subscriber.queue.get():
                    if queued.sequence > last:
                        last = queued.sequence
                        yield queued
        finally:
            self._subscribers.discard(subscriber)

    async def poll(self) -> None:
        while self._subscribers and (new := await self._after(self._polled_up_to, {})):
            for each in new:
                self._polled_up_to = max(self._polled_up_to, each.sequence)
                for subscriber in self._subscribers:
                    subscriber.offer(each)

    @retry_torn_reads
    async def _after(
        self, sequence: int, having: Mapping[str, str], key_scope: KeyScope = UNRESTRICTED
    ) -> list[Notification]:
        rows = await self._database.read(
            "inbox.of_user_after" if "userId" in having else "inbox.after",
            after=sequence,
            having=having,
            keyScope=key_scope.ids,
            limit=PAGE,
        )
        return [Notification.of(row["node"]) for row in rows]
