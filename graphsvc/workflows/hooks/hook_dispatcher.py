"""The dispatcher of the hooks' outbox.

A Delivery node is committed with the transition that causes it. This claims those that are due
under a lease, executes each at least once under one id, and retries with backoff.
"""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple
from weakref import WeakValueDictionary

from graphsvc.language.models.usage import UsageMeter
from graphsvc.observability.tracing import Tracing
from graphsvc.runtime import clock
from graphsvc.runtime.jobs import GRACE_SECONDS, log_errors, stop_tasks
from graphsvc.settings import Settings
from graphsvc.shared.errors import ActionError
from graphsvc.store.database import Database, Row
from graphsvc.workflows.actions.action_executor import ActionContext, ActionExecutor, error_message
from graphsvc.workflows.actions.retries import delivery_gap
from graphsvc.workflows.actions.templates import template_variables
from graphsvc.workflows.actions.webhooks import GONE
from graphsvc.workflows.records import Delivery, DeliveryStatus, Hook, Run, RunStatus, StepResult

MAX_IN_FLIGHT = 256
MAX_PER_HOOK = 16
# A run's deliveries go in order, but none waits longer than this for the one before it.
HEAD_START_SECONDS = 0.5


class HookDispatcher:
    """Idle until `open`. Deliveries written meanwhile wait in the graph for any replica."""

    def __init__(self, settings: Settings, database: Database, tracing: Tracing) -> None:
        self._backoff = settings.webhook_retry_seconds
        self._lease_ms = int(settings.lease_seconds * 1000)
        self._database = database
        self._tracing = tracing
        self._executor: ActionExecutor | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._in_flight: dict[tuple[str, int], Delivery] = {}
        # Concurrent claims can each see the same capacity, so these limits hold the surplus back.
        self._slots = asyncio.Semaphore(MAX_IN_FLIGHT)
        self._hook_slots: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._renewing = asyncio.Lock()
        self._last_of_run: dict[str, asyncio.Event] = {}
        self.due = asyncio.Event()

    def open(self, executor: ActionExecutor) -> None:
        self._executor = executor

    async def close(self) -> None:
        self._executor = None
        await stop_tasks(self._tasks, GRACE_SECONDS)

    def capacity(self) -> Row:
        counts = Counter(each.hook_id for each in self._in_flight.values())
        return {
            "count": max(0, MAX_IN_FLIGHT - len(self._in_flight)) if self._executor else 0,
            "busy": [hook for hook, count in counts.items() if count >= MAX_PER_HOOK],
            "share": MAX_PER_HOOK,
            "leaseMs": self._lease_ms,
        }

    def take(self, deliveries: Sequence[Delivery]) -> None:
        if self._executor is None:
            return
        for delivery in deliveries:
            before, turn = self._last_of_run.get(delivery.run_id), asyncio.Event()
            self._last_of_run[delivery.run_id] = turn
            self._in_flight[delivery.id, delivery.attempts] = delivery
            task = asyncio.create_task(self._deliver(self._executor, delivery, before, turn))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def wait_for_run(self, run_id: str) -> None:
        """Wait until the run's deliveries so far have ended, or have run for HEAD_START_SECONDS."""
        if last := self._last_of_run.get(run_id):
            await last.wait()

    async def claim(self) -> None:
        while (capacity := self.capacity())["count"]:
            rows = await self._database.write("hooks.claim", capacity=capacity, now=clock.now_ms())
            self.take([Delivery.of(row["delivery"]) for row in rows])
            if not rows:
                return

    async def renew(self) -> None:
        async with self._renewing:
            if self._in_flight:
                until = clock.now_ms() + self._lease_ms
                await self._database.write("hooks.renew", held=sorted(self._in_flight), until=until)

    async def _deliver(
        self,
        executor: ActionExecutor,
        delivery: Delivery,
        before: asyncio.Event | None,
        turn: asyncio.Event,
    ) -> None:
        def let_next_start() -> None:
            turn.set()
            if self._last_of_run.get(delivery.run_id) is turn:
                del self._last_of_run[delivery.run_id]

        meter, failure = UsageMeter(), None
        try:
            if before:
                await before.wait()
            asyncio.get_running_loop().call_later(HEAD_START_SECONDS, let_next_start)
            slots = self._hook_slots.setdefault(delivery.hook_id, asyncio.Semaphore(MAX_PER_HOOK))
            async with slots, self._slots:
                await self._attempt(executor, delivery, meter)
        except Exception as error:
            failure = error
        finally:
            let_next_start()
        # A renewal that committed after the outcome would overwrite the time of the next attempt.
        async with self._renewing:
            del self._in_flight[delivery.id, delivery.attempts]
        with log_errors(f"record delivery {delivery.id}"):
            await self._record_outcome(delivery, meter, failure)

    async def _attempt(
        self, executor: ActionExecutor, delivery: Delivery, meter: UsageMeter
    ) -> None:
        rows = await self._database.read("hooks.subject", id=delivery.id)
        if not rows:
            raise ActionError("The run has been deleted.")
        (row,) = rows
        if row["hook"]["deleted"]:
            raise ActionError("The hook has been deleted.")
        hook, run = Hook.of(row["hook"]), Run.of(row["run"])
        run = run.as_it_was(RunStatus(row["status"]), run.attempt)
        steps = list(map(StepResult.of, row["steps"]))
        variables = template_variables(run, steps, steps[-1] if row["aboutStep"] else None)
        context = ActionContext(
            delivery.id, run, variables, delivery.created_at, delivery.event, meter
        )
        with self._tracing.span(f"hook {hook.name or hook.event}", "tool", run_id=run.id) as span:
            await executor.execute(hook.action, context)
            span.set(meter.usage.subtotals)

    async def _record_outcome(
        self, delivery: Delivery, meter: UsageMeter, failure: Exception | None
    ) -> None:
        if isinstance(failure, ActionError) and failure.status == GONE:
            await self._database.write("hooks.disable", id=delivery.hook_id)
        wait = delivery_gap(failure, delivery.tries, self._backoff) if failure else None
        failed = DeliveryStatus.FAILED if wait is None else DeliveryStatus.PENDING
        await self._database.write(
            "hooks.record_outcome",
            id=delivery.id,
            attempt=delivery.attempts,
            status=(failed if failure else DeliveryStatus.DELIVERED).value,
            error=error_message(failure) if failure else None,
            dueAt=None if wait is None else clock.now_ms() + int(wait * 1000),
            usage=astuple(meter.usage),
        )
