"""Reads and decodes a request's body within its limits, and gives an error's status."""

import asyncio
import json
from collections.abc import Callable
from typing import Any

from starlette.requests import Request

from graphsvc.shared.errors import (
    GraphsvcError,
    InvalidInputError,
    LimitExceededError,
    RateLimitError,
)
from graphsvc.shared.limits import MAX_BODY_SECONDS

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


def object_in(body: str | bytes) -> dict[str, Any]:
    if not isinstance(value := decoded(body), dict):
        raise InvalidInputError("must be a JSON object.", "body")
    return value


def status_for(error: GraphsvcError) -> int:
    return 429 if isinstance(error, RateLimitError) else status_of(error.code)


def status_of(code: str) -> int:
    return _STATUS.get(code, 400)
