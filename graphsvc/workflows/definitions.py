"""Saves and deletes workflows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from graphsvc.shared.errors import ConflictError, ForbiddenError, InvalidInputError
from graphsvc.shared.limits import (
    MAX_GAP_SECONDS,
    MAX_INT,
    MAX_JSON_BYTES,
    MAX_STEP_ATTEMPTS,
    MAX_STEPS,
    check_id,
    check_range,
    check_size,
    check_text,
)
from graphsvc.store import workflow_models
from graphsvc.store.database import Database, Transaction
from graphsvc.store.mapping import to_row
from graphsvc.workflows.actions.validation import check_action
from graphsvc.workflows.conditions.evaluation import check_condition, check_for_each
from graphsvc.workflows.records import (
    REMINDERS_PREFIX,
    Step,
    Workflow,
    reminders_workflow_id,
    steps_to_json,
)
from graphsvc.workflows.runs.service import RunService
from graphsvc.workflows.triggers.service import TriggerService, delete_triggers

BATCH_SIZE = 500


@dataclass(frozen=True)
class WorkflowService:
    database: Database
    triggers: TriggerService
    runs: RunService

    async def save(self, workflow: Workflow, *, keeps_rights: bool = False) -> Workflow:
        """Replaces the whole definition. Runs that have been started keep the steps they had.

        If it `keeps_rights`, a workflow that exists goes on allowing its users what it did.
        """
        is_reminders = workflow.id.startswith(REMINDERS_PREFIX)
        if is_reminders and workflow.id != reminders_workflow_id(workflow.agent_id):
            raise ForbiddenError("is kept for the reminders of another agent.", "workflow.id")
        choice = {"keepsRights": keeps_rights, "isReminders": is_reminders}
        (row,) = await self.database.write("workflows.save", **choice, **_rows(workflow))
        # A second transaction, since it needs the embedder. The first has marked what is outdated.
        await self.triggers.refresh_memories(workflow.id)
        return Workflow.of(row["workflow"])

    async def add(self, workflow: Workflow) -> None:
        """Save it, unless its agent already has a workflow with its id."""
        (row,) = await self.database.write("workflows.add", **_rows(workflow))
        if row["agentId"] != workflow.agent_id:
            raise ConflictError(f"The workflow {workflow.id} belongs to another agent.")

    async def delete(self, id: str, force: bool = False) -> bool:
        """With its triggers, hooks and runs. What the runs left in memory stays.

        With `force`, the triggers go first, and the open runs are then cancelled.
        """
        check_id(id, "id")
        if force:
            await self.triggers.delete_found("triggers.of_workflow", id=id)
            await self.runs.cancel_open(id)

        async def delete_part(transaction: Transaction) -> bool | None:
            found = await transaction.run("workflows.lock", id=id)
            if not found:
                return False
            if found[0]["busy"] and not force:
                raise ConflictError(
                    "has runs that have not ended. Cancel them, or use force.", "id"
                )
            if triggers := await transaction.run("triggers.of_workflow", id=id, limit=BATCH_SIZE):
                await delete_triggers(transaction, [row["id"] for row in triggers])
            (row,) = await transaction.run("workflows.delete_runs", id=id, limit=BATCH_SIZE)
            if BATCH_SIZE in (row["count"], len(triggers)):
                return None
            await transaction.run("workflows.delete", id=id)
            # Starting a run does not wait for the workflow's lock, only for its deletion.
            await transaction.run("workflows.delete_runs", id=id, limit=MAX_INT)
            return True

        while (deleted := await self.database.transact(delete_part)) is None:
            pass
        return deleted


def _rows(workflow: Workflow) -> dict[str, Any]:
    check_id(workflow.id, "workflow.id")
    check_id(workflow.name, "workflow.name")
    check_id(workflow.agent_id, "workflow.agentId")
    check_text(workflow.description, "workflow.description", may_be_empty=True)
    _check_steps(workflow.steps)
    steps_json = steps_to_json(workflow.steps)
    check_size(steps_json or "", MAX_JSON_BYTES, "bytes", "workflow.steps")
    steps = [
        to_row(workflow_models.Step, name=step.name, type=step.action.type.value, position=position)
        for position, step in enumerate(workflow.steps)
    ]
    values = vars(workflow) | {"user_may": sorted(each.value for each in workflow.user_may)}
    node = to_row(workflow_models.Workflow, uid=workflow.id, steps_json=steps_json, **values)
    return {"workflow": node, "steps": steps}


def _check_steps(steps: Sequence[Step]) -> None:
    check_size(steps, MAX_STEPS, "steps", "workflow.steps")
    names = [step.name for step in steps]
    for index, step in enumerate(steps):
        field = f"workflow.steps[{index}]"
        check_id(step.name, f"{field}.name")
        check_action(step.action, f"{field}.action")
        if names.index(step.name) != index:
            raise InvalidInputError("is the name of an earlier step.", f"{field}.name")
        if step.when is not None:
            check_condition(
                step.when, names[: index + 1], f"{field}.when", in_loop=bool(step.for_each)
            )
        if step.for_each is not None:
            if step.waits:
                raise InvalidInputError("is not used by a WAIT action.", f"{field}.forEach")
            check_for_each(step.for_each, names[:index], f"{field}.forEach")
        if step.retry and step.waits:
            raise InvalidInputError("is not used by a WAIT action.", f"{field}.retry")
        if step.retry:
            check_range(step.retry.attempts, 1, MAX_STEP_ATTEMPTS, f"{field}.retry.attempts")
            check_range(step.retry.gap_seconds, 0, MAX_GAP_SECONDS, f"{field}.retry.gapSeconds")
