"""The inputs and enums of workflows, runs and hooks."""

from typing import Any

import strawberry
from strawberry import UNSET
from strawberry.scalars import JSON

from graphsvc.api.inputs import given_fields
from graphsvc.language.usage import Usage
from graphsvc.workflows import actions, records

ActionType = actions.ActionType
CheckpointType = records.CheckpointType
DeliveryStatus = records.DeliveryStatus
HookEvent = records.HookEvent
RunStatus = records.RunStatus

strawberry.enum(ActionType, description="What a step or a hook can do.")
strawberry.enum(CheckpointType, description="Insights, decisions and errors become lessons.")
strawberry.enum(DeliveryStatus, description="A PENDING delivery is under way, or awaits a retry.")
strawberry.enum(HookEvent, description="What can happen in a run.")
strawberry.enum(RunStatus, description="The last three are ends, and never change.")


@strawberry.input(
    description="A WEBHOOK needs url, and the others text. Both may have placeholders such as "
    "{{input.name}}. secret signs a WEBHOOK. agentId is for AGENT, and defaults to the workflow's."
)
class ActionInput:
    type: ActionType
    url: str | None = UNSET
    secret: str | None = UNSET
    agent_id: str | None = UNSET
    text: str | None = UNSET

    def value(self) -> actions.Action:
        return actions.Action(**given_fields(self))


@strawberry.input(description="A step's name is unique in its workflow.")
class StepInput:
    name: str
    action: ActionInput


@strawberry.input(description="A workflow's whole definition. With no id, it is a new one.")
class WorkflowInput:
    id: strawberry.ID | None = UNSET
    name: str
    agent_id: str
    description: str | None = UNSET
    steps: list[StepInput] | None = UNSET

    def value(self) -> records.Workflow:
        given = given_fields(self)
        id = records.new_id("wf") if given.get("id") is None else given["id"]
        steps = [records.Step(each.name, each.action.value()) for each in self.steps or ()]
        return records.Workflow(id, self.name, self.agent_id, given.get("description"), steps)


@strawberry.input(
    description="A higher priority goes first. steps limits POST_STEP and ON_ERROR to those steps."
)
class HookInput:
    workflow_id: strawberry.ID
    event: HookEvent
    action: ActionInput
    steps: list[str] | None = UNSET
    priority: int = 0
    enabled: bool = True
    name: str | None = UNSET

    def value(self) -> records.Hook:
        values: dict[str, Any] = {"name": None, "steps": None, **given_fields(self)}
        values["action"] = self.action.value()
        return records.Hook(id=records.new_id("hook"), **values)


@strawberry.input(description="reasoningTokens is a part of outputTokens.")
class UsageInput:
    input_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0


@strawberry.input(description="What a worker did. With an error, the step failed.")
class StepReport:
    name: str
    output: JSON | None = UNSET
    error: str | None = UNSET
    usage: UsageInput | None = UNSET

    def value(self) -> records.StepResult:
        values = given_fields(self)
        values["usage"] = Usage(**given_fields(self.usage))
        return records.StepResult(**values)
