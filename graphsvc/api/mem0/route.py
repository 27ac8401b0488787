"""Routes mem0's requests, and answers errors in its shape."""

import json
from ast import literal_eval
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from datetime import date
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from graphsvc.admin.api_keys import Role
from graphsvc.api.auth.authentication import Caller
from graphsvc.api.bodies import HEADERS, body_of, object_in, status_for
from graphsvc.api.context import AppState
from graphsvc.api.mem0 import inputs
from graphsvc.api.mem0.inputs import NotSupportedError
from graphsvc.api.mem0.memories import Json, Mem0Memories
from graphsvc.observability import logs
from graphsvc.shared.errors import ForbiddenError, GraphsvcError
from graphsvc.shared.limits import MAX_BODY_BYTES, check_id

Handler = Callable[[Mem0Memories, Request, Json], Awaitable[object]]


async def _ping(*_: object) -> Json:
    """The client does not start without an organisation and a project."""
    return {"status": "ok", "org_id": "graphsvc", "project_id": "graphsvc", "user_email": None}


async def _get_all(memories: Mem0Memories, request: Request, given: Json) -> Json:
    count, results = await memories.get_all(asked := inputs.GetAll.of(given))
    size = asked.page_size or asked.top_k

    def link(page: int) -> str | None:
        exists = page >= 1 and (page - 1) * size < count
        return str(request.url.include_query_params(page=page, page_size=size)) if exists else None

    pages = {"next": link(asked.page + 1), "previous": link(asked.page - 1)}
    return {"count": count, **pages, "results": results}


async def _delete_all(memories: Mem0Memories, _: Request, given: Json) -> Json:
    """The client writes a dict into the URL as Python prints it. Others write JSON."""
    for name in given.keys() & {"filters", "metadata"}:
        for read in (json.loads, literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                given[name] = read(given[name])
    return await memories.delete_all(inputs.Ids.of(given))


async def _delete_entity(memories: Mem0Memories, request: Request, _: Json) -> Json:
    named = {f"{request.path_params['type']}_id": {"in": [request.path_params["name"]]}}
    await memories.delete_all(inputs.Ids(filters=named))
    return {"message": "Entity deleted successfully."}


async def _other(_: Mem0Memories, request: Request, __: Json) -> None:
    raise NotSupportedError(f"{request.method} /{request.path_params['path']}")


def _id(request: Request) -> str:
    check_id(request.path_params["id"], "memory_id")
    return str(request.path_params["id"])


_READS: dict[str, Handler] = {
    "GET /v1/ping/": _ping,
    "GET /v1/entities/": lambda m, *_: m.entities(),
    "GET /v1/memories/{id}/": lambda m, request, _: m.get(_id(request)),
    "GET /v1/memories/{id}/history/": lambda m, request, _: m.history(_id(request)),
    "POST /v3/memories/": _get_all,
    "POST /v3/memories/search/": lambda m, _, given: m.search(inputs.Search.of(given)),
}
_WRITES: dict[str, Handler] = {
    "POST /v3/memories/add/": lambda m, _, given: m.add(inputs.Add.of(given)),
    "PUT /v1/memories/{id}/": lambda m, r, given: m.update(_id(r), inputs.Update.of(given)),
    "DELETE /v1/memories/{id}/": lambda m, r, given: m.delete(_id(r), inputs.Delete.of(given)),
    "DELETE /v1/memories/": _delete_all,
    "DELETE /v2/entities/{type}/{name:path}/": _delete_entity,
}


def mem0_routes(state: AppState) -> list[Route]:
    def route(head: str, handler: Handler) -> Route:
        *methods, path = head.split()

        async def endpoint(request: Request) -> Response:
            try:
                return _response(await _answer(state, request, handler, writes=head in _WRITES))
            except GraphsvcError as error:
                logs.add_fields(code=error.code)
                return _response({"detail": str(error)}, status_for(error))

        return Route(f"/mem0{path}", endpoint, methods=methods)

    others = {"GET POST PUT PATCH DELETE /{path:path}": _other}
    return [route(*each) for each in (_READS | _WRITES | others).items()]


async def _answer(state: AppState, request: Request, handler: Handler, *, writes: bool) -> object:
    admission = state.admission
    with admission.requests.take(), ExitStack() as slots:
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        context = await Caller(state, f"{'Bearer' if scheme == 'Token' else scheme} {key}").admit()
        slots.enter_context(admission.slot_for(context.key))
        if writes:
            if context.key.role < Role.WRITER:
                raise ForbiddenError("This needs a key with the role WRITER.")
            slots.enter_context(admission.writes.take())
        body = await body_of(
            request, MAX_BODY_BYTES, lambda n: slots.enter_context(admission.bytes.take(n))
        )
        given = (object_in(body) if body else {}) | dict(request.query_params)
        return await handler(Mem0Memories(context), request, given)


def _response(content: Any, status: int = 200) -> Response:
    body = json.dumps(
        content, default=lambda each: each.isoformat() if isinstance(each, date) else None
    )
    return Response(body, status, HEADERS.get(status), "application/json")
