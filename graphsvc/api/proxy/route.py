"""/v1/chat/completions and /v1/models."""

import asyncio
import json
import logging
import time
from collections.abc import Coroutine
from contextlib import ExitStack
from typing import Any

import httpx
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from graphsvc.admin.api_keys import Role
from graphsvc.api.auth.authentication import Caller
from graphsvc.api.bodies import HEADERS, body_of, object_in, status_for
from graphsvc.api.context import AppState, RequestContext
from graphsvc.api.proxy.messages import (
    is_hosts_own,
    messages_in,
    question_in,
    turns_in,
    with_last_shared,
    with_memory,
)
from graphsvc.api.proxy.relay import BadGatewayError, Relay
from graphsvc.api.proxy.replies import ReplyReader
from graphsvc.api.proxy.scopes import scope_of
from graphsvc.memory.inputs import Budget, Filter, Held
from graphsvc.memory.lifecycle.histories import History
from graphsvc.memory.retrieval.request import SearchRequest
from graphsvc.observability import logs
from graphsvc.runtime import clock
from graphsvc.shared.errors import ForbiddenError, GraphsvcError, InvalidInputError, NotFoundError
from graphsvc.shared.limits import MAX_BODY_BYTES, PROFILE_CHARS

log = logging.getLogger(__name__)

# A reply's end waits this long for its write. That of a long first history goes on afterwards.
WRITE_WAIT_SECONDS = 10


class ProxyRoute:
    def __init__(self, state: AppState) -> None:
        self._state = state
        self._relay = Relay(state.settings) if state.settings.proxy else None
        self._writes: set[asyncio.Task[None]] = set()

    async def close(self) -> None:
        await asyncio.gather(*self._writes)
        if self._relay:
            await self._relay.close()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, admission = Request(scope, receive), self._state.admission
        try:
            if not self._relay:
                raise NotFoundError("The proxy is off. Set GRAPHSVC_PROXY=true to turn it on.")
            with ExitStack() as slots:
                with admission.requests.take():
                    caller = Caller(self._state, request.headers.get("authorization", ""))
                    context = await caller.admit()
                # A reply may take minutes, so it has a slot of another kind.
                slots.enter_context(admission.proxied_for(context.key))
                await self._answer(self._relay, context, request, send)
        except GraphsvcError as error:
            await _refusal(error)(scope, receive, send)
        except httpx.HTTPError as error:
            log.warning("The model's stream broke off (%s)", type(error).__name__)

    async def _answer(
        self, relay: Relay, context: RequestContext, request: Request, send: Send
    ) -> None:
        path, headers = request.path_params["path"], request.headers
        is_chat = (request.method, path) == ("POST", "chat/completions")
        is_listing = request.method == "GET" and path.split("/")[0] == "models"
        if is_listing and not {".", ".."} & set(path.split("/")) and path.isprintable():
            listing = relay.request(path.replace("?", "%3F").replace("#", "%23"), headers, None)
            return await relay.relay(listing, request.receive, send)
        if not is_chat:
            raise NotFoundError("Only POST /v1/chat/completions and GET /v1/models are passed on.")
        if context.key.role < Role.WRITER:
            raise ForbiddenError("The proxy records each exchange, so it needs the role WRITER.")

        admission = self._state.admission
        with admission.requests.take(), ExitStack() as slots:
            given = await body_of(
                request, MAX_BODY_BYTES, lambda n: slots.enter_context(admission.bytes.take(n))
            )
            started = time.perf_counter()
            sent, history = await self._informed(context, request, given)
            self._state.metrics.record_operation(["proxy"], [], time.perf_counter() - started)
        upstream = relay.request(path, headers, sent)
        if history is None:
            return await relay.relay(upstream, request.receive, send)

        histories = context.service.histories
        asked = self._write(histories.record(history))

        async def record_reply(reader: ReplyReader) -> None:
            await asked
            if (text := reader.whole_text) is not None:
                await histories.record_reply(history, text, reader.model)

        async def on_end(reader: ReplyReader) -> None:
            await asyncio.wait([self._write(record_reply(reader))], timeout=WRITE_WAIT_SECONDS)

        return await relay.relay(upstream, request.receive, send, on_end)

    async def _informed(
        self, context: RequestContext, request: Request, given: bytes
    ) -> tuple[bytes, History | None]:
        """The body to send on, and the history to record, if there is one."""
        messages = messages_in(body := object_in(given))
        if not _is_on(request, "X-Graphsvc-Memory", "on") or is_hosts_own(messages):
            return given, None
        key_scope, service = context.key_scope, context.service
        scope = scope_of(key_scope, request.headers, body)
        await context.memories.require_own_thread(scope)
        history = None
        if turns := turns_in(messages):
            if _is_on(request, "X-Graphsvc-Share", "off"):
                if not scope.group_id:
                    raise InvalidInputError("needs X-Graphsvc-Group.", "X-Graphsvc-Share")
                turns = with_last_shared(turns)
            finds_thread = not scope.thread_name
            history = await service.histories.match(
                scope, turns, key_scope, finds_thread=finds_thread
            )
            scope = history.scope
        question = question_in(messages)
        asked = SearchRequest(scope, question, clock.now(), Filter(), key_scope=key_scope)
        if question and history:
            block = await service.recall.context(
                asked, Budget(), Held(PROFILE_CHARS, history.known)
            )
            profile, text = block.profile.text, block.text
        else:
            profile, text = (await service.profiles.block(asked, PROFILE_CHARS)).text, ""
        if not (messages and (profile or text)):
            return given, history
        return json.dumps(
            body | {"messages": with_memory(messages, profile, text)}
        ).encode(), history

    def _write(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[None]:
        """It outlives a client that hangs up. What it fails to store is sent again later."""

        async def logging_errors() -> None:
            try:
                await work
            except GraphsvcError as error:
                log.warning("An exchange was not recorded: %s", error)
            except Exception as error:
                logs.log_internal(error)

        self._writes.add(task := asyncio.create_task(logging_errors()))
        task.add_done_callback(self._writes.discard)
        return task


def _is_on(request: Request, header: str, default: str) -> bool:
    if (value := request.headers.get(header, default).lower()) not in ("on", "off"):
        raise InvalidInputError("must be on or off.", header)
    return value == "on"


def _refusal(error: GraphsvcError) -> Response:
    """In the shape of OpenAI's errors, which is where its clients look for the message."""
    logs.add_fields(code=error.code)
    status = error.status if isinstance(error, BadGatewayError) else status_for(error)
    kind = "server_error" if status >= 500 else "invalid_request_error"
    details = {"message": str(error), "type": kind, "param": error.field, "code": error.code}
    return Response(json.dumps({"error": details}), status, HEADERS.get(status), "application/json")
