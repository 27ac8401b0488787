"""The schema's output types. Each mirrors a record of the service, and loads what is nested."""

from collections.abc import Awaitable, Callable
from dataclasses import asdict
from datetime import datetime
from typing import Any, Generic, TypeVar

import strawberry
from strawberry.scalars import JSON

from graphsvc.api.context import Info
from graphsvc.api.graphql.fields import about
from graphsvc.api.graphql.types.memory_inputs import Layer, Level, SectionName, Summarizer
from graphsvc.language.models import usage
from graphsvc.memory import paging, records
from graphsvc.memory.context import packing
from graphsvc.memory.lifecycle import safe_wipe
from graphsvc.workflows.repository import Listed, Listing

Node = TypeVar("Node")
Record = TypeVar("Record")


@strawberry.type(description="Pass endCursor as `after` for the next page.")
class PageInfo:
    has_next_page: bool = about("Whether more items follow.")
    has_previous_page: bool = about("Always false, since lists page only forwards.")
    start_cursor: str | None = about("The first item's cursor. Null if the page is empty.")
    end_cursor: str | None = about("The last item's cursor. Null if the page is empty.")


@strawberry.type(description="An item of a page, with its place.")
class Edge(Generic[Node]):
    node: Node = about("The item.")
    cursor: str = about("Pass it as `after` for what follows this item.")


@strawberry.type(description="One page of a list.")
class Connection(Generic[Node]):
    nodes: list[Node] = about("The items of this page.")
    page_info: PageInfo = about("Where the next page starts.")
    page: strawberry.Private[paging.Page[Any]]
    count: strawberry.Private[Callable[[], Awaitable[int]]]

    @strawberry.field(description="The same items as nodes, each with its cursor.")
    def edges(self) -> list[Edge[Node]]:
        pairs = zip(self.nodes, self.page.nodes, strict=True)
        return [Edge(node=node, cursor=self.page.cursor(record)) for node, record in pairs]

    @strawberry.field(description="The length of the whole list.")
    async def total_count(self) -> int:
        return await self.count()


def connection(
    page: paging.Page[Record],
    convert: Callable[[Record], Node],
    count: Callable[[], Awaitable[int]],
) -> Connection[Node]:
    info = PageInfo(
        has_next_page=page.has_next,
        has_previous_page=False,
        start_cursor=next(map(page.cursor, page.nodes), None),
        end_cursor=page.end_cursor,
    )
    return Connection(nodes=list(map(convert, page.nodes)), page_info=info, page=page, count=count)


async def listed(
    listing: Listing[Listed], convert: Callable[[Listed], Node], first: int, after: str | None
) -> Connection[Node]:
    return connection(await listing.page(first, given(after)), convert, listing.count)


@strawberry.type(description="The ids that a memory carries.")
class Scope:
    user_id: str | None = about("The person, such as an account id or a wallet.")
    agent_id: str | None = about("The agent. With no user, it is shared by all the agent's users.")
    workflow_id: str | None = about("The workflow, whose runs share their lessons.")
    thread_id: str | None = about("One conversation.")
    run_id: str | None = about("One run, which is also a thread if none is named.")
    hai_id: str | None = about(
        "A local installation. It must be equal on both sides, even when absent."
    )


@strawberry.type(description="A turn, a fact, or anything else that was stored.")
class Memory:
    id: strawberry.ID = about("For `memory`, `forget` and `supersedes`.")
    text: str = about("The words, whole.")
    layer: Layer = about("Where it is kept.")
    kind: str = about("A label to filter by, such as fact, preference or turn.")
    level: Level = about("How widely it is seen, which follows from its scope.")
    role: str | None = about("Who took the turn: user, assistant, tool or system.")
    speaker: str | None = about('The name that "I" stands for.')
    tool_call_ids: list[str] = about("Turns that share one of these stay together in a Safe Wipe.")
    metadata: JSON | None = about("A JSON object of your own, which filters can compare.")
    confidence: float = about("From 0 to 1. Lower ranks lower.")
    occurred_at: datetime = about("When it was said, or else when it was stored.")
    expires_at: datetime | None = about("From then on it is never returned.")
    superseded_at: datetime | None = about(
        "When a later memory took its place. Null while it is current."
    )
    external_id: str | None = about("Your own id for it.")
    access_count: int = about("How many blocks it has stood in.")
    derived: bool = about("Made by the service, from its sources.")
    record: strawberry.Private[records.Memory]

    @classmethod
    def of(cls, record: records.Memory) -> "Memory":
        shared = {name: getattr(record, name) for name in _MEMORY_FIELDS}
        return cls(**shared, level=record.scope.level, record=record)

    @strawberry.field(description="The ids that it carries.")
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
    id: strawberry.ID = about("The same for as long as a memory mentions it.")
    name: str = about("The person, place or thing, in words.")
    type: str = about("A spaCy label such as PERSON, or NAME, or THING.")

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


