"""The memory repository: reads by id, and pages of memories, entities and threads."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, TypeVar

from more_itertools import flatten, map_reduce

from graphsvc.language.text.terms import fold, index_terms
from graphsvc.memory import reached
from graphsvc.memory.entities import KnownEntity
from graphsvc.memory.inputs import Filter
from graphsvc.memory.key_scope import UNRESTRICTED, KeyScope
from graphsvc.memory.lucene import facet_query
from graphsvc.memory.paging import Page, cursor_of, page_of, page_parameters, position_in
from graphsvc.memory.records import (
    MIN_CHANCE_SHOWN,
    VERSION_MARK,
    Entity,
    GroupInfo,
    Memory,
    Relation,
    Revised,
    Thread,
    ThreadInfo,
    UserInfo,
)
from graphsvc.memory.scope import Reach, Scope
from graphsvc.runtime import clock
from graphsvc.runtime.cost_budget import CostBudget
from graphsvc.shared.errors import ForbiddenError
from graphsvc.shared.limits import MAX_PAGE, check_id, check_range, checked_time
from graphsvc.store import models
from graphsvc.store.database import Database, Row
from graphsvc.store.read_retry import require_whole, retry_torn_reads, whole
from graphsvc.store.values import native_time, optional_time

T = TypeVar("T")

MAX_HISTORY = 200


class MemoryRepository:
    """Methods that take `ids` answer for each id in turn, as a data loader needs."""

    def __init__(self, database: Database, key_scope: KeyScope = UNRESTRICTED) -> None:
        self._database = database
        self._key_scope = key_scope

    def for_request(self, key_scope: KeyScope, budget: CostBudget) -> "MemoryRepository":
        """One that reads only within the key's scope, and charges each row to the budget."""
        return MemoryRepository(self._database.metered(budget), key_scope)

    async def memories_by_id(self, ids: Sequence[str]) -> list[list[Memory]]:
        return await self._grouped("read.memories", ids, _memory)

    async def sources(self, ids: Sequence[str]) -> list[list[Memory]]:
        return await self._grouped("read.sources", ids, _memory)

    async def successors(self, ids: Sequence[str]) -> list[list[Memory]]:
        return await self._grouped("read.successors", ids, _memory)

    async def history(self, ids: Sequence[str]) -> list[list[Memory]]:
        return await self._grouped("read.history", ids, _version, limit=MAX_HISTORY)

    async def revisions(self, ids: Sequence[str]) -> list[list[Revised]]:
        return await self._grouped("read.revisions", ids, Revised.of, least=MIN_CHANCE_SHOWN)

    async def revised_by(self, ids: Sequence[str]) -> list[list[Revised]]:
        choice = {"least": MIN_CHANCE_SHOWN, "heldAt": clock.now()}
        return await self._grouped("read.revised_by", ids, Revised.of, **choice)

    async def same_entities(self, ids: Sequence[str]) -> list[list[str]]:
        groups = await self._grouped("read.namesakes", ids, _same_entities)
        return [list(flatten(each)) for each in groups]

    @retry_torn_reads
    async def revisions_in(self, scope: Scope, reach: Reach, first: int) -> list[Revised]:
        check_range(first, 0, MAX_PAGE, "first")
        choice = self._key_scope.reached(scope, reach) | {"first": first, "least": MIN_CHANCE_SHOWN}
        return list(map(Revised.of, await self._read("read.revisions_reached", **choice)))

    async def ids_by_words(self, scope: Scope, words: str, first: int) -> list[str]:
        """Among all that the scope sees, and all of its user's."""
        check_id(words, "words")
        check_range(first, 0, MAX_PAGE, "first")
        choice = self._key_scope.reached(scope, Reach.BOTH)
        if scope.user_id:
            choice["within"] = Scope(scope.user_id).within(any_partition=True)
        choice |= {"words": words.lower(), "terms": index_terms(words), "first": first}
        return [row["id"] for row in await self._read("read.ids_by_words", **choice)]

    async def mentioned(self, ids: Sequence[str]) -> list[list[Entity]]:
        return await self._grouped("read.mentioned", ids, _entity)

    async def relations(
        self, first: int, history: bool, ids: Sequence[str]
    ) -> list[list[Relation]]:
        check_range(first, 0, MAX_PAGE, "first")
        return await self._grouped("read.relations", ids, _relation, first=first, history=history)

    async def entity_memories(
        self, first: int, after: str | None, ids: Sequence[str]
    ) -> list[Page[Memory]]:
        paging = page_parameters(first, _time_position("memory", after))
        groups = await self._grouped("read.entity_memory_pages", ids, _memory, **paging)
        return [page_of(group, first, _memory_cursor) for group in groups]

    async def entity_memory_counts(self, ids: Sequence[str]) -> list[int]:
        groups = await self._grouped("read.entity_memory_counts", ids, lambda row: row["count"])
        return [count for (count,) in groups]

    @retry_torn_reads
    async def memories(
        self, scope: Scope, reach: Reach, filter: Filter, first: int, after: str | None
    ) -> Page[Memory]:
        paging = page_parameters(first, _time_position("memory", after))
        query, choice = "read.memory_page", self._memory_choice(scope, reach, filter)
        keys = await reached.keys_reached(self._database, scope, reach, self._key_scope)
        if keys is not None:
            query, (since, until) = "read.indexed_page", filter.period
            choice |= {"keys": keys, "since": since, "until": until, "listed": reached.LISTED}
            choice["facets"] = facet_query(filter, scope.thread_key, keys)
        rows = await self._read(query, **choice, **paging)
        found = [Memory.of(row["memory"], scope.thread_key) for row in rows]
        return page_of(found, first, _memory_cursor)

    async def memory_count(self, scope: Scope, reach: Reach, filter: Filter) -> int:
        (row,) = await self._read("read.memory_count", **self._memory_choice(scope, reach, filter))
        return int(row["count"])

    @retry_torn_reads
    async def entities(
        self,
        scope: Scope,
        reach: Reach,
        name: str | None,
        part: str | None,
        first: int,
        after: str | None,
    ) -> Page[Entity]:
        paging = page_parameters(first, position_in("entity", after))
        rows = await self._read(
            "read.entity_page", **self._entity_choice(scope, reach, name, part), **paging
        )
        found = list(map(_entity, rows))
        return page_of(found, first, lambda entity: cursor_of("entity", entity.folded, entity.id))

    async def entity_count(
        self, scope: Scope, reach: Reach, name: str | None, part: str | None
    ) -> int:
        (row,) = await self._read(
            "read.entity_count", **self._entity_choice(scope, reach, name, part)
        )
        return int(row["count"])

    @retry_torn_reads
    async def users(self, first: int, after: str | None) -> Page[UserInfo]:
        position = position_in("user", after)
        paging = page_parameters(first, None) | {"after": position[1] if position else ""}
        rows = await self._read("read.user_page", **paging)
        require_whole(*(row["id"] for row in rows))
        found = [UserInfo(row["id"], row["memories"], optional_time(row["lastAt"])) for row in rows]
        return page_of(found, first, lambda user: cursor_of("user", "", user.id))

    async def user_count(self) -> int:
        (row,) = await self._read("read.user_count", after="")
        return int(row["count"])

    @retry_torn_reads
    async def groups(self, first: int, after: str | None) -> Page[GroupInfo]:
        position = position_in("group", after)
        paging = page_parameters(first, None) | {"after": position[1] if position else ""}
        rows = await self._read("read.group_page", **paging)
        require_whole(*(row["id"] for row in rows))
        found = [GroupInfo(row["id"], row["members"], row["memories"]) for row in rows]
        return page_of(found, first, lambda group: cursor_of("group", "", group.id))

    async def group_count(self) -> int:
        (row,) = await self._read("read.group_count", after="")
        return int(row["count"])

    @retry_torn_reads
    async def documents(self, scope: Scope | None, first: int, after: str | None) -> Page[Memory]:
        paging = page_parameters(first, position_in("document", after) or ["", ""])
        keys = scope and self._key_scope.visible_keys(scope)
        found = list(map(_memory, await self._read("read.document_page", keys=keys, **paging)))
        return page_of(found, first, lambda each: cursor_of("document", each.name or "", each.id))

    async def document_count(self, scope: Scope | None) -> int:
        keys = scope and self._key_scope.visible_keys(scope)
        (row,) = await self._read("read.document_count", keys=keys, after=["", ""])
        return int(row["count"])

    @retry_torn_reads
    async def threads(
        self, scope: Scope, reach: Reach, first: int, after: str | None
    ) -> Page[ThreadInfo]:
        paging = page_parameters(first, _time_position("thread", after))
        rows = await self._read(
            "read.thread_page", **self._key_scope.reached(scope, reach), **paging
        )
        return page_of(list(map(_thread_info, rows)), first, _thread_cursor)

    async def thread_count(self, scope: Scope, reach: Reach) -> int:
        (row,) = await self._read("read.thread_count", **self._key_scope.reached(scope, reach))
        return int(row["count"])

    @retry_torn_reads
    async def thread(self, scope: Scope, *, with_messages: bool = True) -> Thread | None:
        return await load_thread(self._database.read, scope, with_messages=with_messages)

    @retry_torn_reads
    async def by_external_id(self, scope: Scope, ids: Sequence[str]) -> dict[str | None, Memory]:
        """Of the notes that carry exactly this scope's ids. The latest wins."""
        rows = await self._read("read.by_external_id", key=scope.key, externalIds=ids)
        return {each.external_id: each for each in map(_memory, rows)}

    @retry_torn_reads
    async def without_successor(self, scope: Scope) -> list[Memory]:
        return list(map(_memory, await self._read("read.without_successor", key=scope.key)))

    async def require_own_thread(self, scope: Scope) -> None:
        """A thread is read, added to and summarised as a whole, so all of it must be the key's."""
        if self._key_scope.names_thread_or_run and await self._read(
            "api_keys.foreign_turns", threadKey=scope.thread_key
        ):
            raise ForbiddenError("names a thread that has turns outside this key's scope.", "scope")

    async def writable(self, ids: Sequence[str]) -> dict[str, bool]:
        """For each of the memories that the key can read, whether it may change it as well."""
        return {
            row["id"]: row["writable"] for row in await self._read("api_keys.writable", ids=ids)
        }

    def _memory_choice(self, scope: Scope, reach: Reach, filter: Filter) -> dict[str, Any]:
        choice = {"threadKey": scope.thread_key, "filter": filter.parameters(None)}
        return self._key_scope.reached(scope, reach) | choice

    def _entity_choice(
        self, scope: Scope, reach: Reach, name: str | None, part: str | None
    ) -> dict[str, Any]:
        check_id(name, "name")
        check_id(part, "nameContains")
        name, part = (text and " ".join(fold(text).split()) for text in (name, part))
        return self._key_scope.reached(scope, reach) | {"name": name, "part": part}

    async def _read(self, query: str, /, **parameters: Any) -> Sequence[Row]:
        now, key_scope = clock.now(), self._key_scope.ids
        return await self._database.read(query, now=now, keyScope=key_scope, **parameters)

    @retry_torn_reads
    async def _grouped(
        self, query: str, ids: Sequence[str], convert: Callable[[Row], T], **parameters: Any
    ) -> list[list[T]]:
        groups = defaultdict(list)
        for row in await self._read(query, ids=list(set(ids)), **parameters):
            groups[row["id"]].append(convert(row))
        return [groups[id] for id in ids]


