"""Stores memories and turns. The models run first; one transaction then stores all or nothing."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from more_itertools import map_reduce

from graphsvc.memory.records import Memory, NewMemory, NewTurn, check_batch, check_turns, tokens_of
from graphsvc.memory.repository import load_thread
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.drafts import Draft, Drafter, new_note, new_turn, turn_identity
from graphsvc.memory.write.general import Copy, general_copies, store_copies
from graphsvc.memory.write.sharing import check_sharing, copy_of, thread_of_copies
from graphsvc.memory.write.store import apply_changes, open_changes
from graphsvc.runtime import clock
from graphsvc.shared.errors import ConflictError
from graphsvc.store import models
from graphsvc.store.database import Database, Transaction
from graphsvc.store.mapping import to_row
from graphsvc.store.read_retry import retry_torn_reads


@dataclass(frozen=True)
class MemoryWriter:
    """If it `consolidates`, new turns are queued for the chat model."""

    database: Database
    drafter: Drafter
    consolidates: bool = False

    async def remember(self, scope: Scope, memories: Sequence[NewMemory]) -> list[Memory]:
        check_batch(memories, "memories")
        check_sharing(scope, memories, "memories")
        if not memories:
            return []
        now = clock.now()
        notes = await asyncio.to_thread(lambda: [new_note(scope, each, now) for each in memories])
        by_scope: dict[Scope, dict[int, Draft]] = {}
        for target, places in map_reduce(range(len(notes)), lambda at: notes[at].scope).items():
            drafts = await self.drafter.draft([notes[at] for at in places])
            by_scope[target] = dict(zip(places, drafts, strict=True))

        async def store(transaction: Transaction) -> list[Memory]:
            await _lock(transaction, scope, *by_scope)
            stored: dict[int, Memory] = {}
            for target, drafts in by_scope.items():
                stored |= await _store_notes(transaction, target, drafts, memories)
            return [stored[at] for at in range(len(memories))]

        return await self.database.transact(store)

    async def forgotten(self, scope: Scope, external_ids: Sequence[str]) -> set[str]:
        """Those of these ids whose notes were forgotten."""
        rows = await self.database.read(
            "forget.tombstones", key=scope.key, externalIds=external_ids
        )
        return {row["id"] for row in rows}

    async def link_successors(self, scope: Scope, successors: Mapping[str, str]) -> None:
        """For memories that were stored as superseded: the id of what replaced each, by its own."""

        async def link(transaction: Transaction) -> None:
            await transaction.lock([scope.stripe])
            await transaction.run("write.link_successors", pairs=list(successors.items()))

        await self.database.transact(link)

    async def record_turns(
        self, scope: Scope, turns: Sequence[NewTurn], *, generalize: bool = False
    ) -> list[Memory]:
        """A turn whose external id was forgotten is not stored, and is left out of the result.

        With `generalize`, what the user says of all their work is also kept for the user alone.
        """
        check_turns(turns)
        check_sharing(scope, turns, "turns")
        shares = any(each.shared for each in turns)
        if not shares and (stored := await self._sent_before(scope, turns)) is not None:
            return stored
        now = clock.now()
        drafts = await self.drafter.draft([new_turn(scope, each, now) for each in turns])
        copies = await general_copies(self.drafter.embedder, drafts) if generalize else []
        if shares:
            chosen = [each for each, turn in zip(drafts, turns, strict=True) if turn.shared]
            return await self._store_and_share(scope, drafts, copies, chosen)
        return await self.database.transact(partial(self._store_turns, scope, drafts, copies))

    async def _store_and_share(
        self, scope: Scope, drafts: list[Draft], copies: list[Copy], chosen: list[Draft]
    ) -> list[Memory]:
        thread = thread_of_copies(scope)
        shared = await self.drafter.draft([copy_of(each.memory, thread) for each in chosen])

        async def store(transaction: Transaction) -> list[Memory]:
            await _lock(transaction, scope, thread)
            stored = await self._store_turns(scope, drafts, copies, transaction)
            # A turn that was stored before may since have been forgotten, or cut.
            ids = {(each.identity or each.id, each.text): each.id for each in stored}
            turns = {
                copy.memory.identity or copy.memory.id: (copy, ids[key])
                for turn, copy in zip(chosen, shared, strict=True)
                if (key := (turn.memory.identity or turn.memory.id, turn.memory.text)) in ids
            }
            made = await self._store_turns(thread, [e for e, _ in turns.values()], [], transaction)
            pairs = [[each.id, turns[each.identity or each.id][1]] for each in made]
            await transaction.run("write.link_copies", pairs=pairs)
            return stored

        return await self.database.transact(store)

    @retry_torn_reads
    async def _sent_before(self, scope: Scope, turns: Sequence[NewTurn]) -> list[Memory] | None:
        """The stored turns, if all of them are. Repeating an import then costs no model time."""
        identities = [turn_identity(scope, turn) for turn in turns]
        if not all(identities):
            return None
        rows = await self.database.read("write.by_identity", identities=identities)
        stored = [Memory.of(row["memory"], scope.thread_key) for row in rows]
        return stored if len(stored) == len(turns) else None

    async def _store_turns(
        self, scope: Scope, drafts: list[Draft], copies: list[Copy], transaction: Transaction
    ) -> list[Memory]:
        await _lock(transaction, scope)
        if external_ids := [each.memory.external_id for each in drafts if each.memory.external_id]:
            choice = {"key": scope.thread_key, "externalIds": external_ids}
            forgotten = {row["id"] for row in await transaction.run("forget.tombstones", **choice)}
            drafts = [each for each in drafts if each.memory.external_id not in forgotten]
        changes = await open_changes(transaction, scope.for_turns, drafts)
        ids = await asyncio.to_thread(lambda: list(map(changes.add_turn, drafts)))
        if added := changes.new_turns():
            thread = to_row(
                models.Thread, key=scope.thread_key, name=scope.thread_name, live_tokens=0
            )
            tokens = tokens_of(changes[id] for id in added)
            (opened,) = await transaction.run(
                "write.open_thread", thread=thread, count=len(added), tokens=tokens
            )
            changes.number_turns(opened["start"])
            await apply_changes(transaction, scope, changes)
            await transaction.run(
                "write.chain_turns", threadKey=scope.thread_key, start=opened["start"], ids=added
            )
            if not opened["measured"] and (whole := await load_thread(transaction.run, scope)):
                tokens = tokens_of(whole.messages)
                await transaction.run(
                    "write.measure_thread", threadKey=scope.thread_key, tokens=tokens
                )
            if kept := [each for each in copies if each.turn_id in added]:
                await store_copies(transaction, scope, kept)
            if self.consolidates:
                spoken = {e.memory.id for e in drafts if e.speaker and not e.memory.shared_by}
                due = [*spoken.intersection(added)]
                await transaction.run("consolidate.enqueue", ids=due, now=clock.now_ms())
        return [changes[id].seen_from(scope.thread_key) for id in ids]


async def _store_notes(
    transaction: Transaction, scope: Scope, drafts: dict[int, Draft], given: Sequence[NewMemory]
) -> dict[int, Memory]:
    """The drafts, and the memories that it gives, are by their places in what was `given`."""
    ids = [id for at in drafts if (id := given[at].supersedes)]
    if names := [name for at in drafts if (name := given[at].name)]:
        rows = await transaction.run("write.documents", key=scope.key, names=names)
        ids += [row["id"] for row in rows]
    changes = await open_changes(transaction, scope, list(drafts.values()), ids=ids)
    added = await asyncio.to_thread(
        lambda: {
            at: changes.add_memory(draft, given[at].supersedes, f"memories[{at}]")
            for at, draft in drafts.items()
        }
    )
    await apply_changes(transaction, scope, changes)
    return {at: changes[id] for at, id in added.items()}


async def _lock(transaction: Transaction, scope: Scope, *others: Scope) -> None:
    await transaction.lock(each.stripe for each in (scope, *others))
    if scope.run_id and await transaction.run("write.erased_run", id=scope.run_id):
        raise ConflictError("names a run that `forget` has erased.", "scope.runId")
