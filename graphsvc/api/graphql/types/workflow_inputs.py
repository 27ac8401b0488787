"""The input types and enums of agents, workflows, triggers, runs and hooks."""

import strawberry
from strawberry import ID, UNSET
from strawberry.scalars import JSON

from graphsvc.api.graphql.fields import about, given, given_fields
from graphsvc.api.graphql.types.usage import UsageInput
from graphsvc.memory import agents
from graphsvc.workflows import records
from graphsvc.workflows.triggers import records as triggers

ActionType = records.ActionType
CheckpointType = records.CheckpointType
DeliveryStatus = records.DeliveryStatus
HookEvent = records.HookEvent
RunStatus = records.RunStatus
UserRight = records.UserRight

Overlap = triggers.Overlap
Signature = triggers.Signature
TriggerType = triggers.TriggerType
strawberry.enum(ActionType, description="What a step or a hook can do.")
strawberry.enum(CheckpointType, description="Insights, decisions and errors become lessons.")
strawberry.enum(DeliveryStatus, description="A PENDING delivery is under way, or awaits a retry.")
strawberry.enum(HookEvent, description="What can happen in a run.")
strawberry.enum(RunStatus, description="SUCCESS, ERROR and CANCELLED are final.")
strawberry.enum(
    UserRight,
    description="A user's key may START a run, SCHEDULE one with a trigger, RESUME their own run "
    "where it waits, or WORK as the worker of their own run.",
)
strawberry.enum(Overlap, description="What a trigger does while a run of its own has not ended.")
strawberry.enum(Signature, description="How the sender of an inbound webhook signs it.")
strawberry.enum(TriggerType, description="What makes a trigger fire. fireTrigger works on all.")


@strawberry.input(description="An agent's whole definition. Saving replaces the one before.")
class AgentInput:
    id: strawberry.ID = about("The agentId of its scopes, such as a name or a wallet.")
    name: str = about("For the prompt's IDENTITY.")
    description: str | None = about("What it does, for the prompt's IDENTITY.", UNSET)
    system_prompt: str | None = about("The prompt's PERSONA.", UNSET)
    tools: list[str] | None = about("Their names, for the prompt's CAPABILITY.", UNSET)
    model: str | None = about("For its AGENT actions, in place of the service's chat model.", UNSET)
    context_window: int | None = about(
        "In tokens. Safe Wipe uses it in the agent's AGENT steps.", UNSET
    )

    def value(self) -> agents.Agent:
        return agents.Agent(**given_fields(self))


@strawberry.input(description="A WEBHOOK needs url, a WAIT nothing, and the others text.")
class ActionInput:
    type: ActionType = about("What it does.")
    url: str | None = about("Where a WEBHOOK posts.", UNSET)
    secret: str | None = about("Signs a WEBHOOK, as Standard Webhooks says.", UNSET)
    agent_id: str | None = about("Whom an AGENT action asks, if not the workflow's agent.", UNSET)
    text: str | None = about("The message, memory or line, with placeholders.", UNSET)
    method: str | None = about("WEBHOOK: POST unless given.", UNSET)
    headers: JSON | None = about(
        "WEBHOOK: names and values. The values are secrets, and are never returned.", UNSET
    )
    body: JSON | None = about(
        "WEBHOOK: sent in place of the usual body, with the placeholders in its strings filled in. "
        "A string that is wholly `{{json input.amount}}` becomes the value itself.",
        UNSET,
    )
    seconds: float | None = about(
        "WAIT: go on after this long. Without it, the run waits for resumeRun.", UNSET
    )
    deadline_seconds: float | None = about("WAIT: fail if it is not resumed in this time.", UNSET)

    def value(self) -> records.Action:
        return records.Action(**given_fields(self))


@strawberry.input(description="How a step is tried again, after a failure that may pass.")
class RetryInput:
    attempts: int = about("How many tries in all. With 1, there is no retry.")
    gap_seconds: float = about("The first gap. Each later one is twice as long.", 1)


