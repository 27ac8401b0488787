"""Finds and erases all that is remembered about one entity."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from more_itertools import chunked

from graphsvc.errors import ForbiddenError, NotFoundError
from graphsvc.language.text.terms import index_terms
from graphsvc.limits import check_id
from graphsvc.memory.key_scope import KeyScope
from graphsvc.memory.lifecycle.forgetting import BATCH_SIZE, MemoryRef, erase
from graphsvc.memory.records import Memory
from graphsvc.memory.write.entities import KnownEntity, entity_query
from graphsvc.memory.write.entity_resolver import EntityResolver
from graphsvc.store.database import Database, Row
from graphsvc.store.read_retry import require_whole, retry_torn_reads

_HE_OR_SHE = re.compile(r"\b(?:he|hes|him|his|she|shes|her|hers)\b", re.IGNORECASE)


@dataclass(frozen=True)
class EntityEraser:
    database: Database

    async def forget(self, id: str, key_scope: KeyScope, *, dry_run: bool) -> list[Memory]:
        """The memories, with those derived from them, oldest first."""
        check_id(id, "id")
        entity, found = await self._about(id, key_scope)
        if not dry_run:
            if names := "|".join(map(_quoted, entity.proper_names)):
                choice = {
                    "id": id,
                    "pattern": rf"(?isU).*\b(?:{names})\b.*",
                    "keyScope": key_scope.ids,
                }
                await self.database.write("forget.versions_naming", **choice)
            for batch in chunked((ref for _, ref in found), BATCH_SIZE):
                await self.database.transact(partial(erase, batch))
        return [memory for memory, _ in found]

    @retry_torn_reads
    async def _about(
        self, id: str, key_scope: KeyScope
    ) -> tuple[KnownEntity, list[tuple[Memory, MemoryRef]]]:
        read = partial(self.database.read, keyScope=key_scope.ids)
        if not (rows := await read("forget.entity", id=id)):
            raise NotFoundError("names no entity.", "id")
        (row,) = rows
        if not row["linked"]:
            raise ForbiddenError(
                "names an entity of shared memories, which this key can only read.", "id"
            )
        entity, scope_key = KnownEntity.of(row["entity"]), row["scopeKey"]
        names = [terms for name in entity.proper_names if (terms := index_terms(name))]
        (named,) = await read(
            "forget.naming",
            key=entity.key,
            names=[each.lower() for each in entity.proper_names],
            memoryQueries=[_memory_query(scope_key, terms) for terms in names],
            entityQueries=[entity_query(scope_key, terms) for terms in names],
        )
        ids = [*row["linked"], *_naming(entity, scope_key, named)]
        replies = (
            await read("forget.following", ids=ids, key=entity.key)
            if entity.type == "PERSON"
            else []
        )
        ids += [each["id"] for each in replies if _HE_OR_SHE.search(each["text"] or "")]
        rows = await read("forget.with_derived", ids=list(set(ids)))
        return entity, [(Memory.of(each["memory"]), MemoryRef.of(each)) for each in rows]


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
