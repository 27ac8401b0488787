"""Builds the HTTP request of a WEBHOOK action, and knows which of its parts are secret."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

import httpx

from graphsvc.shared.errors import ActionError
from graphsvc.shared.limits import MAX_HEADER_BYTES
from graphsvc.workflows.actions.templates import (
    TemplateVariables,
    as_text,
    fill,
    fill_json,
    fill_url,
)
from graphsvc.workflows.records import Action

FORM = "application/x-www-form-urlencoded"
PLAIN_TEXT = "text/plain"
CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
# A shorter value would be found in much that is no secret.
MIN_SECRET_CHARS = 6

_DESCRIBES_REQUEST = re.compile(r"content-type|accept.*|user-agent|.*version", re.IGNORECASE)


@dataclass(frozen=True)
class WebhookRequest:
    """`secrets` are cut from the reply, since a server may quote the request."""

    method: str
    url: httpx.URL
    headers: dict[str, str] = field(repr=False)
    body: str
    signing_secret: str | None = field(repr=False)
    secrets: list[str] = field(repr=False)


def build_request(action: Action, variables: TemplateVariables, usual_body: Any) -> WebhookRequest:
    assert action.url, "check_action has required it"
    method, given = (action.method or "POST").upper(), action.headers or {}
    headers = {name.lower(): _header(name, value, variables) for name, value in given.items()}
    body = ""
    if action.body is not None or method not in ("GET", "DELETE"):
        headers.setdefault("content-type", "application/json")
        content = usual_body if action.body is None else fill_json(action.body, variables)
        body = _encoded(content, media_type(action))
    values = [
        value.strip() for name, value in given.items() if not _DESCRIBES_REQUEST.fullmatch(name)
    ]
    # The last word is the token of such as "Bearer TOKEN".
    secrets = {action.secret or "", *values, *(value.rpartition(" ")[2] for value in values)}
    return WebhookRequest(
        method,
        httpx.URL(fill_url(action.url, variables)),
        headers,
        body,
        action.secret,
        sorted((each for each in secrets if len(each) >= MIN_SECRET_CHARS), key=len, reverse=True),
    )


def media_type(action: Action) -> str:
    headers = {name.lower(): value for name, value in (action.headers or {}).items()}
    return str(headers.get("content-type", "application/json")).partition(";")[0].strip().lower()


def _header(name: str, template: str, variables: TemplateVariables) -> str:
    value = fill(template, variables, limit=MAX_HEADER_BYTES)
    if CONTROL_CHARACTER.search(value):
        raise ActionError(f"A placeholder puts a line break or control character into {name}.")
    return value.strip()


def _encoded(content: Any, media_type: str) -> str:
    if media_type == FORM:
        return str(httpx.QueryParams({name: as_text(each) for name, each in content.items()}))
    return as_text(content) if media_type == PLAIN_TEXT else json.dumps(content, ensure_ascii=False)
