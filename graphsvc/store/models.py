"""The graph's nodes and relations. Every write is checked against these as it is deflated.

The constraints and indexes are in `schema/`, since neomodel cannot express most of them. Queries
go through `Database`, since neomodel's own neither retry nor carry bookmarks.
"""

from neomodel import (
    ArrayProperty,
    AsyncRelationshipTo,
    AsyncStructuredNode,
    AsyncStructuredRel,
    BooleanProperty,
    DateTimeNeo4jFormatProperty,
    FloatProperty,
    IntegerProperty,
    JSONProperty,
    StringProperty,
)
from neomodel.properties import Property, validator

from graphsvc.store.mapping import Projection


class BytesProperty(Property[bytes]):
    @validator
    def inflate(self, value: bytes) -> bytes:
        return bytes(value)

    @validator
    def deflate(self, value: bytes) -> bytes:
        return bytes(value)


class Relates(AsyncStructuredRel):
    """`at` is where the object stands in the text of the memory that states it."""

    at = IntegerProperty()
    predicate = StringProperty(required=True)
    memory_id = StringProperty(required=True, db_property="memoryId")


class DerivedFrom(AsyncStructuredRel):
    """`start` and `end` give the span of the source's text that a fact was read from."""

    start = IntegerProperty()
    end = IntegerProperty()


class Mentions(AsyncStructuredRel):
    """`names` are the memory's own for the entity, which loses a name with the last to use it."""

    names = ArrayProperty(StringProperty())


class Revises(AsyncStructuredRel):
    """A statement of the newer memory may replace, correct or add to `start`..`end` of the older.

    `chance` is the link's score, which format 4's rules did not give. It `retires` that statement
    if it is certain and no addition. A chain of changes goes on by the one relation `inChain` whose
    `start` is the `newerStart` of the step before. A person may have `confirmed` it.
    """

    kind = StringProperty(required=True)
    confirmed = BooleanProperty()
    chance = FloatProperty()
    certain = BooleanProperty(required=True)
    retires = BooleanProperty(required=True)
    in_chain = BooleanProperty(required=True, db_property="inChain")
    start = IntegerProperty(required=True)
    end = IntegerProperty(required=True)
    newer_start = IntegerProperty(required=True, db_property="newerStart")
    newer_end = IntegerProperty(required=True, db_property="newerEnd")


class DoesNotRevise(AsyncStructuredRel):
    """A person has removed the link to this span of the older memory."""

    start = IntegerProperty(required=True)
    end = IntegerProperty(required=True)


class Supersedes(AsyncStructuredRel):
    """One that is `given` is a caller's choice."""

    given = BooleanProperty()


class Store(AsyncStructuredNode):
    name = StringProperty(required=True)
    format = IntegerProperty(required=True)
    embedding_model = StringProperty(required=True, db_property="embeddingModel")
    dimensions = IntegerProperty(required=True)
    # The vector of one fixed text, by the model as it was when the graph first ran with it.
    probe = ArrayProperty(FloatProperty())
    # The reader's version, and the mark of that and the embedding model together.
    reader = StringProperty()
    read_by = StringProperty(db_property="readBy")
    # While memories after this id may have another mark.
    backfilled_up_to = StringProperty(db_property="backfilledUpTo")


class Lock(AsyncStructuredNode):
    stripe = IntegerProperty(required=True)
    taken_at = IntegerProperty(db_property="takenAt")


class User(AsyncStructuredNode):
    uid = StringProperty(required=True, db_property="id")


class Group(AsyncStructuredNode):
    uid = StringProperty(required=True, db_property="id")


class Agent(AsyncStructuredNode):
    """Has no name until it is saved."""

    uid = StringProperty(required=True, db_property="id")
    name = StringProperty()
    description = StringProperty()
    system_prompt = StringProperty(db_property="systemPrompt")
    tools = ArrayProperty(StringProperty())
    model = StringProperty()
    context_window = IntegerProperty(db_property="contextWindow")


class _Scoped(AsyncStructuredNode):
    __abstract_node__ = True

    user_id = StringProperty(db_property="userId")
    agent_id = StringProperty(db_property="agentId")
    workflow_id = StringProperty(db_property="workflowId")
    thread_id = StringProperty(db_property="threadId")
    run_id = StringProperty(db_property="runId")
    hai_id = StringProperty(db_property="haiId")
    group_id = StringProperty(db_property="groupId")


class Scope(_Scoped):
    """The ids that a write was made under. `stripe` names the lock that guards its memories."""

    key = StringProperty(required=True)
    stripe = IntegerProperty(required=True)

    user = AsyncRelationshipTo(User, "OF_USER")
    group = AsyncRelationshipTo(Group, "OF_GROUP")
    agent = AsyncRelationshipTo(Agent, "OF_AGENT")


