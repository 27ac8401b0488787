"""What the service gives back, made from the graph's rows."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone
from enum import Enum
from typing import Any

from graphsvc.language.models.usage import estimate_tokens
from graphsvc.language.text.segments import Span
from graphsvc.memory.metadata import Metadata
from graphsvc.memory.scope import Scope
from graphsvc.store import models
from graphsvc.store.database import Row
from graphsvc.store.read_retry import from_rows, require_whole

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_REQUIRED = "id", "text", "kind", "confidence", "accessCount", "derived", "utcOffset"


class Layer(Enum):
    WORKING = "WORKING"
    SCENE = "SCENE"
    GRAPH = "GRAPH"
    PATTERNS = "PATTERNS"
    ARCHIVES = "ARCHIVES"
    VECTORS = "VECTORS"


@dataclass(frozen=True, slots=True)
class Memory:
    id: str
    text: str
    layer: Layer
    kind: str
    scope: Scope
    role: str | None
    speaker: str | None
    metadata: Metadata | None
    confidence: float
    occurred_at: datetime
    expires_at: datetime | None
    superseded_at: datetime | None
    external_id: str | None
    tool_call_ids: list[str]
    access_count: int
    derived: bool
    is_turn: bool
    utc_offset: int

    @classmethod
    @from_rows()
    def of(cls, row: Row, asking_thread: str | None = None) -> "Memory":
        """Read without neomodel, which builds a manager for each relation of each node."""
        require_whole(*map(row.get, _REQUIRED))
        live = row.get("live") and row.get("threadKey") == asking_thread
        return cls(
            id=row["id"],
            text=row["text"],
            layer=Layer.WORKING if live else Layer(row["layer"]),
            kind=row["kind"],
            scope=Scope.of(row),
            role=row.get("role"),
            speaker=row.get("speaker"),
            metadata=json.loads(row["metadata"]) if row.get("metadata") else None,
            confidence=row["confidence"],
            occurred_at=native_time(row["occurredAt"]),
            expires_at=optional_time(row.get("expiresAt")),
            superseded_at=optional_time(row.get("supersededAt")),
            external_id=row.get("externalId"),
            tool_call_ids=row.get("toolCallIds") or [],
            access_count=row["accessCount"],
            derived=row["derived"],
            is_turn=row.get("threadKey") is not None,
            utc_offset=row["utcOffset"],
        )

    @property
    def label(self) -> str | None:
        return self.speaker or self.role

    @property
    def local_time(self) -> datetime:
        """On the clock of whoever said it, which is the one that "yesterday" goes by."""
        return self.occurred_at.astimezone(timezone(timedelta(seconds=self.utc_offset)))


@dataclass(frozen=True, slots=True)
class Entity:
    id: str
    name: str
    type: str
    folded: str

    @classmethod
    def of(cls, node: Any) -> "Entity":
        entity = models.Entity.inflate(node)
        require_whole(entity.uid, entity.name, entity.type, entity.folded)
        return cls(entity.uid, entity.name, entity.type, entity.folded)


@dataclass(frozen=True, slots=True)
class Relation:
    subject: Entity
    predicate: str
    object: Entity
    source: Memory
    current: bool


@dataclass(frozen=True, slots=True)
class Thread:
    """`outdated` has, by turn, the spans whose facts have been superseded."""

    messages: list[Memory]
    summary: Memory | None = None
    outdated: Mapping[str, Sequence[Span]] = field(default_factory=dict)

    @property
    def tokens(self) -> int:
        return estimate_tokens(*(each.text for each in (self.summary, *self.messages) if each))


def native_time(value: Any) -> datetime:
    """A time in UTC, from microseconds since 1970 or from the driver's own type."""
    if isinstance(value, int):
        return _EPOCH + timedelta(microseconds=value)
    time: datetime = value if isinstance(value, datetime) else value.to_native()
    return time.astimezone(UTC)


def optional_time(value: Any) -> datetime | None:
    return None if value is None else native_time(value)
