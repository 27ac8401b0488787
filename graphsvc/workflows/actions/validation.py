"""Validates an action when its step or hook is saved."""

from typing import assert_never

import httpx

from graphsvc.errors import InvalidInputError
from graphsvc.limits import MAX_URL_BYTES, check_id, check_size, check_text
from graphsvc.workflows.records import Action, ActionType
from graphsvc.workflows.signing import check_secret


def check_action(action: Action, field: str) -> None:
    check_text(action.text, f"{field}.text")
    check_id(action.agent_id, f"{field}.agentId")
    check_id(action.secret, f"{field}.secret")
    given = {
        "url": action.url,
        "secret": action.secret,
        "agentId": action.agent_id,
        "text": action.text,
    }
    required, *optional = _fields_of(action.type)
    for name, value in given.items():
        if value is not None and name not in (required, *optional):
            raise InvalidInputError(f"is not used by a {action.type} action.", f"{field}.{name}")
    if given[required] is None:
        raise InvalidInputError(f"is needed for a {action.type} action.", f"{field}.{required}")
    if action.url is not None:
        _check_url(action.url, f"{field}.url")
    if action.secret is not None:
        check_secret(action.secret, f"{field}.secret")


def _fields_of(type: ActionType) -> tuple[str, ...]:
    """The field that it needs, and then those that it may have."""
    match type:
        case ActionType.WEBHOOK:
            return "url", "secret", "text"
        case ActionType.AGENT:
            return "text", "agentId"
        case ActionType.MEMORY | ActionType.NOTIFY | ActionType.LOG:
            return ("text",)
        case _:
            assert_never(type)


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
        raise InvalidInputError("must not hold a user or password. Give a secret instead.", field)
