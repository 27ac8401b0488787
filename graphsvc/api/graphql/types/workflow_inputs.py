"""The inputs and enums of workflows, runs and hooks."""

from typing import Any

import strawberry
from strawberry import UNSET
from strawberry.scalars import JSON

from graphsvc.api.graphql.fields import about
from graphsvc.api.graphql.types.memory_inputs import given_fields
from graphsvc.language.models.usage import Usage
from graphsvc.workflows import records
from graphsvc.workflows.actions import validation

ActionType = validation.ActionType
CheckpointType = records.CheckpointType
DeliveryStatus = records.DeliveryStatus
HookEvent = records.HookEvent
RunStatus = records.RunStatus

strawberry.enum(ActionType, description="What a step or a hook can do.")
strawberry.enum(CheckpointType, description="Insights, decisions and errors become lessons.")
strawberry.enum(DeliveryStatus, description="A PENDING delivery is under way, or awaits a retry.")
strawberry.enum(HookEvent, description="What can happen in a run.")
strawberry.enum(RunStatus, description="The last three are ends, and never change.")


@strawberry.input(description="A WEBHOOK needs url, and the others text. Both take placeholders.")
class ActionInput:
    type: ActionType = about("What it does.")
    url: str | None = about("Where a WEBHOOK posts.", UNSET)
    secret: str | None = about("Signs a WEBHOOK, as Standard Webhooks says.", UNSET)
    agent_id: str | None = about("Whom an AGENT action asks, if not the workflow's agent.", UNSET)
    text: str | None = about("The message, memory or line, with placeholders.", UNSET)

    def value(self) -> validation.Action:
        return validation.Action(**given_fields(self))


@strawberry.input(description="A step's name is unique in its workflow.")
class StepInput:
    name: str = about("For hooks' filters, and placeholders such as {{steps.NAME.output}}.")
    action: ActionInput = about("What it does.")


@strawberry.input(description="A workflow's whole definition. With no id, it is a new one.")
class WorkflowInput:
    id: strawberry.ID | None = about("Your own, or one that the service made.", UNSET)
    name: str = about("For people to read.")
    agent_id: str = about("The agent that owns it.")
    description: str | None = about("What it is for.", UNSET)
    steps: list[StepInput] | None = about(
        "In order. With none, a worker of your own runs it.", UNSET
    )

    def value(self) -> records.Workflow:
        given = given_fields(self)
        id = records.new_id("wf") if given.get("id") is None else given["id"]
        steps = [records.Step(each.name, each.action.value()) for each in self.steps or ()]
        return records.Workflow(id, self.name, self.agent_id, given.get("description"), steps)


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
        values: dict[str, Any] = {"name": None, "steps": None, **given_fields(self)}
        values["action"] = self.action.value()
        return records.Hook(id=records.new_id("hook"), **values)


@strawberry.input(description="Tokens that a worker's model took and gave.")
class UsageInput:
    input_tokens: int = about("Sent to the model.", 0)
    output_tokens: int = about("Written by the model, its reasoning included.", 0)
    reasoning_tokens: int = about("The part of the output that was reasoning.", 0)


@strawberry.input(description="What a worker did. With an error, the step failed.")
class StepReport:
    name: str = about("The step's name.")
    output: JSON | None = about("What it gave.", UNSET)
    error: str | None = about("Why it failed.", UNSET)
    usage: UsageInput | None = about("The tokens that it spent.", UNSET)

    def value(self) -> records.StepResult:
        values = given_fields(self)
        values["usage"] = Usage(**given_fields(self.usage))
        return records.StepResult(**values)
