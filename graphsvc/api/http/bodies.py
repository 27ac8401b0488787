"""Reads and decodes a request's body within its limits, and makes the response for an error."""

import asyncio
import json
from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import Response

from graphsvc.api.graphql.errors import extensions_of
from graphsvc.errors import GraphsvcError, InvalidInputError, LimitExceededError, RateLimitError
from graphsvc.limits import MAX_BODY_SECONDS

_STATUS = {
    "UNAUTHENTICATED": 401,
    "FORBIDDEN": 403,
    "NOT_FOUND": 404,
    "CONFLICT": 409,
    "LIMIT_EXCEEDED": 413,
    "INTERNAL": 500,
    "UNAVAILABLE": 503,
}
HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    405: {"Allow": "POST"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1"},
}


async def body_of(request: Request, limit: int, hold: Callable[[int], object] = int) -> bytes:
    """`hold` is called with the size of each chunk, and may refuse it."""
    body, announced = bytearray(), int(request.headers.get("content-length", 0))
    try:
        async with asyncio.timeout(MAX_BODY_SECONDS):
            async for piece in request.stream():
                if max(announced, len(body) + len(piece)) > limit:
                    raise LimitExceededError(f"is over the limit of {limit} bytes.", "body")
                hold(max(len(piece), 1024))
                body += piece
    except TimeoutError:
        message = f"took over {MAX_BODY_SECONDS} seconds to arrive, which is the limit."
        raise LimitExceededError(message, "body") from None
    return bytes(body)


def decoded(body: str | bytes) -> object:
    try:
        return json.loads(body)
    except RecursionError:
        raise LimitExceededError("is nested too deeply.", "body") from None
    except ValueError as error:
        raise InvalidInputError(f"is not JSON: {error}.", "body") from None


def status_of(code: str) -> int:
    return _STATUS.get(code, 400)


def error_response(error: GraphsvcError, status: int | None = None) -> Response:
    status = status or (429 if isinstance(error, RateLimitError) else status_of(error.code))
    # In ASCII, so that a message which quotes a lone surrogate can still be sent.
    content = json.dumps({"errors": [{"message": str(error), "extensions": extensions_of(error)}]})
    return Response(content, status, HEADERS.get(status), "application/json")
