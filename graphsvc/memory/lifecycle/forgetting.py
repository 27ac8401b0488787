"""Erases memories and all that was derived from them, and relinks what is left."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from graphsvc.memory.entities import KnownEntity, folded
from graphsvc.memory.records import Memory
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.rows import update_row
from graphsvc.memory.write.supersession import identity_of, restored, superseded
from graphsvc.store.database import Database, Row, Transaction
from graphsvc.store.read_retry import require_whole, retry_torn_reads
from graphsvc.store.values import native_time

# A transaction holds all that it deletes in memory, so a large scope is erased in batches.
BATCH_SIZE = 1_000


class MemoryRef(NamedTuple):
    """A memory to erase, and the lock stripe of a scope that it was recorded in."""

    id: str
    stripe: int

    @classmethod
    def of(cls, row: Row) -> "MemoryRef":
        require_whole(row["id"], row["stripe"])
        return cls(row["id"], row["stripe"])


async def forget_scope(database: Database, scope: Scope) -> int:
    count, within = 0, scope.within(any_partition=scope.hai_id is None)
    # A user's own scopes tell which groups they are in, and so go last.
    for query in ["forget.said_to_groups"] * bool(scope.user_id) + ["forget.within"]:
        while found := await find(database, query, within=within, limit=BATCH_SIZE):
            count += await database.transact(partial(erase, found))
    await database.write("profile.delete_within", within=within)
    await database.write("forget.delete_tombstones", within=within)
    return count


async def discard(database: Database, ids: Sequence[str]) -> None:
    """Erase these and leave no tombstones, so that they can be stored again."""
    if ids and (found := await find(database, "forget.by_id", ids=list(ids), within=None)):
        await database.transact(partial(erase, found))


@retry_torn_reads
async def find(database: Database, query: str, **parameters: object) -> list[MemoryRef]:
    return list(map(MemoryRef.of, await database.read(query, **parameters)))


async def erase_for_good(found: Sequence[MemoryRef], transaction: Transaction) -> int:
    """Leaves a tombstone for each external id, so that an import does not store it again."""
    await transaction.lock(each.stripe for each in found)
    await transaction.run("forget.add_tombstones", ids=[each.id for each in found])
    return await erase(found, transaction)


async def erase(found: Sequence[MemoryRef], transaction: Transaction) -> int:
    """Returns how many of them callers had stored, as opposed to the service."""
    await transaction.lock(each.stripe for each in found)
    given = list({each.id for each in found})
    if copies := await copies_of(transaction, given):
        await erase(copies, transaction)
    (marked,) = await transaction.run("forget.mark", ids=given)
    ids = list(set(marked["ids"]))
    await transaction.run("forget.relink_threads", ids=ids)
    await transaction.run("forget.relink_revisions", ids=ids)
    predecessors = await transaction.run("forget.relink_supersessions", ids=ids)
    erased = await transaction.run("forget.erase", ids=ids)
    await update_predecessors(transaction, predecessors)
    await tidy(transaction, _union(erased, "facts"), _union(erased, "holders"))
    return int(marked["count"])


async def copies_of(transaction: Transaction, ids: list[str]) -> list[MemoryRef]:
    """What their users have shared of these turns with a group."""
    return list(map(MemoryRef.of, await transaction.run("forget.copies", ids=ids)))


async def tidy(transaction: Transaction, facts: list[str], holders: list[str]) -> None:
    """For the facts that have lost a source, and the nodes that a memory no longer refers to."""
    await transaction.run("forget.update_facts", ids=facts)
    changes = []
    for row in await transaction.run("forget.delete_orphans", holders=holders):
        entity = KnownEntity.of(row["entity"])
        used = {folded(each) for each in (*row["names"], *entity.names[: entity.speaks])}
        if (kept := [e for e in entity.names if folded(e) in used]) and kept != entity.names:
            entity.names = kept
            entity.learn(())
            changes.append(entity.name_properties())
    if changes:
        await transaction.run("write.rename_entities", changes=changes)


async def update_predecessors(transaction: Transaction, rows: Sequence[Row]) -> dict[str, Memory]:
    """Each memory whose successor was erased is superseded by the next one, or is current again."""
    if not rows:
        return {}
    memories = [Memory.of(row["memory"]) for row in rows]
    identities = list(map(identity_of, memories))
    holders = await transaction.run("write.by_identity", identities=identities)
    # The same text may have been stored again meanwhile, and that memory keeps the identity.
    taken = {row["identity"] for row in holders}
    updated = {}
    for row, memory, identity in zip(rows, memories, identities, strict=True):
        if row["supersededAt"]:
            after = superseded(memory, native_time(row["supersededAt"]))
        else:
            after = restored(memory, None if identity in taken else identity)
            taken.add(identity)
        updated[memory.id] = after
    changes = [update_row(each, updated[each.id]) for each in memories]
    await transaction.run("write.update", changes=changes)
    return updated


def _union(rows: Sequence[Row], column: str) -> list[str]:
    return list({value for row in rows for value in row[column]})
