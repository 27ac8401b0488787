"""`graphsvc mcp`: the MCP server over stdio, for a service at a URL or for one of its own."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

from graphsvc.api.http.app import Api
from graphsvc.api.mcp.route import client_of
from graphsvc.api.mcp.tools import build_mcp
from graphsvc.bootstrap import open_service
from graphsvc.client import AsyncClient
from graphsvc.jobs import stop_tasks
from graphsvc.settings import Settings
from graphsvc.store.managed.folder import DataFolder


async def serve_stdio(
    url: str | None, user: str | None, agent: str | None, settings: Settings
) -> None:
    if url := url or os.environ.get("GRAPHSVC_URL"):
        async with AsyncClient(url, user_id=user, agent_id=agent) as remote:
            await build_mcp(lambda _: nullcontext(remote)).run_stdio_async()
        return

    # A host waits only seconds for the handshake, so just the tools wait for the service.
    api, ready = Api(settings), asyncio.Future[None]()
    admin_key = settings.admin_key.get_secret_value() if settings.admin_key else ""
    key = os.environ.get("GRAPHSVC_KEY") or admin_key

    @asynccontextmanager
    async def connect(_: str) -> AsyncIterator[AsyncClient]:
        await asyncio.shield(ready)
        async with client_of(api.app, key) as client:
            yield client.within(user_id=user, agent_id=agent)

    serving = asyncio.create_task(_keep_open(api, settings, ready))
    try:
        await build_mcp(connect).run_stdio_async()
    finally:
        await stop_tasks([serving])


async def _keep_open(api: Api, settings: Settings, ready: asyncio.Future[None]) -> None:
    """It runs workflows only if it holds the data folder. Otherwise that is a server's job."""
    try:
        folder = DataFolder(settings.data_dir)
        if holds := not settings.neo4j_uri and folder.acquire():
            folder.release()
        async with open_service(settings, join=not holds, runs=holds, is_brief=True) as service:
            api.attach(service)
            ready.set_result(None)
            await asyncio.Future()
    except Exception as error:  # each tool then fails with it, and does not wait forever
        ready.set_exception(error)
