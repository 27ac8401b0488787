"""The run's state machine. A `Transition` is one change, worked out under the run's lock."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from graphsvc.errors import ConflictError, LimitExceededError
from graphsvc.limits import MAX_INT, MAX_RUN_ENTRIES, MAX_STEPS, MAX_TEXT_CHARS
from graphsvc.memory.key_scope import UNRESTRICTED, KeyScope
from graphsvc.store.values import new_id, now_ms
from graphsvc.workflows.records import (
    Checkpoint,
    CheckpointType,
    HookEvent,
    Run,
    RunStatus,
    StepResult,
    steps_from_json,
)


@dataclass(frozen=True)
class Event:
    """A hook event. `step` must be in a hook's filter. With None, the filter does not apply."""

    name: HookEvent
    step: str | None = None


class Transition:
    """A run `is_followed` if some trigger waits for the end of its workflow's runs."""

    def __init__(self, run: Run, is_followed: bool = False) -> None:
        self.before = self.run = run
        self.is_followed = is_followed
        self.now = datetime.now(UTC)
        self.steps: list[StepResult] = []
        self.checkpoints: list[Checkpoint] = []
        self.events: list[Event] = []

    @property
    def ends(self) -> bool:
        return self.run.status.has_ended and not self.before.status.has_ended

    @property
    def is_visible(self) -> bool:
        """Whether subscribers are told of it."""
        return bool(self.steps or self.checkpoints) or self.run.status != self.before.status

    def require_running(self, attempt: int | None = None) -> None:
        run = self.run
        if run.status is not RunStatus.RUNNING:
            raise ConflictError(f"The run is {run.status.value}, not RUNNING.")
        if attempt not in (None, run.attempt):
            raise ConflictError(
                f"is {attempt}, but the run is on attempt {run.attempt}.", "attempt"
            )

    def require_worker(self, attempt: int | None) -> None:
        self.require_running(attempt)
        if self.run.steps_json:
            raise ConflictError("The service runs this run itself, since its workflow has steps.")

    def claim(self, lease_ms: int) -> None:
        """Does nothing if another caller has claimed it first."""
        if self.run.status is not RunStatus.PENDING:
            return
        if self.run.attempt == 0:
            self.events.append(Event(HookEvent.PRE_EXECUTION))
            self._set(
                started_at=self.now,
                path=[step.name for step in steps_from_json(self.run.steps_json)],
            )
        attempt = self.run.attempt + 1
        self._set(status=RunStatus.RUNNING, attempt=attempt, lease_ms=lease_ms, stepped_at=self.now)
        self.renew()

    def renew(self) -> None:
        self._set(lease_until=now_ms() + self.run.lease_ms)

    def lapse(self, max_attempts: int) -> None:
        """Does nothing if the lease has been renewed meanwhile."""
        if self.run.lease_until is None or self.run.lease_until > now_ms():
            return
        self._set(lapses=self.run.lapses + 1)
        if self.run.lapses < max_attempts:
            self.release()
        else:
            error = f"The run's lease lapsed on {self.run.lapses} attempts, which is the limit."
            self.finish(None, error)

    def release(self) -> None:
        self._set(status=RunStatus.PENDING, lease_until=None)

    def report(self, step: StepResult, key_scope: KeyScope = UNRESTRICTED) -> None:
        run = self.run
        if not key_scope.allows({"agentId": run.agent_id, "workflowId": run.workflow_id}):
            self._set(is_private=True)
        _check_count(run.step_count, "steps")
        if (run.usage + step.usage).total_tokens > MAX_INT:
            raise LimitExceededError(f"would take the run past {MAX_INT} tokens.", "step.usage")
        self.steps.append(
            replace(step, attempt=run.attempt, started_at=run.stepped_at, ended_at=self.now)
        )
        self._set(usage=run.usage + step.usage, step_count=run.step_count + 1, stepped_at=self.now)
        # A step that is tried again, or repeated, is still one step of the sequence.
        if not run.steps_json and step.name not in run.path[-1:] and len(run.path) < MAX_STEPS:
            self._set(path=[*run.path, step.name])
        self.renew()
        if step.error is None:
            self.events.append(Event(HookEvent.POST_STEP, step.name))
            return
        self._set(failed=list(dict.fromkeys([*run.failed, step.name]))[:MAX_STEPS])
        self.events.append(Event(HookEvent.ON_ERROR, step.name))
        self.note_if_room(CheckpointType.ERROR, f"Step {step.name} failed: {step.error}")

    def note(self, type: CheckpointType, text: str) -> None:
        _check_count(self.run.checkpoint_count, "checkpoints")
        self.checkpoints.append(Checkpoint(new_id("chk"), type, text, self.now))
        self._set(checkpoint_count=self.run.checkpoint_count + 1)
        self.renew()

    def note_if_room(self, type: CheckpointType, text: str) -> None:
        if self.run.checkpoint_count < MAX_RUN_ENTRIES:
            self.note(type, text[:MAX_TEXT_CHARS])

    def wiped(self) -> None:
        self.events.append(Event(HookEvent.ON_CONTEXT_CLEANUP))
        if self.run.status is RunStatus.RUNNING:
            self.events.append(Event(HookEvent.ON_RESTART))

    def finish(self, output: Any, error: str | None) -> None:
        if error is None:
            self.events.append(Event(HookEvent.ON_COMPLETE))
        elif not self.run.failed:
            # No step has reported this failure. The empty step name is in no hook's filter.
            self.events.append(Event(HookEvent.ON_ERROR, ""))
        self._end(RunStatus.SUCCESS if error is None else RunStatus.ERROR)
        self._set(output=output, error=error)

    def cancel(self) -> None:
        if self.run.status.has_ended:
            raise ConflictError(f"The run has already ended, as {self.run.status.value}.")
        self._end(RunStatus.CANCELLED)

    def _end(self, status: RunStatus) -> None:
        self._set(status=status, ended_at=self.now, lease_until=None, steps_json=None)

    def _set(self, **changes: Any) -> None:
        self.run = replace(self.run, **changes)


def _check_count(count: int, what: str) -> None:
    if count >= MAX_RUN_ENTRIES:
        raise LimitExceededError(f"The run has {MAX_RUN_ENTRIES} {what}, which is the limit.")
