"""The feed of run updates. It polls the graph, so it covers every replica."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass, field

from graphsvc.memory.key_scope import KeyScope
from graphsvc.runtime import clock
from graphsvc.shared.errors import LimitExceededError
from graphsvc.shared.limits import MAX_SUBSCRIBERS, check_id
from graphsvc.store import workflow_models
from graphsvc.store.database import Database, Row
from graphsvc.store.mapping import complete_row
from graphsvc.store.read_retry import TornRowError, require_whole
from graphsvc.workflows.records import Run, RunStatus

POLL_SECONDS = 0.1
# The longest that a commit may take, plus the clock skew between two replicas.
LOOK_BACK_MS = 30_000
RETENTION_MS = 120_000
MAX_BACKLOG = 5_000


@dataclass(frozen=True)
class _Event:
    at: int
    run: Run

    @classmethod
    def of(cls, row: Row) -> "_Event":
        """Raises TornRowError if the run has been deleted, before the read or during it."""
        require_whole(row["run"])
        update, run = complete_row(workflow_models.Update, row["update"]), Run.of(row["run"])
        require_whole(update["status"], update["attempt"])
        return cls(update["at"], run.as_it_was(RunStatus(update["status"]), update["attempt"]))


@dataclass(eq=False)
class _Subscriber:
    workflow_id: str | None
    key_scope: KeyScope
    since: int = field(default_factory=clock.now_ms)
    queue: asyncio.Queue[_Event | None] = field(default_factory=asyncio.Queue)

    def wants(self, event: _Event) -> bool:
        return (
            event.at >= self.since
            and self.workflow_id in (None, event.run.workflow_id)
            and self.key_scope.allows(event.run.scope.named)
        )


class SubscriptionFeed:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._subscribers: set[_Subscriber] = set()
        self._seen: dict[str, int] = {}
        self._read_at = 0

    def runs(
        self, workflow_id: str | None, key_scope: KeyScope, started: Callable[[], None]
    ) -> AsyncIterator[Run]:
        """Each run with the status that it changed to, even if that has changed again since."""
        return self._subscribe(_Subscriber(workflow_id, key_scope), started)

    async def poll(self) -> None:
        if not self._subscribers:
            return
        now = clock.now_ms()
        since = max(self._read_at - LOOK_BACK_MS, min(each.since for each in self._subscribers))
        self._seen = {id: at for id, at in self._seen.items() if at >= since}
        (window,) = await self._database.read("runs.update_count", since=since)
        if window["count"] != len(self._seen):
            rows = await self._database.read("runs.updates", since=since, seen=list(self._seen))
            for row in rows:
                self._seen[row["update"]["id"]] = row["update"]["at"]
                # Subscribers are told nothing of a run that has been deleted.
                with suppress(TornRowError):
                    self._publish(_Event.of(row))
        self._read_at = now

    async def prune(self) -> None:
        before = clock.now_ms() - RETENTION_MS
        while (await self._database.write("runs.prune_updates", before=before))[0]["count"]:
            pass

    def _publish(self, event: _Event) -> None:
        for subscriber in [each for each in self._subscribers if each.wants(event)]:
            if subscriber.queue.qsize() < MAX_BACKLOG:
                subscriber.queue.put_nowait(event)
            else:
                subscriber.queue.put_nowait(None)
                self._subscribers.remove(subscriber)

    async def _subscribe(
        self, subscriber: _Subscriber, started: Callable[[], None]
    ) -> AsyncIterator[Run]:
        check_id(subscriber.workflow_id, "workflowId")
        if len(self._subscribers) >= MAX_SUBSCRIBERS:
            raise LimitExceededError(
                f"This replica has {MAX_SUBSCRIBERS} subscriptions, the limit."
            )
        self._subscribers.add(subscriber)
        started()
        try:
            while event := await subscriber.queue.get():
                yield event.run
            raise LimitExceededError(
                f"The subscriber fell {MAX_BACKLOG} updates behind, the limit."
            )
        finally:
            self._subscribers.discard(subscriber)
