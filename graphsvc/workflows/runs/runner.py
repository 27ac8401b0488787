"""The runner: claims the runs of workflows that have steps, and executes them in a slot each."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

from graphsvc.errors import ActionError, ConflictError, NotFoundError
from graphsvc.jobs import GRACE_SECONDS, log_errors, stop_tasks
from graphsvc.settings import Settings
from graphsvc.store.database import Database
from graphsvc.store.values import now_ms
from graphsvc.tracing import Tracing
from graphsvc.workflows.actions.action_executor import ActionContext, ActionExecutor, error_message
from graphsvc.workflows.actions.templates import template_variables
from graphsvc.workflows.hooks.hook_dispatcher import HookDispatcher
from graphsvc.workflows.records import (
    SERVICE_QUEUE,
    ActionType,
    CheckpointType,
    Run,
    Step,
    StepResult,
    steps_from_json,
)
from graphsvc.workflows.repository import WorkflowRepository
from graphsvc.workflows.runs.run_store import RunStore
from graphsvc.workflows.runs.spans import describe_step
from graphsvc.workflows.runs.transitions import Transition

# A step holds a slot while it waits to retry, so it gives up far sooner than a hook.
STEP_RETRIES = 2
MAX_STEP_WAIT_SECONDS = 60

Lease = tuple[str, int]


class Runner:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        run_store: RunStore,
        executor: ActionExecutor,
        dispatcher: HookDispatcher,
        tracing: Tracing,
        queued: asyncio.Event,
    ) -> None:
        self._settings = settings
        self._database = database
        self._run_store = run_store
        self._executor = executor
        self._dispatcher = dispatcher
        self._tracing = tracing
        self.queued = queued
        self._lease_ms = int(settings.lease_seconds * 1000)
        self._tasks: dict[Lease, asyncio.Task[None]] = {}
        self._executing: set[Lease] = set()
        self._slot_freed = asyncio.Event()
        self._stopping = False

    @property
    def leases(self) -> list[Lease]:
        """The id and attempt of each run that this replica holds."""
        return sorted(self._tasks)

    async def claim(self) -> None:
        """Claim runs until none is left, waiting for a slot whenever all are taken."""
        while self._settings.max_runs:
            while not (free := self._settings.max_runs - len(self._tasks)):
                self._slot_freed.clear()
                await self._slot_freed.wait()
            runs = await self._run_store.claim(SERVICE_QUEUE, free, self._lease_ms)
            for run in runs:
                task = self._tasks[run.id, run.attempt] = asyncio.create_task(self._run(run))
                task.add_done_callback(partial(self._done, (run.id, run.attempt)))
            if len(runs) < free:
                return

    async def renew(self) -> None:
        if self._tasks:
            until = now_ms() + self._lease_ms
            await self._database.write("runs.renew", held=self.leases, until=until)

    def abandon(self, lease: Lease) -> None:
        """Cancel the action of a run whose lease is lost. A commit detects the loss by itself."""
        if lease in self._executing:
            self._executing.remove(lease)
            self._tasks[lease].cancel()

    def on_transition(self, transition: Transition) -> None:
        """A run that was cancelled stops at once, and the runs that its end started are claimed."""
        if transition.ends:
            self.abandon((transition.run.id, transition.run.attempt))
            if transition.is_followed:
                self.queued.set()

    async def close(self) -> None:
        """Give the current steps a grace period, and then release their runs to other replicas."""
        self._stopping = True
        leases = self.leases
        await stop_tasks(self._tasks.values(), GRACE_SECONDS)
        with log_errors("hand runs back"):
            for id, attempt in leases:
                with suppress(ConflictError, NotFoundError):
                    await self._run_store.change(id, partial(_release, attempt))

    def _done(self, lease: Lease, _: object) -> None:
        del self._tasks[lease]
        self._slot_freed.set()

    async def _run(self, run: Run) -> None:
        with log_errors(f"run {run.id}"), suppress(ConflictError, NotFoundError):
            steps = steps_from_json(run.steps_json)
            results: list[StepResult] = []
            if run.step_count:
                (results,) = await WorkflowRepository(self._database).steps_of([run.id])
            for step in steps[len(results) :]:
                if self._stopping or run.status.has_ended:
                    return
                results.append(await self._execute_step(run, step, results))
                record = partial(_record, run.attempt, step, results[-1], step is steps[-1])
                run = (await self._run_store.change(run.id, record)).run

    async def _execute_step(
        self, run: Run, step: Step, results: Sequence[StepResult]
    ) -> StepResult:
        variables = template_variables(run, results, StepResult(step.name))
        context = ActionContext(f"{run.id}-{len(results)}", run, variables, datetime.now(UTC))
        output = error = None
        self._executing.add((run.id, run.attempt))
        with self._tracing.span(f"step {step.name}", "tool", run_id=run.id) as span:
            try:
                if not results:
                    await self._dispatcher.wait_for_run(run.id)
                output = await self._execute_with_retries(step, context)
            except Exception as failure:
                error = error_message(failure)
            finally:
                self._executing.discard((run.id, run.attempt))
            result = StepResult(step.name, output, error, context.meter.usage)
            describe_step(span, run, result)
        return result

    async def _execute_with_retries(self, step: Step, context: ActionContext) -> Any:
        for gap in self._settings.webhook_retry_seconds[:STEP_RETRIES]:
            try:
                return await self._executor.execute(step.action, context)
            except ActionError as error:
                permanent = error.status and error.status < 500 and error.status not in (408, 429)
                wait = error.retry_after
                if wait is None or wait > MAX_STEP_WAIT_SECONDS or permanent:
                    raise
            await asyncio.sleep(max(gap, wait))
        return await self._executor.execute(step.action, context)


def _record(
    attempt: int, step: Step, result: StepResult, is_last: bool, transition: Transition
) -> None:
    transition.require_running(attempt)
    transition.report(result)
    if result.error is not None:
        transition.finish(None, f"Step {step.name} failed: {result.error}")
        return
    if step.action.type == ActionType.AGENT:
        transition.note_if_room(CheckpointType.OUTPUT, result.output)
    if is_last:
        transition.finish(result.output, None)


def _release(attempt: int, transition: Transition) -> None:
    transition.require_running(attempt)
    transition.release()
