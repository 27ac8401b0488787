"""The input and output types of memories, and of their entities and relations."""

import asyncio
from collections.abc import Awaitable
from datetime import datetime

import strawberry
from strawberry import UNSET
from strawberry.scalars import JSON

from graphsvc.api.context import Info
from graphsvc.api.graphql.fields import about, given, given_fields
from graphsvc.api.graphql.types.pagination import Connection, connection
from graphsvc.api.graphql.types.scopes import Level, Scope
from graphsvc.language.statements.standing import Standing
from graphsvc.language.text.secrets import masked
from graphsvc.memory import inputs, records

RevisionKind = records.RevisionKind
strawberry.enum(
    RevisionKind,
    name="RevisionKind",
    description="CORRECTS means that the earlier statement was a mistake.",
)
Layer = records.Layer
strawberry.enum(Layer, description="Where a memory is kept. Ranking prefers some layers slightly.")


@strawberry.input(description="Something to remember.")
class MemoryInput:
    text: str = about("The full text.")
    layer: Layer = about("Where it is kept.", Layer.GRAPH)
    kind: str = about("A label to filter by, such as fact, preference or turn.", "fact")
    metadata: JSON | None = about("A JSON object of your own, which filters can compare.", UNSET)
    confidence: float = about("From 0 to 1. A lower value lowers its rank.", 1.0)
    occurred_at: datetime | None = about("When it was said, or else when it was stored.", UNSET)
    expires_at: datetime | None = about("From then on it is never returned.", UNSET)
    external_id: str | None = about("Your own id for it.", UNSET)
    supersedes: strawberry.ID | None = about(
        "The id of a memory in this scope that it replaces.", UNSET
    )
    pinned: bool = about("Keeps it in every block of its scope, whatever is asked.", False)
    name: str | None = about(
        "Names a document. Remembering under that name in that scope again supersedes it, and its "
        "lines say which document they are from.",
        UNSET,
    )
    shared: bool = about("Stores it for the scope's group, as said by the scope's user.", False)

    def value(self) -> records.NewMemory:
        return records.NewMemory(**given_fields(self))


@strawberry.input(description="One message. A thread stores each externalId once.")
class TurnInput:
    text: str = about("The full text.")
    role: str = about("Who took the turn: user, assistant, tool or system.", "user")
    speaker: str | None = about('The name that "I" stands for.', UNSET)
    tool_call_ids: list[str] | None = about(
        "Turns that share one of these stay together in a Safe Wipe.", UNSET
    )
    metadata: JSON | None = about("A JSON object of your own, which filters can compare.", UNSET)
    occurred_at: datetime | None = about("When it was said, or else when it was stored.", UNSET)
    external_id: str | None = about("Your own id for it.", UNSET)
    stands: bool = about(
        "False for a speaker who is not the user. Their limits and instructions are then found "
        "like any other words, and are in no profile.",
        True,
    )
    shared: bool = about(
        "Also gives the scope's group a copy, whose lines say who said it. Editing or forgetting "
        "the turn erases the copy.",
        False,
    )

    def value(self) -> records.NewTurn:
        fields = given_fields(self)
        standing = None if fields.pop("stands") else Standing.NONE.name
        return records.NewTurn(**fields, standing=standing)


@strawberry.input(description="A memory from another store.")
class ImportedMemoryInput:
    external_id: str = about("Its id there.")
    text: str = about("The full text.")
    metadata: JSON | None = about("Its `replaced_by` is the externalId of its successor.", UNSET)
    occurred_at: datetime | None = about("When it was last changed there.", UNSET)
    expires_at: datetime | None = about("From then on it is never returned.", UNSET)
    superseded_at: datetime | None = about("When it was replaced, if it was.", UNSET)

    def value(self) -> records.NewMemory:
        return records.NewMemory(**given_fields(self))


