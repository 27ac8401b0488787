"""Has Neo4j plan at most two queries at a time.

Each takes up to seconds on a Neo4j that has just started. A dozen at once leave no core for Java's
JIT compiler, so all of them run interpreted. By default, Neo4j also replans all stale queries at
once.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import neo4j

from graphsvc.store.queries import explained, with_one_parameter

Run = Callable[[str, dict[str, Any]], Awaitable[neo4j.AsyncResult]]

# A plan for a small graph may be slow on a larger one. Neo4j keeps it if little has changed.
REVIEW_SECONDS = 120
# Reviews pause after one that was slow, so that no request waits for all its queries' new plans.
SLOW_REVIEW_SECONDS = 0.05
PAUSE_SECONDS = 2


class _Parameters(dict[str, Any]):
    def __repr__(self) -> str:
        """The driver formats these with its log off too, which costs more than sending them."""
        return f"<parameters {', '.join(self)}>"


@dataclass(frozen=True)
class QueryCall:
    text: str
    parameters: dict[str, Any]
    follows_a_write: bool = False

    @classmethod
    def of(cls, text: str, values: dict[str, Any], follows_a_write: bool = False) -> "QueryCall":
        text, names = with_one_parameter(text)
        # Neo4j would read a missing entry as null.
        return cls(
            text, {"p": _Parameters({name: values[name] for name in names})}, follows_a_write
        )

    @property
    def key(self) -> tuple[str, bool]:
        """What Neo4j caches a plan for."""
        return self.text, self.follows_a_write


class QueryPlanner:
    def __init__(self) -> None:
        self._reviewed: dict[tuple[str, bool], float] = {}
        self._lock = asyncio.Lock()
        self._in_first_call = False
        self._paused_until = 0.0

    @contextmanager
    def calling(self, call: QueryCall) -> Iterator[bool]:
        """Around a query. It gives whether to `plan` that first.

        EXPLAIN has Neo4j parse the text once more, so a first call that is alone goes without.
        """
        if call.key in self._reviewed:
            due = max(self._reviewed[call.key] + REVIEW_SECONDS, self._paused_until)
            # One that already has a plan never waits for the lock.
            yield time.monotonic() > due and not self._lock.locked()
        elif self._in_first_call or self._lock.locked():
            yield True
        else:
            self._in_first_call = True
            try:
                yield False
                self._reviewed[call.key] = time.monotonic()
            finally:
                self._in_first_call = False

    async def plan(self, call: QueryCall, run: Run) -> None:
        last = self._reviewed.get(call.key)
        async with self._lock:
            if self._reviewed.get(call.key) == last:
                started = time.monotonic()
                await (await run(explained(call.text), call.parameters)).consume()
                self._reviewed[call.key] = now = time.monotonic()
                if now - started > SLOW_REVIEW_SECONDS:
                    self._paused_until = now + PAUSE_SECONDS

    def forget(self) -> None:
        self._reviewed.clear()
