"""The connection to Neo4j: runs named queries in transactions, and translates its errors."""

import asyncio
import copy
import logging
import re
import shutil
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import asynccontextmanager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import neo4j
from neo4j import exceptions

from graphsvc.runtime.cost_budget import CostBudget
from graphsvc.shared.errors import DatabaseUnreachableError, SetupError, UnavailableError
from graphsvc.store.lock_queue import LockBusyError, LockKey, LockQueues, Reservation
from graphsvc.store.queries import bare, filled, query, runnable
from graphsvc.store.query_planning import QueryCall, QueryPlanner

log = logging.getLogger(__name__)

T = TypeVar("T")
Row = Mapping[str, Any]

# The first version with IN in a vector index's filter, and with a choice of quantization.
MIN_VERSION = "2026.06"
RETRY_SECONDS = 4
# A cluster can take most of this to elect a new leader. It is under READ_SECONDS.
CLUSTER_RETRY_SECONDS = 28
CONFLICT_RETRIES = 5
READ_SECONDS = 30
WRITE_SECONDS = 120
PLAN_SECONDS = 120
# Neo4j shuts its database down if a write fills the disk, so writes are refused before that.
RESERVE_BYTES = 64 * 2**20

_UNREACHABLE = (
    OSError,
    exceptions.AuthError,
    exceptions.ConnectionAcquisitionTimeoutError,
    exceptions.ServiceUnavailable,
    exceptions.SessionExpired,
    exceptions.TransientError,
)


@dataclass(frozen=True)
class Address:
    """`folder` is the managed server's. `needs_check` is set when it may need a restart."""

    uri: str
    user: str
    password: str = field(repr=False)
    database: str = "neo4j"
    folder: Path | None = None
    needs_check: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def retry_seconds(self) -> float:
        """Only the routing schemes, neo4j:// and its kin, can reach another member."""
        return CLUSTER_RETRY_SECONDS if self.uri.lower().startswith("neo4j") else RETRY_SECONDS

    @property
    def is_full(self) -> bool:
        return self.folder is not None and shutil.disk_usage(self.folder).free < RESERVE_BYTES


class Transaction:
    def __init__(
        self,
        inner: neo4j.AsyncManagedTransaction,
        reservation: Reservation,
        planner: QueryPlanner,
        read_by: str | None,
    ) -> None:
        self._inner = inner
        self._reservation = reservation
        self._planner = planner
        self._has_written = False
        self.read_by = read_by

    async def queue(self, locks: Iterable[LockKey]) -> None:
        """Enter these locks' queues. Call it early: if one is busy, the transaction restarts."""
        await self._reservation.enter(locks)

    async def lock(self, stripes: Iterable[int]) -> None:
        """Take these lock stripes, which exclude writers in every replica, until the commit."""
        ordered = sorted(set(stripes))
        await self.queue(("writes", stripe) for stripe in ordered)
        await self.run("store.lock", stripes=ordered)

    async def run(self, name: str, /, **parameters: Any) -> Sequence[Row]:
        return await self._run(query(name), parameters)

    async def fill(
        self, name: str, words: Mapping[str, str], /, **parameters: Any
    ) -> Sequence[Row]:
        return await self._run(filled(name, words), parameters)

    async def _run(self, text: str, parameters: dict[str, Any]) -> Sequence[Row]:
        call = QueryCall.of(text, parameters, self._has_written)
        with self._planner.calling(call) as is_due:
            if is_due:
                await self._planner.plan(call, self._inner.run)
            result = await self._inner.run(call.text, call.parameters)
        rows = [row async for row in result]
        self._has_written = self._has_written or (await result.consume()).counters.contains_updates
        return rows


