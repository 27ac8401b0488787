"""A client for a command: of the service at a URL, or of one that the command opens itself."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from graphsvc.client import AsyncClient
from graphsvc.settings import Settings


def service_url(given: str | None, settings: Settings) -> str | None:
    """GRAPHSVC_URL counts only where neither a data folder nor a Neo4j is named."""
    is_local = settings.neo4j_uri or "data_dir" in settings.model_fields_set
    return given or (None if is_local else os.environ.get("GRAPHSVC_URL")) or None


@asynccontextmanager
async def connected(
    url: str | None, settings: Settings, *, writes: bool
) -> AsyncIterator[AsyncClient]:
    if url := service_url(url, settings):
        async with AsyncClient(url) as client:
            yield client
        return

    from graphsvc.api.http.app import Api
    from graphsvc.api.mcp.route import client_of
    from graphsvc.application.bootstrap import open_service

    # Whoever can open the database needs no key, and waits for as long as the work takes.
    api = Api(settings.model_copy(update={"admin_key": None, "query_seconds": 3_600}))
    async with open_service(settings, join=True, writes=writes, is_brief=True) as service:
        api.attach(service)
        async with client_of(api.app) as client:
            yield client
