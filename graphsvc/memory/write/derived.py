"""Stores what the service itself writes: summaries, digests, lessons and patterns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from graphsvc.language.text.secrets import masked
from graphsvc.memory.records import Memory, NewMemory
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.drafts import Draft, Drafter, new_note
from graphsvc.memory.write.store import apply_changes, open_changes
from graphsvc.runtime import clock
from graphsvc.store.database import Transaction


@dataclass(frozen=True)
class DerivedDrafter:
    """If it `masks`, no secret of a source is stored again."""

    drafter: Drafter
    masks: bool

    async def draft(
        self,
        scope: Scope,
        memories: Sequence[NewMemory],
        *,
        deduplicate: bool,
        me: str | None = None,
    ) -> list[Draft]:
        """With `deduplicate`, a draft merges with a stored memory of the same text and kind.

        A memory that belongs to something else, such as its sources or a trigger, must not merge,
        since it is erased with that. Relations are extracted only if `me` says who "I" is.
        """
        now = clock.now()
        memories = [replace(e, text=masked(e.text)) for e in memories] if self.masks else memories
        notes = [new_note(scope, each, now, derived=True) for each in memories]
        notes = notes if deduplicate else [replace(each, identity=None) for each in notes]
        return await self.drafter.draft(notes, [me] * len(notes))


async def store_derived(
    transaction: Transaction,
    recorded_in: Scope,
    drafts: Sequence[Draft],
    *,
    sources: Sequence[str] = (),
    supersedes: str | None = None,
) -> list[Memory]:
    """The drafts all have one scope."""
    scope = drafts[0].memory.scope
    await transaction.lock([scope.stripe, recorded_in.stripe])
    changes = await open_changes(transaction, scope, drafts, ids=[supersedes] if supersedes else [])
    ids = [changes.add_memory(draft, supersedes, "summary") for draft in drafts]
    await apply_changes(transaction, recorded_in, changes, open_scope=True)
    await transaction.run("write.derive", ids=ids, scopeKey=recorded_in.key, sources=sources)
    return [changes[id] for id in ids]