@strawberry.type(description="A fact between two entities.")
class Relation:
    subject: Entity = about("Who or what the fact is about.")
    predicate: str = about("The verb, with any preposition or denial.")
    object: Entity = about("What the predicate leads to.")
    source: Memory = about("The memory that stated it.")
    current: bool = about("False once that memory has been superseded.")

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
    memory: Memory = about("What was found.")
    score: float = about("Higher is better. It compares only within one question.")
    signals: JSON = about("Each signal's share of the score, by name.")


@strawberry.type(description="One line of a block.")
class ContextItem:
    text: str = about("The excerpt, less its label.")
    line: str = about("As it stands in the block, with its date and speaker.")
    score: float = about("Higher is better. It compares only within one question.")
    signals: JSON = about("Each signal's share of the score, by name.")
    record: strawberry.Private[records.Memory]

    @strawberry.field(description="The memory that it was cut from.")
    def memory(self) -> Memory:
        return Memory.of(self.record)


@strawberry.type(description="A memory block. Empty when nothing relevant is known.")
class Context:
    text: str = about("The block, to put into a prompt as it is.")
    items: list[ContextItem] = about("Its lines, each with its memory.")

    @classmethod
    def of(cls, block: packing.Block) -> "Context":
        items = [
            ContextItem(
                text=i.text, line=i.line, score=i.score, signals=JSON(i.signals), record=i.memory
            )
            for i in block.items
        ]
        return cls(text=block.text, items=items)


@strawberry.type(description="One part of a prompt.")
class Section:
    name: SectionName = about("Which part it is.")
    text: str = about("Its words, as they stand in the prompt.")


@strawberry.type(description="A system block: its sections, with a blank line between them.")
class Prompt:
    text: str = about("To send as the system message.")
    sections: list[Section] = about("Those that are present, in order.")
    context: Context = about("The memory block that is in it.")


@strawberry.type(
    description="A thread's live turns, oldest first, and an estimate of their tokens."
)
class Thread:
    summary: Memory | None = about("Null until the thread is summarised.")
    messages: list[Memory] = about("The turns since the summary, oldest first.")
    tokens: int = about("Of the summary and the messages, at four bytes a token.")

    @classmethod
    def of(cls, record: records.Thread) -> "Thread":
        summary = Memory.of(record.summary) if record.summary else None
        messages = list(map(Memory.of, record.messages))
        return cls(summary=summary, messages=messages, tokens=record.tokens)


@strawberry.type(description="Tokens that a model took and gave.")
class Usage:
    input_tokens: int = about("Sent to the model.")
    output_tokens: int = about("Written by the model, its reasoning included.")
    reasoning_tokens: int = about("The part of the output that was reasoning.")
    total_tokens: int = about("Input plus output.")

    @classmethod
    def of(cls, record: usage.Usage) -> "Usage":
        return cls(**asdict(record), total_tokens=record.total_tokens)


@strawberry.type(description="What Safe Wipe did. marker and summary are null unless it wiped.")
class Wipe:
    wiped: bool = about("Whether any turns were summarised.")
    marker: str | None = about("The line to show the model before the summary.")
    threshold: float = about("The share of the window above which it acts.")
    summary: Memory | None = about("At most 200 words, for all turns but the live ones.")
    summarized_by: Summarizer | None = about("What wrote the summary.")
    thread: Thread = about("As it is now.")
    usage: Usage = about("What the chat model spent on the summary.")

    @classmethod
    def of(cls, record: safe_wipe.Wipe) -> "Wipe":
        wiped, thread = record.summarized_by is not None, Thread.of(record.thread)
        return cls(
            wiped=wiped,
            marker=safe_wipe.MARKER if wiped else None,
            threshold=record.threshold,
            summary=thread.summary if wiped else None,
            summarized_by=record.summarized_by,
            thread=thread,
            usage=Usage.of(record.usage),
        )


def given(argument: Node | None) -> Node | None:
    """An optional argument, with an absent one as None."""
    return None if argument is strawberry.UNSET else argument
