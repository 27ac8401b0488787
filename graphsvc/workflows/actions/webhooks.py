"""Sends one webhook, signed as Standard Webhooks says, to an address that is allowed."""

import asyncio
import json
import socket
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpcore
import httpx
from standardwebhooks import Webhook

from graphsvc.errors import ActionError, GraphsvcError
from graphsvc.limits import MAX_JSON_BYTES
from graphsvc.memory.metadata import check_json
from graphsvc.settings import Settings
from graphsvc.workflows.actions.ssrf_guard import SsrfGuard
from graphsvc.workflows.signing import signing_key

GONE = 410
MAX_RETRY_AFTER_SECONDS = 86_400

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

    async def send(self, url: str, secret: str | None, id: str, payload: Any) -> Any:
        """The reply's body: its JSON if it is JSON, else its text."""
        target, now = httpx.URL(url), datetime.now(UTC)
        body = json.dumps(payload, ensure_ascii=False)
        headers = {
            "host": target.netloc.decode(),
            "content-type": "application/json",
            "user-agent": "graphsvc",
            "webhook-id": id,
            "webhook-timestamp": str(int(now.timestamp())),
        }
        if secret:
            headers["webhook-signature"] = Webhook(signing_key(secret)).sign(id, now, body)
        where = httpcore.URL(
            scheme=target.raw_scheme, host=target.raw_host, port=target.port, target=target.raw_path
        )
        # Errors name the host alone, since a path or query can hold a token.
        try:
            async with (
                asyncio.timeout(self._seconds),
                self._pool.stream(
                    "POST", where, headers=list(headers.items()), content=body.encode()
                ) as response,
            ):
                if not 200 <= response.status < 300:
                    raise _status_error(target.host, response)
                return await _body(response)
        except TimeoutError:
            message = f"The webhook at {target.host} timed out after {self._seconds:g} seconds."
            raise ActionError(message, retry_after=0) from None
        except _NETWORK_ERRORS as error:
            message = f"The webhook at {target.host} did not answer ({type(error).__name__})."
            raise ActionError(message, retry_after=0) from error

    async def close(self) -> None:
        await self._pool.aclose()


def _status_error(host: str, response: httpcore.Response) -> ActionError:
    status = response.status
    note = ", a redirect, which is not followed" if 300 <= status < 400 else ""
    wait = _seconds_until(httpx.Headers(response.headers).get("retry-after", "0"))
    return ActionError(
        f"The webhook at {host} answered HTTP {status}{note}.",
        retry_after=None if status == GONE else min(wait, MAX_RETRY_AFTER_SECONDS),
        status=status,
    )


def _seconds_until(retry_after: str) -> float:
    try:
        if retry_after.isdecimal():
            return float(retry_after)
        return (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError):
        return 0


async def _body(response: httpcore.Response) -> Any:
    body = bytearray()
    async for chunk in response.aiter_stream():
        body += chunk
        if len(body) > MAX_JSON_BYTES:
            break
    with suppress(ValueError, RecursionError, GraphsvcError):
        check_json(value := json.loads(body), MAX_JSON_BYTES, "output")
        return value
    return body[:MAX_JSON_BYTES].decode(errors="replace") or None
