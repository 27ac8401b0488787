"""/mcp: streamable HTTP with no sessions, so that any replica can answer."""

import asyncio
from collections.abc import Callable
from typing import Any

import httpx
from mcp.server.mcpserver import Context
from mcp.server.transport_security import TransportSecuritySettings
from pydantic.alias_generators import to_snake
from starlette.datastructures import Headers, QueryParams
from starlette.types import ASGIApp, Receive, Scope, Send

from graphsvc.api.auth.authentication import Caller, bearer_token
from graphsvc.api.context import AppState
from graphsvc.api.mcp.tools import build_mcp
from graphsvc.client import AsyncClient
from graphsvc.memory.key_scope import KeyScope
from graphsvc.shared.errors import ForbiddenError, InvalidInputError
from graphsvc.shared.limits import MAX_MESSAGE_BYTES, check_id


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
            return client_of(app(), secret, **request.scope["ids"])

        server = build_mcp(connect, any_user=state.settings.mcp_any_user)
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
            scope["auth"] = key = await caller.authenticate()
            scope["ids"] = _fixed_ids(key.key_scope, QueryParams(scope["query_string"]))
            await self._running.wait()
            await self._manager.handle_request(scope, receive, send)


def _fixed_ids(key_scope: KeyScope, parameters: QueryParams) -> dict[str, str]:
    """The key's and the URL's. If a misspelt one were ignored, its users would share a memory."""
    ids = {to_snake(name): id for name, id in key_scope.ids.items()}
    for given, id in parameters.multi_items():
        name = to_snake(given).removesuffix("_id") + "_id"
        if name not in ("user_id", "agent_id", "group_id"):
            raise InvalidInputError(
                "is not a parameter of this URL. Use user, agent or group.", given
            )
        check_id(id, given)
        if ids.setdefault(name, id) != id:
            raise ForbiddenError(f"This connection is only for {ids[name]!r}.", given)
    return ids
