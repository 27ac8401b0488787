"""What callers and workers can do to a run."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from more_itertools import chunked

from graphsvc.language.models.usage import Usage
from graphsvc.memory.hashes import digest
from graphsvc.memory.key_scope import KeyScope
from graphsvc.memory.lifecycle.safe_wipe import Work
from graphsvc.memory.metadata import check_json
from graphsvc.memory.scope import Scope
from graphsvc.runtime import clock
from graphsvc.shared.errors import ConflictError, InvalidInputError, NotFoundError, RateLimitError
from graphsvc.shared.limits import (
    MAX_INT,
    MAX_JSON_BYTES,
    MAX_LEASE_SECONDS,
    MAX_USER_QUEUED_RUNS,
    check_id,
    check_range,
    check_text,
)
from graphsvc.store.database import Database
from graphsvc.store.values import new_id
from graphsvc.workflows.new_run import new_run_row
from graphsvc.workflows.records import Checkpoint, CheckpointType, Run, StepResult
from graphsvc.workflows.runs.run_store import Change, RunStore
from graphsvc.workflows.runs.transitions import Transition

ERASED = "[erased]"
BATCH_SIZE = 200
CHANGES_PER_BATCH = 50


class RunService:
    def __init__(
        self, database: Database, run_store: RunStore, queued: asyncio.Event, max_attempts: int
    ) -> None:
        """`queued` is set when there may be a run for the runner to claim."""
        self._database = database
        self._run_store = run_store
        self._max_attempts = max_attempts
        self._queued = queued

    def listen(self, listener: Callable[[Transition], None]) -> None:
        """Have it called for each transition that this replica commits."""
        self._run_store.listeners.append(listener)

    async def start(
        self,
        workflow_id: str,
        user_id: str | None,
        input: Any,
        idempotency_key: str | None,
        key_scope: KeyScope,
    ) -> Run:
        """An idempotency key is for one workflow and user, so it never gives another user's run."""
        check_id(workflow_id, "workflowId")
        check_id(user_id, "userId")
        check_id(idempotency_key, "idempotencyKey")
        check_json(input, MAX_JSON_BYTES, "input")
        dedup_key = idempotency_key and digest(workflow_id, user_id, idempotency_key)
        if key_scope.names_user:
            await self._check_queued(workflow_id, user_id)
        start = new_run_row(workflow_id, user_id, input, dedup_key, key_scope)
        rows = await self._database.write("runs.start", start=start, now=clock.now_ms())
        if not rows:
            raise NotFoundError("names no workflow.", "workflowId")
        run = Run.of(rows[0]["run"])
        if run.steps_json:
            self._queued.set()
        return run

    async def claim(self, workflow_id: str, lease_seconds: int, key_scope: KeyScope) -> Run | None:
        check_id(workflow_id, "workflowId")
        check_range(lease_seconds, 1, MAX_LEASE_SECONDS, "leaseSeconds")
        if runs := await self._run_store.claim(workflow_id, 1, lease_seconds * 1000, key_scope):
            return runs[0]
        rows = await self._database.read("runs.claimable", id=workflow_id, now=clock.now_ms())
        if not rows:
            raise NotFoundError("names no workflow.", "workflowId")
        if rows[0]["lapsed"]:
            await self.lapse(rows[0]["lapsed"])
            return await self.claim(workflow_id, lease_seconds, key_scope)
        if rows[0]["hasSteps"]:
            raise ConflictError("has steps, so the service runs it.", "workflowId")
        return None

    async def lapse(self, ids: list[str]) -> None:
        for id in ids:
            with suppress(NotFoundError):
                await self._run_store.change(
                    id, lambda transition: transition.lapse(self._max_attempts)
                )

    async def renew(self, id: str, attempt: int | None) -> Run:
        return await self._as_worker(id, attempt, Transition.renew)

    async def report(
        self, id: str, step: StepResult, attempt: int | None, key_scope: KeyScope
    ) -> Run:
        check_id(step.name, "step.name")
        check_json(step.output, MAX_JSON_BYTES, "step.output")
        check_text(step.error, "step.error")
        _check_usage(step.usage)
        return await self._as_worker(
            id, attempt, lambda transition: transition.report(step, key_scope)
        )

    async def finish(self, id: str, output: Any, error: str | None, attempt: int | None) -> Run:
        check_json(output, MAX_JSON_BYTES, "output")
        check_text(error, "error")
        return await self._as_worker(
            id, attempt, lambda transition: transition.finish(output, error)
        )

    async def add_checkpoint(
        self, id: str, type: CheckpointType, text: str, attempt: int | None
    ) -> Checkpoint:
        check_text(text, "text")

        def note(transition: Transition) -> None:
            transition.require_running(attempt)
            transition.note(type, text)

        return (await self._change(id, note)).checkpoints[0]

    async def resume(self, id: str, output: Any, step: str | None, resumed_by: str | None) -> Run:
        check_json(output, MAX_JSON_BYTES, "output")
        check_id(step, "step")
        return (await self._change(id, lambda each: each.resume(output, step, resumed_by))).run

    async def wake_due(self) -> None:
        """End the waits, and the gaps before retries, whose time has come."""
        while rows := await self._database.read(
            "runs.to_wake", now=clock.now_ms(), limit=CHANGES_PER_BATCH
        ):
            await self._run_store.change_all([row["id"] for row in rows], Transition.wake)

    async def cancel_open(self, workflow_id: str) -> None:
        """Cancel the workflow's runs that are open now."""
        rows = await self._database.read("runs.open_of_workflow", id=workflow_id)
        await self._change_each([row["id"] for row in rows], _cancel_if_open)

    async def cancel(self, id: str) -> Run:
        return (await self._change(id, Transition.cancel)).run

    async def delete(self, id: str) -> bool:
        check_id(id, "id")
        rows = await self._database.write("runs.delete", id=id)
        if rows and not rows[0]["deleted"]:
            raise ConflictError("names a run that has not ended. Cancel it first.", "id")
        return bool(rows)

    async def commit_wipe(self, scope: Scope, work: Work) -> None:
        """Commit a Safe Wipe together with the hook events of the run that the scope names."""

        def wiped(transition: Transition) -> None:
            run = transition.run
            is_its_user = scope.user_id in (None, run.user_id)
            if is_its_user and scope.workflow_id in (None, run.workflow_id):
                transition.wiped()

        if scope.run_id:
            with suppress(NotFoundError):
                await self._run_store.change(scope.run_id, wiped, work)
                return
        await self._database.transact(work)

    async def erase_text(self, scope: Scope) -> None:
        """Erase the text and the user of the runs that have all the scope's ids.

        Their states and counts stay. Open ones are cancelled, since they would store more.
        """
        after = ""
        while rows := await self._database.read("runs.within", within=scope.within(), after=after):
            ids = [row["id"] for row in rows]
            # Only a transition stops a step that this replica is taking at once.
            await self._change_each([row["id"] for row in rows if row["isRunning"]], _cancel_alone)
            await self.erase(ids)
            after = ids[-1]

    async def erase(self, ids: Sequence[str]) -> None:
        for part in chunked(ids, BATCH_SIZE):
            runs = [[id, new_id("upd")] for id in part]
            await self._database.write("runs.erase", runs=runs, gone=ERASED, now=clock.now_ms())

    async def _check_queued(self, workflow_id: str, user_id: str | None) -> None:
        choice = {"workflowId": workflow_id, "userId": user_id}
        for row in await self._database.read("runs.queued_of_user", **choice):
            if row["count"] >= MAX_USER_QUEUED_RUNS:
                raise RateLimitError(f"The user has {row['count']} runs waiting, the limit.")

    async def _as_worker(self, id: str, attempt: int | None, change: Change) -> Run:
        def checked(transition: Transition) -> None:
            transition.require_worker(attempt)
            change(transition)

        return (await self._change(id, checked)).run

    async def _change_each(self, ids: list[str], change: Change) -> None:
        for part in chunked(ids, CHANGES_PER_BATCH):
            await self._run_store.change_all(part, change)

    async def _change(self, id: str, change: Change) -> Transition:
        check_id(id, "runId")
        return await self._run_store.change(id, change)


def _cancel_if_open(transition: Transition) -> None:
    if not transition.run.status.has_ended:
        transition.cancel()


def _cancel_alone(transition: Transition) -> None:
    """Starts none of the runs that follow its end."""
    transition.is_followed = False
    _cancel_if_open(transition)


def _check_usage(usage: Usage) -> None:
    for name in ("input", "output", "reasoning"):
        check_range(getattr(usage, f"{name}_tokens"), 0, MAX_INT, f"step.usage.{name}Tokens")
    if usage.reasoning_tokens > usage.output_tokens:
        raise InvalidInputError(
            "is a part of outputTokens, and cannot exceed it.", "step.usage.reasoningTokens"
        )
