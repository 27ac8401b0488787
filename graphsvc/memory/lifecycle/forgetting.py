"""Erases memories with all that was drawn from them, and mends the graph around the gap."""

from collections.abc import Sequence
from functools import partial

from graphsvc.errors import InvalidInputError
from graphsvc.memory.inputs import check_ids
from graphsvc.memory.records import Memory, native_time
from graphsvc.memory.scope import Scope
from graphsvc.memory.write import supersession
from graphsvc.store.database import Database, Row, Transaction
from graphsvc.store.read_retry import require_whole, rereading

# A transaction holds all that it deletes in memory, so a large scope goes in parts.
PART = 1_000


async def forget(database: Database, ids: Sequence[str] | None, scope: Scope | None) -> int:
    """Given both ids and a scope, only those of the ids that are within the scope go."""
    within = scope.within(any_partition=scope.hai_id is None) if scope else None
    if ids is not None:
        check_ids(ids, "ids")
        found = await find(database, "forget.by_id", ids=list(ids), within=within)
        return await database.transact(partial(erase, found)) if found else 0
    if within is None:
        raise InvalidInputError("is needed where no ids are given.", "scope")
    count = 0
    while found := await find(database, "forget.within", within=within, limit=PART):
        count += await database.transact(partial(erase, found))
    return count


@rereading
async def find(database: Database, query: str, **choice: object) -> Sequence[Row]:
    """Memories' ids and stripes, for `erase`."""
    rows = await database.read(query, **choice)
    require_whole(*(value for row in rows for value in row.values()))
    return rows


async def erase(found: Sequence[Row], transaction: Transaction) -> int:
    await transaction.lock(row["stripe"] for row in found)
    (doomed,) = await transaction.run("forget.doom", ids=list({row["id"] for row in found}))
    ids = list(set(doomed["ids"]))
    await transaction.run("forget.mend_threads", ids=ids)
    bereft = await transaction.run("forget.mend_history", ids=ids)
    erased = await transaction.run("forget.erase", ids=ids)
    await _restore(transaction, bereft)
    await transaction.run("forget.mend_facts", ids=_union(erased, "facts"))
    await transaction.run("forget.tidy", holders=_union(erased, "holders"))
    return int(doomed["count"])


async def _restore(transaction: Transaction, bereft: Sequence[Row]) -> None:
    """Update the memories whose successor has gone."""
    if not bereft:
        return
    memories = [Memory.of(row["memory"]) for row in bereft]
    identities = [
        supersession.identity_of(each.scope, each.kind, each.text, derived=each.derived)
        for each in memories
    ]
    holders = await transaction.run("write.by_identity", identities=identities)
    # The same text may have been stored afresh meanwhile, and then keeps the identity.
    taken = {row["identity"] for row in holders}
    changes = []
    for row, memory, identity in zip(bereft, memories, identities, strict=True):
        if row["supersededAt"]:
            change = supersession.superseded(row["memory"], native_time(row["supersededAt"]))
        else:
            change = supersession.restored(row["memory"], None if identity in taken else identity)
            taken.add(identity)
        changes.append({"id": memory.id} | change)
    await transaction.run("write.update", changes=changes)


def _union(rows: Sequence[Row], column: str) -> list[str]:
    return list({value for row in rows for value in row[column]})
