"""The `forget` operation, which spans memories and runs."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphsvc.memory.lifecycle.forgetting import forget
from graphsvc.memory.scope import Scope
from graphsvc.store.database import Database
from graphsvc.workflows.runs.service import RunService


@dataclass(frozen=True)
class ErasureService:
    database: Database
    runs: RunService

    async def forget(self, ids: Sequence[str] | None, scope: Scope | None) -> int:
        """Returns how many memories were erased, not counting derived ones."""
        if scope and ids is None:
            # The runs go first, so that none can turn its text into lessons afterwards.
            await self.runs.erase_text(scope)
        return await forget(self.database, ids, scope)
