"""Sends one webhook, signed as Standard Webhooks says, to an address that is allowed."""

import asyncio
import socket
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import httpcore
import httpx
from standardwebhooks import Webhook

from graphsvc.runtime import clock
from graphsvc.settings import Settings
from graphsvc.shared.errors import ActionError
from graphsvc.shared.limits import MAX_JSON_BYTES
from graphsvc.shared.retry_after import retry_after
from graphsvc.workflows.actions.replies import output_of, reason_of
from graphsvc.workflows.actions.requests import WebhookRequest
from graphsvc.workflows.actions.ssrf_guard import SsrfGuard
from graphsvc.workflows.signing import signing_key

GONE = 410
# For the body of an error. Its status is reported whether or not that arrives.
REASON_SECONDS = 1
MAX_REASON_BYTES = 16_384

_NETWORK_ERRORS = OSError, httpcore.NetworkError, httpcore.ProtocolError, httpcore.TimeoutException


class _SsrfSafeBackend(httpcore.AsyncNetworkBackend):
    """Resolves a name once and connects to that address, which defeats DNS rebinding."""

    def __init__(self, guard: SsrfGuard) -> None:
        self._guard = guard
        self._inner = httpcore.AnyIOBackend()

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,  # noqa: ASYNC109
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
        addresses = dict.fromkeys(str(each[4][0]) for each in found)
        allowed = [address for address in addresses if self._guard.allows(host, address)]
        if not allowed:
            raise ActionError(
                f"{host} has a private, loopback or link-local address. "
                "List it in GRAPHSVC_WEBHOOK_ALLOW to let webhooks reach it."
            )
        for address in allowed[:-1]:
            with suppress(httpcore.ConnectError, httpcore.ConnectTimeout):
                return await self._inner.connect_tcp(address, port, timeout=3)
        return await self._inner.connect_tcp(allowed[-1], port)


class WebhookSender:
    """The pool follows no redirect and uses no proxy, since either would bypass the SSRF guard."""

    def __init__(self, settings: Settings) -> None:
        self._seconds = settings.webhook_timeout_seconds
        self._pool = httpcore.AsyncConnectionPool(
            httpx.create_ssl_context(),
            max_connections=None,
            max_keepalive_connections=20,
            keepalive_expiry=2,
            network_backend=_SsrfSafeBackend(SsrfGuard(settings.webhook_allow)),
        )

    async def send(self, request: WebhookRequest, id: str) -> Any:
        """Returns the reply's body."""
        target, now = request.url, clock.now()
        headers = {
            "host": target.netloc.decode(),
            "user-agent": "graphsvc",
            **request.headers,
            "webhook-id": id,
            "webhook-timestamp": str(int(now.timestamp())),
        }
        if secret := request.signing_secret:
            headers["webhook-signature"] = Webhook(signing_key(secret)).sign(id, now, request.body)
        where = httpcore.URL(
            scheme=target.raw_scheme, host=target.raw_host, port=target.port, target=target.raw_path
        )
        # Errors name the host alone, since a path or query can hold a token.
        try:
            async with (
                asyncio.timeout(self._seconds),
                self._pool.stream(
                    request.method,
                    where,
                    headers=[(name, value.encode()) for name, value in headers.items()],
                    content=request.body.encode() or None,
                ) as response,
            ):
                if not 200 <= response.status < 300:
                    raise await _status_error(request, response)
                return output_of(await _body(response, MAX_JSON_BYTES), request)
        except TimeoutError:
            message = f"The webhook at {target.host} timed out after {self._seconds:g} seconds."
            raise ActionError(message, retry_after=0) from None
        except _NETWORK_ERRORS as error:
            message = f"The webhook at {target.host} did not answer ({type(error).__name__})."
            raise ActionError(message, retry_after=0) from error

    async def close(self) -> None:
        await self._pool.aclose()


async def _status_error(request: WebhookRequest, response: httpcore.Response) -> ActionError:
    status, note = response.status, "."
    if 300 <= status < 400:
        note = ", a redirect, which is not followed."
    else:
        with suppress(*_NETWORK_ERRORS):
            async with asyncio.timeout(REASON_SECONDS):
                reason = reason_of(await _body(response, MAX_REASON_BYTES), request)
            note = f": {reason}" if reason else note
    return ActionError(
        f"The webhook at {request.url.host} answered HTTP {status}{note}",
        retry_after=None if status == GONE else retry_after(httpx.Headers(response.headers)),
        status=status,
    )


async def _body(response: httpcore.Response, limit: int) -> bytes:
    """Reading stops once it is past the limit."""
    body = bytearray()
    async for chunk in response.aiter_stream():
        body += chunk
        if len(body) > limit:
            break
    return bytes(body)
