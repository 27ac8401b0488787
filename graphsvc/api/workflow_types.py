"""The output types of workflows, runs and hooks."""

from dataclasses import asdict
from datetime import datetime
from typing import Any, Self

import strawberry
from strawberry import UNSET
from strawberry.scalars import JSON

from graphsvc.api.context import Info
from graphsvc.api.trigger_types import Trigger
from graphsvc.api.types import Connection, Scope, Usage, given, listed
from graphsvc.api.workflow_inputs import (
    ActionType,
    CheckpointType,
    DeliveryStatus,
    HookEvent,
    RunStatus,
)
from graphsvc.memory import agents
from graphsvc.workflows import records


class _Mirror:
    @classmethod
    def of(cls, record: Any) -> Self:
        """Takes each field from the record's own of that name."""
        values = {name: getattr(record, name) for name in cls.__annotations__}
        if "usage" in values:
            values["usage"] = Usage.of(record.usage)
        return cls(**values)


@strawberry.type(description="An agent, as `prompt` describes it.")
class Agent:
    id: strawberry.ID
    name: str
    description: str | None
    system_prompt: str | None
    tools: list[str] | None
    model: str | None
    context_window: int | None

    @classmethod
    def of(cls, record: agents.Agent) -> "Agent":
        return cls(**asdict(record))

    @strawberry.field(description="The workflows that it owns.")
    async def workflows(self, info: Info) -> list["Workflow"]:
        found = await info.context.load(info.context.register.workflows_of, self.id)
        return list(map(Workflow.of, found))


@strawberry.type(description="What a step or hook does. Its secret is never shown.")
class Action(_Mirror):
    type: ActionType
    url: str | None
    agent_id: str | None
    text: str | None


@strawberry.type(description="One step of a workflow.")
class Step:
    name: str
    action: Action


@strawberry.type(description="The service runs one that has steps; a worker, one that has none.")
class Workflow:
    id: strawberry.ID
    name: str
    description: str | None
    record: strawberry.Private[records.Workflow]

    @classmethod
    def of(cls, record: records.Workflow) -> "Workflow":
        id = strawberry.ID(record.id)
        return cls(id=id, name=record.name, description=record.description, record=record)

    @strawberry.field(description="In the order that they are taken.")
    def steps(self) -> list[Step]:
        return [Step(name=each.name, action=Action.of(each.action)) for each in self.record.steps]

    @strawberry.field(description="The agent that owns it, and learns from its runs.")
    async def agent(self, info: Info) -> Agent:
        return Agent.of(await info.context.one(info.context.register.agents, self.record.agent_id))

    @strawberry.field(description="Oldest first.")
    async def triggers(self, info: Info) -> list[Trigger]:
        found = await info.context.load(info.context.register.triggers_of, self.id)
        return list(map(Trigger.of, found))

    @strawberry.field(description="Highest priority first.")
    async def hooks(self, info: Info) -> list["Hook"]:
        return list(map(Hook.of, await info.context.load(info.context.register.hooks_of, self.id)))

    @strawberry.field(description="Newest first.")
    async def runs(
        self,
        info: Info,
        first: int = 50,
        after: str | None = UNSET,
        status: RunStatus | None = UNSET,
    ) -> Connection["Run"]:
        listing = info.context.register.run_list(self.id, given(status))
        return await listed(listing, Run.of, first, after)


@strawberry.type(description="An action that is taken on an event in each of a workflow's runs.")
class Hook:
    id: strawberry.ID
    name: str | None
    event: HookEvent
    action: Action
    steps: list[str] | None
    priority: int
    enabled: bool
    workflow_id: strawberry.ID

    @classmethod
    def of(cls, record: records.Hook) -> "Hook":
        values: dict[str, Any] = vars(record) | {"action": Action.of(record.action)}
        return cls(**values)


@strawberry.type(description="One hook's call for one event. Its id is the webhook-id.")
class Delivery(_Mirror):
    id: strawberry.ID
    event: HookEvent
    status: DeliveryStatus
    attempts: int
    error: str | None = strawberry.field(description="Why the latest attempt failed.")
    usage: Usage
    created_at: datetime
    hook_id: strawberry.Private[str]
    run_id: strawberry.Private[str]

    @strawberry.field(description="Its hook, even if that has been deleted.")
    async def hook(self, info: Info) -> Hook:
        return Hook.of(await info.context.one(info.context.register.hooks, self.hook_id))

    @strawberry.field(description="The run that caused it.")
    async def run(self, info: Info) -> "Run":
        return Run.of(await info.context.one(info.context.register.runs, self.run_id))


@strawberry.type(description="What a NOTIFY action published.")
class Notification(_Mirror):
    text: str
    at: datetime
    run_id: strawberry.Private[str]

    @strawberry.field(description="The run that sent it.")
    async def run(self, info: Info) -> "Run":
        return Run.of(await info.context.one(info.context.register.runs, self.run_id))


@strawberry.type(description="One try at a step. It failed if it has an error.")
class StepResult(_Mirror):
    name: str
    output: JSON | None
    error: str | None
    usage: Usage
    attempt: int
    started_at: datetime
    ended_at: datetime


@strawberry.type(description="A note that a run made of its work.")
class Checkpoint(_Mirror):
    id: strawberry.ID
    type: CheckpointType
    text: str
    created_at: datetime


@strawberry.type(description="One run of a workflow.")
class Run(_Mirror):
    id: strawberry.ID
    status: RunStatus
    attempt: int = strawberry.field(description="How many times it has been claimed.")
    input: JSON | None
    output: JSON | None
    error: str | None
    usage: Usage = strawberry.field(description="Of its steps. A hook's is on its delivery.")
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None
    scope: Scope = strawberry.field(
        description="The ids to pass to context, recordTurns and safeWipe from inside it."
    )
    scheduled_for: datetime | None = strawberry.field(description="The slot that it was fired for.")
    depth: int = strawberry.field(description="How many runs led to it, in a chain of events.")
    workflow_id: strawberry.Private[str]
    trigger_id: strawberry.Private[str | None]

    @strawberry.field(description="Null if startRun started it, or its trigger has been deleted.")
    async def trigger(self, info: Info) -> Trigger | None:
        id = self.trigger_id
        found = await info.context.find(info.context.register.triggers, id) if id else None
        return Trigger.of(found) if found else None

    @strawberry.field(description="The workflow as it is now.")
    async def workflow(self, info: Info) -> Workflow:
        return Workflow.of(
            await info.context.one(info.context.register.workflows_of_runs, self.workflow_id)
        )

    @strawberry.field(description="In the order taken, failed tries included.")
    async def steps(self, info: Info) -> list[StepResult]:
        found = await info.context.load(info.context.register.steps_of, self.id)
        return list(map(StepResult.of, found))

    @strawberry.field(description="Oldest first.")
    async def checkpoints(self, info: Info) -> list[Checkpoint]:
        found = await info.context.load(info.context.register.checkpoints_of, self.id)
        return list(map(Checkpoint.of, found))

    @strawberry.field(description="In the order of their events, then by priority.")
    async def deliveries(self, info: Info) -> list[Delivery]:
        found = await info.context.load(info.context.register.deliveries_of, self.id)
        return list(map(Delivery.of, found))

    @strawberry.field(description="Oldest first.")
    async def notifications(self, info: Info) -> list[Notification]:
        found = await info.context.load(info.context.register.notifications_of, self.id)
        return list(map(Notification.of, found))
