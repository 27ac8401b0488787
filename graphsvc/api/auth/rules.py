"""The authorization rule of each field. The schema is not built if a resolver has none.

Reads go through the request's repositories, whose queries leave out all that is outside the key's
scope. So a rule only has to check what the arguments name. Anything outside the key's scope is
answered as if it did not exist.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from graphsvc.admin.api_keys import Role
from graphsvc.api.auth import user_rights
from graphsvc.api.auth.access import Check, FieldAccess
from graphsvc.memory.key_scope import Ids
from graphsvc.memory.scope import Scope
from graphsvc.shared.errors import ForbiddenError, NotFoundError
from graphsvc.shared.limits import check_id, check_ids
from graphsvc.workflows.records import UserRight, reminders_workflow_id
from graphsvc.workflows.triggers.events import parse_run_event


@dataclass(frozen=True)
class Rule:
    """`checks` run for a key with a scope.

    `role` is the least that a root field needs, where that is not WRITER for a mutation and READER
    for the others. A field that is `false_if_absent` answers false in place of NOT_FOUND.
    """

    checks: Sequence[Check] = ()
    role: Role | None = None
    false_if_absent: bool = False


async def _scope(access: FieldAccess) -> None:
    access.require(access["scope"] or {}, "scope")
    if not access.context.key_scope.may_name(access["scope"] or {}):
        raise ForbiddenError("This key is not for that group.", "scope.groupId")


async def _scope_if_given(access: FieldAccess) -> None:
    if access["scope"]:
        await _scope(access)


async def _no_wider(access: FieldAccess) -> None:
    """Each of these ids would let the new key read what is shared under it."""
    own = access.context.key_scope.ids
    is_owners = not own.keys() - {"agentId", "workflowId", "haiId"}
    for name in ("groupId", "agentId", *["workflowId"] * (not is_owners)):
        if access[f"scope.{name}"] and name not in own:
            raise ForbiddenError("would make a key that reads more than this one.", f"scope.{name}")


async def _thread(access: FieldAccess) -> None:
    await access.context.memories.require_own_thread(Scope.of(access["scope"]))


async def _wiped_run(access: FieldAccess) -> None:
    """A wipe sets off the hooks of the run that it names."""
    id, unrestricted = access["scope.runId"], access.context.service.workflows
    if id and (run := await access.context.find(unrestricted.runs, id)):
        access.require_run(run.scope.named, "scope.runId")
        await user_rights.require_right_to(access, run.workflow_id, UserRight.WORK)


async def _superseded(access: FieldAccess) -> None:
    ids = {
        f"memories[{n}].supersedes": m.get("supersedes") for n, m in enumerate(access["memories"])
    }
    if named := {field: id for field, id in ids.items() if id}:
        own = await _own_memories(access, list(named.values()), "memories")
        for field, id in named.items():
            if id not in own:
                raise NotFoundError("names no memory in this scope.", field)


async def _updated(access: FieldAccess) -> None:
    check_id(access["id"], "id")
    if not await _own_memories(access, [access["id"]], "id"):
        raise NotFoundError("names no memory.", "id")


async def _forgotten(access: FieldAccess) -> None:
    if access["scope"] or access["ids"] is None:
        await _scope(access)
    if access["ids"]:
        access.arguments["ids"] = await _own_memories(access, access["ids"], "ids")


async def _own_memories(access: FieldAccess, ids: Sequence[str], field: str) -> list[str]:
    check_ids(ids, field)
    writable = await access.context.memories.writable(ids)
    if not all(writable.values()):
        raise ForbiddenError("names a shared memory, which this key can only read.", field)
    return list(writable)


async def _saved_agent(access: FieldAccess) -> None:
    access.require({"agentId": access["agent.id"]}, "agent.id")


async def _saved_workflow(access: FieldAccess) -> None:
    id, agent = access["workflow.id"], access["workflow.agentId"]
    access.require({"workflowId": id, "agentId": agent}, "workflow")
    unrestricted = access.context.service.workflows
    old = await access.context.find(unrestricted.workflows, id, "workflow.id") if id else None
    if agent != (old.agent_id if old else access.context.key_scope.ids.get("agentId")):
        raise ForbiddenError("This key cannot give the workflow to that agent.", "workflow")
    for step in access["workflow.steps"] or ():
        _check_action(step["action"], agent, "workflow.steps")


def _check_action(action: Ids | None, agent: str, field: str) -> None:
    if action and action.get("agentId") not in (None, agent):
        raise ForbiddenError("This key cannot call on another agent.", field)


def _workflow(path: str) -> Check:
    async def check(access: FieldAccess) -> None:
        await access.workflow(access[path], path)

    return check


async def _new_hook(access: FieldAccess) -> None:
    workflow = await access.workflow(access["hook.workflowId"], "hook.workflowId")
    _check_action(access["hook.action"], workflow.agent_id, "hook.action")


async def _hook(access: FieldAccess) -> None:
    hook = await access.found(access.context.workflows.hooks, "id", "hook")
    _check_action(
        access["action"], (await access.workflow(hook.workflow_id, "id")).agent_id, "action"
    )


def _starts(prefix: str) -> Check:
    """For a new run, or a new trigger, whose arguments' names have this prefix."""

    async def check(access: FieldAccess) -> None:
        lookup, user = access.context.workflows.workflows, f"{prefix}userId"
        workflow = await access.found(lookup, f"{prefix}workflowId", "workflow")
        access.require_run(workflow.ids | {"userId": access[user]}, user)

    return check


