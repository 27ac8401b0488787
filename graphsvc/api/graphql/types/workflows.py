"""The output types of workflows, runs and hooks."""

from dataclasses import asdict
from datetime import datetime
from typing import Any, Self

import strawberry
from strawberry import UNSET
from strawberry.scalars import JSON

from graphsvc.api.context import Info
from graphsvc.api.graphql.fields import about
from graphsvc.api.graphql.types.memory import Connection, Scope, Usage, given, listed
from graphsvc.api.graphql.types.schedules import Trigger
from graphsvc.api.graphql.types.workflow_inputs import (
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
    id: strawberry.ID = about("The agentId of its scopes, such as a name or a wallet.")
    name: str = about("For the prompt's IDENTITY.")
    description: str | None = about("What it does, for the prompt's IDENTITY.")
    system_prompt: str | None = about("The prompt's PERSONA.")
    tools: list[str] | None = about("Their names, for the prompt's CAPABILITY.")
    model: str | None = about("For its AGENT actions, in place of the service's chat model.")
    context_window: int | None = about("In tokens. Its AGENT steps wipe by it.")

    @classmethod
    def of(cls, record: agents.Agent) -> "Agent":
        return cls(**asdict(record))

    @strawberry.field(description="The workflows that it owns.")
    async def workflows(self, info: Info) -> list["Workflow"]:
        found = await info.context.load(info.context.register.workflows_of, self.id)
        return list(map(Workflow.of, found))


@strawberry.type(description="What a step or hook does. Its secret is never shown.")
class Action(_Mirror):
    type: ActionType = about("What it does.")
    url: str | None = about("Where a WEBHOOK posts.")
    agent_id: str | None = about("Whom an AGENT action asks, if not the workflow's agent.")
    text: str | None = about("The message, memory or line, with placeholders.")


@strawberry.type(description="One step of a workflow.")
class Step:
    name: str = about("For hooks' filters, and placeholders such as {{steps.NAME.output}}.")
    action: Action = about("What it does.")


@strawberry.type(description="The service runs one that has steps; a worker, one that has none.")
class Workflow:
    id: strawberry.ID = about("Your own, or one that the service made.")
    name: str = about("For people to read.")
    description: str | None = about("What it is for.")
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

    @strawberry.field(description="The latest run that has succeeded or failed.")
    async def last_run(self, info: Info) -> "Run | None":
        found = await info.context.find(info.context.register.last_runs, self.id)
        return Run.of(found) if found else None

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
    id: strawberry.ID = about("For updateHook and deleteHook.")
    name: str | None = about("For people to read.")
    event: HookEvent = about("What sets it off.")
    action: Action = about("What it then does.")
    steps: list[str] | None = about("The names of the only steps that set it off.")
    priority: int = about("Of one event's hooks, the highest goes first.")
    enabled: bool = about("While false, it gets no new deliveries.")
    workflow_id: strawberry.ID = about("The workflow whose runs it watches.")

    @classmethod
    def of(cls, record: records.Hook) -> "Hook":
        values: dict[str, Any] = vars(record) | {"action": Action.of(record.action)}
        return cls(**values)


@strawberry.type(description="One hook's call for one event. Its id is the webhook-id.")
class Delivery(_Mirror):
    id: strawberry.ID = about("The same for every attempt.")
    event: HookEvent = about("What set it off.")
    status: DeliveryStatus = about("How far it has got.")
    attempts: int = about("How many times it has been tried.")
    error: str | None = about("Why the latest attempt failed.")
    usage: Usage = about("What an AGENT action spent.")
    created_at: datetime = about("When its event happened.")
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
    text: str = about("With its placeholders filled in.")
    at: datetime = about("When it was published.")
    run_id: strawberry.Private[str]

    @strawberry.field(description="The run that sent it.")
    async def run(self, info: Info) -> "Run":
        return Run.of(await info.context.one(info.context.register.runs, self.run_id))


@strawberry.type(description="One try at a step. It failed if it has an error.")
class StepResult(_Mirror):
    name: str = about("The step's name.")
    output: JSON | None = about("What it gave.")
    error: str | None = about("Why it failed.")
    usage: Usage = about("The tokens that it spent.")
    attempt: int = about("The run's attempt in which it was taken.")
    started_at: datetime = about("When it began.")
    ended_at: datetime = about("When it ended, or was reported.")


@strawberry.type(description="A note that a run made of its work.")
class Checkpoint(_Mirror):
    id: strawberry.ID = about("Unique among all runs' checkpoints.")
    type: CheckpointType = about("What kind of note it is.")
    text: str = about("The note.")
    created_at: datetime = about("When it was added.")


@strawberry.type(description="One run of a workflow.")
class Run(_Mirror):
    id: strawberry.ID = about("Also the runId of its scope.")
    status: RunStatus = about("How far it has got.")
    attempt: int = about("How many times it has been claimed.")
    input: JSON | None = about("What it was started with.")
    output: JSON | None = about("Its last step's, or what its worker gave.")
    error: str | None = about("Why it failed.")
    usage: Usage = about("Of its steps. A hook's is on its delivery.")
    created_at: datetime = about("When it was queued.")
    started_at: datetime | None = about("When it was first claimed.")
    ended_at: datetime | None = about("Null while it is open.")
    scope: Scope = about("The ids to pass to context, recordTurns and safeWipe from inside it.")
    scheduled_for: datetime | None = about("The slot that it was fired for.")
    depth: int = about("How many runs led to it, in a chain of events.")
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
