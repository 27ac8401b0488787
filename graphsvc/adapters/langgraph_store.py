"""LangGraph's `BaseStore`. Each item is a memory, with its value and namespace as metadata."""

import asyncio
import json
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import Any
from uuid import uuid4

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    get_text_at_path,
)
from langgraph.store.memory import InMemoryStore
from more_itertools import unique_everseen

from graphsvc.client import Client, Filter, Memory, NewMemory
from graphsvc.shared.limits import MAX_HITS, MAX_TEXT_CHARS

# A thread of its own keeps one namespace's items out of the blocks of the scope's other users.
THREAD = "langgraph-store"
PAGE = 250

Namespace = tuple[str, ...]


class GraphsvcStore(BaseStore):
    def __init__(self, client: Client) -> None:
        self._client = client.within(thread_id=THREAD)
        self._name = json.dumps(sorted((name, id) for name, id in client.scope.items() if id))

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in LangGraph's own stores, a batch's reads do not see its writes."""
        ops = list(ops)
        results = [self._read(op) for op in ops]
        for op in ops:
            if isinstance(op, PutOp):
                self._put(op)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, ops)

    def _read(self, op: Op) -> Result:
        if isinstance(op, GetOp):
            return next(_items(self._versions(op.namespace, op.key)), None)
        if isinstance(op, SearchOp):
            return self._search(op)
        if isinstance(op, ListNamespacesOp):
            return _in_memory(_items(self._all(self._under(())))).batch([op])[0]
        return None

    def _put(self, op: PutOp) -> None:
        """The new version goes in before the old ones go, so the item is never absent."""
        old = self._versions(op.namespace, op.key)
        if op.value is not None:
            value = json.loads(json.dumps(dict(op.value)))
            text = "" if op.index is False else _text_of(value, op.index)
            now = datetime.now(UTC)
            created = next((each.created_at for each in _items(old)), now)
            item = {"namespace": op.namespace, "key": op.key, "value": value, "created_at": created}
            more = {"item": item, "path": [*op.namespace, op.key], "indexed": bool(text.strip())}
            memory = NewMemory(
                text.strip()[:MAX_TEXT_CHARS] or "(not indexed)",
                # A kind of its own, or items with equal texts would be merged.
                kind=f"item-{uuid4().hex}",
                metadata=self._under(op.namespace) | more,
                occurred_at=now,
            )
            self._client.remember(memory)
        if old:
            self._client.forget(*(each.id for each in old))

    def _search(self, op: SearchOp) -> list[SearchItem]:
        """Ranked items come first, and then the rest, the latest written first."""
        under, end = self._under(op.namespace_prefix), op.offset + op.limit
        found: list[SearchItem] = []
        if op.query and op.query.strip() and end > 0:
            indexed = Filter(metadata=under | {"indexed": True})
            limit = MAX_HITS if op.filter else min(end, MAX_HITS)
            hits = self._client.search(op.query, limit=limit, filter=indexed)
            scores = {hit.memory.id: hit.score for hit in hits}
            found = list(_matching(_items((hit.memory for hit in hits), scores), op))
        if len(found) < end:
            ranked = {(each.namespace, each.key) for each in found}
            listed = self._all(under, PAGE if op.filter else min(end, PAGE))
            rest = (each for each in _items(listed) if (each.namespace, each.key) not in ranked)
            found += islice(_matching(rest, op), end - len(found))
        return found[op.offset : end]

    def _versions(self, namespace: Namespace, key: str) -> list[Memory]:
        return list(self._all(self._under(()) | {"path": [*namespace, key]}))

    def _under(self, prefix: Namespace) -> dict[str, Any]:
        return {"store": self._name} | {f"level{n}": label for n, label in enumerate(prefix)}

    def _all(self, metadata: dict[str, Any], page: int = PAGE) -> Iterator[Memory]:
        """A page is read only once it is needed."""
        return self._client.each(
            self._client.memories, filter=Filter(metadata=metadata), first=page
        )


def _items(
    memories: Iterable[Memory], scores: dict[str, float] | None = None
) -> Iterator[SearchItem]:
    """The first version that comes of each."""
    items = (
        SearchItem(
            **(e.metadata or {})["item"], updated_at=e.occurred_at, score=(scores or {}).get(e.id)
        )
        for e in memories
    )
    return unique_everseen(items, key=lambda item: (item.namespace, item.key))


def _in_memory(items: Iterable[Item]) -> InMemoryStore:
    """Filters and wildcards are left to LangGraph's own store, so that they mean the same."""
    store = InMemoryStore()
    store.batch(PutOp(each.namespace, each.key, each.value) for each in items)
    return store


def _matching(items: Iterable[SearchItem], op: SearchOp) -> Iterable[SearchItem]:
    def passes(item: Item) -> bool:
        try:
            return bool(_in_memory([item]).search((), filter=op.filter))
        except TypeError:
            # It lacks the number that the filter compares.
            return False

    return filter(passes, items) if op.filter else items


def _text_of(value: Any, paths: list[str] | None = None) -> str:
    if paths is not None:
        return "\n".join(text for path in paths for text in get_text_at_path(value, path))
    if isinstance(value, dict):
        return "\n".join(f"{name}: {_text_of(each)}" for name, each in value.items())
    return ", ".join(map(_text_of, value)) if isinstance(value, list) else str(value)
