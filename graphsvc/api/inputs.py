"""The schema's inputs, and their translation into the service's own."""

from datetime import datetime
from typing import Any

import strawberry
from strawberry.scalars import JSON

from graphsvc.memory import agents, inputs, prompt, records, scope, wiping

Layer = records.Layer
Level = scope.Level
Reach = scope.Reach
SectionName = prompt.SectionName
Summarizer = wiping.Summarizer

strawberry.enum(Layer, description="Where a memory is kept. Ranking prefers some layers slightly.")
strawberry.enum(
    Level, description="RUN with a run or thread id, else USER with a user id, else AGENT."
)
strawberry.enum(
    Reach, description="CASCADE: what these ids may see. WITHIN: all that was recorded under them."
)
strawberry.enum(SectionName, description="The parts of a prompt, in their order.")
strawberry.enum(Summarizer, description="EXTRACTIVE where no chat model is set, or it failed.")


@strawberry.input(
    description="Whose memory. Needs userId, agentId or workflowId. Ids match exactly."
)
class ScopeInput:
    user_id: str | None = strawberry.UNSET
    agent_id: str | None = strawberry.UNSET
    workflow_id: str | None = strawberry.UNSET
    thread_id: str | None = strawberry.UNSET
    run_id: str | None = strawberry.UNSET
    hai_id: str | None = strawberry.UNSET

    def value(self) -> scope.Scope:
        return scope.Scope(**given_fields(self))


@strawberry.input(
    description="Something to remember. `supersedes` names the memory that it replaces."
)
class MemoryInput:
    text: str
    layer: Layer = Layer.GRAPH
    kind: str = "fact"
    metadata: JSON | None = strawberry.UNSET
    confidence: float = 1.0
    occurred_at: datetime | None = strawberry.UNSET
    expires_at: datetime | None = strawberry.UNSET
    external_id: str | None = strawberry.UNSET
    supersedes: strawberry.ID | None = strawberry.UNSET

    def value(self) -> inputs.NewMemory:
        return inputs.NewMemory(**given_fields(self))


@strawberry.input(description="One message. A thread stores each externalId once.")
class TurnInput:
    text: str
    role: str = "user"
    speaker: str | None = strawberry.UNSET
    tool_call_ids: list[str] | None = strawberry.UNSET
    metadata: JSON | None = strawberry.UNSET
    occurred_at: datetime | None = strawberry.UNSET
    external_id: str | None = strawberry.UNSET

    def value(self) -> inputs.NewTurn:
        return inputs.NewTurn(**given_fields(self))


@strawberry.input(
    description="All that is given must hold. metadata compares top-level keys. since and until "
    "include their ends. asOf gives what was true then, even if it has been superseded since."
)
class MemoryFilter:
    layers: list[Layer] | None = strawberry.UNSET
    kinds: list[str] | None = strawberry.UNSET
    metadata: JSON | None = strawberry.UNSET
    since: datetime | None = strawberry.UNSET
    until: datetime | None = strawberry.UNSET
    as_of: datetime | None = strawberry.UNSET


@strawberry.input(description="maxChars counts the header and labels; maxItemChars, an excerpt.")
class BudgetInput:
    max_chars: int = inputs.Budget.max_chars
    max_items: int = inputs.Budget.max_items
    max_item_chars: int = inputs.Budget.max_item_chars


@strawberry.input(description="What the agent may spend and use in this session.")
class SessionInput:
    budget: str | None = strawberry.UNSET
    permissions: list[str] | None = strawberry.UNSET
    accounts: list[str] | None = strawberry.UNSET


@strawberry.input(description="An agent's whole definition. Saving replaces the one before.")
class AgentInput:
    id: strawberry.ID
    name: str
    description: str | None = strawberry.UNSET
    system_prompt: str | None = strawberry.UNSET
    tools: list[str] | None = strawberry.UNSET
    model: str | None = strawberry.UNSET
    context_window: int | None = strawberry.UNSET

    def value(self) -> agents.Agent:
        return agents.Agent(**given_fields(self))


def filter_of(given: MemoryFilter | None) -> inputs.Filter:
    return inputs.Filter(**given_fields(given))


def budget_of(given: BudgetInput | None) -> inputs.Budget:
    return inputs.Budget(**given_fields(given))


def session_of(given: SessionInput | None) -> prompt.Session:
    return prompt.Session(**given_fields(given))


def given_fields(value: object) -> dict[str, Any]:
    fields = vars(value) if value else {}
    return {name: each for name, each in fields.items() if each is not strawberry.UNSET}