async def _reminder(access: FieldAccess) -> None:
    agent = access["agentId"]
    if agent is not None:
        await _names_agent_or_workflow(access)
    ids = {"userId": access["userId"], "agentId": agent}
    access.require_run(ids | {"workflowId": agent and reminders_workflow_id(agent)}, None)


async def _names_agent_or_workflow(access: FieldAccess) -> None:
    if not access.context.key_scope.ids.keys() & {"agentId", "workflowId"}:
        raise ForbiddenError("This key names no agent or workflow, so it can start none.")


def _followed(path: str) -> Check:
    """A trigger on the end of a run is handed that run's output."""

    async def check(access: FieldAccess) -> None:
        if followed := parse_run_event(access[path] or "", path):
            await access.workflow(followed[1], path)

    return check


async def _emitter(access: FieldAccess) -> None:
    if access.context.key_scope.ids.keys() - {"agentId", "workflowId"}:
        raise ForbiddenError("Only a key for an agent or a workflow can emit an event.")


async def _own_definition(access: FieldAccess) -> None:
    access.require(access.parent.record.ids, None)


async def _known_definition(access: FieldAccess) -> None:
    if not access.context.key_scope.for_definitions.allows(access.parent.record.ids):
        await _own_definition(access)


def _each(names: str, *checks: Check) -> dict[str, Rule]:
    """With no check, the fields read only within the key's scope, or only from their parent."""
    return dict.fromkeys(names.split(), Rule(checks))


# Whoever may cause a run may also cancel it, and delete its record.
_TO_END = UserRight.START, UserRight.SCHEDULE, UserRight.WORK

RULES: dict[str, dict[str, Rule]] = {
    "Query": {
        **_each("context prompt search profile profileBlock explain", _scope),
        **_each("memories memoryIds revisions entities threads", _scope),
        "documents": Rule([_scope_if_given]),
        "thread": Rule([_scope, _thread]),
        "apiKeys": Rule(role=Role.ADMIN),
        **_each(
            "memory users groups agent workflow workflows run runs deliveries trigger triggers"
        ),
        **_each("notifications forgetPreview entityRemains currentKey wipeThreshold parseSchedule"),
    },
    "Mutation": {
        "remember": Rule([_scope, _superseded]),
        **_each("importMemories", _scope),
        "recordTurns": Rule([_scope, _thread]),
        "safeWipe": Rule([_scope, _thread, _wiped_run]),
        "forget": Rule([_forgotten]),
        "updateMemory": Rule([_updated]),
        **_each("forgetEntity confirmRevision removeRevision"),
        "saveAgent": Rule([_saved_agent]),
        "saveWorkflow": Rule([_saved_workflow]),
        "deleteWorkflow": Rule([_workflow("id")], false_if_absent=True),
        "createHook": Rule([_new_hook]),
        "updateHook": Rule([_hook]),
        "deleteHook": Rule([_hook], false_if_absent=True),
        "retryDelivery": Rule([user_rights.on_delivery]),
        "startRun": Rule([_names_agent_or_workflow, _starts(""), user_rights.on_start]),
        "claimRun": Rule([user_rights.on_claim]),
        **_each(
            "renewLease reportStep addCheckpoint finishRun",
            user_rights.on_run("runId", UserRight.WORK),
        ),
        "resumeRun": Rule([user_rights.on_run("runId", UserRight.RESUME)]),
        "cancelRun": Rule([user_rights.on_run("runId", *_TO_END)]),
        "deleteRun": Rule([user_rights.on_run("id", *_TO_END)], false_if_absent=True),
        **_each("markRead"),
        "createTrigger": Rule(
            [_starts("trigger."), _followed("trigger.event"), user_rights.on_new_trigger]
        ),
        "remind": Rule([_reminder]),
        "updateTrigger": Rule([user_rights.on_own_trigger, _followed("event")]),
        "rotateTriggerSecret": Rule([user_rights.on_own_trigger]),
        "fireTrigger": Rule([user_rights.on_fire]),
        "deleteTrigger": Rule([user_rights.on_own_trigger], false_if_absent=True),
        "emitEvent": Rule([_emitter]),
        "createApiKey": Rule([_scope, _no_wider], role=Role.ADMIN),
        "revokeApiKey": Rule(role=Role.ADMIN),
    },
    "Subscription": _each("runUpdated notifications"),
    "Memory": _each(
        "scope entities source sources supersededBy history revises revisedBy maskedText"
    ),
    "Entity": _each("sameAs relations memories"),
    "ContextItem": _each("memory"),
    "Agent": _each("workflows"),
    # A key that can read a run can also read its workflow's id and name.
    "Workflow": {
        "description": Rule([_known_definition]),
        **_each("steps warnings", _own_definition),
        **_each("userMay agent triggers hooks runs lastRun newestRun"),
    },
    "Run": _each("workflow trigger steps entries checkpoints deliveries notifications"),
    "Checkpoint": _each("maskedText"),
    "Delivery": _each("hook run"),
    "Notification": _each("run"),
    "Trigger": _each("path schedule stats workflow runs"),
    "Schedule": _each("next"),
    **{
        f"{name}Connection": _each("edges totalCount")
        for name in (
            "Memory Entity User Group ThreadInfo Workflow Run Delivery Notification Trigger ApiKey"
        ).split()
    },
}
