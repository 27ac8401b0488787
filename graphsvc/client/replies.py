"""What the client gives back. Each model's fields are also what it asks the service for.

A field that is added after a release has a default, so that programs can still make the model.
"""

from datetime import datetime
from functools import cache
from typing import Any, Generic, Literal, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from graphsvc.client.inputs import (
    ActionType,
    CheckpointType,
    HookEvent,
    Layer,
    Overlap,
    Role,
    RunStatus,
    Scope,
    Signature,
    TriggerType,
    UserRight,
)

T = TypeVar("T")


class Reply(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True, defer_build=True)


class Reference(Reply):
    id: str


class PageInfo(Reply):
    has_next_page: bool
    end_cursor: str | None


class Page(Reply, Generic[T]):
    """`total_count` is there if the list was asked for with `count`."""

    nodes: list[T]
    page_info: PageInfo
    total_count: int | None = None


class Tokens(Reply):
    input_tokens: int
    output_tokens: int
    reasoning_tokens: int
    total_tokens: int


class Memory(Reply):
    id: str
    text: str
    kind: str
    layer: Layer
    scope: Scope
    role: str | None
    speaker: str | None
    metadata: dict[str, Any] | None
    occurred_at: datetime
    superseded_at: datetime | None
    external_id: str | None
    pinned: bool = False
    level: Literal["USER", "GROUP", "AGENT", "RUN"] | None = None
    derived: bool = False
    confidence: float = 1
    tool_call_ids: list[str] = []
    expires_at: datetime | None = None
    access_count: int = 0
    version: int = 1
    name: str | None = None
    shared_by: str | None = None


class Remainder(Reply):
    """A run or a trigger that names an entity."""

    kind: str
    id: str


class WithHistory(Reply):
    history: list[Memory]


class Entity(Reply):
    id: str
    name: str
    type: str
    aliases: list[str]


class Revision(Reply):
    kind: Literal["REPLACES", "CORRECTS", "ADDS"]
    certain: bool
    text: str
    memory: Memory
    id: str | None = None
    confirmed: bool = False
    newer_text: str = ""
    newer: Memory | None = None


class MemoryDetails(Memory):
    masked_text: str
    entities: list[Entity]
    sources: list[Memory]
    superseded_by: Memory | None
    history: list[Memory]
    revises: list[Revision]
    revised_by: list[Revision] = []
    source: Memory | None = None


class ForgetEffect(Reply):
    """With no `remaining_text`, the memory goes whole."""

    memory: Memory
    remaining_text: str | None


class Relation(Reply):
    subject: Entity
    predicate: str
    object: Entity
    source: Memory
    current: bool


class EntityDetails(Entity):
    relations: list[Relation]
    memories: Page[Memory]
    same_as: list[str] = []


class User(Reply):
    id: str
    memory_count: int
    last_active_at: datetime | None


class Group(Reply):
    id: str
    member_count: int
    memory_count: int


class ThreadInfo(Reply):
    """`client.within(**info.scope).thread()` reads it."""

    scope: Scope
    turn_count: int
    last_turn_at: datetime | None


class Explanation(Reply):
    outcome: Literal[
        "SHOWN", "OUTRANKED", "BELOW_FLOOR", "REPEATS", "SUPERSEDED", "EXPIRED", "OUT_OF_SCOPE",
        "NOT_A_CANDIDATE", "NO_ROOM",
    ]  # fmt: skip
    detail: str
    rank: int | None
    score: float | None
    signals: dict[str, float] | None


class Hit(Reply):
    memory: Memory
    score: float
    signals: dict[str, float]


class ContextItem(Hit):
    """One that is `continued` carries on the one before it, with nothing between."""

    text: str
    reason: Literal["STANDING", "MATCH", "REPLACEMENT"] = "MATCH"
    continued: bool = False
    line: str = ""
    key: str = ""


class Context(Reply):
    """As a string it is the block, which is empty when nothing relevant is known."""

    text: str
    items: list[ContextItem]
    profile: str = ""
    omitted: int = 0

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        return bool(self.text)

    def joined(self) -> list[ContextItem]:
        """The items, with each long sentence or command whole in one."""
        whole: list[ContextItem] = []
        for item in self.items:
            if item.continued:
                whole[-1] = whole[-1].model_copy(update={"text": whole[-1].text + item.text})
            else:
                whole.append(item)
        return whole


class ProfileEntry(Reply):
    text: str
    category: Literal["INSTRUCTION", "CONSTRAINT", "PREFERENCE", "ATTRIBUTE"]
    source: Memory


class Section(Reply):
    name: str
    text: str


class Prompt(Reply):
    text: str
    sections: list[Section]

    def __str__(self) -> str:
        return self.text


class Thread(Reply):
    summary: Memory | None
    messages: list[Memory]
    tokens: int


