"""GraphQL over HTTP: which media type a request asks for, and the status that goes with it."""

import json
from contextlib import suppress
from typing import Any

from starlette.requests import HTTPConnection
from starlette.responses import Response
from strawberry.http.parse_content_type import parse_content_type

from graphsvc.api.bodies import HEADERS, status_of

JSON = "application/json"
GRAPHQL_RESPONSE = "application/graphql-response+json"
EVENT_STREAM = "text/event-stream"


def response_type(request: HTTPConnection) -> str:
    """Some clients list an event stream for every operation, so it is chosen only over no JSON."""
    qualities: dict[str, float] = {}
    for each in request.headers.get("accept", "").lower().split(","):
        name, parameters = parse_content_type(each.strip())
        with suppress(ValueError):
            if (quality := float(parameters.get("q", 1))) > 0:
                qualities[name] = quality
    named = [name for name in qualities if name in (JSON, GRAPHQL_RESPONSE)]
    may_stream = EVENT_STREAM in qualities and request.scope.get("method") == "POST"
    return max(named, key=qualities.__getitem__, default=EVENT_STREAM if may_stream else JSON)


def graphql_response(result: Any, media_type: str) -> Response:
    """Under its own media type, a request that was refused whole has no `data`, and no 200."""
    status, errors = 200, result.get("errors", ())
    was_refused = result["data"] is None and not any("path" in each for each in errors)
    if media_type == GRAPHQL_RESPONSE and errors and was_refused:
        status, result = status_of(errors[0]["extensions"]["code"]), {"errors": errors}
    content = json.dumps(result, separators=(",", ":"))
    return Response(content, status, HEADERS.get(status), media_type)
