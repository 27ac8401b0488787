"""Stores memories and turns. The models run first; one transaction then stores all or nothing."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar

from more_itertools import constrained_batches

from graphsvc.errors import ModelChangedError
from graphsvc.language.extraction.extractor import Extractor
from graphsvc.language.extraction.results import Extraction
from graphsvc.language.models.embedder import Embedder
from graphsvc.memory.indexing import Indexed, Source, index_texts
from graphsvc.memory.records import Memory, NewMemory, NewTurn, check_batch
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.changeset import ChangeSet
from graphsvc.memory.write.drafts import (
    Draft,
    draft_memory,
    draft_turn,
    first_person,
    turn_identity,
)
from graphsvc.memory.write.rows import Related, memory_row, update_row
from graphsvc.store import models
from graphsvc.store.database import Database, Transaction
from graphsvc.store.mapping import to_row
from graphsvc.store.read_retry import retry_torn_reads

T = TypeVar("T")

# The driver serialises a query's rows on the event loop, which blocks other requests.
VECTORS_PER_QUERY = 100


class MemoryWriter:
    def __init__(self, database: Database, embedder: Embedder, extractor: Extractor) -> None:
        self._database = database
        self._embedder = embedder
        self._extractor = extractor

    async def remember(self, scope: Scope, memories: Sequence[NewMemory]) -> list[Memory]:
        check_batch(memories, "memories")
        if not memories:
            return []
        me = "user" if scope.user_id else "agent"
        sources = [Source(memory.text) for memory in memories]
        extractions, indexed = await self._analyse(sources, [me] * len(sources))
        now = datetime.now(UTC)
        parts = zip(memories, extractions, indexed, strict=True)
        drafts = await asyncio.to_thread(
            lambda: [draft_memory(scope, *each, now) for each in parts]
        )

        async def store(transaction: Transaction) -> list[Memory]:
            await transaction.lock([scope.stripe])
            named = [memory.supersedes for memory in memories if memory.supersedes]
            changes = ChangeSet(scope, await related_to(transaction, drafts, named), now)
            pairs = enumerate(zip(drafts, memories, strict=True))
            ids = [
                changes.add_memory(draft, memory.supersedes, f"memories[{index}]")
                async for index, (draft, memory) in _yielding(pairs)
            ]
            await apply_changes(transaction, scope, changes)
            return [changes[id] for id in ids]

        return await self._database.transact(store)

    async def record_turns(self, scope: Scope, turns: Sequence[NewTurn]) -> list[Memory]:
        check_batch(turns, "turns")
        if (stored := await self._sent_before(scope, turns)) is not None:
            return stored
        drafts = await self._draft_turns(scope, turns)
        return await self._database.transact(partial(_store_turns, scope, drafts))

    @retry_torn_reads
    async def _sent_before(self, scope: Scope, turns: Sequence[NewTurn]) -> list[Memory] | None:
        """The stored turns, if all of them are. Repeating an import then costs no model time."""
        identities = [turn_identity(scope, turn) for turn in turns]
        if not all(identities):
            return None
        rows = await self._database.read("write.by_identity", identities=identities)
        stored = [Memory.of(row["memory"], scope.thread_key) for row in rows]
        return stored if len(stored) == len(turns) else None

    async def _draft_turns(self, scope: Scope, turns: Sequence[NewTurn]) -> list[Draft]:
        sources = [Source(turn.text, turn.role, turn.speaker) for turn in turns]
        extractions, indexed = await self._analyse(sources, list(map(first_person, turns)))
        texts = list({stated.text for each in extractions for stated in each.claims})
        fact_vectors = dict(zip(texts, await self._embedder.passages(texts), strict=True))
        now = datetime.now(UTC)
        parts = zip(turns, extractions, indexed, strict=True)
        return await asyncio.to_thread(
            lambda: [draft_turn(scope, *each, fact_vectors, now) for each in parts]
        )

    async def _analyse(
        self, sources: Sequence[Source], first_persons: Sequence[str | None]
    ) -> tuple[list[Extraction], list[Indexed]]:
        said = await asyncio.to_thread(lambda: [source.said for source in sources])
        return await asyncio.gather(
            self._extractor.extract(list(zip(said, first_persons, strict=True))),
            index_texts(self._embedder, sources),
        )


async def related_to(
    transaction: Transaction, drafts: Sequence[Draft], ids: list[str]
) -> list[Related]:
    """The stored memories with the drafts' identities or slots, and those with these ids."""
    memories = [draft.memory for draft in drafts]
    rows = await transaction.run(
        "write.related",
        identities=[each.identity for each in memories if each.identity],
        slots=[each.slot for each in memories if each.slot],
        ids=ids,
    )
    return list(map(Related.of, rows))


async def apply_changes(
    transaction: Transaction, scope: Scope, changes: ChangeSet, *, open_scope: bool = False
) -> None:
    """`open_scope` makes the Scope node even if no memory is new."""
    if updated := changes.updated():
        updates = [update_row(*pair) async for pair in _yielding(updated)]
        await transaction.run("write.update", changes=updates)
    if (created := changes.created()) or open_scope:
        node = to_row(models.Scope, key=scope.key, stripe=scope.stripe, **scope.ids)
        (store,) = await transaction.run("write.open_scope", scope=node, model=transaction.model)
        if not store["current"]:
            raise ModelChangedError
        for batch in constrained_batches(
            created, VECTORS_PER_QUERY, get_len=_vectors, strict=False
        ):
            rows = [memory_row(draft) async for draft in _yielding(batch)]
            await transaction.run("write.create", scopeKey=scope.key, rows=rows)
    if any((links := vars(changes.links)).values()):
        await transaction.run("write.link", entities=list(changes.entities.values()), **links)


async def _store_turns(scope: Scope, drafts: list[Draft], transaction: Transaction) -> list[Memory]:
    await transaction.lock([scope.stripe])
    with_facts = [*drafts, *(fact for draft in drafts for fact in draft.facts)]
    related = await related_to(transaction, with_facts, [])
    changes = ChangeSet(scope.for_turns, related, datetime.now(UTC))
    ids = [changes.add_turn(draft) async for draft in _yielding(drafts)]
    if added := changes.new_turns():
        thread = to_row(models.Thread, key=scope.thread_key, name=scope.thread_name)
        (opened,) = await transaction.run("write.open_thread", thread=thread, count=len(added))
        changes.number_turns(opened["start"])
        await apply_changes(transaction, scope, changes)
        await transaction.run(
            "write.chain_turns", threadKey=scope.thread_key, start=opened["start"], ids=added
        )
    return [changes[id].seen_from(scope.thread_key) for id in ids]


def _vectors(draft: Draft) -> int:
    return 1 + len(draft.search.indexed.statements)


async def _yielding(items: Iterable[T]) -> AsyncIterator[T]:
    """Yields to the event loop after each item, so that a large batch blocks no other request."""
    for item in items:
        yield item
        await asyncio.sleep(0)