@strawberry.input(description="Which memories count. All that is given must hold.")
class MemoryFilter:
    layers: list[Layer] | None = about("Any of these layers.", UNSET)
    kinds: list[str] | None = about("Any of these kinds.", UNSET)
    metadata: JSON | None = about("An object. Each of its keys must have that value.", UNSET)
    since: datetime | None = about("Occurred at this time or later.", UNSET)
    until: datetime | None = about("Occurred at this time or earlier.", UNSET)
    as_of: datetime | None = about("What held at this time.", UNSET)


@strawberry.type(description="A turn, a fact, or anything else that was stored.")
class Memory:
    id: strawberry.ID = about("For `memory`, `forget` and `supersedes`.")
    text: str = about("The full text.")
    layer: Layer = about("Where it is kept.")
    kind: str = about("A label to filter by, such as fact, preference or turn.")
    level: Level = about("How widely it is seen, which follows from its scope.")
    role: str | None = about("Who took the turn: user, assistant, tool or system.")
    speaker: str | None = about('The name that "I" stands for.')
    tool_call_ids: list[str] = about("Turns that share one of these stay together in a Safe Wipe.")
    metadata: JSON | None = about("A JSON object of your own, which filters can compare.")
    confidence: float = about("From 0 to 1. A lower value lowers its rank.")
    occurred_at: datetime = about("When it was said, or else when it was stored.")
    expires_at: datetime | None = about("From then on it is never returned.")
    superseded_at: datetime | None = about(
        "When a later memory took its place. Null while it is current."
    )
    external_id: str | None = about("Your own id for it.")
    access_count: int = about("How many blocks have shown it.")
    derived: bool = about("Made by the service, from its sources.")
    pinned: bool = about("It is in every block of its scope, whatever is asked.")
    version: int = about("It starts at 1, and each change raises it. For `expectedVersion`.")
    name: str | None = about("Set if it is a document. Its earlier versions are its `history`.")
    shared_by: str | None = about("The user who shared it with the group.")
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
        found = await info.context.load(info.context.memories.mentioned, self.id)
        return list(map(Entity.of, found))

    @strawberry.field(
        description="The memories that it was drawn from, oldest first.",
        graphql_type=list["Memory"],
    )
    def sources(self, info: Info) -> "list[Memory] | Awaitable[list[Memory]]":
        # Most memories have none, and a plain list costs the executor far less than a coroutine.
        return self._load_sources(info) if self.derived else []

    async def _load_sources(self, info: Info) -> list["Memory"]:
        found = await info.context.load(info.context.memories.sources, self.id)
        return list(map(Memory.of, found))

    @strawberry.field(description="The memory that took its place.")
    async def superseded_by(self, info: Info) -> "Memory | None":
        found = await info.context.load(info.context.memories.successors, self.id)
        return next(map(Memory.of, found), None)

    @strawberry.field(
        description="Earlier versions, and what this superseded, the latest first. At most 200."
    )
    async def history(self, info: Info) -> list["Memory"]:
        found = await info.context.load(info.context.memories.history, self.id)
        return list(map(Memory.of, found))

    @strawberry.field(description="The earlier statements that it replaces, corrects or adds to.")
    async def revises(self, info: Info) -> list["Revision"]:
        found = await info.context.load(info.context.memories.revisions, self.id)
        return list(map(Revision.of, found))

    @strawberry.field(description="The later statements that replace, correct or add to its own.")
    async def revised_by(self, info: Info) -> list["Revision"]:
        found = await info.context.load(info.context.memories.revised_by, self.id)
        return list(map(Revision.of, found))

    @strawberry.field(description="For a derived fact, the first of its `sources`.")
    async def source(self, info: Info) -> "Memory | None":
        is_fact = self.derived and self.kind == "fact"
        return next(iter(await self._load_sources(info)), None) if is_fact else None

    @strawberry.field(description="The words to give a model: with secrets masked, if that is on.")
    async def masked_text(self, info: Info) -> str:
        masks = info.context.app.settings.mask_secrets
        return await asyncio.to_thread(masked, self.record.safe_text) if masks else self.text


_MEMORY_FIELDS = Memory.__annotations__.keys() - {"level", "record"}


