"""Stores what the service itself writes: summaries, digests, lessons and patterns."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from graphsvc.language.extraction.extractor import Extractor
from graphsvc.language.models.embedder import Embedder
from graphsvc.memory.indexing import Source, index_texts
from graphsvc.memory.records import Memory, NewMemory
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.changeset import ChangeSet
from graphsvc.memory.write.drafts import Draft, draft_derived
from graphsvc.memory.write.writer import apply_changes, related_to
from graphsvc.store.database import Transaction

# Their texts change in place, so they are split whenever they are read.
REWORDED_KINDS = "trigger", "pattern"


class DerivedDrafter:
    def __init__(self, embedder: Embedder, extractor: Extractor) -> None:
        self._embedder = embedder
        self._extractor = extractor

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
        extractions, indexed = await asyncio.gather(
            self._extractor.extract([(memory.text, me) for memory in memories]),
            index_texts(self._embedder, [Source(memory.text, derived=True) for memory in memories]),
        )
        now = datetime.now(UTC)
        indexed = [
            replace(each, table=None) if memory.kind in REWORDED_KINDS else each
            for memory, each in zip(memories, indexed, strict=True)
        ]
        parts = zip(memories, extractions, indexed, strict=True)
        return [draft_derived(scope, *each, now, deduplicate=deduplicate) for each in parts]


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
    related = await related_to(transaction, drafts, [supersedes] if supersedes else [])
    changes = ChangeSet(scope, related, datetime.now(UTC))
    ids = [changes.add_memory(draft, supersedes, "summary") for draft in drafts]
    await apply_changes(transaction, recorded_in, changes, open_scope=True)
    await transaction.run("write.derive", ids=ids, scopeKey=recorded_in.key, sources=sources)
    return [changes[id] for id in ids]
