"""The schema's output types. Each mirrors a record of the service, and loads what is nested."""

from collections.abc import Awaitable, Callable
from dataclasses import asdict
from datetime import datetime
from typing import Generic, TypeVar

import strawberry
from strawberry.scalars import JSON

from graphsvc.api.context import Info
from graphsvc.api.inputs import Layer, Level, SectionName, Summarizer
from graphsvc.language import usage
from graphsvc.memory import packing, paging, records, wiping
from graphsvc.workflows.register import Listed, Listing

Node = TypeVar("Node")
Record = TypeVar("Record")


@strawberry.type(description="Pass endCursor as `after` for the next page.")
class PageInfo:
    has_next_page: bool
    end_cursor: str | None


@strawberry.type(description="One page of a list.")
class Connection(Generic[Node]):
    nodes: list[Node]
    page_info: PageInfo
    count: strawberry.Private[Callable[[], Awaitable[int]]]

    @strawberry.field(description="The length of the whole list.")
    async def total_count(self) -> int:
        return await self.count()


def connection(
    page: paging.Page[Record],
    convert: Callable[[Record], Node],
    count: Callable[[], Awaitable[int]],
) -> Connection[Node]:
    info = PageInfo(has_next_page=page.has_next, end_cursor=page.end_cursor)
    return Connection(nodes=list(map(convert, page.nodes)), page_info=info, count=count)


async def listed(
    listing: Listing[Listed], convert: Callable[[Listed], Node], first: int, after: str | None
) -> Connection[Node]:
    return connection(await listing.page(first, given(after)), convert, listing.count)


@strawberry.type(description="The ids that a memory carries.")
class Scope:
    user_id: str | None
    agent_id: str | None
    workflow_id: str | None
    thread_id: str | None
    run_id: str | None
    hai_id: str | None


@strawberry.type(description="A turn, a fact, or anything else that was stored.")
class Memory:
    id: strawberry.ID
    text: str
    layer: Layer
    kind: str
    level: Level
    role: str | None
    speaker: str | None
    tool_call_ids: list[str]
    metadata: JSON | None
    confidence: float
    occurred_at: datetime
    expires_at: datetime | None
    superseded_at: datetime | None
    external_id: str | None
    access_count: int = strawberry.field(description="How many blocks it has stood in.")
    derived: bool = strawberry.field(description="Made by the service, from its sources.")
    record: strawberry.Private[records.Memory]

    @classmethod
    def of(cls, record: records.Memory) -> "Memory":
        shared = {name: getattr(record, name) for name in _MEMORY_FIELDS}
        return cls(**shared, level=record.scope.level, record=record)

    @strawberry.field
    def scope(self) -> Scope:
        return Scope(**self.record.scope.ids)

    @strawberry.field(description="The entities that it mentions.")
    async def entities(self, info: Info) -> list["Entity"]:
        found = await info.context.load(info.context.catalog.mentioned, self.id)
        return list(map(Entity.of, found))

    @strawberry.field(
        description="The memories that it was drawn from, oldest first.",
        graphql_type=list["Memory"],
    )
    def sources(self, info: Info) -> "list[Memory] | Awaitable[list[Memory]]":
        # Most memories have none, and a plain list costs the executor far less than a coroutine.
        return self._load_sources(info) if self.derived else []

    async def _load_sources(self, info: Info) -> list["Memory"]:
        found = await info.context.load(info.context.catalog.sources, self.id)
        return list(map(Memory.of, found))

    @strawberry.field(description="The memory that took its place.")
    async def superseded_by(self, info: Info) -> "Memory | None":
        found = await info.context.load(info.context.catalog.successors, self.id)
        return next(map(Memory.of, found), None)


_MEMORY_FIELDS = Memory.__annotations__.keys() - {"level", "record"}


