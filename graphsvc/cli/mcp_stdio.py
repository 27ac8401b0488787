"""`graphsvc mcp`: the MCP server over stdio, for a service at a URL or for one of its own."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from graphsvc.api.http.app import Api
from graphsvc.api.mcp.route import client_of
from graphsvc.api.mcp.tools import build_mcp
from graphsvc.application.bootstrap import open_service
from graphsvc.client import AsyncClient
from graphsvc.runtime.jobs import stop_tasks
from graphsvc.settings import Settings
from graphsvc.store.managed.folder import DataFolder


async def serve_stdio(url: str | None, ids: dict[str, Any], settings: Settings) -> None:
    if url := url or os.environ.get("GRAPHSVC_URL"):
        await _serve(AsyncClient(url, **ids), None, settings)
        return

    # A host waits only seconds for the handshake, so just the tools wait for the service.
    api, ready = Api(settings), asyncio.Future[None]()
    admin_key = settings.admin_key.get_secret_value() if settings.admin_key else ""
    key = os.environ.get("GRAPHSVC_KEY") or admin_key
    serving = asyncio.create_task(_keep_open(api, settings, ready))
    try:
        await _serve(client_of(api.app, key, **ids), ready, settings)
    finally:
        await stop_tasks([serving])


async def _serve(
    client: AsyncClient, ready: asyncio.Future[None] | None, settings: Settings
) -> None:
    """A key's scope never changes, so only the first tool that is called asks for it."""
    scoped: AsyncClient | None = None

    @asynccontextmanager
    async def connect(_: object) -> AsyncIterator[AsyncClient]:
        nonlocal scoped
        if ready:
            await asyncio.shield(ready)
        if scoped is None:
            key = await client.current_key()
            fixed: Any = dict(key.scope) if key and key.scope else {}
            fixed |= {name: id for name, id in client.scope.items() if id is not None}
            scoped = client.within(**fixed)
        yield scoped

    async with client:
        await build_mcp(connect, any_user=settings.mcp_any_user).run_stdio_async()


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
