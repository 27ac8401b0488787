"""What a key with a scope may do with each field. The schema is not built if one has no rule.

Reads go through the request's `catalog` and `register`, whose queries leave out all that the key
does not reach. So a rule has only to check what the arguments name. What is out of reach is
answered as if it did not exist.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from graphsvc.api.context import Lookup, RequestContext, T
from graphsvc.errors import ForbiddenError, NotFoundError
from graphsvc.memory.inputs import check_ids
from graphsvc.memory.key_scope import Ids
from graphsvc.memory.scope import Scope
from graphsvc.workflows.records import Workflow
from graphsvc.workflows.triggers.events import followed_in


@dataclass(frozen=True)
class Ask:
    """`arguments` have the schema's names, and a rule may narrow them."""

    context: RequestContext
    parent: Any
    arguments: dict[str, Any]

    def __getitem__(self, path: str) -> Any:
        value: Any = self.arguments
        for name in path.split("."):
            value = value.get(name) if isinstance(value, Mapping) else None
        return value

    def require(self, ids: Ids, field: str | None) -> None:
        bounds = self.context.bounds
        if not bounds.holds(ids):
            wanted = ", ".join(f"{name} {id!r}" for name, id in bounds.ids.items())
            raise ForbiddenError(f"This key is only for what has {wanted}.", field)

    async def found(self, lookup: Lookup[T], path: str, what: str) -> T:
        if (found := await self.context.find(lookup, self[path], path)) is None:
            raise NotFoundError(f"names no {what}.", path)
        return found

    async def workflow(self, id: str, field: str) -> Workflow:
        """One that the key may change."""
        if not (found := await self.context.find(self.context.register.workflows, id, field)):
            raise NotFoundError("names no workflow.", field)
        self.require(found.ids, field)
        return found


Rule = Callable[[Ask], Awaitable[None]]


async def _scope(ask: Ask) -> None:
    ask.require(ask["scope"] or {}, "scope")


async def _thread(ask: Ask) -> None:
    """A thread is read, added to and summarised as a whole, so all of it must be the key's."""
    if ask.context.bounds.is_narrow and await ask.context.catalog.is_shared(Scope.of(ask["scope"])):
        raise ForbiddenError("names a thread that has turns outside this key's scope.", "scope")


async def _wiped_run(ask: Ask) -> None:
    """A wipe sets off the hooks of the run that it names."""
    id, unbounded = ask["scope.runId"], ask.context.service.engine.register
    if id and (run := await ask.context.find(unbounded.runs, id)):
        ask.require(run.scope.named, "scope.runId")


async def _superseded(ask: Ask) -> None:
    ids = {f"memories[{n}].supersedes": m.get("supersedes") for n, m in enumerate(ask["memories"])}
    if named := {field: id for field, id in ids.items() if id}:
        own = await _own_memories(ask, list(named.values()), "memories")
        for field, id in named.items():
            if id not in own:
                raise NotFoundError("names no memory in this scope.", field)


async def _forgotten(ask: Ask) -> None:
    if ask["scope"] or ask["ids"] is None:
        await _scope(ask)
    if ask["ids"]:
        ask.arguments["ids"] = await _own_memories(ask, ask["ids"], "ids")


async def _own_memories(ask: Ask, ids: Sequence[str], field: str) -> list[str]:
    check_ids(ids, field)
    writable = await ask.context.catalog.writable(ids)
    if not all(writable.values()):
        raise ForbiddenError("names a shared memory, which this key can only read.", field)
    return list(writable)


async def _saved_agent(ask: Ask) -> None:
    ask.require({"agentId": ask["agent.id"]}, "agent.id")


async def _saved_workflow(ask: Ask) -> None:
    id, agent = ask["workflow.id"], ask["workflow.agentId"]
    ask.require({"workflowId": id, "agentId": agent}, "workflow")
    unbounded = ask.context.service.engine.register
    old = await ask.context.find(unbounded.workflows, id, "workflow.id") if id else None
    if agent != (old.agent_id if old else ask.context.bounds.ids.get("agentId")):
        raise ForbiddenError("This key cannot give the workflow to that agent.", "workflow")
    for step in ask["workflow.steps"] or ():
        _check_action(step["action"], agent, "workflow.steps")


def _check_action(action: Ids | None, agent: str, field: str) -> None:
    if action and action.get("agentId") not in (None, agent):
        raise ForbiddenError("This key cannot call on another agent.", field)


def _workflow(path: str) -> Rule:
    async def rule(ask: Ask) -> None:
        await ask.workflow(ask[path], path)

    return rule


