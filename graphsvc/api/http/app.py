"""The HTTP routes: /graphql, /mcp, /v1, /mem0, /triggers, /metrics, probes and the explorer."""

import asyncio
from contextlib import ExitStack
from datetime import timedelta
from typing import Any

from cross_web import HTTPException
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route, Router, WebSocketRoute
from starlette.types import Message
from starlette.websockets import WebSocket
from strawberry.asgi import GraphQL
from strawberry.exceptions import ConnectionRejectionError
from strawberry.schema.exceptions import InvalidOperationTypeError
from strawberry.subscriptions import GRAPHQL_TRANSPORT_WS_PROTOCOL
from strawberry.types.unset import UnsetType

from graphsvc.api.auth.authentication import Caller
from graphsvc.api.bodies import body_of, object_in
from graphsvc.api.context import AppState, RequestContext
from graphsvc.api.graphql.schema import build_schema
from graphsvc.api.http.event_stream import EventStream
from graphsvc.api.http.middleware import RequestMiddleware, response_for
from graphsvc.api.http.negotiation import (
    EVENT_STREAM,
    GRAPHQL_RESPONSE,
    JSON,
    graphql_response,
    response_type,
)
from graphsvc.api.http.static_files import StaticFiles
from graphsvc.api.http.webhooks import receive_webhook
from graphsvc.api.mcp.route import McpRoute
from graphsvc.api.mem0.route import mem0_routes
from graphsvc.api.proxy.route import ProxyRoute
from graphsvc.application.service import Service
from graphsvc.settings import Settings
from graphsvc.shared.errors import (
    ForbiddenError,
    GraphsvcError,
    InvalidInputError,
    UnauthenticatedError,
)
from graphsvc.shared.limits import MAX_BODY_BYTES, MAX_MESSAGE_BYTES


class Api(GraphQL[RequestContext | Caller, None]):
    """Answers from the moment it listens. Until it has a service, it says that it is starting."""

    def __init__(self, settings: Settings, host: str = "localhost") -> None:
        super().__init__(
            build_schema(),
            # Strawberry's query consoles load their scripts from other hosts.
            graphql_ide=None,
            subscription_protocols=[GRAPHQL_TRANSPORT_WS_PROTOCOL],
            connection_init_wait_timeout=timedelta(seconds=10),
            allowed_origins=settings.allowed_origins,
        )
        self._state = AppState(settings)
        self._admission = self._state.admission
        self.closing = asyncio.Event()
        self.mcp = McpRoute(lambda: self.app, self._state)
        self.proxy = ProxyRoute(self._state)
        self.files = files = StaticFiles(settings.cache_dir)
        routes = [
            Route("/", files.send),
            Route("/explorer/{name}", files.send),
            Route("/explorer/{folder}/{name}", files.send),
            Route("/mcp", self.mcp),
            Route("/graphql", self._graphql, methods=["GET", "POST"]),
            WebSocketRoute("/graphql", self._socket),
            Route("/triggers/{id}", self._inbound, methods=["POST"]),
            Route("/v1/{path:path}", self.proxy),
            *mem0_routes(self._state),
            Route("/metrics", self._metrics),
            Route("/healthz", self._health),
            Route("/readyz", self._readiness),
        ]
        with_cors = CORSMiddleware(
            Router(routes),
            allow_origins=settings.allowed_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["X-Request-ID", "Retry-After"],
        )
        self.app: RequestMiddleware = RequestMiddleware(with_cors, self._state, host)

    def attach(self, service: Service) -> None:
        self._state.attach(service)

    async def on_ws_connect(self, context: RequestContext | Caller) -> UnsetType:
        """A browser cannot set a socket's headers, so the key may come in its first message."""
        assert isinstance(context, Caller)
        given = {name.lower(): value for name, value in context.connection_params.items()}
        context.authorization = context.authorization or str(given.get("authorization", ""))
        try:
            await context.admit()
        except UnauthenticatedError:
            raise ConnectionRejectionError from None
        return UnsetType()

    def decode_json(self, data: str | bytes) -> object:
        return object_in(data)

    async def get_sub_response(self, request: Request | WebSocket) -> Response:
        """Strawberry hands this to `create_response`, which does not see the request."""
        return Response(media_type=response_type(request))

    def create_response(self, response_data: Any, sub_response: Response) -> Response:
        return graphql_response(response_data, sub_response.media_type or JSON)

    async def _health(self, _: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def _readiness(self, _: Request) -> Response:
        has_started = self._state.has_started
        with self._admission.requests.take():
            if has_started and await self._state.service.health.is_ready():
                return JSONResponse({"status": "ready"})
        return JSONResponse({"status": "unavailable" if has_started else "starting"}, 503)

    async def _metrics(self, request: Request) -> Response:
        if (await self._caller(request).admit()).key_scope.ids:
            raise ForbiddenError("The metrics count every scope, so they need a key that has none.")
        backlog = await self._state.service.health.backlog() if self._state.has_started else None
        return Response(self._state.metrics.text(backlog), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    async def _graphql(self, request: Request) -> Response:
        is_browsing = "text/html" in request.headers.get("accept", "")
        if is_browsing and request.method == "GET" and not request.query_params:
            return RedirectResponse("./#/console")
        media_type = response_type(request)
        # Errors are answered here and not in the middleware, so that they get CORS headers.
        try:
            with self._admission.requests.take():
                return await (self._stream if media_type == EVENT_STREAM else self._answer)(request)
        except HTTPException as error:
            status = None
            if isinstance(error.__cause__, InvalidOperationTypeError):
                status = 405
            elif request.method == "POST" and JSON not in request.headers.get("content-type", ""):
                status = 415
            response = response_for(InvalidInputError(error.reason), status)
        except GraphsvcError as error:
            response = response_for(error)
        if media_type == GRAPHQL_RESPONSE:
            response.headers["Content-Type"] = media_type
        return response

    async def _answer(self, request: Request) -> Response:
        context = await self._caller(request).admit()
        with self._admission.slot_for(context.key), ExitStack() as slots:
            body = await body_of(
                request,
                MAX_BODY_BYTES,
                lambda n: slots.enter_context(self._admission.bytes.take(n)),
            )
            return await self.run(_with_body(request, body), context)

    async def _stream(self, request: Request) -> Response:
        caller = self._caller(request)
        await caller.authenticate()
        request = _with_body(request, await body_of(request, MAX_MESSAGE_BYTES))
        asked: Any = await self.parse_http_body(self.request_adapter_class(request))
        results: Any = await self.schema.stream(
            asked.query,
            variable_values=asked.variables,
            context_value=caller,
            operation_name=asked.operation_name,
        )
        return EventStream(results, caller, self.closing)

    async def _inbound(self, request: Request) -> Response:
        with self._admission.webhooks.take():
            return await receive_webhook(self._state, request)

    async def _socket(self, socket: WebSocket) -> None:
        try:
            with self._admission.sockets.take():
                await self.run(socket, self._caller(socket))
        except GraphsvcError as error:
            # 1013 asks the client to come back later.
            code = 4400 if isinstance(error, InvalidInputError) else 1013
            await socket.close(code, ascii(str(error))[1:-1][:120])
        except HTTPException:
            await socket.close(4403)

    def _caller(self, request: Request | WebSocket) -> Caller:
        return Caller(self._state, request.headers.get("authorization", ""))


def _with_body(request: Request, body: bytes) -> Request:
    async def receive() -> Message:
        return {"type": "http.request", "body": body}

    return Request(request.scope, receive)
