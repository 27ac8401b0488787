"""Bounds a search that has a filter, a reach or a thread's key, which no index can apply.

Where few memories can pass, an index lists them all. Where many do, enough of the nearest pass.
Both are tried, each with a larger limit in turn, so the cost does not follow the scope's size.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from graphsvc.language.models.runtime import Vector
from graphsvc.memory import reached
from graphsvc.memory.lucene import facet_clauses, facet_query
from graphsvc.memory.retrieval.keywords import keyword_query
from graphsvc.memory.retrieval.question import Question
from graphsvc.memory.retrieval.request import SearchRequest
from graphsvc.store.database import Database

# The first limit on the nearest memories that are tested, for each one that is wanted.
WIDTH_PER_HIT = 8
GROWTH = 5


@dataclass(frozen=True)
class Narrowing:
    """`depth` is how many of the nearest memories must pass."""

    database: Database
    request: SearchRequest
    question: Question
    vector: Vector
    depth: int

    async def element_ids(self, keys: Sequence[str]) -> list[str]:
        """Of the memories with these scope keys that are worth comparing with the question."""
        request, own = self.request, list[str]()
        if [] in (request.visibility["filter"][name] for name in ("kinds", "layers")):
            return []
        scale = 1
        while keys:
            if not own and (listed := await self._under_key(reached.LISTED * scale)) is not None:
                own, keys = listed, request.key_scope.shared_keys(request.scope)
                if not keys:
                    break
            if (found := await self._listed(keys, reached.LISTED * scale)) is None:
                found = await self._sampled(keys, WIDTH_PER_HIT * self.depth * scale)
            if found is not None:
                return [*own, *found]
            scale *= GROWTH
        return own

    async def _under_key(self, limit: int) -> list[str] | None:
        """With no user or group, a thread's id is in its memories' scope keys."""
        key_scope = self.request.key_scope
        if not (key_scope.names_thread_or_run and "userId" in key_scope.ids):
            return None
        found = await self._found("search.under_key", keyScope=key_scope.ids, limit=limit)
        return found if len(found or ()) < limit else None

    async def _listed(self, keys: Sequence[str], limit: int) -> list[str] | None:
        request, (since, until) = self.request, self.request.filter.period
        facets = facet_query(request.filter, request.scope.thread_key, keys)
        return await self._found(
            "search.narrow", keys=keys, facets=facets, since=since, until=until, limit=limit
        )

    async def _sampled(self, keys: Sequence[str], width: int) -> list[str] | None:
        request, (since, until) = self.request, self.request.filter.period
        facets = facet_clauses(request.filter, request.scope.thread_key)
        return await self._found(
            "search.sample",
            keys=keys,
            vector=self.vector.tolist(),
            lucene=keyword_query(self.question, keys, facets),
            validAt=int(min(request.now, request.held_at).timestamp() * 1000) - 1,
            # A memory's day is in its speaker's zone.
            firstDay=since.toordinal() - 1,
            lastDay=until.toordinal() + 1,
            width=width,
            depth=self.depth,
            **request.visibility,
            **request.reached,
        )

    async def _found(self, query: str, /, **parameters: Any) -> list[str] | None:
        (row,) = await self.database.read(query, **parameters)
        found: list[str] | None = row["found"]
        return found
