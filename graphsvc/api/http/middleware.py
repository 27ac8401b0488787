"""The outermost middleware: request ids, the access log, and the Host and Origin checks."""

import ipaddress
import json
import logging
import re
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit
from uuid import uuid4

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graphsvc.api.bodies import HEADERS, status_for
from graphsvc.api.context import AppState
from graphsvc.api.graphql.errors import extensions_of
from graphsvc.observability import logs
from graphsvc.shared.errors import ForbiddenError, GraphsvcError

log = logging.getLogger("graphsvc.requests")

_REQUEST_ID = re.compile(r"[\w.:-]{1,128}", re.ASCII)
_PROBES = "/healthz", "/readyz", "/metrics"


@dataclass(frozen=True)
class RequestMiddleware:
    """`host` is the name that the service was told to listen on."""

    app: ASGIApp
    state: AppState
    host: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, started, status = Headers(scope=scope), time.perf_counter(), 101
        given = headers.get("x-request-id", "")
        id = given if _REQUEST_ID.fullmatch(given) else uuid4().hex

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).append("X-Request-ID", id)
            await send(message)

        with logs.request(id):
            try:
                if self.state.settings.admin_key is None:
                    _refuse_cross_origin(headers, self.host, self.state.settings.allowed_origins)
                await self.app(scope, receive, sending)
            except Exception as error:
                if scope["type"] == "http" and status == 101:
                    await response_for(error)(scope, receive, sending)
                elif isinstance(error, ForbiddenError):
                    status = 403
                    await send({"type": "websocket.close"})
                else:
                    raise
            finally:
                # The route's pattern, since a path or a query string can hold anything.
                route = getattr(scope.get("route"), "path", "none")
                self.state.metrics.responses.labels(route, status).inc()
                spent = round(1000 * (time.perf_counter() - started), 1)
                fields = {"method": scope.get("method"), "route": route, "status": status}
                is_routine = route in _PROBES and status in (200, 503)
                level = logging.DEBUG if is_routine else logging.INFO
                log.log(level, "Answered", extra={"fields": fields | {"ms": spent}})


def response_for(error: Exception, status: int | None = None) -> Response:
    if isinstance(error, ClientDisconnect):
        return Response(status_code=400)
    if not isinstance(error, GraphsvcError):
        error = GraphsvcError(f"Internal error {logs.log_internal(error)}.")
    logs.add_fields(code=error.code)
    status = status or status_for(error)
    # In ASCII, so that a message which quotes a lone surrogate can still be sent.
    content = json.dumps({"errors": [{"message": str(error), "extensions": extensions_of(error)}]})
    return Response(content, status, HEADERS.get(status), "application/json")


def _refuse_cross_origin(headers: Headers, own_name: str, allowed: Collection[str]) -> None:
    """With keys off, this is the defence against DNS rebinding and cross-site requests."""
    host, origin = headers.get("host", "localhost").lower(), headers.get("origin")
    if not _is_local(host, own_name):
        raise ForbiddenError("is not a loopback name. Set GRAPHSVC_ADMIN_KEY to use it.", "Host")
    if origin is None:
        is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        is_foreign &= headers.get("sec-fetch-dest") != "document"
    else:
        is_foreign = origin.lower() not in (f"http://{host}", f"https://{host}", *allowed)
    if is_foreign:
        raise ForbiddenError("is not in GRAPHSVC_ALLOWED_ORIGINS.", "Origin")


def _is_local(host: str, own_name: str) -> bool:
    with suppress(ValueError):
        name = urlsplit(f"//{host}").hostname or ""
        is_local = name in ("localhost", own_name.lower()) or name.endswith(".localhost")
        return "@" not in host and (is_local or ipaddress.ip_address(name).is_loopback)
    return False
