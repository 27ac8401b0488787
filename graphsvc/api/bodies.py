"""What every route does with a request's body and key, and with a refusal."""

import json

from starlette.requests import Request
from starlette.responses import Response

from graphsvc.errors import GraphsvcError, InvalidInputError, LimitExceededError

_STATUS = {
    "UNAUTHENTICATED": 401,
    "FORBIDDEN": 403,
    "NOT_FOUND": 404,
    "CONFLICT": 409,
    "LIMIT_EXCEEDED": 413,
    "UNAVAILABLE": 503,
}


async def body_of(request: Request, limit: int) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise LimitExceededError(f"is over the limit of {limit} bytes.", "body")
    return bytes(body)


def decoded(body: str | bytes) -> object:
    try:
        return json.loads(body)
    except RecursionError:
        raise LimitExceededError("is nested too deeply.", "body") from None
    except ValueError as error:
        raise InvalidInputError(f"is not JSON: {error}.", "body") from None


def bearer_in(authorization: str) -> bytes:
    """The token as it was sent, or nothing."""
    scheme, _, token = authorization.partition(" ")
    return token.strip().encode("latin-1", "replace") if scheme.lower() == "bearer" else b""


def refusal(error: GraphsvcError) -> Response:
    status = _STATUS.get(error.code, 400)
    # In ASCII, so that a message which quotes a lone surrogate can still be sent.
    content = json.dumps({"errors": [{"message": str(error), "extensions": {"code": error.code}}]})
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return Response(content, status, headers, "application/json")
