"""What the readiness probe and the metrics ask of the database and the embedder."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from graphsvc.language.embedder import Embedder
from graphsvc.runtime import clock
from graphsvc.shared.errors import UnavailableError
from graphsvc.store.database import Database

TIMEOUT_SECONDS = 3


@dataclass(frozen=True)
class HealthCheck:
    database: Database
    embedder: Embedder

    async def is_ready(self) -> bool:
        with suppress(UnavailableError, TimeoutError):
            async with asyncio.timeout(TIMEOUT_SECONDS):
                (store,) = await self.database.read("store.ping", readBy=self.database.read_by)
                await self.embedder.question("ready")
                return bool(store["current"])
        return False

    async def backlog(self) -> Mapping[str, float] | None:
        """Counts of memories and of waiting work, or None if the database does not answer."""
        with suppress(UnavailableError, TimeoutError):
            async with asyncio.timeout(TIMEOUT_SECONDS):
                (row,) = await self.database.read("store.backlog", now=clock.now_ms())
                return row
        return None
