"""The database's part of a write: loads what a change set needs, and applies it."""

import asyncio
from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from more_itertools import chunked, constrained_batches

from graphsvc.errors import ModelChangedError
from graphsvc.language.changes.verdict import Kind, Verdict
from graphsvc.language.models.calibration import Calibration
from graphsvc.language.models.quantized import dequantize
from graphsvc.limits import MAX_INT
from graphsvc.memory.records import Memory
from graphsvc.memory.scope import Scope
from graphsvc.memory.statement_table import StatementTable
from graphsvc.memory.write.changeset import ChangeSet
from graphsvc.memory.write.drafts import Draft
from graphsvc.memory.write.entities import KnownEntity, entity_key, entity_query
from graphsvc.memory.write.entity_resolver import EntityResolver
from graphsvc.memory.write.mentions import referents_of
from graphsvc.memory.write.revisions import Revision, RevisionFinder, Stated, subject_tokens
from graphsvc.memory.write.rows import (
    STATEMENTS_IN_ROW,
    Related,
    memory_row,
    statement_rows,
    update_row,
)
from graphsvc.store import models
from graphsvc.store.database import Row, Transaction
from graphsvc.store.mapping import to_row
from graphsvc.store.values import native_time, now_ms

# The driver serialises a query's rows on the event loop, which blocks other requests.
VECTORS_PER_QUERY = 100
# Lucene refuses more than 1,024 clauses.
TERMS_PER_QUERY = 500


async def open_changes(
    transaction: Transaction,
    scope: Scope,
    drafts: Sequence[Draft],
    *,
    ids: Sequence[str] = (),
    calibration: Calibration | None = None,
) -> ChangeSet:
    """For drafts that carry the scope's ids, under its lock. `ids` are further memories to load."""
    every = [*drafts, *(fact for draft in drafts for fact in draft.facts)]
    terms = sorted({term for each in every for term in each.search.entity_terms})
    subjects = (subject_tokens(each.memory, each.assertions, looks=True) for each in drafts)
    names = {name.text for each in every for name in each.extraction.every_name}
    first = drafts[0].memory
    choice, nearest = {"scopeKey": scope.key, "nowMs": now_ms()}, list[Row]()
    if vectors := [each.search.indexed.vector.tolist() for each in drafts if _has_news(each)]:
        await require_model(transaction)
        nearest += await transaction.run("write.nearest", vectors=vectors, **choice)
    (found,) = await transaction.run(
        "write.earlier",
        entityQueries=[entity_query(scope.key, some) for some in chunked(terms, TERMS_PER_QUERY)],
        entityKeys=[entity_key(scope.key, name) for name in names],
        subjectQueries=[
            f"subjects:({' '.join(some[:TERMS_PER_QUERY])})" for some in subjects if some
        ],
        nearest=[row["id"] for row in nearest],
        threadKey=first.thread_key if any(map(_may_point_back, drafts[:4])) else None,
        position=MAX_INT if first.position is None else first.position,
        skipped=[each.memory.id for each in drafts],
        **choice,
    )
    rows = await transaction.run(
        "write.related",
        identities=[each.memory.identity for each in every if each.memory.identity],
        ids=[*ids, *(each["id"] for each in found["earlier"])],
    )

    def build() -> ChangeSet:
        related = list(map(Related.of, rows))
        memories = {each.memory.id: each.memory for each in related}
        dimensions = len(drafts[0].search.indexed.vector)
        stated = [_stated(memories[each["id"]], each, dimensions) for each in found["earlier"]]
        entities = EntityResolver(scope.key, list(map(KnownEntity.of, found["entities"])))
        finder = RevisionFinder(stated, calibration)
        return ChangeSet(scope, related, datetime.now(UTC), entities, finder)

    return await asyncio.to_thread(build)


async def apply_changes(
    transaction: Transaction,
    scope: Scope,
    changes: ChangeSet,
    *,
    open_scope: bool = False,
    rewritten: Collection[str] = (),
) -> None:
    """`open_scope` makes the Scope node even if no memory is new. `rewritten` ones exist."""
    if updated := changes.updated():
        updates = await asyncio.to_thread(lambda: [update_row(*pair) for pair in updated])
        await transaction.run("write.update", changes=updates)
    if (drafts := changes.drafts()) or open_scope:
        node = to_row(models.Scope, key=scope.key, stripe=scope.stripe, **scope.ids)
        (store,) = await transaction.run("write.open_scope", scope=node, model=transaction.model)
        if not store["current"]:
            raise ModelChangedError
    for query, is_stored in (("write.replace", True), ("write.create", False)):
        chosen = [each for each in drafts if (each.memory.id in rewritten) == is_stored]
        for batch in constrained_batches(chosen, VECTORS_PER_QUERY, get_len=_vectors, strict=False):
            rows = await asyncio.to_thread(list, (memory_row(d, is_stored) for d in batch))
            await transaction.run(query, scopeKey=scope.key, rows=rows)
    for draft in drafts:
        for some in chunked(draft.search.indexed.statements[STATEMENTS_IN_ROW:], VECTORS_PER_QUERY):
            row = {"id": draft.memory.id, "statements": statement_rows(some, scope.key)}
            await transaction.run("write.add_statements", row=row)
    links, entities = vars(changes.links), changes.entities.rows()
    if entities or any(links.values()):
        await transaction.run("write.link", entities=entities, **links)
    if merged := changes.entities.merged:
        await transaction.run("write.merge_entities", merges=list(map(list, merged.items())))


async def require_model(transaction: Transaction) -> None:
    """While the graph moves to another embedding model, it has no vector index."""
    (store,) = await transaction.run("store.ping", model=transaction.model)
    if not store["current"]:
        raise ModelChangedError


def _may_point_back(draft: Draft) -> bool:
    return any(each.may_point_back for each in draft.assertions)


def _has_news(draft: Draft) -> bool:
    return any(each.is_news for each in draft.assertions)


def _stated(memory: Memory, row: Row, dimensions: int) -> Stated:
    revisions = [
        Revision(
            newer,
            (edge["newerStart"], edge["newerEnd"]),
            memory.id,
            edge["olderAt"],
            Verdict(Kind(edge["kind"]), True, (edge["start"], edge["end"]), edge["partial"]),
            native_time(at),
        )
        for edge, newer, at in reversed(row["revisions"])
    ]
    table = StatementTable(row["rows"], b"", row["vectors"]) if row["rows"] else None
    (vector,) = dequantize([row["sketch"]], dimensions)
    return Stated(memory, referents_of(row["mentions"], memory.speaker), vector, table, revisions)


def _vectors(draft: Draft) -> int:
    return 1 + min(len(draft.search.indexed.statements), STATEMENTS_IN_ROW)
