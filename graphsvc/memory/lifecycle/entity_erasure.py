"""Finds and erases all that is remembered about one entity."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from more_itertools import chunked

from graphsvc.language.text.terms import index_terms
from graphsvc.memory.entities import KnownEntity, entity_query, folded
from graphsvc.memory.key_scope import KeyScope
from graphsvc.memory.lifecycle.forgetting import BATCH_SIZE, MemoryRef, erase_for_good
from graphsvc.memory.records import Memory
from graphsvc.memory.write.entity_resolver import EntityResolver
from graphsvc.shared.errors import ForbiddenError, NotFoundError
from graphsvc.shared.limits import check_id
from graphsvc.store.database import Database, Row
from graphsvc.store.read_retry import require_whole, retry_torn_reads

_HE_OR_SHE = re.compile(r"\b(?:he|hes|him|his|she|shes|her|hers)\b", re.IGNORECASE)


class About(NamedTuple):
    """What is remembered about an entity. `pattern` matches a text with one of its names."""

    found: list[tuple[Memory, MemoryRef]]
    user_id: str | None
    scope_keys: list[str]
    pattern: str | None


@dataclass(frozen=True)
class EntityEraser:
    database: Database

    @retry_torn_reads
    async def about(self, id: str, key_scope: KeyScope) -> About:
        """In all its user's scopes that the key reaches: with what was derived, oldest first."""
        check_id(id, "id")
        read = partial(self.database.read, keyScope=key_scope.ids)
        if not (rows := await read("forget.entity", id=id)):
            raise NotFoundError("names no entity.", "id")
        (row,) = rows
        if not row["linked"]:
            raise ForbiddenError(
                "names an entity of shared memories, which this key can only read.", "id"
            )
        entity, user_id = KnownEntity.of(row["entity"]), row["userId"]
        others = await read("forget.scope_keys", userId=user_id) if user_id else []
        keys = list({row["scopeKey"], *(each["key"] for each in others)})
        ids = await self._ids(entity, row["scopeKey"], row["linked"], key_scope)
        for key in set(keys) - {row["scopeKey"]}:
            ids += await self._ids_elsewhere(entity, key, key_scope)
        names = "|".join(map(_quoted, entity.proper_names))
        pattern = rf"(?isU).*\b(?:{names})\b.*" if names else None
        return About(await self.with_derived(ids, key_scope), user_id, keys, pattern)

    async def with_derived(
        self, ids: Sequence[str], key_scope: KeyScope
    ) -> list[tuple[Memory, MemoryRef]]:
        choice = {"ids": list(set(ids)), "keyScope": key_scope.ids}
        rows = await self.database.read("forget.with_derived", **choice)
        return [(Memory.of(each["memory"]), MemoryRef.of(each)) for each in rows]

    async def erase(self, about: About, key_scope: KeyScope) -> None:
        if about.pattern:
            choice = {"keys": about.scope_keys, "pattern": about.pattern}
            await self.database.write("forget.versions_naming", keyScope=key_scope.ids, **choice)
        for batch in chunked((ref for _, ref in about.found), BATCH_SIZE):
            await self.database.transact(partial(erase_for_good, batch))

    async def _ids_elsewhere(
        self, entity: KnownEntity, scope_key: str, key_scope: KeyScope
    ) -> list[str]:
        """Each scope has entities of its own, so this one is looked for there by its names."""
        read = partial(self.database.read, keyScope=key_scope.ids)
        folded_names = [folded(each) for each in entity.names]
        named = await read("forget.entities_named", scopeKey=scope_key, names=folded_names)
        ids = []
        for each in named:
            if entity.may_be(same := KnownEntity.of(each["entity"])):
                for row in await read("forget.entity", id=each["id"]):
                    ids += await self._ids(same, scope_key, row["linked"], key_scope)
        return ids if named else await self._ids(entity, scope_key, [], key_scope)

    async def _ids(
        self, entity: KnownEntity, scope_key: str, linked: Sequence[str], key_scope: KeyScope
    ) -> list[str]:
        read = partial(self.database.read, keyScope=key_scope.ids)
        names = [terms for name in entity.proper_names if (terms := index_terms(name))]
        (named,) = await read(
            "forget.naming",
            key=entity.key,
            names=[each.lower() for each in entity.proper_names],
            memoryQueries=[_memory_query(scope_key, terms) for terms in names],
            entityQueries=[entity_query(scope_key, terms) for terms in names],
        )
        ids = [*linked, *_naming(entity, scope_key, named)]
        if not (ids and entity.type == "PERSON"):
            return ids
        replies = await read("forget.following", ids=ids, key=entity.key)
        return ids + [each["id"] for each in replies if _HE_OR_SHE.search(each["text"] or "")]


def _naming(entity: KnownEntity, scope_key: str, found: Row) -> list[str]:
    """Those that were stored before the entity was known, and so have no link to it."""
    others = [KnownEntity.of(each) for each in found["entities"] if each["key"] != entity.key]
    resolver = EntityResolver(scope_key, [entity, *others])
    require_whole(*(text for _, text in found["memories"]))
    return [
        id
        for id, text in found["memories"]
        if any(key == entity.key for key, _ in resolver.mentioned(text, (), things=True))
    ]


def _memory_query(scope_key: str, terms: Sequence[str]) -> str:
    return f"+scopeKey:{scope_key} " + " ".join(f'+terms:"{term}"' for term in terms)


def _quoted(name: str) -> str:
    """For one of Neo4j's regular expressions."""
    return "".join(each if each.isalnum() else rf"\x{{{ord(each):x}}}" for each in name)
