"""The connection to Neo4j: named queries in managed transactions, and its errors as ours."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import neo4j
from neo4j import exceptions

from graphsvc.errors import SetupError, UnavailableError
from graphsvc.store.queries import query, runnable

log = logging.getLogger(__name__)

T = TypeVar("T")
Row = Mapping[str, Any]

# The first with IN in a vector index's filter, and with a choice of quantization.
MIN_VERSION = "2026.06"
RETRY_SECONDS = 4
DELETE_RETRIES = 5
READ_SECONDS = 30
WRITE_SECONDS = 120

_PASSING = exceptions.ServiceUnavailable, exceptions.SessionExpired, exceptions.TransientError


@dataclass(frozen=True)
class Address:
    uri: str
    user: str
    password: str = field(repr=False)
    database: str = "neo4j"


class Transaction:
    def __init__(self, inner: neo4j.AsyncManagedTransaction) -> None:
        self._inner = inner

    async def run(self, name: str, /, **parameters: Any) -> Sequence[Row]:
        result = await self._inner.run(query(name), parameters)
        return [record async for record in result]


class Database:
    def __init__(self, address: Address) -> None:
        self._address = address
        try:
            self._driver = neo4j.AsyncGraphDatabase.driver(
                address.uri,
                auth=(address.user, address.password),
                connection_timeout=RETRY_SECONDS,
                max_transaction_retry_time=RETRY_SECONDS,
                initial_retry_delay=0.05,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (exceptions.ConfigurationError, ValueError) as error:
            raise SetupError(f"GRAPHSVC_NEO4J_URI is not a Neo4j address: {error}") from error

    async def read(self, name: str, /, **parameters: Any) -> Sequence[Row]:
        """One exchange with the server, where a managed transaction takes two."""
        text = query(name)
        async with _answering(READ_SECONDS):
            with suppress(*_PASSING, exceptions.ClientError):
                async with self._session(neo4j.READ_ACCESS) as session:
                    return [record async for record in await session.run(text, parameters)]
        # Only a managed transaction tries again.
        routing = neo4j.RoutingControl.READ
        return await _despite_deletes(
            lambda: self._execute(text, parameters, routing, READ_SECONDS)
        )

    async def write(self, name: str, /, **parameters: Any) -> Sequence[Row]:
        routing = neo4j.RoutingControl.WRITE
        return await _despite_deletes(
            lambda: self._execute(query(name), parameters, routing, WRITE_SECONDS)
        )

    async def migrate(self, statement: str, /, **parameters: Any) -> None:
        """Run one statement of a migration, for as long as it takes."""
        await self._execute(runnable(statement), parameters, neo4j.RoutingControl.WRITE, None)

    async def transact(self, work: Callable[[Transaction], Awaitable[T]]) -> T:
        """Run `work` in one transaction, again if need be, and return once it is committed."""
        async with _answering(WRITE_SECONDS), self._session(neo4j.WRITE_ACCESS) as session:
            return await _despite_deletes(
                lambda: session.execute_write(lambda inner: work(Transaction(inner)))
            )

    async def check_server(self) -> None:
        """Refuse a server that rejects our password, lacks the database, or is too old."""
        try:
            # Unprefixed, since an old server does not know "CYPHER 25".
            text = query("store.version").removeprefix("CYPHER 25")
            rows = await self._execute(text, {}, neo4j.RoutingControl.READ, READ_SECONDS)
        except UnavailableError as error:
            if isinstance(error.__cause__, exceptions.AuthError):
                raise SetupError(
                    "Neo4j refused the user or password. "
                    "Check GRAPHSVC_NEO4J_USER and GRAPHSVC_NEO4J_PASSWORD."
                ) from error
            raise
        except exceptions.ClientError as error:
            raise SetupError(
                f"Neo4j refused: {error.message} See GRAPHSVC_NEO4J_DATABASE."
            ) from error
        require_version(rows[0]["version"])

    async def close(self) -> None:
        await self._driver.close()

    def _session(self, access: str) -> neo4j.AsyncSession:
        # Shared bookmarks let a read see every write before it, on any member of a cluster.
        return self._driver.session(
            database=self._address.database,
            default_access_mode=access,
            bookmark_manager=self._driver.execute_query_bookmark_manager,
        )

    async def _execute(
        self,
        text: str,
        parameters: dict[str, Any],
        routing: neo4j.RoutingControl,
        seconds: int | None,
    ) -> Sequence[Row]:
        async with _answering(seconds):
            result = await self._driver.execute_query(
                text, parameters, routing, self._address.database
            )
        return result.records


def parse_version(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))


def require_version(version: str) -> None:
    # Aura is always current, whatever number it gives.
    if "aura" not in version and parse_version(version) < parse_version(MIN_VERSION):
        raise SetupError(
            f"This Neo4j is version {version}, and graphsvc needs {MIN_VERSION} or later. Upgrade "
            "it, or unset GRAPHSVC_NEO4J_URI to let graphsvc run its own."
        )


async def _despite_deletes(attempt: Callable[[], Awaitable[T]]) -> T:
    """A query fails if a node that it has found is deleted under it. The next will not find it."""
    for _ in range(DELETE_RETRIES):
        try:
            return await attempt()
        except exceptions.ClientError as error:
            if error.code != "Neo.ClientError.Statement.EntityNotFound":
                raise
    return await attempt()


@asynccontextmanager
async def _answering(seconds: int | None) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except (
        OSError,
        exceptions.AuthError,
        exceptions.ConnectionAcquisitionTimeoutError,
        *_PASSING,
    ) as error:
        log.debug("Neo4j did not answer: %r", error)
        raise UnavailableError("The database is not answering. Try again shortly.") from error
