"""Refuses a Neo4j that writes queries' parameters, and so memories and secrets, to its log."""

from contextlib import suppress

from neo4j.exceptions import ClientError

from graphsvc.shared.errors import SetupError
from graphsvc.store.database import Database

_ENABLED, _PARAMETERS = "db.logs.query.enabled", "db.logs.query.parameter_logging_enabled"


async def check_query_log(database: Database) -> None:
    """Only the Enterprise edition has a query log."""
    (server,) = await database.read("store.edition")
    if server["edition"] != "community":
        await require_no_parameters(database)


async def require_no_parameters(database: Database) -> None:
    settings: dict[str, str] = {}
    with suppress(ClientError):
        settings = {e["name"]: e["value"].lower() for e in await database.read("store.query_log")}
    if settings.get(_ENABLED) == "off" or settings.get(_PARAMETERS) == "false":
        return
    cause = "logs the parameters of queries" if settings else "does not show this user its settings"
    raise SetupError(
        f"Neo4j {cause}, so forgotten memories and secrets could stay in its query log. Set "
        f"{_PARAMETERS}=false there, and grant the user SHOW SETTINGS. To accept such a log, set "
        "GRAPHSVC_NEO4J_ALLOW_QUERY_LOG=true."
    )
