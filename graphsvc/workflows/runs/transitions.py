"""The run's state machine. A `Transition` is one change, worked out under the run's lock."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from graphsvc.language.models.usage import Usage
from graphsvc.memory.key_scope import UNRESTRICTED, KeyScope
from graphsvc.runtime import clock
from graphsvc.shared.errors import ConflictError, LimitExceededError
from graphsvc.shared.limits import (
    MAX_INT,
    MAX_JSON_BYTES,
    MAX_RUN_ENTRIES,
    MAX_STEPS,
    MAX_TEXT_CHARS,
)
from graphsvc.store.values import new_id, time_of
from graphsvc.workflows.records import (
    ActionType,
    Checkpoint,
    CheckpointType,
    HookEvent,
    Loop,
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
        self.now = clock.now()
        self.steps: list[StepResult] = []
        self.checkpoints: list[Checkpoint] = []
        self.events: list[Event] = []

    @property
    def ends(self) -> bool:
        return self.run.status.has_ended and not self.before.status.has_ended

    @property
    def is_queued(self) -> bool:
        """Whether the run can now be claimed."""
        return self.run.status is RunStatus.PENDING and self.run.wake_at is None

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
        if not self.is_queued:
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
        self._set(lease_until=clock.now_ms() + self.run.lease_ms)

    def lapse(self, max_attempts: int) -> None:
        """Does nothing if the lease has been renewed meanwhile."""
        if self.run.lease_until is None or self.run.lease_until > clock.now_ms():
            return
        times = [*self.run.lapse_times, self.run.lease_until]
        self._set(
            lapses=self.run.lapses + 1, lapse_times=times, step_lapses=self.run.step_lapses + 1
        )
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
        self._record(step)
        # A step that is tried again, or repeated, is still one step of the sequence.
        if not run.steps_json and step.name not in run.path[-1:] and len(run.path) < MAX_STEPS:
            self._set(path=[*run.path, step.name])
        self.renew()
        if step.skipped:
            return
        if step.error is None:
            self.events.append(Event(HookEvent.POST_STEP, step.name))
            return
        self._set(failed=list(dict.fromkeys([*run.failed, step.name]))[:MAX_STEPS])
        self.events.append(Event(HookEvent.ON_ERROR, step.name))
        self.note_if_room(CheckpointType.ERROR, f"Step {step.name} failed: {step.error}")

    def end_step(self, result: StepResult, latest_output: Any = None) -> None:
        """Record the service's current step. `latest_output` is the run's, if it was skipped."""
        step, *later = self.run.steps_left
        self.report(result)
        self._set(tries=0, step_lapses=0, loop=None)
        if result.error is not None:
            self.finish(None, f"Step {step.name} failed: {result.error}")
            return
        if step.action.type is ActionType.AGENT and not (result.skipped or step.for_each):
            self.note_if_room(CheckpointType.OUTPUT, result.output)
        if not later:
            self.finish(latest_output if result.skipped else result.output, None)

    def begin_loop(self, items: Sequence[Any]) -> None:
        if items:
            self._set(loop=Loop(items, int(self.now.timestamp() * 1000), self.run.usage))
        else:
            self.end_step(StepResult(self.run.steps_left[0].name, []))

    def end_entry(self, entry: StepResult, earlier_outputs: Sequence[Any]) -> None:
        """The last entry ends the step, and so does one that has failed. No other sends events."""
        assert self.run.loop, "only a loop has entries"
        count = len(self.run.loop.items)
        self._record(entry)
        self._set(retried=self.run.retried + 1, tries=0, step_lapses=0)
        self.renew()
        if entry.error is not None:
            error = f"At index {entry.index} of its {count} entries: {entry.error}"
            self.end_step(StepResult(entry.name, list(earlier_outputs), error))
        elif len(earlier_outputs) + 1 == count:
            self.end_step(StepResult(entry.name, [*earlier_outputs, entry.output]))

    def retry_later(self, result: StepResult, seconds: float) -> None:
        """A failed try sends no event. It is recorded only if the step has a `retry` of its own."""
        if self.run.steps_left[0].retry:
            self._record(result)
            self._set(retried=self.run.retried + 1)
        else:
            self._spend(result.usage)
        self._set(tries=self.run.tries + 1, wake_at=clock.now_ms() + round(seconds * 1000))
        self.release()

    def wait(self) -> None:
        step, answers = self.run.steps_left[0], dict(self.run.answers or {})
        if step.name in answers:
            output, resumed_by = answers.pop(step.name)
            self._set(answers=answers or None)
            self.end_step(StepResult(step.name, output, resumed_by=resumed_by))
            return
        action = step.action
        seconds = action.deadline_seconds if action.seconds is None else action.seconds
        wake_at = None if seconds is None else clock.now_ms() + round(seconds * 1000)
        self._set(status=RunStatus.WAITING, lease_until=None, wake_at=wake_at)

    def resume(self, output: Any, step: str | None, resumed_by: str | None) -> None:
        """An answer that names a WAIT which is still to come is kept until the run gets there."""
        run, name = self.run, self.run.waiting_for
        if step not in (None, name) and run.steps_json:
            self._keep_answer(step, output, resumed_by)
            return
        if name is None:
            advice = " Name the step, to answer early." * any(e.waits for e in run.steps_left)
            raise ConflictError(f"The run is {run.status.value}, not WAITING.{advice}")
        if self._is_due:
            raise ConflictError("The time of the run's wait is over.")
        self._end_wait(StepResult(name, output, resumed_by=resumed_by))

    def wake(self) -> None:
        """End a wait, or the gap before a retry. Does nothing if another caller has ended it."""
        if not self._is_due:
            return
        if self.run.status is RunStatus.PENDING:
            self._set(wake_at=None)
            return
        step = self.run.steps_left[0]
        deadline = step.action.deadline_seconds
        error = None if deadline is None else f"It was not resumed within {deadline:g} seconds."
        self._end_wait(StepResult(step.name, error=error))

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
        if name := self.run.waiting_for:
            self._record(StepResult(name, error="The run was cancelled while it waited here."))
        self._end(RunStatus.CANCELLED)

    def _end(self, status: RunStatus) -> None:
        self._set(status=status, ended_at=self.now, lease_until=None, wake_at=None)
        self._set(steps_json=None, loop=None, answers=None)

    def _keep_answer(self, step: str | None, output: Any, resumed_by: str | None) -> None:
        answers = self.run.answers or {}
        if not any(each.waits and each.name == step for each in self.run.steps_left):
            raise ConflictError(f"is {step!r}, and no WAIT of that name is still to come.", "step")
        if step in answers:
            raise ConflictError(f"is {step!r}, which has been answered already.", "step")
        self._set(answers={**answers, step: [output, resumed_by]})
        if answers and len(json.dumps(self.run.answers)) > MAX_JSON_BYTES:
            raise LimitExceededError(
                f"takes the early answers past {MAX_JSON_BYTES} bytes.", "output"
            )

    @property
    def _is_due(self) -> bool:
        return self.run.wake_at is not None and self.run.wake_at <= clock.now_ms()

    def _end_wait(self, result: StepResult) -> None:
        self._set(wake_at=None)
        self.end_step(result)
        if not self.ends:
            self.release()

    def _record(self, step: StepResult) -> None:
        run = self.run
        if not run.steps_json:
            _check_count(run.step_count, "steps")
        self._spend(step.usage)
        attempt = 1 + run.tries + run.step_lapses if run.steps_json else run.attempt
        step = replace(step, attempt=attempt, started_at=run.stepped_at, ended_at=self.now)
        if run.loop and step.index is None:
            usage, began = run.usage - run.loop.usage_before, time_of(run.loop.began_ms)
            step = replace(step, usage=usage, started_at=began)
        self.steps.append(step)
        self._set(step_count=run.step_count + 1, stepped_at=self.now)

    def _spend(self, usage: Usage) -> None:
        if (self.run.usage + usage).total_tokens > MAX_INT:
            raise LimitExceededError(f"would take the run past {MAX_INT} tokens.", "step.usage")
        self._set(usage=self.run.usage + usage)

    def _set(self, **changes: Any) -> None:
        self.run = replace(self.run, **changes)


def _check_count(count: int, what: str) -> None:
    if count >= MAX_RUN_ENTRIES:
        raise LimitExceededError(f"The run has {MAX_RUN_ENTRIES} {what}, which is the limit.")
