"""The checks for a key that is restricted to a user, who is not the owner of any workflow."""

from graphsvc.api.auth.access import Check, FieldAccess
from graphsvc.shared.errors import ForbiddenError
from graphsvc.workflows.records import UserRight, Workflow
from graphsvc.workflows.triggers.records import TriggerType

_EDITS = "schedule", "timezone", "name", "event", "overlap", "secret", "enabled"


def require_right(access: FieldAccess, workflow: Workflow, *rights: UserRight) -> None:
    """Any one of them is enough."""
    if access.context.key_scope.names_user and workflow.user_may.isdisjoint(rights):
        raise ForbiddenError(
            f"A user's key needs {' or '.join(rights)} in the userMay of {workflow.id}."
        )


async def require_right_to(access: FieldAccess, workflow_id: str, *rights: UserRight) -> None:
    """For the workflow of a run or trigger that the key can read."""
    if (context := access.context).key_scope.names_user:
        workflow = await context.one(context.workflows.workflows_of_runs, workflow_id)
        require_right(access, workflow, *rights)


def on_run(path: str, *rights: UserRight) -> Check:
    async def check(access: FieldAccess) -> None:
        run = await access.found(access.context.workflows.runs, path, "run")
        await require_right_to(access, run.workflow_id, *rights)

    return check


async def on_delivery(access: FieldAccess) -> None:
    workflows = access.context.workflows
    delivery = await access.found(workflows.deliveries, "id", "delivery")
    run = await access.context.one(workflows.runs, delivery.run_id)
    await require_right_to(access, run.workflow_id, UserRight.WORK)


async def on_claim(access: FieldAccess) -> None:
    """The claim itself is limited to the key's own runs."""
    if not access.context.key_scope.names_user:
        await access.workflow(access["workflowId"], "workflowId")
        return
    workflow = await access.found(access.context.workflows.workflows, "workflowId", "workflow")
    require_right(access, workflow, UserRight.WORK)


async def on_start(access: FieldAccess) -> None:
    await require_right_to(access, access["workflowId"], UserRight.START)


async def on_new_trigger(access: FieldAccess) -> None:
    """Whoever has a webhook's secret starts a run at will."""
    await require_right_to(access, access["trigger.workflowId"], UserRight.SCHEDULE)
    if access["trigger.type"] == TriggerType.WEBHOOK:
        await require_right_to(access, access["trigger.workflowId"], UserRight.START)


async def on_fire(access: FieldAccess) -> None:
    trigger = await access.found(access.context.workflows.triggers, "id", "trigger")
    await require_right_to(access, trigger.workflow_id, UserRight.START)


async def on_own_trigger(access: FieldAccess) -> None:
    """A reminder is its user's, whoever set it. To pause or delete a trigger takes no right."""
    trigger = await access.found(access.context.workflows.triggers, "id", "trigger")
    if not access.context.key_scope.names_user or trigger.is_reminder:
        return
    if not trigger.is_made_by_user:
        raise ForbiddenError("names a trigger that this key's user did not make.", "id")
    if "input" in access.arguments or any(access[each] for each in _EDITS):
        await require_right_to(access, trigger.workflow_id, UserRight.SCHEDULE)
