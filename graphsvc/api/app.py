"""The HTTP routes: /graphql, /triggers, /healthz and /readyz."""

import hmac

from cross_web import HTTPException
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.types import Message
from starlette.websockets import WebSocket
from strawberry.asgi import GraphQL
from strawberry.exceptions import ConnectionRejectionError
from strawberry.http import GraphQLHTTPResponse
from strawberry.subscriptions import GRAPHQL_TRANSPORT_WS_PROTOCOL
from strawberry.types import ExecutionResult
from strawberry.types.unset import UnsetType

from graphsvc.api.bodies import bearer_in, body_of, decoded, refusal
from graphsvc.api.context import RequestContext
from graphsvc.api.inbound import take_webhook
from graphsvc.api.schema import build_schema, formatted
from graphsvc.errors import (
    GraphsvcError,
    InvalidInputError,
    UnauthenticatedError,
)
from graphsvc.limits import MAX_BODY_BYTES
from graphsvc.service import Service
from graphsvc.settings import Settings


class Api(GraphQL[RequestContext, None]):
    """Answers from the moment it listens. Until `service` is set, it says that it is starting."""

    def __init__(self, settings: Settings, service: Service | None = None) -> None:
        # Strawberry's query consoles load their scripts from other hosts.
        super().__init__(
            build_schema(), graphql_ide=None, subscription_protocols=[GRAPHQL_TRANSPORT_WS_PROTOCOL]
        )
        self.service = service
        self._key = settings.admin_key
        self.app = Starlette(
            routes=[
                Route("/graphql", self._graphql, methods=["GET", "POST"]),
                WebSocketRoute("/graphql", self._socket),
                Route("/triggers/{id}", self._inbound, methods=["POST"]),
                Route("/healthz", self._health),
                Route("/readyz", self._readiness),
            ]
        )

    async def get_context(
        self, request: Request | WebSocket, response: Response | WebSocket
    ) -> RequestContext:
        return RequestContext(self.service, request.headers.get("authorization", ""))

    async def on_ws_connect(self, context: RequestContext) -> UnsetType:
        """A browser cannot set a socket's headers, so the key may come in its first message."""
        given = {name.lower(): value for name, value in context.connection_params.items()}
        try:
            self._authenticate(context.authorization or str(given.get("authorization", "")))
        except UnauthenticatedError:
            raise ConnectionRejectionError from None
        return UnsetType()

    async def process_result(
        self, request: Request, result: ExecutionResult
    ) -> GraphQLHTTPResponse:
        if result.errors:
            return {"data": result.data, "errors": list(map(formatted, result.errors))}
        return {"data": result.data}

    def decode_json(self, data: str | bytes) -> object:
        if not isinstance(value := decoded(data), dict):
            raise InvalidInputError("must be a JSON object.", "body")
        return value

    async def _health(self, _: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def _readiness(self, _: Request) -> Response:
        if self.service and await self.service.is_ready():
            return JSONResponse({"status": "ready"})
        return JSONResponse({"status": "unavailable" if self.service else "starting"}, 503)

    async def _graphql(self, request: Request) -> Response:
        try:
            self._authenticate(request.headers.get("authorization", ""))
            return await self.run(await _within_limit(request))
        except GraphsvcError as error:
            return refusal(error)
        except HTTPException as error:
            return refusal(InvalidInputError(error.reason))
        except ClientDisconnect:
            return Response(status_code=400)

    async def _inbound(self, request: Request) -> Response:
        try:
            return await take_webhook(RequestContext(self.service).service, request)
        except GraphsvcError as error:
            return refusal(error)
        except ClientDisconnect:
            return Response(status_code=400)

    async def _socket(self, socket: WebSocket) -> None:
        try:
            await self.run(socket)
        except GraphsvcError as error:
            await socket.close(4400, str(error)[:100])
        except HTTPException:
            await socket.close(4403)

    def _authenticate(self, authorization: str) -> None:
        if self._key is None:
            return
        expected = self._key.get_secret_value().encode()
        if not hmac.compare_digest(bearer_in(authorization), expected):
            raise UnauthenticatedError("Send the key as `Authorization: Bearer KEY`.")


async def _within_limit(request: Request) -> Request:
    """The same request, once its body is known to be under the limit."""
    body = await body_of(request, MAX_BODY_BYTES)

    async def receive() -> Message:
        return {"type": "http.request", "body": body}

    return Request(request.scope, receive)
