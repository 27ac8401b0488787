"""The two clients, which differ only in how they wait."""

import asyncio
import copy
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import Any, Self, Unpack

import httpx

from graphsvc.client.calls import AsyncSender, Call, P, SyncSender, T
from graphsvc.client.inputs import Scope
from graphsvc.client.operations import Operations
from graphsvc.client.replies import Notification, Page, Run
from graphsvc.client.responses import data_in, reaching
from graphsvc.client.retries import Backoff
from graphsvc.client.subscriptions import AsyncSubscription, Subscription
from graphsvc.shared.errors import GraphsvcError


class _Base(Operations):
    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float | None = 600,
        retries: int = 4,
        transport: Any = None,
        **scope: Unpack[Scope],
    ) -> None:
        """`url` and `key` default to GRAPHSVC_URL, or else this machine, and GRAPHSVC_KEY."""
        url = url or os.environ.get("GRAPHSVC_URL") or "http://127.0.0.1:8000"
        key = os.environ.get("GRAPHSVC_KEY") if key is None else key
        self._url = httpx.URL(url.rstrip("/").removesuffix("/graphql") + "/graphql")
        self._retries = retries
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


class Client(_Base, SyncSender):
    """Threads can share one."""

    def _open(self, **options: Any) -> None:
        self._http = httpx.Client(**options)

    def _send(self, call: Call[T]) -> T:
        backoff, body = Backoff(self._retries, call.is_idempotent), call.body()
        while True:
            try:
                with reaching(self._url):
                    return call.convert(data_in(self._http.post(self._url, content=body)))
            except GraphsvcError as error:
                time.sleep(backoff.pause_after(error))

    def each(self, listing: Callable[P, Page[T]], /, *args: P.args, **kw: P.kwargs) -> Iterator[T]:
        """The nodes of all pages, as in `client.each(client.runs, status="ERROR")`."""
        while True:
            yield from (page := listing(*args, **kw)).nodes
            if not page.page_info.has_next_page:
                return
            kw["after"] = page.page_info.end_cursor

    def run_updates(self, workflow_id: str | None = None) -> Subscription[Run]:
        """A run of the scope's user and agent, each time that it moves or adds a step or note."""
        return Subscription(self._http, self._url, self._run_updates(workflow_id), self._retries)

    def notifications(
        self, workflow_id: str | None = None, *, after: str | None = None
    ) -> Subscription[Notification]:
        """Those of the scope's user and agent, from now or `after` one. It reconnects by itself."""
        call = self._notifications(workflow_id, after)
        return Subscription(self._http, self._url, call, self._retries, resumes=True)

    def subscribe(self, query: str, /, **variables: Any) -> Subscription[dict[str, Any]]:
        """Any subscription. Gives each event's `data`."""
        return Subscription(self._http, self._url, Call(query, variables, dict), self._retries)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Base, AsyncSender):
    """Has the methods of `Client`."""

    def _open(self, **options: Any) -> None:
        self._http = httpx.AsyncClient(**options)

    async def _send(self, call: Call[T]) -> T:
        backoff, body = Backoff(self._retries, call.is_idempotent), call.body()
        while True:
            try:
                with reaching(self._url):
                    return call.convert(data_in(await self._http.post(self._url, content=body)))
            except GraphsvcError as error:
                await asyncio.sleep(backoff.pause_after(error))

    async def each(
        self, listing: Callable[P, Awaitable[Page[T]]], /, *args: P.args, **kw: P.kwargs
    ) -> AsyncIterator[T]:
        while True:
            for node in (page := await listing(*args, **kw)).nodes:
                yield node
            if not page.page_info.has_next_page:
                return
            kw["after"] = page.page_info.end_cursor

    def run_updates(self, workflow_id: str | None = None) -> AsyncSubscription[Run]:
        call = self._run_updates(workflow_id)
        return AsyncSubscription(self._http, self._url, call, self._retries)

    def notifications(
        self, workflow_id: str | None = None, *, after: str | None = None
    ) -> AsyncSubscription[Notification]:
        call = self._notifications(workflow_id, after)
        return AsyncSubscription(self._http, self._url, call, self._retries, resumes=True)

    def subscribe(self, query: str, /, **variables: Any) -> AsyncSubscription[dict[str, Any]]:
        return AsyncSubscription(self._http, self._url, Call(query, variables, dict), self._retries)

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
