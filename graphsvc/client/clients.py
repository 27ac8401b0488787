"""The two clients, which differ only in how they wait."""

import copy
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self, Unpack

import httpx

from graphsvc.client.calls import AsyncSender, Call, SyncSender, T
from graphsvc.client.inputs import Scope
from graphsvc.client.operations import Operations
from graphsvc.errors import UnavailableError


class _Base(Operations):
    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float | None = 600,
        transport: Any = None,
        **scope: Unpack[Scope],
    ) -> None:
        """`url` and `key` default to GRAPHSVC_URL, or else this machine, and GRAPHSVC_KEY."""
        url = url or os.environ.get("GRAPHSVC_URL") or "http://127.0.0.1:8000"
        key = os.environ.get("GRAPHSVC_KEY") if key is None else key
        self._url = httpx.URL(url.rstrip("/").removesuffix("/graphql") + "/graphql")
        self.scope = _checked(scope)
        self._open(
            headers={"Content-Type": "application/json"}
            | ({"Authorization": f"Bearer {key.strip()}"} if key else {}),
            timeout=httpx.Timeout(timeout, connect=10),
            transport=transport,
            # A proxy cannot reach this machine's loopback.
            trust_env=self._url.host not in ("127.0.0.1", "localhost", "::1"),
        )

    def within(self, **ids: Unpack[Scope]) -> Self:
        """The same connection, with these ids laid over the scope."""
        narrower = copy.copy(self)
        narrower.scope = self.scope | _checked(ids)
        return narrower

    def _open(self, **options: Any) -> None:
        raise NotImplementedError

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except httpx.TransportError as error:
            raise UnavailableError(
                f"graphsvc does not answer at {self._url.copy_with(userinfo=b'')} "
                f"({type(error).__name__}). Is `graphsvc serve` running?"
            ) from error


class Client(_Base, SyncSender):
    """Threads can share one."""

    def _open(self, **options: Any) -> None:
        self._http = httpx.Client(**options)

    def _send(self, call: Call[T]) -> T:
        with self._reaching():
            return call.result(self._http.post(self._url, content=call.body()))

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Base, AsyncSender):
    def _open(self, **options: Any) -> None:
        self._http = httpx.AsyncClient(**options)

    async def _send(self, call: Call[T]) -> T:
        with self._reaching():
            return call.result(await self._http.post(self._url, content=call.body()))

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _checked(ids: Scope) -> Scope:
    if unknown := ids.keys() - Scope.__annotations__.keys():
        raise TypeError(f"{min(unknown)} is not one of {', '.join(Scope.__annotations__)}")
    return ids
