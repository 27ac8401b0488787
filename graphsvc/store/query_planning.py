"""Has Neo4j plan one query at a time.

Each takes up to seconds on a Neo4j that has just started. A dozen at once leave no core for Java's
JIT compiler, so all of them run interpreted. By default, Neo4j also replans all stale queries at
once.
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
        """The key of Neo4j's plan cache: the text, and the types and sizes of the parameters."""
        return self.text, self.follows_a_write, *map(_shape, self.parameters.values())


class QueryPlanner:
    def __init__(self) -> None:
        self._reviewed: dict[tuple[object, ...], float] = {}
        self._lock = asyncio.Lock()

    def is_due(self, call: QueryCall) -> bool:
        """Whether to plan it now. One that already has a plan never waits for the lock."""
        last = self._reviewed.get(call.shape)
        return last is None or (
            time.monotonic() - last > REVIEW_SECONDS and not self._lock.locked()
        )

    async def plan(self, call: QueryCall, run: Run) -> None:
        last = self._reviewed.get(call.shape)
        async with self._lock:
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
