"""Validates an action when its step or hook is saved."""

import re
from typing import assert_never

import httpx
from pydantic.alias_generators import to_camel

from graphsvc.memory.metadata import check_json
from graphsvc.shared.errors import InvalidInputError
from graphsvc.shared.limits import (
    MAX_HEADER_BYTES,
    MAX_HEADERS,
    MAX_JSON_BYTES,
    MAX_URL_BYTES,
    MAX_WAIT_SECONDS,
    check_id,
    check_range,
    check_size,
    check_text,
)
from graphsvc.workflows.actions.requests import CONTROL_CHARACTER, FORM, PLAIN_TEXT, media_type
from graphsvc.workflows.records import Action, ActionType
from graphsvc.workflows.signing import check_secret

METHODS = "GET", "POST", "PUT", "PATCH", "DELETE"

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]{1,200}", re.ASCII)
_SET_BY_SERVICE = re.compile(
    "host|connection|upgrade|expect|te|content-length|(transfer|accept)-encoding"
    "|webhook-(id|timestamp|signature)",
    re.IGNORECASE,
)


def check_action(action: Action, field: str) -> None:
    check_text(action.text, f"{field}.text")
    check_id(action.agent_id, f"{field}.agentId")
    check_id(action.secret, f"{field}.secret")
    needed, optional = _fields_of(action.type)
    given = {to_camel(name) for name, value in vars(action).items() if value is not None}
    for name in sorted(given - {"type", *needed, *optional}):
        raise InvalidInputError(f"is not used by a {action.type} action.", f"{field}.{name}")
    for name in needed - given:
        raise InvalidInputError(f"is needed for a {action.type} action.", f"{field}.{name}")
    if action.secret is not None:
        check_secret(action.secret, f"{field}.secret")
    if action.url is not None:
        _check_url(action.url, f"{field}.url")
        _check_headers(action.headers, f"{field}.headers")
        _check_method_and_body(action, field)
    _check_wait(action, field)


def _fields_of(type: ActionType) -> tuple[set[str], set[str]]:
    """The fields that it needs, and those that it may have."""
    match type:
        case ActionType.WEBHOOK:
            return {"url"}, {"secret", "text", "method", "headers", "body"}
        case ActionType.AGENT:
            return {"text"}, {"agentId"}
        case ActionType.MEMORY | ActionType.NOTIFY | ActionType.LOG:
            return {"text"}, set()
        case ActionType.WAIT:
            return set(), {"seconds", "deadlineSeconds"}
        case _:
            assert_never(type)


def _check_wait(action: Action, field: str) -> None:
    check_range(action.seconds or 0, 0, MAX_WAIT_SECONDS, f"{field}.seconds")
    check_range(action.deadline_seconds or 0, 0, MAX_WAIT_SECONDS, f"{field}.deadlineSeconds")
    if action.seconds is not None and action.deadline_seconds is not None:
        message = "fails the step when the time is over, and seconds goes on. Give one of them."
        raise InvalidInputError(message, f"{field}.deadlineSeconds")


def _check_headers(headers: object, field: str) -> None:
    """No message quotes a value, or a malformed name, which may be a whole header."""
    if headers is None:
        return
    if not (isinstance(headers, dict) and all(isinstance(e, str) for e in headers.values())):
        raise InvalidInputError("must be an object of names and strings.", field)
    check_size(headers, MAX_HEADERS, "headers", field)
    check_json(headers, MAX_JSON_BYTES, field)
    if len(set(map(str.lower, headers))) < len(headers):
        raise InvalidInputError("has one name twice, in different cases.", field)
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name):
            raise InvalidInputError("has a name that is not of letters, digits and hyphens.", field)
        if _SET_BY_SERVICE.fullmatch(name):
            raise InvalidInputError("is the service's to set.", f"{field}.{name}")
        if CONTROL_CHARACTER.search(value):
            raise InvalidInputError("has a line break or control character.", f"{field}.{name}")
        check_size(value.encode(), MAX_HEADER_BYTES, "bytes", f"{field}.{name}")


def _check_method_and_body(action: Action, field: str) -> None:
    method, body = "POST" if action.method is None else action.method.upper(), action.body
    if method not in METHODS:
        raise InvalidInputError(f"must be one of {', '.join(METHODS)}.", f"{field}.method")
    check_json(body, MAX_JSON_BYTES, f"{field}.body")
    if body is not None and method == "GET":
        raise InvalidInputError("cannot be sent with GET.", f"{field}.body")
    if body is None and method in ("GET", "DELETE"):
        return
    if body is not None and action.text is not None:
        raise InvalidInputError(
            "is a part of the usual body, which body replaces.", f"{field}.text"
        )
    media = media_type(action)
    if media == FORM:
        is_flat = isinstance(body, dict) and not any(
            isinstance(e, dict | list) for e in body.values()
        )
        if not is_flat:
            raise InvalidInputError(
                "must be an object of plain values, for a form.", f"{field}.body"
            )
    elif media == PLAIN_TEXT:
        if not isinstance(body, str):
            raise InvalidInputError(f"must be a string, for {PLAIN_TEXT}.", f"{field}.body")
    elif not media.endswith("json"):
        message = f"can have a Content-Type of JSON, {FORM} or {PLAIN_TEXT}."
        raise InvalidInputError(message, f"{field}.headers")


def _check_url(text: str, field: str) -> None:
    check_text(text, field)
    check_size(text.encode(), MAX_URL_BYTES, "bytes", field)
    authority = text.partition("://")[2].replace("?", "/").partition("/")[0]
    if "{{" in authority:
        raise InvalidInputError("may have placeholders only in its path and query.", field)
    try:
        url = httpx.URL(text)
        usable = url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 65536
    except (httpx.InvalidURL, UnicodeError) as error:
        raise InvalidInputError(f"is not a URL: {error}.", field) from None
    if not usable:
        raise InvalidInputError("must be an http:// or https:// address.", field)
    if url.userinfo:
        raise InvalidInputError(
            "must not hold a user or password. Give a secret or a header instead.", field
        )
