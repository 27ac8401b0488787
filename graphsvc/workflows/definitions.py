"""Saves and deletes workflows and hooks."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from graphsvc.errors import ConflictError, InvalidInputError, LimitExceededError, NotFoundError
from graphsvc.limits import MAX_HOOKS, MAX_JSON_BYTES, MAX_STEPS, check_id, check_size, check_text
from graphsvc.memory.inputs import check_ids
from graphsvc.store import models, workflow_models
from graphsvc.store.database import Database, Transaction
from graphsvc.workflows.records import Hook, Step, Workflow, plan_of
from graphsvc.workflows.triggers.service import delete_triggers

PART = 500


async def save_workflow(database: Database, workflow: Workflow) -> Workflow:
    """Replaces the whole definition. Runs that have been started keep the steps they had."""
    check_id(workflow.id, "workflow.id")
    check_id(workflow.name, "workflow.name")
    check_id(workflow.agent_id, "workflow.agentId")
    check_text(workflow.description, "workflow.description", may_be_empty=True)
    _check_steps(workflow.steps)
    plan = plan_of(workflow.steps)
    check_size(plan or "", MAX_JSON_BYTES, "bytes", "workflow.steps")
    steps = [
        models.row(
            workflow_models.Step, name=step.name, type=step.action.type.value, position=position
        )
        for position, step in enumerate(workflow.steps)
    ]
    node = models.row(workflow_models.Workflow, uid=workflow.id, plan=plan, **vars(workflow))
    await database.write("workflows.save", workflow=node, steps=steps)
    return workflow


async def delete_workflow(database: Database, id: str) -> bool:
    """With its triggers, hooks and runs. What the runs left in memory stays."""
    check_id(id, "id")

    async def delete_part(transaction: Transaction) -> bool | None:
        found = await transaction.run("workflows.lock", id=id)
        if not found:
            return False
        if found[0]["busy"]:
            raise ConflictError("has runs that have not ended. Cancel them first.", "id")
        if triggers := await transaction.run("triggers.of_workflow", id=id, limit=PART):
            await delete_triggers(transaction, [row["id"] for row in triggers])
        (row,) = await transaction.run("workflows.delete_runs", id=id, limit=PART)
        if PART in (row["count"], len(triggers)):
            return None
        await transaction.run("workflows.delete", id=id)
        return True

    while (deleted := await database.transact(delete_part)) is None:
        pass
    return deleted


async def create_hook(database: Database, hook: Hook) -> Hook:
    check_id(hook.workflow_id, "hook.workflowId")
    node = _hook_row(hook, "hook.")

    async def create(transaction: Transaction) -> None:
        found = await transaction.run("workflows.lock", id=hook.workflow_id)
        if not found:
            raise NotFoundError("names no workflow.", "hook.workflowId")
        if found[0]["hooks"] >= MAX_HOOKS:
            raise LimitExceededError(f"The workflow has {MAX_HOOKS} hooks, which is the limit.")
        await transaction.run("hooks.create", hook=node)

    await database.transact(create)
    return hook


async def update_hook(database: Database, id: str, changes: dict[str, Any]) -> Hook:
    check_id(id, "id")

    async def update(transaction: Transaction) -> Hook:
        for row in await transaction.run("hooks.lock", id=id):
            hook = replace(Hook.of(row["hook"]), **changes)
            await transaction.run("hooks.replace", hook=_hook_row(hook, ""))
            return hook
        raise NotFoundError("names no hook.", "id")

    return await database.transact(update)


async def delete_hook(database: Database, id: str) -> bool:
    check_id(id, "id")

    async def delete(transaction: Transaction) -> bool:
        for row in await transaction.run("hooks.lock", id=id):
            action = json.dumps({"type": Hook.of(row["hook"]).action.type})
            gone = row["hook"] | {"deleted": True, "enabled": False, "action": action}
            await transaction.run("hooks.replace", hook=gone)
            return True
        return False

    return await database.transact(delete)


def _check_steps(steps: Sequence[Step]) -> None:
    check_size(steps, MAX_STEPS, "steps", "workflow.steps")
    names = [step.name for step in steps]
    for index, step in enumerate(steps):
        field = f"workflow.steps[{index}]"
        check_id(step.name, f"{field}.name")
        step.action.check(f"{field}.action")
        if names.index(step.name) != index:
            raise InvalidInputError("is the name of an earlier step.", f"{field}.name")


def _hook_row(hook: Hook, prefix: str) -> dict[str, Any]:
    check_id(hook.name, f"{prefix}name")
    check_ids(hook.steps or (), f"{prefix}steps")
    hook.action.check(f"{prefix}action")
    values = asdict(hook) | {"event": hook.event.value}
    return models.row(workflow_models.Hook, uid=hook.id, **values)
