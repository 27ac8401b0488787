"""Stores what the service itself writes: summaries, digests, lessons and patterns."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime

from graphsvc.language.extraction.extractor import Reader
from graphsvc.language.models.embedder import Embedder
from graphsvc.memory.inputs import NewMemory
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.changeset import Plan
from graphsvc.memory.write.drafts import Draft, draft_derived
from graphsvc.memory.write.writer import apply_plan, related_to
from graphsvc.store.database import Row, Transaction


class Deriver:
    def __init__(self, embedder: Embedder, reader: Reader) -> None:
        self._embedder = embedder
        self._reader = reader

    async def draft(
        self, scope: Scope, memories: Sequence[NewMemory], *, me: str | None = None
    ) -> list[Draft]:
        """Relations are read only if `me` says who "I" is."""
        readings, vectors = await asyncio.gather(
            self._reader.read([(memory.text, me) for memory in memories]),
            self._embedder.passages([memory.text for memory in memories]),
        )
        now = datetime.now(UTC)
        parts = zip(memories, readings, vectors, strict=True)
        return [draft_derived(scope, *each, now) for each in parts]


async def store_derived(
    transaction: Transaction,
    recorded_in: Scope,
    drafted: Sequence[Draft],
    *,
    sources: Sequence[str] = (),
    supersedes: str | None = None,
) -> list[Row]:
    """The drafts have one scope. One with sources never merges, since it goes with any of them."""
    scope = Scope.of(drafted[0].row)
    if sources:
        for draft in drafted:
            draft.row.pop("identity", None)
    await transaction.lock([scope.stripe, recorded_in.stripe])
    related = await related_to(transaction, drafted, [supersedes] if supersedes else [])
    plan = Plan(scope, related, datetime.now(UTC))
    stored: list[Row] = [plan.add_memory(draft, supersedes, "summary") for draft in drafted]
    await apply_plan(transaction, recorded_in, plan, open_scope=True)
    await transaction.run(
        "write.derive", ids=[row["id"] for row in stored], scopeKey=recorded_in.key, sources=sources
    )
    return stored
