"""Starting, working on and following runs."""

from dataclasses import replace
from datetime import date
from typing import Any

from graphsvc.client import replies
from graphsvc.client.calls import Argument, Call, Scoped, field, operation, page
from graphsvc.client.inputs import CheckpointType, RunStatus, Usage
from graphsvc.client.replies import Page, Run

_OWNERS = "user_id", "agent_id"


class RunOperations(Scoped):
    @operation
    def start_run(self, workflow_id: str, input: Any = None, key: str | None = None) -> Call[Run]:
        """For the scope's user. A `key` that was used before gives that run."""
        given = {"workflowId": ("ID!", workflow_id), "input": ("JSON", input)}
        call = field("mutation startRun", Run, **given, **self._start(key))
        return call.idempotent(key is not None)

    @operation
    def fire_trigger(self, id: str, input: Any = None, key: str | None = None) -> Call[Run | None]:
        """For the scope's user. None if it was skipped."""
        given = {"id": ("ID!", id), "input": ("JSON", input)}
        call = field("mutation fireTrigger", Run | None, **given, **self._start(key))
        return call.idempotent(key is not None)

    @operation
    def emit_event(self, name: str, payload: Any = None, key: str | None = None) -> Call[list[Run]]:
        given = {"name": ("String!", name), "payload": ("JSON", payload)}
        cause = "ID", self.scope.get("run_id")
        call = field("mutation emitEvent", list[Run], runId=cause, **given, **self._start(key))
        return call.idempotent(key is not None)

    @operation
    def run(self, id: str) -> Call[Run | None]:
        return field("query run", Run | None, id=("ID!", id))

    @operation
    def run_details(self, id: str) -> Call[replies.RunDetails | None]:
        """With its loops' entries, checkpoints, deliveries and notifications."""
        return field("query run", replies.RunDetails | None, id=("ID!", id))

    @operation
    def runs(
        self,
        workflow_id: str | None = None,
        *,
        trigger_id: str | None = None,
        status: RunStatus | None = None,
        user_id: str | None = None,
        since: date | None = None,
        until: date | None = None,
        input: Any = None,
        output: Any = None,
        first: int = 50,
        after: str | None = None,
        count: bool = False,
    ) -> Call[Page[Run]]:
        """All that the key can see, whatever the client's scope, newest first."""
        choice = {
            "workflowId": ("ID", workflow_id),
            "triggerId": ("ID", trigger_id),
            "status": ("RunStatus", status),
            "userId": ("String", user_id),
            "since": ("DateTime", since),
            "until": ("DateTime", until),
            "input": ("JSON", input),
            "output": ("JSON", output),
        }
        return page("runs", Run, first, after, count, **choice)

    @operation
    def resume_run(
        self, run: Run | str, output: Any = None, *, step: str | None = None
    ) -> Call[Run]:
        """With `step`, an early answer is kept. Otherwise a `Run` brings the step it waits at."""
        id, step = (run, step) if isinstance(run, str) else (run.id, step or run.waiting_for)
        given = {"runId": ("ID!", id), "output": ("JSON", output), "step": ("String", step)}
        return field("mutation resumeRun", Run, **given)

    @operation
    def cancel_run(self, run: Run | str) -> Call[Run]:
        return field("mutation cancelRun", Run, runId=_attempt(run)["runId"])

    @operation
    def delete_run(self, run: Run | str) -> Call[bool]:
        """Deletes the record of one that has ended."""
        return field("mutation deleteRun", bool, id=_attempt(run)["runId"])

    @operation
    def claim_run(self, workflow_id: str, lease_seconds: int = 300) -> Call[Run | None]:
        given = {"workflowId": ("ID!", workflow_id), "leaseSeconds": ("Int!", lease_seconds)}
        return field("mutation claimRun", Run | None, **given)

    @operation
    def renew_lease(self, run: Run | str) -> Call[Run]:
        return field("mutation renewLease", Run, **_attempt(run)).idempotent()

    @operation
    def report_step(
        self,
        run: Run | str,
        name: str,
        output: Any = None,
        *,
        error: str | None = None,
        usage: Usage | None = None,
    ) -> Call[Run]:
        step = "StepReport!", {"name": name, "output": output, "error": error, "usage": usage}
        return field("mutation reportStep", Run, step=step, **_attempt(run))

    @operation
    def add_checkpoint(
        self, run: Run | str, type: CheckpointType, text: str
    ) -> Call[replies.Checkpoint]:
        given = {"type": ("CheckpointType!", type), "text": ("String!", text)}
        return field("mutation addCheckpoint", replies.Checkpoint, **given, **_attempt(run))

    @operation
    def finish_run(
        self, run: Run | str, output: Any = None, *, error: str | None = None
    ) -> Call[Run]:
        given = {"output": ("JSON", output), "error": ("String", error)}
        return field("mutation finishRun", Run, **given, **_attempt(run))

    def _start(self, key: str | None) -> dict[str, Argument]:
        return {"userId": ("String", self.scope.get("user_id")), "idempotencyKey": ("String", key)}

    def _run_updates(self, workflow_id: str | None) -> Call[Run | None]:
        call = field("subscription runUpdated", Run, workflowId=("ID", workflow_id))
        ids = [(name, id) for name, id in self.scope.items() if id and name in _OWNERS]

        def convert(data: Any) -> Run | None:
            """The service sends all that the key may see, and so other users' and agents' too."""
            run: Run = call.convert(data)
            return run if all(run.scope.get(name) == id for name, id in ids) else None

        return replace(call, convert=convert)


def _attempt(run: Run | str) -> dict[str, Argument]:
    """A `Run` brings its attempt, so that a worker which has lost it is refused."""
    id, attempt = (run, None) if isinstance(run, str) else (run.id, run.attempt)
    return {"runId": ("ID!", id), "attempt": ("Int", attempt)}
