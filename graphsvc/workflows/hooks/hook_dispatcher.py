"""Makes hooks' deliveries: each at least once, under one id, and none in another's way."""

import asyncio
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple

from graphsvc.errors import ConflictError, NotFoundError, SetupError, UnavailableError
from graphsvc.jobs import GRACE_SECONDS, stop, unattended
from graphsvc.language.models.usage import Meter
from graphsvc.limits import check_id
from graphsvc.settings import Settings
from graphsvc.store.database import Database, Row
from graphsvc.tracing import Tracing
from graphsvc.workflows.actions.action_executor import Occasion, Performer, described
from graphsvc.workflows.actions.templates import facts_of
from graphsvc.workflows.actions.validation import ActionError
from graphsvc.workflows.actions.webhooks import GONE
from graphsvc.workflows.records import (
    Delivery,
    DeliveryStatus,
    Hook,
    Run,
    RunStatus,
    StepResult,
    now_ms,
)

MAX_IN_FLIGHT = 256
MAX_FOR_A_HOOK = 16
# A run's deliveries go in order, but none waits longer than this for the one before it.
HEAD_START_SECONDS = 0.5


class Courier:
    """Idle until `open`. Deliveries written meanwhile wait in the graph for any copy."""

    def __init__(self, settings: Settings, database: Database, tracing: Tracing) -> None:
        self._gaps = settings.webhook_retry_seconds
        self._lease_ms = int(settings.lease_seconds * 1000)
        self._database = database
        self._tracing = tracing
        self._performer: Performer | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._held: dict[tuple[str, int], Delivery] = {}
        self._renewing = asyncio.Lock()
        self._last_of_run: dict[str, asyncio.Event] = {}
        self.due = asyncio.Event()

    def open(self, performer: Performer) -> None:
        self._performer = performer

    async def close(self) -> None:
        self._performer = None
        await stop(self._tasks, GRACE_SECONDS)

    def room(self) -> Row:
        counts = Counter(each.hook_id for each in self._held.values())
        return {
            "count": max(0, MAX_IN_FLIGHT - len(self._held)) if self._performer else 0,
            "busy": [hook for hook, count in counts.items() if count >= MAX_FOR_A_HOOK],
            "share": MAX_FOR_A_HOOK,
            "leaseMs": self._lease_ms,
        }

    def take(self, deliveries: Sequence[Delivery]) -> None:
        if self._performer is None:
            return
        for delivery in deliveries:
            before, turn = self._last_of_run.get(delivery.run_id), asyncio.Event()
            self._last_of_run[delivery.run_id] = turn
            self._held[delivery.id, delivery.attempts] = delivery
            task = asyncio.create_task(self._deliver(self._performer, delivery, before, turn))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def under_way(self, run_id: str) -> None:
        """Wait until the run's deliveries so far are made, or have had their head start."""
        if last := self._last_of_run.get(run_id):
            await last.wait()

    async def claim(self) -> None:
        while (room := self.room())["count"]:
            rows = await self._database.write("hooks.claim", room=room, now=now_ms())
            self.take([Delivery.of(row["delivery"]) for row in rows])
            if not rows:
                return

    async def renew(self) -> None:
        async with self._renewing:
            if self._held:
                until = now_ms() + self._lease_ms
                await self._database.write("hooks.renew", held=sorted(self._held), until=until)

    async def retry(self, id: str) -> Delivery:
        check_id(id, "id")
        rows = await self._database.write("hooks.retry", id=id, now=now_ms())
        if not rows:
            raise NotFoundError("names no delivery.", "id")
        delivery = Delivery.of(rows[0]["delivery"])
        if delivery.status is DeliveryStatus.DELIVERED:
            raise ConflictError("names a delivery that has been made.", "id")
        self.due.set()
        return delivery

    async def _deliver(
        self,
        performer: Performer,
        delivery: Delivery,
        before: asyncio.Event | None,
        turn: asyncio.Event,
    ) -> None:
        def give_way() -> None:
            turn.set()
            if self._last_of_run.get(delivery.run_id) is turn:
                del self._last_of_run[delivery.run_id]

        meter, failure = Meter(), None
        try:
            if before:
                await before.wait()
            asyncio.get_running_loop().call_later(HEAD_START_SECONDS, give_way)
            await self._attempt(performer, delivery, meter)
        except Exception as error:
            failure = error
        finally:
            give_way()
        # A renewal that landed after the outcome would move the time of the next attempt.
        async with self._renewing:
            del self._held[delivery.id, delivery.attempts]
        with unattended(f"record delivery {delivery.id}"):
            await self._settle(delivery, meter, failure)

    async def _attempt(self, performer: Performer, delivery: Delivery, meter: Meter) -> None:
        rows = await self._database.read("hooks.subject", id=delivery.id)
        if not rows:
            raise ActionError("The run has been deleted.")
        (row,) = rows
        if row["hook"]["deleted"]:
            raise ActionError("The hook has been deleted.")
        hook, run = Hook.of(row["hook"]), Run.of(row["run"])
        run = run.as_it_was(RunStatus(row["status"]), run.attempt)
        steps = list(map(StepResult.of, row["steps"]))
        facts = facts_of(run, steps, steps[-1] if row["aboutStep"] else None)
        occasion = Occasion(delivery.id, run, facts, delivery.created_at, delivery.event, meter)
        with self._tracing.span(f"hook {hook.name or hook.event}", "tool", run_id=run.id) as span:
            await performer.perform(hook.action, occasion)
            span.set(meter.usage.attributes)

    async def _settle(self, delivery: Delivery, meter: Meter, failure: Exception | None) -> None:
        if isinstance(failure, ActionError) and failure.status == GONE:
            await self._database.write("hooks.disable", id=delivery.hook_id)
        wait = self._wait_after(failure, delivery.tries) if failure else None
        failed = DeliveryStatus.FAILED if wait is None else DeliveryStatus.PENDING
        await self._database.write(
            "hooks.settle",
            id=delivery.id,
            attempt=delivery.attempts,
            status=(failed if failure else DeliveryStatus.DELIVERED).value,
            error=described(failure) if failure else None,
            dueAt=None if wait is None else now_ms() + int(wait * 1000),
            usage=astuple(meter.usage),
        )

    def _wait_after(self, failure: Exception, tries: int) -> float | None:
        """None if it is not to be tried again."""
        passing = isinstance(failure, UnavailableError) and not isinstance(failure, SetupError)
        least = failure.retry_after if isinstance(failure, ActionError) else 0 if passing else None
        if least is None or tries > len(self._gaps):
            return None
        return max(least, self._gaps[tries - 1] * random.uniform(1, 1.2))
