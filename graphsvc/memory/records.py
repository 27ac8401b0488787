"""Memories as callers give them and as they are stored, with their entities and threads."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta, timezone
from enum import Enum
from typing import NamedTuple

from graphsvc.language.models.usage import estimate_tokens
from graphsvc.language.text.secrets import overwritten
from graphsvc.language.text.segments import Span
from graphsvc.memory.hashes import text_key
from graphsvc.memory.metadata import Metadata, check_metadata
from graphsvc.memory.scope import ID_FIELDS, OWNER_NAMES, Scope
from graphsvc.shared import limits
from graphsvc.shared.errors import InvalidInputError, LimitExceededError
from graphsvc.shared.limits import check_id, check_ids, check_size, check_text, checked_time
from graphsvc.store import models
from graphsvc.store.database import Row
from graphsvc.store.mapping import complete_row
from graphsvc.store.read_retry import TornRowError, require_whole

# An earlier version has its memory's id, this, and its number.
VERSION_MARK = "."
# From this score, a block shows a link's newer statement with the older. From the second, the
# newer is likely to be what holds now, and a chain of changes goes on through it.
MIN_CHANCE_SHOWN = 0.3
MIN_CHANCE_LIKELY = 0.5


class RevisionKind(Enum):
    REPLACES = "REPLACES"
    CORRECTS = "CORRECTS"
    ADDS = "ADDS"


class Layer(Enum):
    WORKING = "WORKING"
    SCENE = "SCENE"
    GRAPH = "GRAPH"
    PATTERNS = "PATTERNS"
    ARCHIVES = "ARCHIVES"
    VECTORS = "VECTORS"


@dataclass(frozen=True, kw_only=True)
class _New:
    text: str
    metadata: Metadata | None = None
    occurred_at: datetime | None = None
    external_id: str | None = None
    shared: bool = False

    def check(self, field: str) -> None:
        check_text(self.text, f"{field}.text")
        check_metadata(self.metadata, f"{field}.metadata")
        checked_time(self.occurred_at, f"{field}.occurredAt")
        check_id(self.external_id, f"{field}.externalId")


@dataclass(frozen=True, kw_only=True)
class NewMemory(_New):
    layer: Layer = Layer.GRAPH
    kind: str = "fact"
    confidence: float = 1.0
    expires_at: datetime | None = None
    supersedes: str | None = None
    pinned: bool = False
    name: str | None = None
    # Only an import stores a memory that is already out of date.
    superseded_at: datetime | None = None

    def check(self, field: str) -> None:
        super().check(field)
        check_id(self.kind, f"{field}.kind")
        check_id(self.name, f"{field}.name")
        if self.name and self.shared:
            message = "cannot replace a group's document. Write it under the group's own ids."
            raise InvalidInputError(message, f"{field}.shared")
        check_id(self.supersedes, f"{field}.supersedes")
        checked_time(self.expires_at, f"{field}.expiresAt")
        checked_time(self.superseded_at, f"{field}.supersededAt")
        if not 0 <= self.confidence <= 1:
            raise InvalidInputError("must be between 0 and 1.", f"{field}.confidence")


@dataclass(frozen=True, kw_only=True)
class NewTurn(_New):
    role: str = "user"
    speaker: str | None = None
    tool_call_ids: Sequence[str] | None = None
    # It is NONE for a speaker who is not the user, so that nothing of theirs stands.
    standing: str | None = None

    def check(self, field: str) -> None:
        super().check(field)
        check_id(self.role, f"{field}.role")
        check_id(self.speaker, f"{field}.speaker")
        check_ids(self.tool_call_ids or (), f"{field}.toolCallIds")

    def repeats(self, other: "NewTurn") -> bool:
        parties = {(each.role.lower(), text_key(each.speaker or "")) for each in (self, other)}
        return len(parties) == 1 and text_key(self.text) == text_key(other.text)


def check_turns(turns: Sequence[NewTurn]) -> None:
    check_batch(turns, "turns")
    first: dict[str, int] = {}
    for index, turn in enumerate(turns):
        earlier = first.setdefault(turn.external_id, index) if turn.external_id else index
        if earlier != index and not turn.repeats(turns[earlier]):
            raise InvalidInputError(
                f"is also that of turns[{earlier}], which is a different turn.",
                f"turns[{index}].externalId",
            )


def check_batch(items: Sequence[_New], field: str) -> None:
    check_size(items, limits.MAX_BATCH, "items", field)
    for index, item in enumerate(items):
        item.check(f"{field}[{index}]")
    if (total := sum(len(item.text) for item in items)) > limits.MAX_BATCH_CHARS:
        raise LimitExceededError(
            f"has {total} characters in all, and the limit is {limits.MAX_BATCH_CHARS}.", field
        )


@dataclass(frozen=True, kw_only=True)
class Memory:
    """A stored memory. Its fields are named as in `store.models.Memory`, which explains them.

    A field that `NewMemory` or `NewTurn` also has is copied from there when it is stored.
    """

    id: str
    scope: Scope
    text: str
    occurred_at: datetime
    utc_offset: int
    layer: Layer = Layer.VECTORS
    kind: str = "turn"
    confidence: float = 1.0
    metadata: Metadata | None = None
    external_id: str | None = None
    expires_at: datetime | None = None
    superseded_at: datetime | None = None
    access_count: int = 0
    derived: bool = False
    pinned: bool = False
    identity: str | None = None
    version: int = 1
    name: str | None = None
    shared_by: str | None = None

    role: str | None = None
    speaker: str | None = None
    tool_call_ids: Sequence[str] = ()
    thread_key: str | None = None
    position: int | None = None
    live: bool | None = None
    redacted: bool | None = None
    secret: Sequence[int] | None = None

    standing: str | None = None

    @classmethod
    def of(cls, row: Row, asking_thread: str | None = None) -> "Memory":
        values = models.MEMORY_PROJECTION.read(row)
        for name in ID_FIELDS:
            values.pop(name, None)
        if not any(map(row.get, OWNER_NAMES)):
            raise TornRowError("The row has no scope.")
        id, layer = values.pop("uid"), Layer(values.pop("layer"))
        return cls(id=id, scope=Scope.of(row), layer=layer, **values).seen_from(asking_thread)

    def seen_from(self, thread_key: str | None) -> "Memory":
        """A live turn is in the WORKING layer for its own thread."""
        is_working = self.live and self.thread_key == thread_key
        return replace(self, layer=Layer.WORKING) if is_working else self

    @property
    def is_turn(self) -> bool:
        return self.thread_key is not None

    @property
    def safe_text(self) -> str:
        """With its `secret` overwritten. `secrets.masked` then finds any others."""
        return overwritten(self.text, [(self.secret[0], self.secret[1])] if self.secret else [])

    @property
    def label(self) -> str | None:
        if self.shared_by and not self.speaker:
            return f"{self.role} to {self.shared_by}"
        return self.speaker or self.role

    @property
    def local_time(self) -> datetime:
        """In the speaker's time zone, which is the one that "yesterday" refers to."""
        return self.occurred_at.astimezone(timezone(timedelta(seconds=self.utc_offset)))