async def load_thread(
    read: Callable[..., Awaitable[Sequence[Row]]], scope: Scope, *, with_messages: bool = True
) -> Thread | None:
    now = clock.now()
    for row in await read(
        "read.thread", threadKey=scope.thread_key, heldAt=now, whole=with_messages
    ):
        return Thread(
            [Memory.of(turn, scope.thread_key) for turn, _ in row["messages"]],
            row["summary"] and Memory.of(row["summary"]),
            {turn["id"]: [(a, b) for a, b, _ in whole(spans)] for turn, spans in row["messages"]},
            row["tokens"] or 0,
        )
    return None


def _memory(row: Row) -> Memory:
    return Memory.of(row["memory"])


def _version(row: Row) -> Memory:
    """An earlier version is superseded from the time of its update."""
    memory = _memory(row)
    if not row["version"]:
        return memory
    version = models.VERSION_PROJECTION.read(row["version"])
    id = f"{memory.id}{VERSION_MARK}{version['position']}"
    was = {"text": version["text"], "metadata": version.get("metadata")}
    return replace(memory, id=id, superseded_at=version["replaced_at"], **was)


def _thread_info(row: Row) -> ThreadInfo:
    require_whole(row["key"], row["lastAt"], row["scope"].get("key"))
    scope = Scope.of(row["scope"])
    # A user's or a group's thread is the same one in every run.
    scope = replace(scope, run_id=None) if scope.for_turns != scope and scope.thread_id else scope
    return ThreadInfo(row["key"], scope, row["turns"], native_time(row["lastAt"]))


def _thread_cursor(thread: ThreadInfo) -> str:
    return cursor_of("thread", thread.last_turn_at.isoformat(), thread.key)


def _entity(row: Row) -> Entity:
    return Entity.of(row["entity"])


def _relation(row: Row) -> Relation:
    require_whole(row["predicate"])
    subject, target = map(Entity.of, row["ends"])
    return Relation(subject, row["predicate"], target, _memory(row), row["current"])


def _same_entities(row: Row) -> list[str]:
    """Where a scope has two that it may be, it is taken for neither."""
    (_, _, own), *others = ((id, key, KnownEntity.of(each)) for id, key, each in row["entities"])
    possible = (each for each in others if own.may_be(each[2]))
    by_scope = map_reduce(possible, lambda each: each[1], lambda each: each[0])
    return [ids[0] for ids in by_scope.values() if len(ids) == 1]


def _memory_cursor(memory: Memory) -> str:
    return cursor_of("memory", memory.occurred_at.isoformat(), memory.id)


def _time_position(kind: str, cursor: str | None) -> list[object] | None:
    return position_in(kind, cursor, lambda key: checked_time(datetime.fromisoformat(key), "after"))
