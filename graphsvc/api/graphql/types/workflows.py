"""The output types that refer to one another: agents, workflows, triggers, runs and deliveries."""

from dataclasses import asdict
from datetime import datetime

import strawberry
from strawberry import ID, UNSET
from strawberry.scalars import JSON

from graphsvc.api.context import Info
from graphsvc.api.graphql.fields import about, given
from graphsvc.api.graphql.types.pagination import Connection, listed
from graphsvc.api.graphql.types.schedules import Schedule, TriggerStats
from graphsvc.api.graphql.types.scopes import Scope
from graphsvc.api.graphql.types.steps import Checkpoint, FromRecord, Hook, Step, StepResult
from graphsvc.api.graphql.types.usage import Usage
from graphsvc.api.graphql.types.workflow_inputs import (
    DeliveryStatus,
    HookEvent,
    Overlap,
    RunStatus,
    Signature,
    TriggerType,
    UserRight,
)
from graphsvc.memory import agents
from graphsvc.runtime import clock
from graphsvc.workflows import records
from graphsvc.workflows.audience import audience_warnings
from graphsvc.workflows.run_filter import RunFilter
from graphsvc.workflows.triggers import records as trigger_records


@strawberry.type(description="An agent, as `prompt` describes it.")
class Agent:
    id: strawberry.ID = about("The agentId of its scopes, such as a name or a wallet.")
    name: str = about("For the prompt's IDENTITY.")
    description: str | None = about("What it does, for the prompt's IDENTITY.")
    system_prompt: str | None = about("The prompt's PERSONA.")
    tools: list[str] | None = about("Their names, for the prompt's CAPABILITY.")
    model: str | None = about("For its AGENT actions, in place of the service's chat model.")
    context_window: int | None = about("In tokens. Safe Wipe uses it in the agent's AGENT steps.")

    @classmethod
    def of(cls, record: agents.Agent) -> "Agent":
        return cls(**asdict(record))

    @strawberry.field(description="The workflows that it owns.")
    async def workflows(self, info: Info) -> list["Workflow"]:
        found = await info.context.load(info.context.workflows.workflows_of, self.id)
        return list(map(Workflow.of, found))


@strawberry.type(description="The service runs one that has steps; a worker, one that has none.")
class Workflow:
    id: strawberry.ID = about("Your own, or one that the service made.")
    name: str = about("For people to read.")
    description: str | None = about("What it is for.")
    agent_id: str = about("Its agent's id. Even a key that cannot read the agent sees it.")
    record: strawberry.Private[records.Workflow]

    @classmethod
    def of(cls, record: records.Workflow) -> "Workflow":
        shared = {name: getattr(record, name) for name in ("id", "name", "description", "agent_id")}
        return cls(**shared, record=record)

    @strawberry.field(description="What a key that is restricted to a user may do with it.")
    def user_may(self) -> list[UserRight]:
        return [each for each in UserRight if each in self.record.user_may]

    @strawberry.field(description="In the order that they are taken.")
    def steps(self) -> list[Step]:
        return list(map(Step.of, self.record.steps))

    @strawberry.field(description="What its owner should know, such as who sees what it stores.")
    def warnings(self) -> list[str]:
        return audience_warnings(self.record, [step.action for step in self.record.steps])

    @strawberry.field(description="The agent that owns it, and learns from its runs.")
    async def agent(self, info: Info) -> Agent:
        return Agent.of(await info.context.one(info.context.workflows.agents, self.record.agent_id))

    @strawberry.field(description="Oldest first.")
    async def triggers(self, info: Info) -> list["Trigger"]:
        found = await info.context.load(info.context.workflows.triggers_of, self.id)
        return list(map(Trigger.of, found))

    @strawberry.field(description="Highest priority first.")
    async def hooks(self, info: Info) -> list[Hook]:
        return list(map(Hook.of, await info.context.load(info.context.workflows.hooks_of, self.id)))

    @strawberry.field(description="Of the runs that have succeeded or failed, the last to end.")
    async def last_run(self, info: Info) -> "Run | None":
        found = await info.context.find(info.context.workflows.last_runs, self.id)
        return Run.of(found) if found else None

    @strawberry.field(description="The run that was queued last, whatever its status.")
    async def newest_run(self, info: Info) -> "Run | None":
        found = await info.context.find(info.context.workflows.newest_runs, self.id)
        return Run.of(found) if found else None

    @strawberry.field(description="Newest first.")
    async def runs(
        self,
        info: Info,
        first: int = 50,
        after: str | None = UNSET,
        status: RunStatus | None = UNSET,
    ) -> Connection["Run"]:
        listing = await info.context.workflows.run_list(RunFilter(self.id, given(status)))
        return await listed(listing, Run.of, first, after)


