"""Saves and deletes workflows."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphsvc.errors import ConflictError, InvalidInputError
from graphsvc.limits import (
    MAX_JSON_BYTES,
    MAX_STEPS,
    check_id,
    check_size,
    check_text,
)
from graphsvc.store import workflow_models
from graphsvc.store.database import Database, Transaction
from graphsvc.store.mapping import to_row
from graphsvc.workflows.actions.validation import check_action
from graphsvc.workflows.records import Step, Workflow, steps_to_json
from graphsvc.workflows.triggers.service import TriggerService, delete_triggers

BATCH_SIZE = 500


@dataclass(frozen=True)
class WorkflowService:
    database: Database
    triggers: TriggerService

    async def save(self, workflow: Workflow) -> Workflow:
        """Replaces the whole definition. Runs that have been started keep the steps they had."""
        check_id(workflow.id, "workflow.id")
        check_id(workflow.name, "workflow.name")
        check_id(workflow.agent_id, "workflow.agentId")
        check_text(workflow.description, "workflow.description", may_be_empty=True)
        _check_steps(workflow.steps)
        steps_json = steps_to_json(workflow.steps)
        check_size(steps_json or "", MAX_JSON_BYTES, "bytes", "workflow.steps")
        steps = [
            to_row(
                workflow_models.Step, name=step.name, type=step.action.type.value, position=position
            )
            for position, step in enumerate(workflow.steps)
        ]
        node = to_row(
            workflow_models.Workflow, uid=workflow.id, steps_json=steps_json, **vars(workflow)
        )
        await self.database.write("workflows.save", workflow=node, steps=steps)
        # A second transaction, since it needs the embedder. The first has marked what is outdated.
        await self.triggers.refresh_memories(workflow.id)
        return workflow

    async def delete(self, id: str) -> bool:
        """With its triggers, hooks and runs. What the runs left in memory stays."""
        check_id(id, "id")

        async def delete_part(transaction: Transaction) -> bool | None:
            found = await transaction.run("workflows.lock", id=id)
            if not found:
                return False
            if found[0]["busy"]:
                raise ConflictError("has runs that have not ended. Cancel them first.", "id")
            if triggers := await transaction.run("triggers.of_workflow", id=id, limit=BATCH_SIZE):
                await delete_triggers(transaction, [row["id"] for row in triggers])
            (row,) = await transaction.run("workflows.delete_runs", id=id, limit=BATCH_SIZE)
            if BATCH_SIZE in (row["count"], len(triggers)):
                return None
            await transaction.run("workflows.delete", id=id)
            return True

        while (deleted := await self.database.transact(delete_part)) is None:
            pass
        return deleted


def _check_steps(steps: Sequence[Step]) -> None:
    check_size(steps, MAX_STEPS, "steps", "workflow.steps")
    names = [step.name for step in steps]
    for index, step in enumerate(steps):
        field = f"workflow.steps[{index}]"
        check_id(step.name, f"{field}.name")
        check_action(step.action, f"{field}.action")
        if names.index(step.name) != index:
            raise InvalidInputError("is the name of an earlier step.", f"{field}.name")
