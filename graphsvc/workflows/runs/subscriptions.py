"""News of runs and notifications for subscribers. It comes from the graph, so from every copy."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from graphsvc.errors import LimitExceededError
from graphsvc.limits import check_id
from graphsvc.memory.key_scope import Bounds
from graphsvc.store.database import Database, Row
from graphsvc.store.read_retry import TornRowError, from_rows
from graphsvc.workflows.records import Notification, Run, RunStatus, now_ms

POLL_SECONDS = 0.1
# The longest that a commit may take, with the difference between two copies' clocks.
LOOK_BACK_MS = 30_000
KEPT_MS = 120_000
MAX_BEHIND = 5_000
MAX_SUBSCRIBERS = 1_000


@dataclass(frozen=True)
class _News:
    at: int
    ids: Row
    subject: Run | Notification

    @classmethod
    def of(cls, row: Row) -> "_News":
        with from_rows():
            update, run = row["update"], Run.of(row["run"])
            subject = (
                Notification.of(row["notification"])
                if "notificationId" in update
                else run.as_it_was(RunStatus(update["status"]), update["attempt"])
            )
            return cls(update["at"], row["run"] | {"runId": run.id}, subject)


@dataclass(eq=False)
class _Subscriber:
    workflow_id: str | None
    bounds: Bounds
    kind: type
    since: int = field(default_factory=now_ms)
    queue: asyncio.Queue[_News | None] = field(default_factory=asyncio.Queue)

    def wants(self, news: _News) -> bool:
        return (
            news.at >= self.since
            and isinstance(news.subject, self.kind)
            and self.workflow_id in (None, news.ids["workflowId"])
            and self.bounds.holds(news.ids)
        )


class Feed:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._subscribers: set[_Subscriber] = set()
        self._seen: dict[str, int] = {}
        self._read_at = 0

    async def runs(self, workflow_id: str | None, bounds: Bounds) -> AsyncIterator[Run]:
        """A run with the status that it moved to, even if it has moved on since."""
        async for run in self._follow(_Subscriber(workflow_id, bounds, Run)):
            yield run

    async def notifications(
        self, workflow_id: str | None, bounds: Bounds
    ) -> AsyncIterator[Notification]:
        async for notification in self._follow(_Subscriber(workflow_id, bounds, Notification)):
            yield notification

    async def poll(self) -> None:
        if not self._subscribers:
            return
        now = now_ms()
        since = max(self._read_at - LOOK_BACK_MS, min(each.since for each in self._subscribers))
        self._seen = {id: at for id, at in self._seen.items() if at >= since}
        (window,) = await self._database.read("runs.update_count", since=since)
        if window["count"] != len(self._seen):
            rows = await self._database.read("runs.updates", since=since, seen=list(self._seen))
            for row in rows:
                self._seen[row["update"]["id"]] = row["update"]["at"]
                # A run that was deleted, before this read or under it, is news to no one.
                with suppress(TornRowError):
                    self._hand_out(_News.of(row))
        self._read_at = now

    async def prune(self) -> None:
        before = now_ms() - KEPT_MS
        while (await self._database.write("runs.prune_updates", before=before))[0]["count"]:
            pass

    def _hand_out(self, news: _News) -> None:
        for subscriber in [each for each in self._subscribers if each.wants(news)]:
            if subscriber.queue.qsize() < MAX_BEHIND:
                subscriber.queue.put_nowait(news)
            else:
                subscriber.queue.put_nowait(None)
                self._subscribers.remove(subscriber)

    async def _follow(self, subscriber: _Subscriber) -> AsyncIterator[Any]:
        check_id(subscriber.workflow_id, "workflowId")
        if len(self._subscribers) >= MAX_SUBSCRIBERS:
            raise LimitExceededError(f"This copy has {MAX_SUBSCRIBERS} subscriptions, the limit.")
        self._subscribers.add(subscriber)
        try:
            while news := await subscriber.queue.get():
                yield news.subject
            raise LimitExceededError(f"The subscriber fell {MAX_BEHIND} updates behind, the limit.")
        finally:
            self._subscribers.discard(subscriber)
