"""Reads the service's answers, and turns its failures and the network's into errors."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx

from graphsvc.shared.errors import (
    GraphsvcError,
    LimitExceededError,
    OverloadedError,
    RateLimitError,
    UnavailableError,
)
from graphsvc.shared.retry_after import retry_after

_ERRORS = {each.code: each for each in GraphsvcError.__subclasses__() if "code" in vars(each)}
_SHED = {LimitExceededError.code: RateLimitError, UnavailableError.code: OverloadedError}
# What a proxy answers while the service behind it is away.
_GATEWAY = 408, 502, 503, 504


def data_in(response: httpx.Response, event: str | None = None) -> Any:
    """The `data` of the response, or of one of its server-sent events."""
    try:
        reply = json.loads(response.content if event is None else event)
        if not (errors := reply.get("errors")):
            return reply["data"]
        error = _error_of(errors[0]["message"], errors[0]["extensions"], response)
    except (ValueError, AttributeError, LookupError, TypeError):
        error = _foreign(response)
    raise error


@contextmanager
def reaching(url: httpx.URL) -> Iterator[None]:
    try:
        yield
    except httpx.TransportError as cause:
        error = UnavailableError(
            f"graphsvc does not answer at {url.copy_with(userinfo=b'')} "
            f"({type(cause).__name__}). Is `graphsvc serve` running?"
        )
        is_permanent = isinstance(cause, httpx.UnsupportedProtocol | httpx.LocalProtocolError)
        error.retry_after = None if is_permanent else 0
        raise error from cause


def _error_of(message: str, details: dict[str, Any], response: httpx.Response) -> GraphsvcError:
    code, field = details.get("code", ""), details.get("field")
    was_shed = "retryAfter" in details or response.status_code == 429
    kind = (_SHED.get(code) if was_shed else None) or _ERRORS.get(code, GraphsvcError)
    error = kind(message.removeprefix(f"{field}: "), field)
    if was_shed or kind is UnavailableError:
        error.retry_after = max(retry_after(response.headers), details.get("retryAfter", 0))
    return error


def _foreign(response: httpx.Response) -> GraphsvcError:
    status, where = response.status_code, response.url.copy_with(userinfo=b"")
    kind = RateLimitError if status == 429 else UnavailableError
    error = kind(f"{where} answered HTTP {status}, and not as graphsvc does.")
    if status in (429, *_GATEWAY):
        error.retry_after = retry_after(response.headers)
    return error
