"""Runs the models for a transaction's lessons while it holds no lock.

Only under a run's lock is it known what the run has to teach. So a transaction asks here for its
drafts, and rolls back if any is missing. Those are then made, and the transaction runs again.
"""

from collections.abc import Awaitable, Callable, Hashable

from graphsvc.memory.write.drafts import Draft

# The lessons take one round and a new pattern another. The third is for a concurrent checkpoint.
MAX_ROUNDS = 3

MakeDrafts = Callable[[], Awaitable[list[Draft]]]


class DraftsMissingError(Exception):
    """Rolls the transaction back."""


class LessonDrafts:
    def __init__(self) -> None:
        self._made: dict[Hashable, list[Draft]] = {}
        self._missing: dict[Hashable, MakeDrafts] = {}
        self._rounds = 0

    def get(self, key: Hashable, make: MakeDrafts) -> list[Draft]:
        """`key` is all that they are made from. Empty if they are missing, or a model failed."""
        if key not in self._made and self._rounds < MAX_ROUNDS:
            self._missing[key] = make
        return self._made.get(key, [])

    def require(self) -> None:
        if self._missing:
            raise DraftsMissingError

    async def make_missing(self) -> None:
        self._rounds += 1
        while self._missing:
            key, make = self._missing.popitem()
            self._made[key] = await make()