@strawberry.type(description="Starts a workflow's runs.")
class Trigger:
    id: ID = about("It begins with trg-.")
    name: str | None = about("For people to read.")
    type: TriggerType = about("What makes it fire.")
    enabled: bool = about("While false, it is paused.")
    overlap: Overlap = about("What it does while a run of its own is open.")
    agent_id: str = about("The agent of its workflow.")
    user_id: str | None = about("Whose trigger it is. Null if it is the agent's.")
    user_from: str | None = about("In CEL, what gives each run's user from its input.")
    signature: Signature = about("How a WEBHOOK trigger's sender signs.")
    text: str | None = about("The schedule as it was typed.")
    event: str | None = about("The name that an EVENT trigger waits for.")
    input: JSON | None = about("Each run's input. A payload is merged over it.")
    next_fire_at: datetime | None = about(
        "Null unless it is an enabled schedule with a time to come."
    )
    spent_at: datetime | None = about("When its last scheduled time passed.")
    created_at: datetime = about("When it was made.")
    secret: str | None = about("Only in the reply that made it.")
    record: strawberry.Private[trigger_records.Trigger]

    @classmethod
    def of(cls, record: trigger_records.Trigger, secret: str | None = None) -> "Trigger":
        names = cls.__annotations__.keys() - {"secret", "record"}
        return cls(**{name: getattr(record, name) for name in names}, secret=secret, record=record)

    @strawberry.field(description="Where a WEBHOOK trigger takes its POST.")
    def path(self) -> str | None:
        return f"/triggers/{self.id}" if self.type is TriggerType.WEBHOOK else None

    @strawberry.field(description="Null unless the type is SCHEDULE.")
    def schedule(self) -> Schedule | None:
        parsed = self.record.parsed
        return Schedule.of(parsed.schedule, clock.now()) if parsed else None

    @strawberry.field(description="How its runs have gone.")
    def stats(self) -> TriggerStats:
        stats = self.record.stats
        counts = "runs successes errors cancelled missed skipped stopped".split()
        return TriggerStats(
            **{name: getattr(stats, name) for name in counts},
            success_rate=stats.successes / stats.ended if stats.ended else None,
            last_run_at=self.record.last_run_at,
            last_duration=stats.latest,
            mean_duration=stats.seconds / stats.timed if stats.timed else None,
            max_duration=stats.longest,
        )

    @strawberry.field(description="The workflow that it starts.")
    async def workflow(self, info: Info) -> Workflow:
        load = info.context.workflows.workflows_of_runs
        return Workflow.of(await info.context.one(load, self.record.workflow_id))

    @strawberry.field(description="Its history, newest first.")
    async def runs(
        self,
        info: Info,
        first: int = 50,
        after: str | None = UNSET,
        status: RunStatus | None = UNSET,
    ) -> Connection["Run"]:
        listing = await info.context.workflows.run_list(RunFilter(None, given(status), self.id))
        return await listed(listing, Run.of, first, after)


@strawberry.type(description="One hook's call for one event. Its id is the webhook-id.")
class Delivery(FromRecord):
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
        return Hook.of(await info.context.one(info.context.workflows.hooks, self.hook_id))

    @strawberry.field(description="The run that caused it.")
    async def run(self, info: Info) -> "Run":
        return Run.of(await info.context.one(info.context.workflows.runs, self.run_id))


