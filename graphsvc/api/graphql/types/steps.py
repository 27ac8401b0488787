"""The output types of actions, steps, hooks and checkpoints, which refer to no workflow or run."""

import asyncio
from datetime import datetime
from typing import Any, Self

import strawberry
from strawberry.scalars import JSON

from graphsvc.api.context import Info
from graphsvc.api.graphql.fields import about
from graphsvc.api.graphql.types.usage import Usage
from graphsvc.api.graphql.types.workflow_inputs import ActionType, CheckpointType, HookEvent
from graphsvc.language.text.secrets import masked
from graphsvc.workflows import records


class FromRecord:
    @classmethod
    def of(cls, record: Any) -> Self:
        """Takes each field from the record's attribute of that name."""
        values = {name: getattr(record, name) for name in cls.__annotations__}
        if "usage" in values:
            values["usage"] = Usage.of(record.usage)
        return cls(**values)


@strawberry.type(
    description="What a step or hook does. Its secret and its headers' values are never shown."
)
class Action(FromRecord):
    type: ActionType = about("What it does.")
    url: str | None = about("Where a WEBHOOK posts.")
    agent_id: str | None = about("Whom an AGENT action asks, if not the workflow's agent.")
    text: str | None = about("The message, memory or line, with placeholders.")
    method: str | None = about("A WEBHOOK's HTTP method, if it is not POST.")
    header_names: list[str] | None = about("The names of the headers that a WEBHOOK adds.")
    body: JSON | None = about("What a WEBHOOK sends in place of the usual body.")
    seconds: float | None = about("How long a WAIT lasts, unless it is resumed sooner.")
    deadline_seconds: float | None = about("How long a WAIT may last before it fails.")


@strawberry.type(description="How a step is tried again.")
class Retry(FromRecord):
    attempts: int = about("How many tries in all.")
    gap_seconds: float = about("The first gap. Each later one is twice as long.")


@strawberry.type(description="One step of a workflow.")
class Step:
    name: str = about("For hooks' filters, and placeholders such as {{steps.NAME.output}}.")
    action: Action = about("What it does.")
    when: str | None = about("In CEL. If it is false, the step is skipped.")
    retry: Retry | None = about("Null for the usual few quick retries.")
    for_each: str | None = about("In CEL, the list for whose entries the action is taken.")

    @classmethod
    def of(cls, record: records.Step) -> "Step":
        retry = Retry.of(record.retry) if record.retry else None
        values: dict[str, Any] = vars(record) | {"action": Action.of(record.action), "retry": retry}
        return cls(**values)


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


@strawberry.type(
    description="One try at a step, or at an entry of its loop. It failed if it has an error."
)
class StepResult(FromRecord):
    name: str = about("The step's name.")
    output: JSON | None = about("What it gave.")
    error: str | None = about("Why it failed.")
    skipped: bool = about("Whether its condition was false, so that it did nothing.")
    usage: Usage = about("The tokens that it spent.")
    attempt: int = about("Which try at the step this was. For a worker's step, the run's attempt.")
    index: int | None = about("Its place in the loop's list, from 0. Null unless it is an entry.")
    resumed_by: str | None = about("The name of the key that resumed this wait.")
    started_at: datetime = about("When it began.")
    ended_at: datetime = about("When it ended, or was reported.")


@strawberry.type(description="A note that a run made of its work.")
class Checkpoint(FromRecord):
    id: strawberry.ID = about("Unique among all runs' checkpoints.")
    type: CheckpointType = about("What kind of note it is.")
    text: str = about("The note.")
    created_at: datetime = about("When it was added.")

    @strawberry.field(description="The words of its lesson: with secrets masked, if that is on.")
    async def masked_text(self, info: Info) -> str:
        masks = info.context.app.settings.mask_secrets
        return await asyncio.to_thread(masked, self.text) if masks else self.text