class Compaction(Reply):
    wiped: bool
    marker: str | None
    threshold: float | None = None
    summary: Memory | None = None
    summarized_by: Literal["MODEL", "EXTRACTIVE"] | None = None
    usage: Tokens | None = None


class Wipe(Compaction):
    thread: Thread


class Agent(Reply):
    id: str
    name: str
    description: str | None
    system_prompt: str | None
    tools: list[str] | None
    model: str | None
    context_window: int | None


class Workflow(Reply):
    id: str
    name: str


class SavedWorkflow(Workflow):
    warnings: list[str]


class SavedAction(Reply):
    """A secret, and the values of headers, are never returned."""

    type: ActionType
    text: str | None
    url: str | None
    agent_id: str | None
    method: str | None
    header_names: list[str] | None
    body: Any
    seconds: float | None
    deadline_seconds: float | None


class SavedRetry(Reply):
    attempts: int
    gap_seconds: float


class SavedStep(Reply):
    name: str
    action: SavedAction
    when: str | None
    retry: SavedRetry | None
    for_each: str | None = None


class Hook(Reply):
    id: str
    workflow_id: str
    name: str | None
    event: HookEvent
    action: SavedAction
    steps: list[str] | None
    priority: int
    enabled: bool


class Delivery(Reply):
    id: str
    event: HookEvent
    status: Literal["PENDING", "DELIVERED", "FAILED"]
    attempts: int
    error: str | None
    usage: Tokens
    created_at: datetime
    run: Reference


class Schedule(Reply):
    cron: str | None
    timezone: str
    description: str
    next: list[datetime]
    parsed_by: Literal["CRON", "PATTERN", "MODEL"] | None = None


class TriggerStats(Reply):
    """A duration is in seconds."""

    runs: int
    successes: int
    errors: int
    cancelled: int
    missed: int
    skipped: int
    stopped: int
    success_rate: float | None
    last_run_at: datetime | None
    last_duration: float | None
    mean_duration: float | None
    max_duration: float | None


class Trigger(Reply):
    id: str
    enabled: bool
    schedule: Schedule | None
    next_fire_at: datetime | None
    path: str | None
    secret: str | None
    name: str | None = None
    user_id: str | None = None
    agent_id: str | None = None
    workflow: Workflow | None = None
    type: TriggerType = "SCHEDULE"
    overlap: Overlap = "ALLOW"
    signature: Signature = "STANDARD"
    text: str | None = None
    event: str | None = None
    input: Any = None
    created_at: datetime | None = None
    spent_at: datetime | None = None
    stats: TriggerStats | None = None
    user_from: str | None = None


class StepResult(Reply):
    name: str
    output: Any
    error: str | None
    skipped: bool = False
    attempt: int = 1
    index: int | None = None
    resumed_by: str | None = None
    usage: Tokens | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None


class Checkpoint(Reply):
    id: str
    type: CheckpointType
    text: str
    masked_text: str = ""
    created_at: datetime | None = None


class Run(Reply):
    """`client.within(**run.scope)` reads what earlier runs have learned."""

    id: str
    status: RunStatus
    attempt: int
    scope: Scope
    input: Any
    output: Any
    error: str | None
    steps: list[StepResult]
    waiting_for: str | None = None
    is_delayed: bool = False
    wakes_at: datetime | None = None
    usage: Tokens | None = None
    event: str | None = None
    depth: int = 0
    lapsed_at: list[datetime] = []
    scheduled_for: datetime | None = None
    created_at: datetime | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None


class Published(Reply):
    id: str
    text: str
    at: datetime
    late: bool
    read_at: datetime | None


class Notification(Published):
    run: Run


class RunDetails(Run):
    workflow: Workflow
    trigger: Reference | None
    checkpoints: list[Checkpoint]
    deliveries: list[Delivery]
    notifications: list[Published]
    entries: list[StepResult] = []


class WorkflowDetails(Workflow):
    description: str | None
    agent_id: str
    user_may: list[UserRight]
    steps: list[SavedStep]
    hooks: list[Hook]
    triggers: list[Trigger]
    last_run: Run | None
    newest_run: Run | None


class Key(Reply):
    role: Role
    scope: Scope | None
    id: str | None = None
    name: str | None = None
    created_at: datetime | None = None
    expires_at: datetime | None = None
    revoked_at: datetime | None = None


class NewKey(Reply):
    id: str
    secret: str = Field(repr=False)
    key: Key


@cache
def selection(type: Any) -> str:
    if type is Scope:
        return "{ " + " ".join(map(to_camel, Scope.__annotations__)) + " }"
    if fields := getattr(type, "model_fields", None):
        inner = (f"{to_camel(name)} {selection(each.annotation)}" for name, each in fields.items())
        return "{ " + " ".join(inner) + " }"
    return "".join(map(selection, get_args(type)))
