"""The names of the events that the end of a run sends, such as `run.succeeded:nightly-report`."""

import re

from graphsvc.shared.errors import InvalidInputError
from graphsvc.workflows.records import Run, RunStatus

_OUTCOMES = {
    RunStatus.SUCCESS: "succeeded",
    RunStatus.ERROR: "failed",
    RunStatus.CANCELLED: "cancelled",
}
_RESERVED = "run."
_OF_A_RUN = re.compile(rf"run\.({'|'.join(_OUTCOMES.values())}|ended):(.+)", re.DOTALL)


def events_of_run(run: Run) -> list[str]:
    return [f"run.{outcome}:{run.workflow_id}" for outcome in (_OUTCOMES[run.status], "ended")]


def parse_run_event(event: str, field: str = "event") -> tuple[str, str] | None:
    """The outcome and the workflow's id, or None for an event of the user's own."""
    if match := _OF_A_RUN.fullmatch(event):
        return match[1], match[2]
    if event.startswith(_RESERVED):
        raise InvalidInputError(
            f'begins with "{_RESERVED}", so it must be run.succeeded:ID, run.failed:ID, '
            "run.cancelled:ID or run.ended:ID, with a workflow's id.",
            field,
        )
    return None


def check_emitted(event: str) -> None:
    if event.startswith(_RESERVED):
        raise InvalidInputError(f'begins with "{_RESERVED}", which only runs can send.', "name")