class Tombstone(_Scoped):
    """The external id of a forgotten memory, after the key of its thread or else of its scope."""

    key = StringProperty(required=True)


class ApiKey(_Scoped):
    """`hash` is the SHA-256 of its secret. With no ids, it has no scope."""

    uid = StringProperty(required=True, db_property="id")
    hash = StringProperty(required=True)
    name = StringProperty(required=True)
    role = StringProperty(required=True)
    created_at = DateTimeNeo4jFormatProperty(required=True, db_property="createdAt")
    expires_at = DateTimeNeo4jFormatProperty(db_property="expiresAt")
    revoked_at = DateTimeNeo4jFormatProperty(db_property="revokedAt")


class Thread(AsyncStructuredNode):
    """`length` counts every turn ever added, so a position is never used twice.

    `liveTokens` is the size of its live turns, and none of those is before `liveFrom`. Both only
    save reading the turns, so whatever makes one wrong removes it, and an export has neither.
    """

    key = StringProperty(required=True)
    name = StringProperty()
    length = IntegerProperty(default=0)
    live_tokens = IntegerProperty(db_property="liveTokens")
    live_from = IntegerProperty(db_property="liveFrom")


class Entity(AsyncStructuredNode):
    """`terms` are those of all its names. One that the backfill has yet to reach has none."""

    uid = StringProperty(required=True, db_property="id")
    key = StringProperty(required=True)
    scope_key = StringProperty(required=True, db_property="scopeKey")
    name = StringProperty(required=True)
    folded = StringProperty(required=True)
    first_word = StringProperty(required=True, db_property="firstWord")
    type = StringProperty(required=True)
    aliases = ArrayProperty(StringProperty())
    folded_aliases = ArrayProperty(StringProperty(), db_property="foldedAliases")
    terms = StringProperty()

    relates = AsyncRelationshipTo("Entity", "RELATES", model=Relates)


class Statement(AsyncStructuredNode):
    """A part of a memory's text that is found on its own: one that may last, or one of a long text.

    `position` is its row in the memory's packed statements, and `start` and `end` its place in the
    text. `standing` names its class, or is NONE, and `priority` orders those of one class.
    """

    position = IntegerProperty(required=True)
    text = StringProperty(required=True)
    start = IntegerProperty(required=True)
    end = IntegerProperty(required=True)
    standing = StringProperty(required=True)
    priority = FloatProperty()
    scope_key = StringProperty(required=True, db_property="scopeKey")
    embedding = ArrayProperty(FloatProperty())


class Version(AsyncStructuredNode):
    """A memory's text and metadata as they were until an update. The first is at `position` 1."""

    position = IntegerProperty(required=True)
    text = StringProperty(required=True)
    metadata = JSONProperty(ensure_ascii=False)
    replaced_at = DateTimeNeo4jFormatProperty(required=True, db_property="replacedAt")


class _QueryOnly(AsyncStructuredNode):
    """The properties of a memory that only indexes, queries and ranking read.

    The vector index can filter only on values that are set, so `validUntil`, in milliseconds, is
    far in the future where there is no end, and 0 for a turn that is all boilerplate. A
    `standalone` memory is neither a turn nor a fact that was extracted from one. The three
    `statement` properties are a `memory.statement_table.StatementTable`. One whose `readBy` is not
    the Store's is still to be read again. A role play goes on for `pretenceLeft` more turns.
    """

    __abstract_node__ = True

    level = StringProperty(required=True)
    scope_key = StringProperty(required=True, db_property="scopeKey")
    fingerprint = StringProperty(required=True)
    embedding = ArrayProperty(FloatProperty())
    quantized = BytesProperty(required=True, db_property="sketch")
    terms = StringProperty(required=True)
    statement_rows = BytesProperty(db_property="statementRows")
    statement_terms = BytesProperty(db_property="statementTerms")
    statement_vectors = BytesProperty(db_property="statementVectors")
    tags = ArrayProperty(StringProperty())
    standalone = BooleanProperty(required=True)
    traits = IntegerProperty(required=True)
    day = IntegerProperty(required=True)
    valid_until = IntegerProperty(required=True, db_property="validUntil")
    created_at = DateTimeNeo4jFormatProperty(required=True, db_property="createdAt")
    accessed_at = DateTimeNeo4jFormatProperty(db_property="accessedAt")
    edited_at = DateTimeNeo4jFormatProperty(db_property="editedAt")
    read_by = StringProperty(db_property="readBy")
    pretence_left = IntegerProperty(db_property="pretenceLeft")

    # While a turn is queued for the chat model: when it is next due, in milliseconds.
    consolidate_at = IntegerProperty(db_property="consolidateAt")
    consolidate_attempts = IntegerProperty(db_property="consolidateAttempts")


