"""An operation's results as server-sent events, by graphql-sse's "distinct connections" mode."""

import asyncio
import json
from collections.abc import AsyncGenerator, Awaitable
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from starlette.responses import Response
from starlette.types import Receive, Scope, Send
from strawberry.http import process_result
from strawberry.types import ExecutionResult

from graphsvc.api.auth.authentication import Caller
from graphsvc.api.http.middleware import response_for
from graphsvc.api.http.negotiation import EVENT_STREAM
from graphsvc.runtime.jobs import stop_tasks
from graphsvc.shared.errors import OverloadedError

HEARTBEAT_SECONDS = 15

_HEADERS = [
    (b"content-type", EVENT_STREAM.encode()),
    (b"cache-control", b"no-cache, no-transform"),
    (b"x-accel-buffering", b"no"),
]


@dataclass
class EventStream(Response):
    """Its first comment says that the subscription is in place. It counts as a socket.

    When the server is `closing` it ends with no `complete` event, as a lost connection would.
    """

    results: AsyncGenerator[ExecutionResult]
    caller: Caller
    closing: asyncio.Event

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            with self.caller.app.admission.sockets.take():
                await self._stream(receive, send)
        except OverloadedError as error:
            await response_for(error)(scope, receive, send)

    async def _stream(self, receive: Receive, send: Send) -> None:
        async def write(text: str) -> None:
            await send({"type": "http.response.body", "body": text.encode(), "more_body": True})

        async def forward() -> None:
            async with aclosing(self.results):
                async for result in self.results:
                    await write(f"event: next\ndata: {json.dumps(process_result(result))}\n\n")
            await write("event: complete\ndata:\n\n")

        async def keep_alive() -> None:
            await self.caller.subscribed.wait()
            while True:
                await write(":\n\n")
                await asyncio.sleep(HEARTBEAT_SECONDS)

        await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
        # The body has been read, so the next message is the client's disconnect.
        ends: list[Awaitable[object]] = [forward(), keep_alive(), receive(), self.closing.wait()]
        tasks: list[Any] = list(map(asyncio.ensure_future, ends))
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            await asyncio.gather(*done)
        finally:
            await stop_tasks(tasks)
        await send({"type": "http.response.body"})
