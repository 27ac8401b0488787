"""Has Neo4j plan one query at a time.

Each takes up to seconds on a Neo4j that has just started. A dozen at once leave Java's compiler no
core, so all of them run interpreted. Left to itself, Neo4j also finds all plans stale at once.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import neo4j

from graphsvc.store.queries import explained

Run = Callable[[str, dict[str, Any]], Awaitable[neo4j.AsyncResult]]

# A plan for a small graph may be slow on a larger one. Neo4j keeps it if little has changed.
REVIEW_SECONDS = 120


@dataclass(frozen=True)
class QueryCall:
    text: str
    parameters: dict[str, Any]
    follows_a_write: bool = False

    @cached_property
    def shape(self) -> tuple[object, ...]:
        """Neo4j keeps a plan for each."""
        return self.text, self.follows_a_write, *map(_shape, self.parameters.values())


class QueryPlanner:
    def __init__(self) -> None:
        self._reviewed: dict[tuple[object, ...], float] = {}
        self._turn = asyncio.Lock()

    def is_due(self, call: QueryCall) -> bool:
        """A query that has a plan does not wait for its turn to have a better one."""
        last = self._reviewed.get(call.shape)
        return last is None or (
            time.monotonic() - last > REVIEW_SECONDS and not self._turn.locked()
        )

    async def plan(self, call: QueryCall, run: Run) -> None:
        last = self._reviewed.get(call.shape)
        async with self._turn:
            if self._reviewed.get(call.shape) == last:
                await (await run(explained(call.text), call.parameters)).consume()
                self._reviewed[call.shape] = time.monotonic()

    def forget(self) -> None:
        self._reviewed.clear()


def _shape(value: object) -> object:
    """Its type, and for a text or list whether it starts with text, and its size's power of ten."""
    if isinstance(value, str | list | tuple) and value:
        return type(value), isinstance(value[0], str), len(value) > 1 and len(str(len(value) - 1))
    return type(value)