@strawberry.type(description="What a NOTIFY action published.")
class Notification(FromRecord):
    id: ID = about("For `markRead`, and for a subscription's `after`.")
    text: str = about("With its placeholders filled in.")
    at: datetime = about("When it was published.")
    late: bool = about("It was sent more than GRAPHSVC_CATCH_UP_SECONDS after its time.")
    read_at: datetime | None = about("When it was marked read.")
    run_id: strawberry.Private[str]

    @strawberry.field(description="The run that sent it.")
    async def run(self, info: Info) -> "Run":
        return Run.of(await info.context.one(info.context.workflows.runs, self.run_id))


@strawberry.type(description="One run of a workflow.")
class Run(FromRecord):
    id: strawberry.ID = about("Also the runId of its scope.")
    status: RunStatus = about("How far it has got.")
    attempt: int = about("How many times it has been claimed, as it also is after each wait.")
    input: JSON | None = about("What it was started with.")
    output: JSON | None = about("Its last step's, or what its worker gave.")
    error: str | None = about("Why it failed.")
    usage: Usage = about("Its steps' tokens. A hook's are on its delivery.")
    created_at: datetime = about("When it was queued.")
    started_at: datetime | None = about("When it was first claimed.")
    ended_at: datetime | None = about("Null while it is open.")
    scope: Scope = about("The ids to pass to context, recordTurns and safeWipe from inside it.")
    scheduled_for: datetime | None = about("The scheduled time that it was fired for.")
    event: str | None = about("What its trigger waited for, or the webhook's sender named.")
    waiting_for: str | None = about("The name of the WAIT step that it is at.")
    is_delayed: bool = about("Whether that WAIT is for a time to pass, and needs no answer.")
    wakes_at: datetime | None = about("When its wait, or its gap before a retry, ends by itself.")
    lapsed_at: list[datetime] = about("Each time that its worker's lease ran out.")
    depth: int = about("How many runs led to it, in a chain of events.")
    workflow_id: strawberry.Private[str]
    trigger_id: strawberry.Private[str | None]

    @strawberry.field(description="Null if startRun started it, or its trigger has been deleted.")
    async def trigger(self, info: Info) -> Trigger | None:
        id = self.trigger_id
        found = await info.context.find(info.context.workflows.triggers, id) if id else None
        return Trigger.of(found) if found else None

    @strawberry.field(description="The workflow as it is now.")
    async def workflow(self, info: Info) -> Workflow:
        return Workflow.of(
            await info.context.one(info.context.workflows.workflows_of_runs, self.workflow_id)
        )

    @strawberry.field(description="In the order taken, failed tries included. A loop is one step.")
    async def steps(self, info: Info) -> list[StepResult]:
        found = await info.context.load(info.context.workflows.steps_of, self.id)
        return list(map(StepResult.of, found))

    @strawberry.field(description="The tries at its loops' entries, in the order taken.")
    async def entries(self, info: Info) -> list[StepResult]:
        found = await info.context.load(info.context.workflows.entries_of, self.id)
        return list(map(StepResult.of, found))

    @strawberry.field(description="Oldest first.")
    async def checkpoints(self, info: Info) -> list[Checkpoint]:
        found = await info.context.load(info.context.workflows.checkpoints_of, self.id)
        return list(map(Checkpoint.of, found))

    @strawberry.field(description="In the order of their events, then by priority.")
    async def deliveries(self, info: Info) -> list[Delivery]:
        found = await info.context.load(info.context.workflows.deliveries_of, self.id)
        return list(map(Delivery.of, found))

    @strawberry.field(description="Oldest first.")
    async def notifications(self, info: Info) -> list[Notification]:
        found = await info.context.load(info.context.workflows.notifications_of, self.id)
        return list(map(Notification.of, found))
