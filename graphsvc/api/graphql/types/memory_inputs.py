"""The schema's inputs, and their translation into the service's own."""

from datetime import datetime
from typing import Any

import strawberry
from strawberry import UNSET
from strawberry.scalars import JSON

from graphsvc.api.graphql.fields import about
from graphsvc.memory import agents, inputs, records, scope
from graphsvc.memory.context import prompt
from graphsvc.memory.lifecycle import safe_wipe

Layer = records.Layer
Level = scope.Level
Reach = scope.Reach
SectionName = prompt.SectionName
Summarizer = safe_wipe.Summarizer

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
    user_id: str | None = about("The person, such as an account id or a wallet.", UNSET)
    agent_id: str | None = about(
        "The agent. With no user, it is shared by all the agent's users.", UNSET
    )
    workflow_id: str | None = about("The workflow, whose runs share their lessons.", UNSET)
    thread_id: str | None = about("One conversation.", UNSET)
    run_id: str | None = about("One run, which is also a thread if none is named.", UNSET)
    hai_id: str | None = about(
        "A local installation. It must be equal on both sides, even when absent.", UNSET
    )

    def value(self) -> scope.Scope:
        return scope.Scope(**given_fields(self))


@strawberry.input(description="Something to remember.")
class MemoryInput:
    text: str = about("The words, whole.")
    layer: Layer = about("Where it is kept.", Layer.GRAPH)
    kind: str = about("A label to filter by, such as fact, preference or turn.", "fact")
    metadata: JSON | None = about("A JSON object of your own, which filters can compare.", UNSET)
    confidence: float = about("From 0 to 1. Lower ranks lower.", 1.0)
    occurred_at: datetime | None = about("When it was said, or else when it was stored.", UNSET)
    expires_at: datetime | None = about("From then on it is never returned.", UNSET)
    external_id: str | None = about("Your own id for it.", UNSET)
    supersedes: strawberry.ID | None = about(
        "The id of a memory in this scope that it replaces.", UNSET
    )

    def value(self) -> inputs.NewMemory:
        return inputs.NewMemory(**given_fields(self))


@strawberry.input(description="One message. A thread stores each externalId once.")
class TurnInput:
    text: str = about("The words, whole.")
    role: str = about("Who took the turn: user, assistant, tool or system.", "user")
    speaker: str | None = about('The name that "I" stands for.', UNSET)
    tool_call_ids: list[str] | None = about(
        "Turns that share one of these stay together in a Safe Wipe.", UNSET
    )
    metadata: JSON | None = about("A JSON object of your own, which filters can compare.", UNSET)
    occurred_at: datetime | None = about("When it was said, or else when it was stored.", UNSET)
    external_id: str | None = about("Your own id for it.", UNSET)

    def value(self) -> inputs.NewTurn:
        return inputs.NewTurn(**given_fields(self))


@strawberry.input(description="Which memories count. All that is given must hold.")
class MemoryFilter:
    layers: list[Layer] | None = about("Any of these layers.", UNSET)
    kinds: list[str] | None = about("Any of these kinds.", UNSET)
    metadata: JSON | None = about("An object. Each of its keys must have that value.", UNSET)
    since: datetime | None = about("Occurred at this time or later.", UNSET)
    until: datetime | None = about("Occurred at this time or earlier.", UNSET)
    as_of: datetime | None = about("What held at this time.", UNSET)


@strawberry.input(description="How large a block may be.")
class BudgetInput:
    max_chars: int = about(
        "For the whole block, with its header and labels.", inputs.Budget.max_chars
    )
    max_items: int = about("The most lines, less the header.", inputs.Budget.max_items)
    max_item_chars: int = about("For one excerpt.", inputs.Budget.max_item_chars)


@strawberry.input(description="What the agent may spend and use in this session.")
class SessionInput:
    budget: str | None = about('What it may spend, in words, such as "5 USD".', UNSET)
    permissions: list[str] | None = about("What it is allowed to do.", UNSET)
    accounts: list[str] | None = about("The accounts that it may use.", UNSET)


@strawberry.input(description="An agent's whole definition. Saving replaces the one before.")
class AgentInput:
    id: strawberry.ID = about("The agentId of its scopes, such as a name or a wallet.")
    name: str = about("For the prompt's IDENTITY.")
    description: str | None = about("What it does, for the prompt's IDENTITY.", UNSET)
    system_prompt: str | None = about("The prompt's PERSONA.", UNSET)
    tools: list[str] | None = about("Their names, for the prompt's CAPABILITY.", UNSET)
    model: str | None = about("For its AGENT actions, in place of the service's chat model.", UNSET)
    context_window: int | None = about("In tokens. Its AGENT steps wipe by it.", UNSET)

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
    return {name: each for name, each in fields.items() if each is not UNSET}
