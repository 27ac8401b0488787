"""Connects to the Neo4j that the settings name, or else to the managed server."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial
from typing import TypeVar

from graphsvc.settings import Settings
from graphsvc.shared.errors import DatabaseUnreachableError, SetupError
from graphsvc.store.database import Address, Database
from graphsvc.store.managed.folder import DataFolder
from graphsvc.store.managed.server import managed_server, reporting_progress
from graphsvc.store.query_log import check_query_log

T = TypeVar("T")


async def connect(
    settings: Settings, stack: AsyncExitStack, *, join: bool, is_brief: bool = False
) -> Database:
    if settings.neo4j_uri:
        password = settings.neo4j_password.get_secret_value()
        address = Address(
            settings.neo4j_uri, settings.neo4j_user, password, settings.neo4j_database
        )
    else:
        address = await stack.enter_async_context(
            managed_server(settings, join=join, is_brief=is_brief)
        )
    database = Database(address)
    stack.push_async_callback(database.close)
    await startup_step(database, "waiting for Neo4j's first answer", database.check_server)
    if settings.neo4j_uri and not settings.neo4j_allow_query_log:
        await startup_step(
            database, "checking Neo4j's query log", partial(check_query_log, database)
        )
    return database


async def startup_step(database: Database, doing: str, step: Callable[[], Awaitable[T]]) -> T:
    """Run a step of start-up, which must be safe to repeat. The log says what it is `doing`.

    On a busy machine, a Neo4j that has just started can take minutes over its first queries. So the
    managed one is asked again for as long as its process lives.
    """
    address = database.address
    if address.folder is None:
        try:
            return await step()
        except DatabaseUnreachableError as error:
            raise SetupError(
                f"Neo4j does not answer at {address.uri}. Start it, or check GRAPHSVC_NEO4J_URI."
            ) from error
    folder = DataFolder(address.folder)
    # Only these, or the wait would never end for a server that crashes at each restart.
    started = set(folder.neo4j_processes())
    with reporting_progress(folder, doing):
        while True:
            try:
                return await step()
            except DatabaseUnreachableError as error:
                if started.isdisjoint(folder.neo4j_processes()):
                    raise SetupError(
                        f"Neo4j stopped before it answered. {folder.log_tail()}"
                    ) from error
            await asyncio.sleep(1)
