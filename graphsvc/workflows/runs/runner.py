"""Runs the workflows that have steps, up to a set number at once."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

from graphsvc.errors import ConflictError, NotFoundError
from graphsvc.jobs import GRACE_SECONDS, stop, unattended
from graphsvc.settings import Settings
from graphsvc.store.database import Database
from graphsvc.tracing import Tracing
from graphsvc.workflows.actions.action_executor import Occasion, Performer, described
from graphsvc.workflows.actions.templates import facts_of
from graphsvc.workflows.actions.validation import ActionError, ActionType
from graphsvc.workflows.hooks.hook_dispatcher import Courier
from graphsvc.workflows.records import (
    SERVICE_QUEUE,
    CheckpointType,
    Run,
    Step,
    StepResult,
    now_ms,
    steps_in,
)
from graphsvc.workflows.repository import Register
from graphsvc.workflows.runs.run_store import Ledger
from graphsvc.workflows.runs.spans import describe_step
from graphsvc.workflows.runs.transitions import Move

# A step holds one of the places while it waits, so it gives up far sooner than a hook.
STEP_RETRIES = 2
MAX_STEP_WAIT_SECONDS = 60

Held = tuple[str, int]


class Runner:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        ledger: Ledger,
        performer: Performer,
        courier: Courier,
        tracing: Tracing,
    ) -> None:
        self._settings = settings
        self._database = database
        self._ledger = ledger
        self._performer = performer
        self._courier = courier
        self._tracing = tracing
        self._lease_ms = int(settings.lease_seconds * 1000)
        self._tasks: dict[Held, asyncio.Task[None]] = {}
        self._acting: set[Held] = set()
        self._freed = asyncio.Event()
        self._stopping = False

    @property
    def held(self) -> list[Held]:
        """Each run in hand, with its attempt."""
        return sorted(self._tasks)

    async def fill(self) -> None:
        """Claim runs until none is left, waiting for a place whenever all are taken."""
        while self._settings.max_runs:
            while not (free := self._settings.max_runs - len(self._tasks)):
                self._freed.clear()
                await self._freed.wait()
            runs = await self._ledger.claim(SERVICE_QUEUE, free, self._lease_ms)
            for run in runs:
                task = self._tasks[run.id, run.attempt] = asyncio.create_task(self._run(run))
                task.add_done_callback(partial(self._done, (run.id, run.attempt)))
            if len(runs) < free:
                return

    async def renew(self) -> None:
        if self._tasks:
            until = now_ms() + self._lease_ms
            await self._database.write("runs.renew", held=self.held, until=until)

    def drop(self, held: Held) -> None:
        """Stop the action of a run that this copy has lost. A commit finds that out itself."""
        if held in self._acting:
            self._acting.remove(held)
            self._tasks[held].cancel()

    async def close(self) -> None:
        """Let the steps in hand finish if they are quick, and hand their runs back."""
        self._stopping = True
        held = self.held
        await stop(self._tasks.values(), GRACE_SECONDS)
        with unattended("hand runs back"):
            for id, attempt in held:
                with suppress(ConflictError, NotFoundError):
                    await self._ledger.change(id, partial(_release, attempt))

    def _done(self, held: Held, _: object) -> None:
        del self._tasks[held]
        self._freed.set()

    async def _run(self, run: Run) -> None:
        with unattended(f"run {run.id}"), suppress(ConflictError, NotFoundError):
            steps = steps_in(run.plan)
            taken: list[StepResult] = []
            if run.step_count:
                (taken,) = await Register(self._database).steps_of([run.id])
            for step in steps[len(taken) :]:
                if self._stopping or run.status.has_ended:
                    return
                taken.append(await self._take(run, step, taken))
                record = partial(_record, run.attempt, step, taken[-1], step is steps[-1])
                run = (await self._ledger.change(run.id, record)).run

    async def _take(self, run: Run, step: Step, taken: Sequence[StepResult]) -> StepResult:
        facts = facts_of(run, taken, StepResult(step.name))
        occasion = Occasion(f"{run.id}-{len(taken)}", run, facts, datetime.now(UTC))
        output = error = None
        self._acting.add((run.id, run.attempt))
        with self._tracing.span(f"step {step.name}", "tool", run_id=run.id) as span:
            try:
                if not taken:
                    await self._courier.under_way(run.id)
                output = await self._perform(step, occasion)
            except Exception as failure:
                error = described(failure)
            finally:
                self._acting.discard((run.id, run.attempt))
            result = StepResult(step.name, output, error, occasion.meter.usage)
            describe_step(span, run, result)
        return result

    async def _perform(self, step: Step, occasion: Occasion) -> Any:
        for gap in self._settings.webhook_retry_seconds[:STEP_RETRIES]:
            try:
                return await self._performer.perform(step.action, occasion)
            except ActionError as error:
                lasting = error.status and error.status < 500 and error.status not in (408, 429)
                wait = error.retry_after
                if wait is None or wait > MAX_STEP_WAIT_SECONDS or lasting:
                    raise
            await asyncio.sleep(max(gap, wait))
        return await self._performer.perform(step.action, occasion)


def _record(attempt: int, step: Step, result: StepResult, is_last: bool, move: Move) -> None:
    move.require_running(attempt)
    move.report(result)
    if result.error is not None:
        move.finish(None, f"Step {step.name} failed: {result.error}")
        return
    if step.action.type == ActionType.AGENT:
        move.note_if_room(CheckpointType.OUTPUT, result.output)
    if is_last:
        move.finish(result.output, None)


def _release(attempt: int, move: Move) -> None:
    move.require_running(attempt)
    move.release()
