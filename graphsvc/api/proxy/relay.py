"""Passes one call to the model's server, and its answer back as it comes."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import aclosing

import httpx
from starlette.types import Receive, Send

from graphsvc.api.proxy.replies import ReplyReader
from graphsvc.language.models.endpoints import route
from graphsvc.runtime.jobs import stop_tasks
from graphsvc.settings import Settings
from graphsvc.shared.errors import UnavailableError

# The other headers of a request may hold the caller's key, or say who they are.
_SENT = "accept", "openai-beta", "anthropic-beta", "http-referer", "x-title"
# These are of one connection, or are ours to set.
_NOT_RETURNED = (
    b"connection", b"keep-alive", b"transfer-encoding", b"content-length", b"content-encoding",
    b"date", b"server", b"set-cookie", b"alt-svc", b"strict-transport-security", b"x-request-id",
    b"access-control-",
)  # fmt: skip


class BadGatewayError(UnavailableError):
    def __init__(self, cause: httpx.HTTPError) -> None:
        super().__init__(f"The model at GRAPHSVC_LLM_URL did not answer ({type(cause).__name__}).")
        self.status = 504 if isinstance(cause, httpx.ReadTimeout) else 502


class Relay:
    def __init__(self, settings: Settings) -> None:
        self._base = str(settings.llm_url)
        self._key = settings.llm_key.get_secret_value() if settings.llm_key else ""
        # A compressed stream may be held back until it fills a block.
        headers = {"Accept-Encoding": "identity", "Content-Type": "application/json"}
        self._client = httpx.AsyncClient(
            headers=headers | ({"Authorization": f"Bearer {self._key}"} if self._key else {}),
            timeout=httpx.Timeout(settings.llm_timeout_seconds, connect=5),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=20),
        )

    def request(self, path: str, headers: Mapping[str, str], body: bytes | None) -> httpx.Request:
        chat = route(self._base, "chat/completions")
        url = chat.copy_with(path=chat.path.removesuffix("chat/completions") + path)
        sent = {name.encode(): headers[name].encode("latin-1") for name in _SENT if name in headers}
        method = "GET" if body is None else "POST"
        request = self._client.build_request(method, url, content=body, headers=sent)
        request.headers.pop("cookie", None)
        return request

    async def relay(
        self,
        request: httpx.Request,
        receive: Receive,
        send: Send,
        on_end: Callable[[ReplyReader], Awaitable[None]] | None = None,
    ) -> None:
        """A client that hangs up cancels the call. `on_end` runs before the reply's last bytes."""
        passing = asyncio.create_task(self._pass(request, send, on_end))
        tasks = [passing, asyncio.create_task(_until_disconnected(receive))]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            if passing.done():
                passing.result()
        finally:
            await stop_tasks(tasks)

    async def close(self) -> None:
        await self._client.aclose()

    async def _pass(
        self,
        request: httpx.Request,
        send: Send,
        on_end: Callable[[ReplyReader], Awaitable[None]] | None,
    ) -> None:
        try:
            response = await self._client.send(request, stream=True)
        except httpx.HTTPError as error:
            raise BadGatewayError(error) from error
        headers = [
            (name.lower(), value)
            for name, value in response.headers.raw
            if not name.lower().startswith(_NOT_RETURNED)
        ]
        start = {"type": "http.response.start", "status": response.status_code, "headers": headers}
        is_stream = response.is_success and "event-stream" in response.headers.get(
            "content-type", ""
        )
        reader, rest = ReplyReader(is_stream=is_stream), b""
        async with aclosing(response):
            if is_stream:
                await send(start | {"headers": [*headers, (b"x-accel-buffering", b"no")]})
                # If it breaks off, so does the client's connection, which tells the client.
                async for chunk in response.aiter_bytes():
                    reader.feed(chunk)
                    if reader.has_ended and on_end:
                        before, mark, after = chunk.rpartition(b"data:")
                        await send(
                            {"type": "http.response.body", "body": before, "more_body": True}
                        )
                        await on_end(reader)
                        chunk, on_end = mark + after, None
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})
            else:
                reader.feed(rest := await self._body_of(response))
        reader.close()
        if on_end and response.is_success:
            await on_end(reader)
        if not is_stream:
            await send(start | {"headers": [*headers, (b"content-length", b"%d" % len(rest))]})
        await send({"type": "http.response.body", "body": rest})

    async def _body_of(self, response: httpx.Response) -> bytes:
        """A refusal may quote the key that we sent."""
        try:
            body = await response.aread()
        except httpx.HTTPError as error:
            raise BadGatewayError(error) from error
        is_refusal = self._key and response.status_code in (401, 403)
        return body.replace(self._key.encode(), b"[secret]") if is_refusal else body


async def _until_disconnected(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