@strawberry.input(description="A step's name is unique in its workflow.")
class StepInput:
    name: str = about("For hooks' filters, and placeholders such as {{steps.NAME.output}}.")
    action: ActionInput = about("What it does.")
    when: str | None = about(
        "A CEL expression over the placeholders' roots, such as `steps.count.output.total > 0`. "
        "If it is false, the step is skipped.",
        UNSET,
    )
    retry: RetryInput | None = about("Without it, a step gets a few quick retries.", UNSET)
    for_each: str | None = about(
        "CEL that gives a list. The action is taken for each entry, with the placeholders `item` "
        "and `index`. A `when` that uses one of those is evaluated for each entry.",
        UNSET,
    )

    def value(self) -> records.Step:
        retry = records.Retry(self.retry.attempts, self.retry.gap_seconds) if self.retry else None
        return records.Step(
            self.name, self.action.value(), given(self.when), retry, given(self.for_each)
        )


@strawberry.input(description="A workflow's whole definition. With no id, it is a new one.")
class WorkflowInput:
    id: strawberry.ID | None = about("Your own, or one that the service made.", UNSET)
    name: str = about("For people to read.")
    agent_id: str = about("The agent that owns it.")
    description: str | None = about("What it is for.", UNSET)
    steps: list[StepInput] | None = about(
        "In order. With none, a worker of your own runs it.", UNSET
    )
    user_may: list[UserRight] | None = about(
        "What a key that is restricted to a user may do with this workflow. If it is not given, a "
        "new workflow allows nothing, and one that exists allows what it did.",
        UNSET,
    )

    def value(self) -> records.Workflow:
        values = {name: each for name, each in given_fields(self).items() if each is not None}
        values["steps"] = [step.value() for step in self.steps or ()]
        values["user_may"] = frozenset(self.user_may or ())
        return records.Workflow(**values)


@strawberry.input(description="A hook. Its steps limit only POST_STEP and ON_ERROR.")
class HookInput:
    workflow_id: strawberry.ID = about("The workflow whose runs it watches.")
    event: HookEvent = about("What sets it off.")
    action: ActionInput = about("What it then does.")
    steps: list[str] | None = about("The names of the only steps that set it off.", UNSET)
    priority: int = about("Of one event's hooks, the highest goes first.", 0)
    enabled: bool = about("While false, it gets no new deliveries.", True)
    name: str | None = about("For people to read.", UNSET)

    def value(self) -> records.Hook:
        values = given_fields(self)
        values["action"] = self.action.value()
        return records.Hook(**values)


@strawberry.input(description="What a worker did. With an error, the step failed.")
class StepReport:
    name: str = about("The step's name.")
    output: JSON | None = about("What it gave.", UNSET)
    error: str | None = about("Why it failed.", UNSET)
    usage: UsageInput | None = about("The tokens that it spent.", UNSET)

    def value(self) -> records.StepResult:
        values = given_fields(self)
        values["usage"] = (self.usage or UsageInput()).value()
        return records.StepResult(**values)


@strawberry.input(
    description="A SCHEDULE needs schedule, and an EVENT event. A WEBHOOK gets a secret."
)
class TriggerInput:
    workflow_id: ID = about("The workflow to start.")
    type: TriggerType = about("What makes it fire.", TriggerType.SCHEDULE)
    schedule: str | None = about('Cron, or English such as "every weekday at 9am".', UNSET)
    timezone: str | None = about("For a schedule that names none. UTC if not given.", UNSET)
    event: str | None = about("The name that an EVENT trigger waits for.", UNSET)
    input: JSON | None = about("Each run's input. A payload is merged over it.", UNSET)
    enabled: bool = about("While false, it is paused.", True)
    name: str | None = about("For people to read.", UNSET)
    overlap: Overlap = about("What it does while a run of its own is open.", Overlap.ALLOW)
    secret: str | None = about("What a WEBHOOK trigger's callers must have.", UNSET)
    user_id: str | None = about("Whose trigger this is. Its runs are that user's.", UNSET)
    signature: Signature = about("WEBHOOK: how the sender signs.", Signature.STANDARD)
    user_from: str | None = about(
        "CEL on a webhook's or an event's `input` that gives the run's user, where the caller "
        "names none. If it gives none, no run is started.",
        UNSET,
    )