@strawberry.type(description="What a memory does to an earlier statement.")
class Revision:
    id: strawberry.ID | None = about(
        "For confirmRevision and removeRevision. Null if a fact was superseded, which is no link."
    )
    kind: RevisionKind = about("Whether it replaces, corrects or adds to it.")
    certain: bool = about("Whether the link is sure, so the earlier is labelled as changed.")
    confirmed: bool = about("Whether a person has said that it is right.")
    text: str = about("The earlier statement's words.")
    memory: Memory = about("The memory that has them.")
    newer_text: str = about("The later statement's words.")
    newer: Memory = about("The memory that has those.")

    @classmethod
    def of(cls, record: records.Revised) -> "Revision":
        return cls(
            id=strawberry.ID(str(record.place)) if record.is_link else None,
            kind=record.kind,
            certain=record.certain,
            confirmed=record.confirmed,
            text=record.memory.text[slice(*record.span)],
            memory=Memory.of(record.memory),
            newer_text=record.newer.text[slice(*record.newer_span)],
            newer=Memory.of(record.newer),
        )


@strawberry.type(description="What `forget` would do to one memory.")
class ForgetEffect:
    memory: Memory = about("As it is now.")
    remaining_text: str | None = about(
        "What is left once the sentences that state a fact are cut out. Null if it is erased."
    )


@strawberry.type(description="Something that names an entity, and that `forgetEntity` leaves.")
class Remainder:
    kind: str = about("A run or a trigger.")
    id: strawberry.ID = about("For `deleteRun`, `updateTrigger` or `deleteTrigger`.")


@strawberry.type(description="Someone who has memories.")
class User:
    id: strawberry.ID = about("Their userId.")
    memory_count: int = about("The memories that this key can read, including derived ones.")
    last_active_at: datetime | None = about("The time of their latest turn or note.")

    @classmethod
    def of(cls, record: records.UserInfo) -> "User":
        id, count = strawberry.ID(record.id), record.memory_count
        return cls(id=id, memory_count=count, last_active_at=record.last_active_at)


@strawberry.type(description="A team, a household or a customer's organisation.")
class Group:
    id: strawberry.ID = about("Its groupId.")
    member_count: int = about("The users who have memories in it, of those that this key can see.")
    memory_count: int = about("How many turns, notes and documents all its members can see.")

    @classmethod
    def of(cls, record: records.GroupInfo) -> "Group":
        id, members = strawberry.ID(record.id), record.member_count
        return cls(id=id, member_count=members, memory_count=record.memory_count)


@strawberry.type(description="A person, place or thing. Each scope has its own.")
class Entity:
    id: strawberry.ID = about("The same for as long as a memory mentions it.")
    name: str = about("The person, place or thing, in words.")
    type: str = about("A spaCy label such as PERSON, or NAME, or THING.")
    aliases: list[str] = about('Its other names, such as a nickname or "my sister".')

    @classmethod
    def of(cls, record: records.Entity) -> "Entity":
        return cls(
            id=strawberry.ID(record.id),
            name=record.name,
            type=record.type,
            aliases=list(record.aliases),
        )

    @strawberry.field(description="The ids that it has in its user's other scopes.")
    async def same_as(self, info: Info) -> list[strawberry.ID]:
        found = await info.context.load(info.context.memories.same_entities, self.id)
        return list(map(strawberry.ID, found))

    @strawberry.field(description="Facts with it as subject or object, newest first.")
    async def relations(
        self, info: Info, first: int = 200, include_superseded: bool = False
    ) -> list["Relation"]:
        load = info.context.memories.relations
        found = await info.context.load(load, self.id, first, include_superseded)
        return list(map(Relation.of, found))

    @strawberry.field(description="The memories that mention it, newest first.")
    async def memories(
        self, info: Info, first: int = 50, after: str | None = strawberry.UNSET
    ) -> Connection[Memory]:
        load, reads = info.context.load, info.context.memories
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


def filter_of(given: MemoryFilter | None) -> inputs.Filter:
    return inputs.Filter(**given_fields(given))