class Memory(_Scoped, _QueryOnly):
    """Its ids are those it carries, which for a user's turn are fewer than it was recorded in.

    Each property here is read back, into the field of that name on `memory.records.Memory`.
    """

    uid = StringProperty(required=True, db_property="id")
    text = StringProperty(required=True)
    kind = StringProperty(required=True)
    layer = StringProperty(required=True)
    derived = BooleanProperty(default=False)
    pinned = BooleanProperty(default=False)
    metadata = JSONProperty(ensure_ascii=False)
    confidence = FloatProperty(required=True)
    external_id = StringProperty(db_property="externalId")
    access_count = IntegerProperty(default=0, db_property="accessCount")
    # The deduplication key. A write with the identity of a stored memory merges with it.
    identity = StringProperty()
    # Each update raises it. A memory that has none is at 1.
    version = IntegerProperty()
    # A document's. Of a scope's memories with one name, only the latest is not superseded.
    name = StringProperty()
    # The user who shared it with the group. A shared turn is a COPY_OF one of theirs.
    shared_by = StringProperty(db_property="sharedBy")

    # Times are in UTC, so that equal instants are equal. The offset, in seconds, is the caller's.
    occurred_at = DateTimeNeo4jFormatProperty(required=True, db_property="occurredAt")
    utc_offset = IntegerProperty(required=True, db_property="utcOffset")
    expires_at = DateTimeNeo4jFormatProperty(db_property="expiresAt")
    superseded_at = DateTimeNeo4jFormatProperty(db_property="supersededAt")

    # Only a turn has these, except that a shared note has a speaker.
    role = StringProperty()
    speaker = StringProperty()
    tool_call_ids = ArrayProperty(StringProperty(), db_property="toolCallIds")
    thread_key = StringProperty(db_property="threadKey")
    position = IntegerProperty()
    live = BooleanProperty()
    # `forget` has taken sentences out of it, so no new fact is drawn from the rest.
    redacted = BooleanProperty()
    # The start and end of a password that only the turn before shows to be one.
    secret = ArrayProperty(IntegerProperty())

    # A fact that the chat model wrote has the name of its class, or NONE. An imported turn of
    # someone who is not the user has NONE.
    standing = StringProperty()

    recorded_in = AsyncRelationshipTo(Scope, "RECORDED_IN")
    in_thread = AsyncRelationshipTo(Thread, "IN_THREAD")
    summarizes = AsyncRelationshipTo(Thread, "SUMMARIZES")
    next = AsyncRelationshipTo("Memory", "NEXT")
    mentions = AsyncRelationshipTo(Entity, "MENTIONS", model=Mentions)
    said_by = AsyncRelationshipTo(Entity, "SAID_BY")
    derived_from = AsyncRelationshipTo("Memory", "DERIVED_FROM", model=DerivedFrom)
    copy_of = AsyncRelationshipTo("Memory", "COPY_OF")
    supersedes = AsyncRelationshipTo("Memory", "SUPERSEDES", model=Supersedes)
    revises = AsyncRelationshipTo("Memory", "REVISES", model=Revises)
    does_not_revise = AsyncRelationshipTo("Memory", "DOES_NOT_REVISE", model=DoesNotRevise)
    versions = AsyncRelationshipTo(Version, "HAD_VERSION")
    statements = AsyncRelationshipTo(Statement, "HAS_STATEMENT")


class Shows(AsyncStructuredRel):
    """A line of a profile block, with no text of its own. A list of spans is flat.

    Each of `spans` is shown for the statement that begins at that place of `starts`. `version`
    is that of the memory's text.
    """

    position = IntegerProperty(required=True)
    heading = StringProperty(required=True)
    version = StringProperty(required=True)
    was_pinned = BooleanProperty(required=True, db_property="wasPinned")
    has_lead = BooleanProperty(required=True, db_property="hasLead")
    starts = ArrayProperty(IntegerProperty())
    spans = ArrayProperty(IntegerProperty())
    hidden = ArrayProperty(IntegerProperty())
    changed = ArrayProperty(IntegerProperty())


class Profile(_Scoped):
    """What a thread's profile block shows, so that it stays the same. An export has none.

    `madeAt` is in milliseconds, and `summary` is the id of the thread's summary at that time.
    `considered` are as in `memory.context.block.ProfileBlock`.
    """

    key = StringProperty(required=True)
    made_at = IntegerProperty(required=True, db_property="madeAt")
    summary = StringProperty()
    lines = IntegerProperty(required=True)
    omitted = IntegerProperty(required=True)
    considered = ArrayProperty(StringProperty())

    shows = AsyncRelationshipTo(Memory, "SHOWS", model=Shows)


MEMORY_PROJECTION = Projection(Memory, without=_QueryOnly)
VERSION_PROJECTION = Projection(Version)
