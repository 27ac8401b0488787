"""Stores a memory again under its id, with all that is read from its text made afresh."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from itertools import filterfalse

from graphsvc.language.text.segments import overlaps
from graphsvc.memory.lifecycle.forgetting import MemoryRef, erase, tidy, update_predecessors
from graphsvc.memory.records import Memory
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.drafts import Draft
from graphsvc.memory.write.revisions import Revision
from graphsvc.memory.write.store import apply_changes, open_changes
from graphsvc.store.database import Row, Transaction


async def rewrite(
    transaction: Transaction, recorded_in: Scope, drafts: Sequence[Draft], *, is_edit: bool
) -> None:
    """The drafts are of stored memories of one thread, or of none, whose lock is held.

    The facts that the chat model wrote from a text stay, unless the text is an edit.
    """
    ids, scope = [each.memory.id for each in drafts], drafts[0].memory.scope
    guessed = await transaction.run("rewrite.undo_guesses", ids=ids, isEdit=is_edit)
    restored = await update_predecessors(transaction, guessed)
    drafts = [_as_restored(each, restored.get(each.memory.id)) for each in drafts]
    await transaction.run("forget.relink_revisions", ids=ids)
    detached = await transaction.run("rewrite.detach", ids=ids, isEdit=is_edit)
    if not is_edit:
        verdicts = await transaction.run("reviews.of_memories", ids=ids)
        drafts = [_without_reviewed(each, verdicts) for each in drafts]
    former = {row["id"]: row["facts"] for row in detached}
    facts = sorted({id for some in former.values() for id in some})
    kept = [id for row in detached for id in row["written"] if not is_edit]

    changes = await open_changes(transaction, scope, drafts, ids=[*facts, *kept])
    await asyncio.to_thread(lambda: [changes.add(each, former[each.memory.id]) for each in drafts])
    unlinked = await transaction.run("rewrite.unlink_entities", ids=list(changes.relinked))
    await apply_changes(transaction, recorded_in, changes, rewritten=ids)

    written = [id for row in detached for id in row["written"] if is_edit]
    if unsupported := await transaction.run("rewrite.unsupported", ids=facts, written=written):
        await erase([MemoryRef(row["id"], scope.stripe) for row in unsupported], transaction)
    holders = {holder for row in (*detached, *unlinked) for holder in row["holders"]}
    await tidy(transaction, facts, list(holders))


def _without_reviewed(draft: Draft, verdicts: Sequence[Row]) -> Draft:
    """A link that a person has confirmed or removed is not guessed again."""

    def is_reviewed(link: Revision) -> bool:
        same = (e for e in verdicts if (e["newer"], e["older"]) == (link.newer, link.older))
        return overlaps(link.older_span, [each["span"] for each in same])

    return replace(draft, revisions=list(filterfalse(is_reviewed, draft.revisions)))


def _as_restored(draft: Draft, restored: Memory | None) -> Draft:
    """Its text may have been edited, so it takes an identity again only if that is the same."""
    if not restored:
        return draft
    identity = restored.identity if restored.text == draft.memory.text else None
    return replace(draft, memory=replace(draft.memory, superseded_at=None, identity=identity))
