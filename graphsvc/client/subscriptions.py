"""Subscriptions, as server-sent events."""

import asyncio
import random
import time
from collections.abc import AsyncGenerator, Generator
from dataclasses import dataclass, replace
from typing import Any, Generic, Self

import httpx

from graphsvc.client.calls import Call, T
from graphsvc.client.responses import data_in, reaching
from graphsvc.client.retries import Backoff
from graphsvc.shared.errors import GraphsvcError, RateLimitError, UnavailableError

# The service sends a comment every 15 seconds.
SILENCE_SECONDS = 60
RESUME_SECONDS = 1
_PASSING = UnavailableError, RateLimitError
_NEWEST = Call[str](
    "{ notifications(first: 1) { nodes { id } } }",
    {},
    lambda data: next((each["id"] for each in data["notifications"]["nodes"]), "ntf-0"),
)


@dataclass
class _Stream(Generic[T]):
    """One subscription's request, and what has been read of its answer.

    One that `resumes` is of notifications, and goes on after the last one for as long as it takes.
    Of any other, only the opening is tried again, since a new connection would hide a gap.
    """

    url: httpx.URL
    call: Call[T | None]
    backoff: Backoff
    resumes: bool = False
    is_open: bool = False
    is_complete: bool = False

    @property
    def lacks_start(self) -> bool:
        """Without a place to start from, what came while it was cut off could not be asked for."""
        return self.resumes and self.call.variables["after"] is None

    def go_on_after(self, id: str) -> None:
        self.call = replace(self.call, variables=self.call.variables | {"after": id})

    def request(self) -> dict[str, Any]:
        return {
            "content": self.call.body(),
            "headers": {"Accept": "text/event-stream"},
            "timeout": httpx.Timeout(SILENCE_SECONDS, connect=10),
        }

    def read(self, response: httpx.Response, line: str) -> list[T | None]:
        """The line's value, if any, after a None if the line shows that the stream is open."""
        name, colon, rest = line.partition(":")
        values: list[T | None] = []
        if name == "event":
            self.is_complete = rest.strip() == "complete"
        elif name == "data" and not self.is_complete:
            data = data_in(response, rest)
            if self.resumes:
                self.go_on_after(data["notifications"]["id"])
            value = self.call.convert(data)
            values = [] if value is None else [value]
        if not self.is_open and colon and name != "event":
            self.is_open, values = True, [None, *values]
        return values

    def check_end(self) -> None:
        if self.resumes or not self.is_complete:
            error = UnavailableError("The subscription was cut off. Events may have been missed.")
            error.retry_after = 0
            raise error

    def pause_after(self, error: GraphsvcError) -> float:
        if self.is_open and self.resumes and isinstance(error, _PASSING):
            return error.retry_after or RESUME_SECONDS * random.uniform(0.5, 1.5)
        if self.is_open:
            raise error
        return self.backoff.pause_after(error)


class Subscription(Generic[T]):
    """An iterator. Inside `with`, it is in place before the block's first line."""

    def __init__(
        self,
        http: httpx.Client,
        url: httpx.URL,
        call: Call[T | None],
        retries: int,
        *,
        resumes: bool = False,
    ) -> None:
        backoff = Backoff(retries, call.is_idempotent)
        self._values = self._receive(http, _Stream(url, call, backoff, resumes))

    def __enter__(self) -> Self:
        next(self._values)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> T:
        while (value := next(self._values)) is None:
            pass
        return value

    def close(self) -> None:
        self._values.close()

    @staticmethod
    def _receive(http: httpx.Client, stream: _Stream[T]) -> Generator[T | None]:
        while True:
            try:
                if stream.lacks_start:
                    with reaching(stream.url):
                        newest = http.post(stream.url, content=_NEWEST.body())
                    stream.go_on_after(_NEWEST.convert(data_in(newest)))
                with (
                    reaching(stream.url),
                    http.stream("POST", stream.url, **stream.request()) as response,
                ):
                    if not _is_stream(response):
                        response.read()
                        data_in(response)
                    for line in response.iter_lines():
                        yield from stream.read(response, line)
                return stream.check_end()
            except GraphsvcError as error:
                time.sleep(stream.pause_after(error))


class AsyncSubscription(Generic[T]):
    """An async iterator. Inside `async with`, it is in place before the block's first line."""

    def __init__(
        self,
        http: httpx.AsyncClient,
        url: httpx.URL,
        call: Call[T | None],
        retries: int,
        *,
        resumes: bool = False,
    ) -> None:
        backoff = Backoff(retries, call.is_idempotent)
        self._values = self._receive(http, _Stream(url, call, backoff, resumes))

    async def __aenter__(self) -> Self:
        await anext(self._values)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        while (value := await anext(self._values)) is None:
            pass
        return value

    async def close(self) -> None:
        await self._values.aclose()

    @staticmethod
    async def _receive(http: httpx.AsyncClient, stream: _Stream[T]) -> AsyncGenerator[T | None]:
        while True:
            try:
                with reaching(stream.url):
                    if stream.lacks_start:
                        newest = await http.post(stream.url, content=_NEWEST.body())
                        stream.go_on_after(_NEWEST.convert(data_in(newest)))
                    async with http.stream("POST", stream.url, **stream.request()) as response:
                        if not _is_stream(response):
                            await response.aread()
                            data_in(response)
                        async for line in response.aiter_lines():
                            for value in stream.read(response, line):
                                yield value
                stream.check_end()
                return
            except GraphsvcError as error:
                await asyncio.sleep(stream.pause_after(error))


def _is_stream(response: httpx.Response) -> bool:
    return str(response.headers.get("content-type")).startswith("text/event-stream")
