"""/mcp: streamable HTTP with no sessions, so that any replica can answer."""

import asyncio
from collections.abc import Callable
from typing import Any

import httpx
from mcp.server.mcpserver import Context
from mcp.server.transport_security import TransportSecuritySettings
from pydantic.alias_generators import to_snake
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from graphsvc.api.auth.authentication import Caller, bearer_token
from graphsvc.api.context import AppState
from graphsvc.api.mcp.tools import build_mcp
from graphsvc.client import AsyncClient
from graphsvc.limits import MAX_MESSAGE_BYTES


def client_of(app: ASGIApp, key: str = "", **ids: Any) -> AsyncClient:
    """A client that calls the app in this process. What is refused is the caller's to retry."""
    transport = httpx.ASGITransport(app)
    return AsyncClient("http://localhost", key, transport=transport, retries=0, **ids)


class McpRoute:
    """It only authenticates. The tools' own GraphQL calls count against the key's rate limit."""

    def __init__(self, app: Callable[[], ASGIApp], state: AppState) -> None:
        self._state = state

        def connect(context: Context) -> AsyncClient:
            request: Any = context.request_context.request
            secret = bearer_token(request.headers.get("authorization", "")).decode("latin-1")
            ids = request.scope["auth"].key_scope.ids
            return client_of(app(), secret, **{to_snake(name): id for name, id in ids.items()})

        server = build_mcp(connect)
        server.streamable_http_app(
            json_response=True,
            stateless_http=True,
            max_request_body_size=MAX_MESSAGE_BYTES,
            # The middleware checks Host and Origin for every route.
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )
        self._manager = server.session_manager
        self._running = asyncio.Event()

    async def run(self) -> None:
        """Runs until it is cancelled."""
        async with self._manager.run():
            self._running.set()
            await asyncio.Future()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._state.admission.mcp.take():
            caller = Caller(self._state, Headers(scope=scope).get("authorization", ""))
            scope["auth"] = await caller.authenticate()
            await self._running.wait()
            await self._manager.handle_request(scope, receive, send)
