"""Stores a memory again under its id, with all that is read from its text made afresh."""

import asyncio
from collections.abc import Sequence

from graphsvc.language.models.calibration import Calibration
from graphsvc.memory.lifecycle.forgetting import MemoryRef, erase, tidy, update_predecessors
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.drafts import Draft
from graphsvc.memory.write.store import apply_changes, open_changes
from graphsvc.store.database import Transaction


async def rewrite(
    transaction: Transaction, recorded_in: Scope, drafts: Sequence[Draft], calibration: Calibration
) -> None:
    """The drafts are of stored memories of one thread, or of none, whose lock is held."""
    ids, scope = [each.memory.id for each in drafts], drafts[0].memory.scope
    await transaction.run("forget.relink_revisions", ids=ids)
    await update_predecessors(transaction, await transaction.run("rewrite.restore_facts", ids=ids))
    detached = await transaction.run("rewrite.detach", ids=ids)
    former = {row["id"]: row["facts"] for row in detached}
    facts = sorted({id for some in former.values() for id in some})

    changes = await open_changes(transaction, scope, drafts, ids=facts, calibration=calibration)
    await asyncio.to_thread(lambda: [changes.add(each, former[each.memory.id]) for each in drafts])
    unlinked = await transaction.run("rewrite.unlink_entities", ids=list(changes.relinked))
    await apply_changes(transaction, recorded_in, changes, rewritten=ids)

    written = [id for row in detached for id in row["written"]]
    if unsupported := await transaction.run("rewrite.unsupported", ids=facts, written=written):
        await erase([MemoryRef(row["id"], scope.stripe) for row in unsupported], transaction)
    holders = {holder for row in (*detached, *unlinked) for holder in row["holders"]}
    await tidy(transaction, facts, list(holders))