async def _new_hook(ask: Ask) -> None:
    workflow = await ask.workflow(ask["hook.workflowId"], "hook.workflowId")
    _check_action(ask["hook.action"], workflow.agent_id, "hook.action")


async def _hook(ask: Ask) -> None:
    hook = await ask.found(ask.context.register.hooks, "id", "hook")
    _check_action(ask["action"], (await ask.workflow(hook.workflow_id, "id")).agent_id, "action")


async def _delivery(ask: Ask) -> None:
    await ask.found(ask.context.register.deliveries, "id", "delivery")


async def _new_run(ask: Ask) -> None:
    if not ask.context.bounds.ids.keys() & {"agentId", "workflowId"}:
        raise ForbiddenError("This key names no agent or workflow, so it can start none.")
    workflow = await ask.found(ask.context.register.workflows, "workflowId", "workflow")
    ask.require(workflow.ids | {"userId": ask["userId"]}, "userId")


def _run(path: str) -> Rule:
    async def rule(ask: Ask) -> None:
        await ask.found(ask.context.register.runs, path, "run")

    return rule


async def _trigger(ask: Ask) -> None:
    await ask.found(ask.context.register.triggers, "id", "trigger")


def _followed(path: str) -> Rule:
    """A trigger on the end of a run is handed that run's output."""

    async def rule(ask: Ask) -> None:
        if followed := followed_in(ask[path] or "", path):
            await ask.workflow(followed[1], path)

    return rule


async def _emitter(ask: Ask) -> None:
    if ask.context.bounds.ids.keys() - {"agentId", "workflowId"}:
        raise ForbiddenError("Triggers belong to agents and workflows, so this key reaches none.")


async def _own_definition(ask: Ask) -> None:
    ask.require(ask.parent.record.ids, None)


async def _known_definition(ask: Ask) -> None:
    if not ask.context.bounds.for_definitions.holds(ask.parent.record.ids):
        await _own_definition(ask)


def _bounded(names: str) -> dict[str, Sequence[Rule]]:
    """Fields that read only within the key's bounds, or nothing beyond their parent."""
    return dict.fromkeys(names.split(), ())


RULES: dict[str, dict[str, Sequence[Rule]]] = {
    "Query": {
        **dict.fromkeys("context prompt search memories entities".split(), (_scope,)),
        "thread": [_scope, _thread],
        **_bounded("memory agent workflow workflows run runs deliveries trigger triggers"),
        **_bounded("apiKeys currentKey wipeThreshold parseSchedule"),
    },
    "Mutation": {
        "remember": [_scope, _superseded],
        "recordTurns": [_scope, _thread],
        "safeWipe": [_scope, _thread, _wiped_run],
        "forget": [_forgotten],
        "saveAgent": [_saved_agent],
        "saveWorkflow": [_saved_workflow],
        "deleteWorkflow": [_workflow("id")],
        "createHook": [_new_hook],
        "updateHook": [_hook],
        "deleteHook": [_hook],
        "retryDelivery": [_delivery],
        "startRun": [_new_run],
        "claimRun": [_workflow("workflowId")],
        **dict.fromkeys(
            "renewLease reportStep addCheckpoint finishRun cancelRun".split(), (_run("runId"),)
        ),
        "deleteRun": [_run("id")],
        "createTrigger": [_workflow("trigger.workflowId"), _followed("trigger.event")],
        "updateTrigger": [_trigger, _followed("event")],
        **dict.fromkeys("rotateTriggerSecret deleteTrigger fireTrigger".split(), (_trigger,)),
        "emitEvent": [_emitter],
        "createApiKey": [_scope],
        **_bounded("revokeApiKey"),
    },
    "Subscription": _bounded("runUpdated notifications"),
    "Memory": _bounded("scope entities sources supersededBy"),
    "Entity": _bounded("relations memories"),
    "ContextItem": _bounded("memory"),
    "Agent": _bounded("workflows"),
    # Whoever reaches a run learns its workflow's id and name.
    "Workflow": {
        "description": [_known_definition],
        "steps": [_own_definition],
        **_bounded("agent triggers hooks runs lastRun"),
    },
    "Run": _bounded("workflow trigger steps checkpoints deliveries notifications"),
    "Delivery": _bounded("hook run"),
    "Notification": _bounded("run"),
    "Trigger": _bounded("path schedule stats workflow runs"),
    "Schedule": _bounded("next"),
    **{
        f"{name}Connection": _bounded("edges totalCount")
        for name in "Memory Entity Workflow Run Delivery Trigger ApiKey".split()
    },
}

ADMIN_ONLY = {"apiKeys", "createApiKey", "revokeApiKey"}