@strawberry.type(description="A person, place or thing. Each scope has its own.")
class Entity:
    id: strawberry.ID
    name: str
    type: str = strawberry.field(description="A spaCy label such as PERSON, or NAME, or THING.")

    @classmethod
    def of(cls, record: records.Entity) -> "Entity":
        return cls(id=strawberry.ID(record.id), name=record.name, type=record.type)

    @strawberry.field(description="Facts with it as subject or object, newest first.")
    async def relations(
        self, info: Info, first: int = 200, include_superseded: bool = False
    ) -> list["Relation"]:
        load = info.context.catalog.relations
        found = await info.context.load(load, self.id, first, include_superseded)
        return list(map(Relation.of, found))

    @strawberry.field(description="The memories that mention it, newest first.")
    async def memories(
        self, info: Info, first: int = 50, after: str | None = strawberry.UNSET
    ) -> Connection[Memory]:
        load, reads = info.context.load, info.context.catalog
        page = await load(reads.entity_memories, self.id, first, given(after))
        return connection(page, Memory.of, lambda: load(reads.entity_memory_counts, self.id))


@strawberry.type(description="A fact between two entities. `source` is the memory that stated it.")
class Relation:
    subject: Entity
    predicate: str
    object: Entity
    source: Memory
    current: bool

    @classmethod
    def of(cls, record: records.Relation) -> "Relation":
        return cls(
            subject=Entity.of(record.subject),
            predicate=record.predicate,
            object=Entity.of(record.object),
            source=Memory.of(record.source),
            current=record.current,
        )


@strawberry.type(description="A search result. Its signals, by name, add up to its score.")
class Hit:
    memory: Memory
    score: float
    signals: JSON


@strawberry.type(description="One line of a block. `text` is the excerpt, less its label.")
class ContextItem:
    text: str
    score: float
    record: strawberry.Private[records.Memory]

    @strawberry.field
    def memory(self) -> Memory:
        return Memory.of(self.record)


@strawberry.type(description="A memory block. Empty when nothing relevant is known.")
class Context:
    text: str
    items: list[ContextItem]

    @classmethod
    def of(cls, block: packing.Block) -> "Context":
        items = [ContextItem(text=i.text, score=i.score, record=i.memory) for i in block.items]
        return cls(text=block.text, items=items)


@strawberry.type(description="One part of a prompt.")
class Section:
    name: SectionName
    text: str


@strawberry.type(description="A system block: its sections, with a blank line between them.")
class Prompt:
    text: str
    sections: list[Section]
    context: Context


@strawberry.type(
    description="A thread's live turns, oldest first, and an estimate of their tokens."
)
class Thread:
    summary: Memory | None = strawberry.field(description="Null until the thread is summarised.")
    messages: list[Memory]
    tokens: int

    @classmethod
    def of(cls, record: records.Thread) -> "Thread":
        summary = Memory.of(record.summary) if record.summary else None
        messages = list(map(Memory.of, record.messages))
        return cls(summary=summary, messages=messages, tokens=record.tokens)


@strawberry.type(description="reasoningTokens is a part of outputTokens. The total is in plus out.")
class Usage:
    input_tokens: int
    output_tokens: int
    reasoning_tokens: int
    total_tokens: int

    @classmethod
    def of(cls, record: usage.Usage) -> "Usage":
        return cls(**asdict(record), total_tokens=record.total_tokens)


@strawberry.type(description="What Safe Wipe did. marker and summary are null unless it wiped.")
class Wipe:
    wiped: bool
    marker: str | None
    threshold: float
    summary: Memory | None
    summarized_by: Summarizer | None
    thread: Thread
    usage: Usage

    @classmethod
    def of(cls, record: wiping.Wipe) -> "Wipe":
        wiped, thread = record.summarized_by is not None, Thread.of(record.thread)
        return cls(
            wiped=wiped,
            marker=wiping.MARKER if wiped else None,
            threshold=record.threshold,
            summary=thread.summary if wiped else None,
            summarized_by=record.summarized_by,
            thread=thread,
            usage=Usage.of(record.usage),
        )


def given(argument: Node | None) -> Node | None:
    """An optional argument, with an absent one as None."""
    return None if argument is strawberry.UNSET else argument