@dataclass(frozen=True, slots=True)
class Entity:
    id: str
    name: str
    type: str
    folded: str
    aliases: Sequence[str] = ()

    @classmethod
    def of(cls, node: Row) -> "Entity":
        node = complete_row(models.Entity, node)
        return cls(node["id"], node["name"], node["type"], node["folded"], node["aliases"] or ())


@dataclass(frozen=True, slots=True)
class Relation:
    subject: Entity
    predicate: str
    object: Entity
    source: Memory
    current: bool


class RevisionId(NamedTuple):
    """Names a link by its two memories, and by where the statement starts in each."""

    newer: str
    newer_start: int
    older: str
    start: int

    @classmethod
    def of(cls, id: str) -> "RevisionId | None":
        match = re.fullmatch(r"(mem-\w+):(\d{1,9}):(mem-\w+):(\d{1,9})", id, re.ASCII)
        return match and cls(match[1], int(match[2]), match[3], int(match[4]))

    def __str__(self) -> str:
        return ":".join(map(str, self))


@dataclass(frozen=True, slots=True)
class Revised:
    """The span of an earlier memory that a newer one replaces, corrects or adds to.

    It `is_link` unless the newer has superseded a fact of that span.
    """

    memory: Memory
    span: Span
    newer: Memory
    newer_span: Span
    kind: RevisionKind
    certain: bool
    confirmed: bool
    is_link: bool

    @classmethod
    def of(cls, row: Row) -> "Revised":
        link, (older, newer) = row["link"], map(Memory.of, row["ends"])
        require_whole(*map(link.get, ("kind", "certain", "start", "end")))
        return cls(
            older,
            (link["start"], link["end"]),
            newer,
            (link.get("newerStart", 0), link.get("newerEnd", len(newer.text))),
            RevisionKind(link["kind"]),
            link["certain"],
            link.get("confirmed", False),
            "newerStart" in link,
        )

    @property
    def place(self) -> RevisionId:
        return RevisionId(self.newer.id, self.newer_span[0], self.memory.id, self.span[0])


@dataclass(frozen=True, slots=True)
class UserInfo:
    id: str
    memory_count: int
    last_active_at: datetime | None


@dataclass(frozen=True, slots=True)
class GroupInfo:
    id: str
    member_count: int
    memory_count: int


@dataclass(frozen=True, slots=True)
class ThreadInfo:
    key: str
    scope: Scope
    turn_count: int
    last_turn_at: datetime


@dataclass(frozen=True, slots=True)
class Thread:
    """`outdated` has, by turn, the spans whose facts have been superseded.

    `unread_tokens` is the size of the live turns, where those were not read.
    """

    messages: list[Memory]
    summary: Memory | None = None
    outdated: Mapping[str, Sequence[Span]] = field(default_factory=dict)
    unread_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.unread_tokens + tokens_of(filter(None, (self.summary, *self.messages)))


def tokens_of(memories: Iterable[Memory]) -> int:
    return estimate_tokens(*(each.text for each in memories))
