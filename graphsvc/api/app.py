"""The HTTP routes: /graphql, /healthz and /readyz."""

import hmac
import json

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

from graphsvc.api.context import RequestContext
from graphsvc.api.schema import build_schema, formatted
from graphsvc.errors import (
    GraphsvcError,
    InvalidInputError,
    LimitExceededError,
    UnauthenticatedError,
)
from graphsvc.limits import MAX_BODY_BYTES
from graphsvc.service import Service
from graphsvc.settings import Settings

_STATUS = {UnauthenticatedError: 401, LimitExceededError: 413}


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
        try:
            decoded = json.loads(data)
        except RecursionError:
            raise LimitExceededError("is nested too deeply.", "body") from None
        except ValueError as error:
            raise InvalidInputError(f"is not JSON: {error}.", "body") from None
        if not isinstance(decoded, dict):
            raise InvalidInputError("must be a JSON object.", "body")
        return decoded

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
            return _refusal(error)
        except HTTPException as error:
            return _refusal(InvalidInputError(error.reason))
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
        scheme, _, token = authorization.partition(" ")
        expected = self._key.get_secret_value().encode()
        matches = hmac.compare_digest(token.strip().encode("latin-1", "replace"), expected)
        if scheme.lower() != "bearer" or not matches:
            raise UnauthenticatedError("Send the key as `Authorization: Bearer KEY`.")


async def _within_limit(request: Request) -> Request:
    """The same request, once its body is known to be under the limit."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise LimitExceededError(f"is over the limit of {MAX_BODY_BYTES} bytes.", "body")

    async def receive() -> Message:
        return {"type": "http.request", "body": bytes(body)}

    return Request(request.scope, receive)


def _refusal(error: GraphsvcError) -> Response:
    status = _STATUS.get(type(error), 400)
    # In ASCII, so that a message which quotes a lone surrogate can still be sent.
    content = json.dumps({"errors": [{"message": str(error), "extensions": {"code": error.code}}]})
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return Response(content, status, headers, "application/json")
