"""The database's part of a write: loads what a change set needs, and applies it."""

import asyncio
from collections.abc import Collection, Sequence

from more_itertools import chunked, constrained_batches

from graphsvc.memory.entities import KnownEntity, entity_key, entity_query
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.changeset import ChangeSet
from graphsvc.memory.write.drafts import Draft
from graphsvc.memory.write.entity_resolver import EntityResolver
from graphsvc.memory.write.rows import (
    STATEMENTS_IN_ROW,
    Related,
    memory_row,
    statement_rows,
    update_row,
)
from graphsvc.runtime import clock
from graphsvc.shared.errors import ModelChangedError
from graphsvc.store import models
from graphsvc.store.database import Transaction
from graphsvc.store.mapping import to_row

# The driver serialises a query's rows on the event loop, which blocks other requests.
VECTORS_PER_QUERY = 100
# Lucene refuses more than 1,024 clauses.
TERMS_PER_QUERY = 500


async def open_changes(
    transaction: Transaction, scope: Scope, drafts: Sequence[Draft], *, ids: Sequence[str] = ()
) -> ChangeSet:
    """For drafts that carry the scope's ids, under its lock. `ids` are further memories to load."""
    every = [*drafts, *(fact for draft in drafts for fact in draft.facts)]
    terms = sorted({term for each in every for term in each.search.entity_terms})
    names = {name.text for each in every for name in each.extraction.every_name}
    linked = {id for each in drafts for link in each.revisions for id in (link.older, link.newer)}
    (found,) = await transaction.run(
        "write.existing",
        entityQueries=[entity_query(scope.key, some) for some in chunked(terms, TERMS_PER_QUERY)],
        entityKeys=[entity_key(scope.key, name) for name in names],
        identities=[each.memory.identity for each in every if each.memory.identity],
        ids=[*ids, *linked - {each.memory.id for each in drafts}],
    )

    def build() -> ChangeSet:
        entities = EntityResolver(scope.key, list(map(KnownEntity.of, found["entities"])))
        return ChangeSet(scope, [*map(Related.of, found["related"])], clock.now(), entities)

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
        (store,) = await transaction.run("write.open_scope", scope=node, readBy=transaction.read_by)
        if not store["current"]:
            raise ModelChangedError
    for query, is_stored in (("write.replace", True), ("write.create", False)):
        chosen = [each for each in drafts if (each.memory.id in rewritten) == is_stored]
        for batch in constrained_batches(chosen, VECTORS_PER_QUERY, get_len=_vectors, strict=False):
            made = (memory_row(each, transaction.read_by, is_stored) for each in batch)
            rows = await asyncio.to_thread(list, made)
            await transaction.run(query, scopeKey=scope.key, rows=rows)
    for draft in drafts:
        for some in chunked(draft.search.indexed.statements[STATEMENTS_IN_ROW:], VECTORS_PER_QUERY):
            row = {"id": draft.memory.id, "statements": statement_rows(some, draft.memory)}
            await transaction.run("write.add_statements", row=row)
    links, entities = vars(changes.links), changes.entities.rows()
    if entities or any(links.values()):
        await transaction.run("write.link", entities=entities, **links)
    if merged := changes.entities.merged:
        await transaction.run("write.merge_entities", merges=list(map(list, merged.items())))


async def require_model(transaction: Transaction) -> None:
    """Refuse to go on if the graph has been moved to other models than this replica has."""
    (store,) = await transaction.run("store.ping", readBy=transaction.read_by)
    if not store["current"]:
        raise ModelChangedError


def _vectors(draft: Draft) -> int:
    return 1 + min(len(draft.search.indexed.statements), STATEMENTS_IN_ROW)
