"""The rows that the queries in `cypher/write.cypher` take and return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypedDict

from graphsvc.language.models.quantized import quantize
from graphsvc.language.text.segments import Span
from graphsvc.memory.indexing import Indexed, IndexedStatement
from graphsvc.memory.metadata import tags
from graphsvc.memory.records import MIN_CHANCE_LIKELY, Memory, RevisionKind
from graphsvc.memory.write.drafts import Draft
from graphsvc.memory.write.revisions import Revision
from graphsvc.store import models
from graphsvc.store.database import Row
from graphsvc.store.mapping import to_changes, to_row
from graphsvc.store.values import optional_time

# A node's or relation's properties under their names in the graph. Only the driver reads them.
Properties = dict[str, object]

# A long text's further statements are sent after its row, so that no query is large.
STATEMENTS_IN_ROW = 50

_NEVER = 2**52


@dataclass(frozen=True)
class Related:
    """A stored memory that a write may merge with or supersede.

    `stated_at` is when it was last stated, which for a fact is the time of its latest source.
    `revised_by` are the memories that are likely to have changed it.
    """

    memory: Memory
    stated_at: datetime
    sources: Mapping[str, Span]
    successor: str | None
    revised_by: Sequence[str] = ()

    @classmethod
    def of(cls, row: Row) -> "Related":
        memory = Memory.of(row["memory"])
        stated_at = optional_time(row["restatedAt"]) or memory.occurred_at
        sources = {id: (start or 0, end or 0) for id, start, end in row["sources"]}
        return cls(memory, stated_at, sources, row["successor"], row["revisedBy"])


class StatementRow(TypedDict):
    properties: Properties
    vector: list[float]


class MemoryRow(StatementRow):
    statements: list[StatementRow]


class EntityLink(TypedDict):
    memory: str
    entity: str


class MentionLink(EntityLink):
    names: list[str]


class RelationLink(TypedDict):
    subject: str
    object: str
    properties: Properties


class SourceLink(TypedDict):
    fact: str
    turn: str
    properties: Properties


class MemoryLink(TypedDict):
    newer: str
    older: str
    properties: Properties


@dataclass(frozen=True)
class Links:
    """The relations that one write adds, by their parameters in the query `write.link`.

    A link names a memory by its id, and an entity by its key.
    """

    mentions: list[MentionLink] = field(default_factory=list)
    speakers: list[EntityLink] = field(default_factory=list)
    relations: list[RelationLink] = field(default_factory=list)
    sources: list[SourceLink] = field(default_factory=list)
    supersessions: list[MemoryLink] = field(default_factory=list)
    revisions: list[MemoryLink] = field(default_factory=list)


def memory_row(draft: Draft, read_by: str | None, is_stored: bool = False) -> MemoryRow:
    """The row of one that `is_stored` has changes, and leaves its age and its count of uses."""
    search = draft.search
    values = _values(draft.memory) | {
        "quantized": quantize(search.indexed.vector),
        "terms": search.terms,
        "traits": int(search.traits),
        "fingerprint": search.fingerprint,
        "standalone": search.standalone,
        "read_by": read_by,
        "pretence_left": draft.pretence_left or None,
    }
    if is_stored:
        del values["access_count"]
        properties = to_changes(models.Memory, **values)
    else:
        properties = to_row(models.Memory, **values, created_at=draft.created_at)
    return {
        "properties": properties | table_changes(search.indexed),
        "vector": search.indexed.vector.tolist(),
        "statements": statement_rows(search.indexed.statements[:STATEMENTS_IN_ROW], draft.memory),
    }


def table_changes(indexed: Indexed) -> Properties:
    """The properties that hold the statements. With none, the indexes no longer find the memory."""
    if indexed.table is None:
        return {}
    rows, terms, vectors = indexed.table
    return to_changes(
        models.Memory,
        statement_rows=rows,
        statement_terms=terms,
        statement_vectors=vectors,
        **({} if rows else {"valid_until": 0}),
    )


def statement_rows(statements: Sequence[IndexedStatement], memory: Memory) -> list[StatementRow]:
    return [
        {
            "properties": to_row(
                models.Statement,
                position=each.position,
                text=each.text,
                start=each.statement.span[0],
                end=each.statement.span[1],
                standing=each.labels.standing.name,
                priority=each.priority(memory.occurred_at) if each.labels.standing else None,
                scope_key=memory.scope.key,
            ),
            "vector": each.vector.tolist(),
        }
        for each in statements
    ]


def update_row(before: Memory, after: Memory) -> Properties:
    """The memory's id, and the properties that differ."""
    old, new = (to_changes(models.Memory, **_values(each)) for each in (before, after))
    return {key: value for key, value in new.items() if key == "id" or value != old[key]}


def revision_link(revision: Revision) -> MemoryLink:
    properties = to_row(
        models.Revises,
        kind=revision.kind.value,
        chance=revision.chance,
        certain=revision.certain,
        retires=revision.retires,
        in_chain=revision.kind is not RevisionKind.ADDS and revision.chance >= MIN_CHANCE_LIKELY,
        start=revision.older_span[0],
        end=revision.older_span[1],
        newer_start=revision.newer_span[0],
        newer_end=revision.newer_span[1],
    )
    return MemoryLink(newer=revision.newer, older=revision.older, properties=properties)


def _values(memory: Memory) -> dict[str, Any]:
    """The memory's fields as the model takes them, and the indexed values that follow from them."""
    ends = filter(None, (memory.superseded_at, memory.expires_at))
    return {
        **{name: value for name, value in vars(memory).items() if name not in ("id", "scope")},
        **memory.scope.ids,
        "uid": memory.id,
        "layer": memory.layer.value,
        "tool_call_ids": memory.tool_call_ids or None,
        "level": memory.scope.level.value,
        "scope_key": memory.scope.key,
        "tags": tags(memory.metadata) or None,
        "day": memory.local_time.toordinal(),
        "valid_until": min((int(end.timestamp() * 1000) for end in ends), default=_NEVER),
    }
