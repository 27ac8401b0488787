"""What the client gives back. Each model's fields are also what it asks the service for."""

from datetime import datetime
from functools import cache
from typing import Any, Generic, Literal, TypeVar, get_args

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from graphsvc.client.inputs import CheckpointType, Layer, Scope

T = TypeVar("T")


class Reply(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True, defer_build=True)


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


class WithHistory(Reply):
    history: list[Memory]


class Entity(Reply):
    id: str
    name: str
    type: str
    aliases: list[str]


class User(Reply):
    id: str
    memory_count: int
    last_active_at: datetime | None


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


class Context(Reply):
    """As a string it is the block, which is empty when nothing relevant is known."""

    text: str
    items: list[ContextItem]

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        return bool(self.text)

    def joined(self) -> list[ContextItem]:
        """The items, with each long command or rule whole in one."""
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


class Wipe(Compaction):
    thread: Thread


class PageInfo(Reply):
    has_next_page: bool
    end_cursor: str | None


class Page(Reply, Generic[T]):
    nodes: list[T]
    page_info: PageInfo


class Workflow(Reply):
    id: str
    name: str


class Schedule(Reply):
    cron: str | None
    timezone: str
    description: str
    next: list[datetime]


class Trigger(Reply):
    id: str
    enabled: bool
    schedule: Schedule | None
    next_fire_at: datetime | None
    path: str | None
    secret: str | None
    name: str | None = None
    user_id: str | None = None
    spent_at: datetime | None = None


class StepResult(Reply):
    name: str
    output: Any
    error: str | None
    skipped: bool = False


class Checkpoint(Reply):
    id: str
    type: CheckpointType
    text: str


class Run(Reply):
    """`client.within(**run.scope)` reads what earlier runs have learned."""

    id: str
    status: Literal["PENDING", "RUNNING", "WAITING", "SUCCESS", "ERROR", "CANCELLED"]
    attempt: int
    scope: Scope
    input: Any
    output: Any
    error: str | None
    steps: list[StepResult]
    waiting_for: str | None = None


class Key(Reply):
    role: Literal["READER", "WRITER", "ADMIN"]
    scope: Scope | None


@cache
def selection(type: Any) -> str:
    if type is Scope:
        return "{ " + " ".join(map(to_camel, Scope.__annotations__)) + " }"
    if fields := getattr(type, "model_fields", None):
        inner = (f"{to_camel(name)} {selection(each.annotation)}" for name, each in fields.items())
        return "{ " + " ".join(inner) + " }"
    return "".join(map(selection, get_args(type)))
