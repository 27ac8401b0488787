"""Stores memories and turns. The models run first; one transaction then stores all or nothing."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Sequence
from datetime import UTC, datetime
from typing import TypeVar

from more_itertools import chunked

from graphsvc.errors import ModelChangedError
from graphsvc.language.extraction.extractor import Reader
from graphsvc.language.models.embedder import Embedder
from graphsvc.memory.inputs import NewMemory, NewTurn, check_batch
from graphsvc.memory.records import Memory
from graphsvc.memory.scope import Scope
from graphsvc.memory.write import drafts
from graphsvc.memory.write.changeset import Plan
from graphsvc.memory.write.drafts import Draft
from graphsvc.store import models
from graphsvc.store.database import Database, Row, Transaction
from graphsvc.store.read_retry import rereading

T = TypeVar("T")

# Packing rows for the driver holds up every other request.
AT_A_TIME = 100


class Writer:
    def __init__(self, database: Database, embedder: Embedder, reader: Reader) -> None:
        self._database = database
        self._embedder = embedder
        self._reader = reader

    async def remember(self, scope: Scope, memories: Sequence[NewMemory]) -> list[Memory]:
        check_batch(memories, "memories")
        if not memories:
            return []
        me = "user" if scope.user_id else "agent"
        readings, vectors = await asyncio.gather(
            self._reader.read([(memory.text, me) for memory in memories]),
            self._embedder.passages([memory.text for memory in memories]),
        )
        now = datetime.now(UTC)
        parts = zip(memories, readings, vectors, strict=True)
        drafted = await asyncio.to_thread(
            lambda: [drafts.draft_memory(scope, *each, now) for each in parts]
        )

        async def store(transaction: Transaction) -> list[Row]:
            named = [memory.supersedes for memory in memories if memory.supersedes]
            plan = Plan(scope, await _begin(transaction, scope, drafted, named), now)
            pairs = enumerate(zip(drafted, memories, strict=True))
            stored: list[Row] = [
                plan.add_memory(draft, memory.supersedes, f"memories[{index}]")
                async for index, (draft, memory) in _giving_way(pairs)
            ]
            await apply_plan(transaction, scope, plan)
            return stored

        return [Memory.of(row) for row in await self._database.transact(store)]

    async def record_turns(self, scope: Scope, turns: Sequence[NewTurn]) -> list[Memory]:
        check_batch(turns, "turns")
        if (stored := await self._sent_before(scope, turns)) is not None:
            return stored
        drafted = await self._draft_turns(scope, turns)
        rows = await self._database.transact(lambda tx: _store_turns(tx, scope, drafted))
        return [Memory.of(row, scope.thread_key) for row in rows]

    @rereading
    async def _sent_before(self, scope: Scope, turns: Sequence[NewTurn]) -> list[Memory] | None:
        """The stored turns, if all of them are. Repeating an import then costs no model time."""
        identities = [drafts.turn_identity(scope, turn) for turn in turns]
        if not all(identities):
            return None
        rows = await self._database.read("write.by_identity", identities=identities)
        stored = [Memory.of(row["memory"], scope.thread_key) for row in rows]
        return stored if len(stored) == len(turns) else None

    async def _draft_turns(self, scope: Scope, turns: Sequence[NewTurn]) -> list[Draft]:
        readings, vectors = await asyncio.gather(
            self._reader.read([(turn.text, drafts.first_person(turn)) for turn in turns]),
            self._embedder.passages([drafts.passage(turn.speaker, turn.text) for turn in turns]),
        )
        texts = list({stated.text for reading in readings for stated in reading.statements})
        fact_vectors = dict(zip(texts, await self._embedder.passages(texts), strict=True))
        now = datetime.now(UTC)

        def draft_all() -> list[Draft]:
            drafted = []
            for turn, reading, vector in zip(turns, readings, vectors, strict=True):
                drafted.append(drafts.draft_turn(scope, turn, reading, vector, now))
                drafted[-1].facts.extend(
                    drafts.draft_fact(scope, turn, stated, fact_vectors[stated.text], now)
                    for stated in reading.statements
                )
            return drafted

        return await asyncio.to_thread(draft_all)


async def _store_turns(transaction: Transaction, scope: Scope, drafted: list[Draft]) -> list[Row]:
    everything = [*drafted, *(fact for draft in drafted for fact in draft.facts)]
    plan = Plan(
        scope.for_turns, await _begin(transaction, scope, everything, []), datetime.now(UTC)
    )
    stored = [plan.add_turn(draft) async for draft in _giving_way(drafted)]
    added = {turn["id"]: turn for turn in stored if turn["id"] in plan.created}
    if added:
        thread = models.row(models.Thread, key=scope.thread_key, name=scope.thread_name)
        (opened,) = await transaction.run("write.open_thread", thread=thread, count=len(added))
        for position, turn in enumerate(added.values(), opened["start"]):
            turn["position"] = position
        await apply_plan(transaction, scope, plan)
        await transaction.run(
            "write.chain_turns", threadKey=scope.thread_key, start=opened["start"], ids=list(added)
        )
    return list(stored)


async def _giving_way(items: Iterable[T]) -> AsyncIterator[T]:
    for item in items:
        yield item
        await asyncio.sleep(0)


async def _begin(
    transaction: Transaction, scope: Scope, drafted: Sequence[Draft], ids: list[str]
) -> Sequence[Row]:
    await transaction.lock([scope.stripe])
    return await related_to(transaction, drafted, ids)


async def related_to(
    transaction: Transaction, drafted: Sequence[Draft], ids: list[str]
) -> Sequence[Row]:
    return await transaction.run(
        "write.related",
        identities=[draft.row["identity"] for draft in drafted if "identity" in draft.row],
        slots=[draft.row["slot"] for draft in drafted if "slot" in draft.row],
        ids=ids,
    )


async def apply_plan(
    transaction: Transaction, scope: Scope, plan: Plan, *, open_scope: bool = False
) -> None:
    if plan.changes:
        await transaction.run("write.update", changes=list(plan.changes.values()))
    if plan.created or open_scope:
        node = models.row(models.Scope, key=scope.key, stripe=scope.stripe, **scope.ids)
        (store,) = await transaction.run("write.open_scope", scope=node, model=transaction.model)
        if not store["current"]:
            raise ModelChangedError
        for rows in chunked(plan.created.values(), AT_A_TIME):
            await transaction.run("write.create", scopeKey=scope.key, rows=rows)
    if any(plan.links.values()):
        await transaction.run("write.link", entities=list(plan.entities.values()), **plan.links)
