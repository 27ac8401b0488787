"""Connects to the Neo4j that the settings name, or else to the managed server."""

from contextlib import AsyncExitStack

from graphsvc.errors import SetupError, UnavailableError
from graphsvc.settings import Settings
from graphsvc.store.database import Address, Database
from graphsvc.store.managed.server import managed_server


async def connect(settings: Settings, stack: AsyncExitStack, *, join: bool) -> Database:
    if settings.neo4j_uri:
        password = settings.neo4j_password.get_secret_value()
        address = Address(
            settings.neo4j_uri, settings.neo4j_user, password, settings.neo4j_database
        )
    else:
        address = await stack.enter_async_context(managed_server(settings, join=join))
    database = Database(address)
    stack.push_async_callback(database.close)
    try:
        await database.check_server()
    except SetupError:
        raise
    except UnavailableError as error:
        raise SetupError(
            f"Neo4j does not answer at {address.uri}. Start it, or check GRAPHSVC_NEO4J_URI."
        ) from error
    return database