class Database:
    """`read_by` is the mark of the models that the graph had when it was opened."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self._budget: CostBudget | None = None
        self._queues = LockQueues()
        self._planner = QueryPlanner()
        self.read_by: str | None = None
        try:
            self._driver = neo4j.AsyncGraphDatabase.driver(
                address.uri,
                auth=(address.user, address.password),
                # More than the requests in flight, so that waiting writes leave some for reads.
                max_connection_pool_size=350,
                connection_timeout=RETRY_SECONDS,
                max_transaction_retry_time=address.retry_seconds,
                initial_retry_delay=0.05,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (exceptions.ConfigurationError, ValueError) as error:
            raise SetupError(f"GRAPHSVC_NEO4J_URI is not a Neo4j address: {error}") from error

    def metered(self, budget: CostBudget) -> "Database":
        """The same connection, with each row that is read counted against one request."""
        view = copy.copy(self)
        view._budget = budget
        return view

    async def read(self, name: str, /, **parameters: Any) -> Sequence[Row]:
        """An auto-commit query, which takes one round trip where a transaction takes two."""
        call = QueryCall.of(query(name), parameters)
        async with self._budget.concurrency if self._budget else nullcontext():
            if self._budget:
                self._budget.check()
            async with self._planned(call, neo4j.READ_ACCESS):
                async with self._translate_errors(READ_SECONDS):
                    with _suppress_retryable():
                        async with self._session(neo4j.READ_ACCESS) as session:
                            return await self._rows(await session.run(call.text, call.parameters))
                # Only a managed transaction tries again.
                routing = neo4j.RoutingControl.READ
                return await self._execute(call.text, call.parameters, routing, READ_SECONDS)

    async def write(self, name: str, /, **parameters: Any) -> Sequence[Row]:
        self._require_disk_space()
        call, routing = QueryCall.of(query(name), parameters), neo4j.RoutingControl.WRITE
        async with self._planned(call, neo4j.WRITE_ACCESS):
            return await self._execute(call.text, call.parameters, routing, WRITE_SECONDS)

    async def table(self, statement: str) -> tuple[Sequence[str], Sequence[Sequence[Any]]]:
        """The columns and rows of one of the reports, with no time limit."""
        run, routing = self._driver.execute_query, neo4j.RoutingControl.READ
        async with self._translate_errors(None):
            rows, _, columns = await _retry_conflicts(
                lambda: run(runnable(statement), {}, routing, self.address.database)
            )
        return columns, [list(map(_plain, row)) for row in rows]

    async def migrate(self, statement: str, /, **parameters: Any) -> None:
        """Run one statement of a migration, with no time limit."""
        await self._execute(runnable(statement), parameters, neo4j.RoutingControl.WRITE, None)

    async def transact(
        self, work: Callable[[Transaction], Awaitable[T]], *, only_locks: bool = False
    ) -> T:
        """Run `work` in one transaction, with retries, and return once it is committed.

        One that `only_locks` what it reads needs no disk space, and has no time limit.
        """
        if not only_locks:
            self._require_disk_space()
        seconds = None if only_locks else WRITE_SECONDS
        reservation = Reservation(self._queues)

        async def attempt() -> T:
            async with self._session(neo4j.WRITE_ACCESS) as session:
                return await session.execute_write(
                    lambda inner: work(Transaction(inner, reservation, self._planner, self.read_by))
                )

        try:
            async with self._translate_errors(seconds):
                while True:
                    with suppress(LockBusyError):
                        return await _retry_conflicts(attempt)
                    await reservation.wait()
        finally:
            reservation.leave()

    async def check_server(self) -> None:
        """Refuse a server that rejects our password, lacks the database, or is too old."""
        try:
            # Unprefixed, since an old server does not know "CYPHER 25".
            text = bare("store.version")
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

    def _require_disk_space(self) -> None:
        if self.address.is_full:
            raise UnavailableError(
                f"The database's disk is full: it has under {RESERVE_BYTES >> 20} MiB free. "
                "Make room on it, and try again."
            )

    @asynccontextmanager
    async def _planned(self, call: QueryCall, access: str) -> AsyncIterator[None]:
        """A passing error in planning is ignored, since the query itself can retry."""
        with self._planner.calling(call) as is_due:
            if is_due:
                async with self._translate_errors(PLAN_SECONDS):
                    with _suppress_retryable():
                        async with self._session(access) as session:
                            await self._planner.plan(call, session.run)
            yield

    @asynccontextmanager
    async def _translate_errors(self, seconds: int | None) -> AsyncIterator[None]:
        limit = asyncio.timeout(seconds)
        try:
            async with limit:
                yield
        except (OSError, exceptions.Neo4jError, exceptions.DriverError) as error:
            code = getattr(error, "code", None) or ""
            if is_store_failure(error):
                if not self.address.needs_check.is_set():
                    log.error("Neo4j failed: %s", error)
                self.address.needs_check.set()
            elif not isinstance(error, _UNREACHABLE):
                raise
            log.debug("Neo4j did not answer: %r", error)
            if "OutOfMemory" in code or "MemoryLimit" in code:
                raise UnavailableError("The database is short of memory. Ask for less.") from error
            self._require_disk_space()
            if limit.expired():
                raise DatabaseUnreachableError(
                    f"The database did not answer within {seconds} seconds. Try again shortly."
                ) from error
            # Neo4j may restart, and would then have no plans.
            self._planner.forget()
            raise DatabaseUnreachableError(
                "The database is not answering. Try again shortly."
            ) from error

    def _session(self, access: str) -> neo4j.AsyncSession:
        # Shared bookmarks let a read see every write before it, on any member of a cluster.
        return self._driver.session(
            database=self.address.database,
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
        def attempt() -> Awaitable[Sequence[Row]]:
            return self._driver.execute_query(
                text, parameters, routing, self.address.database, result_transformer_=self._rows
            )

        async with self._translate_errors(seconds):
            return await _retry_conflicts(attempt)

    async def _rows(self, result: neo4j.AsyncResult) -> Sequence[Row]:
        rows = []
        async for row in result:
            if self._budget:
                self._budget.spend(row)
                self._budget.check()
            rows.append(row)
        return rows


def is_store_failure(error: BaseException | None) -> bool:
    """The server answers, but cannot use its store."""
    return isinstance(error, exceptions.DatabaseUnavailable) or (
        isinstance(error, exceptions.DatabaseError) and ".Statement." not in (error.code or "")
    )


def parse_version(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))


def require_version(version: str) -> None:
    # Aura is always current, whatever number it gives.
    if "aura" not in version and parse_version(version) < parse_version(MIN_VERSION):
        raise SetupError(
            f"This Neo4j is version {version}, and graphsvc needs {MIN_VERSION} or later. Upgrade "
            "it, or unset GRAPHSVC_NEO4J_URI to let graphsvc run its own."
        )


async def _retry_conflicts(attempt: Callable[[], Awaitable[T]]) -> T:
    """Retry after a deadlock, or after a node that the query had found was deleted.

    The driver retries a deadlock too, but only for some seconds, which one busy attempt can take.
    """
    for _ in range(CONFLICT_RETRIES):
        try:
            return await attempt()
        except exceptions.Neo4jError as error:
            if not _is_conflict(error):
                raise
    return await attempt()


def _is_conflict(error: Exception) -> bool:
    return (getattr(error, "code", None) or "").endswith((".EntityNotFound", ".DeadlockDetected"))


@contextmanager
def _suppress_retryable() -> Iterator[None]:
    try:
        yield
    except (exceptions.Neo4jError, exceptions.DriverError) as error:
        if not (error.is_retryable() or _is_conflict(error)):
            raise


def _plain(value: object) -> object:
    return value.to_native().isoformat() if isinstance(value, neo4j.time.DateTime) else value
