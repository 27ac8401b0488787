"""What is kept of a webhook's reply: a success's output, or a failure's reason, without secrets."""

import html
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from graphsvc.language.text.secrets import masked
from graphsvc.memory.metadata import check_json
from graphsvc.shared.errors import GraphsvcError
from graphsvc.shared.limits import MAX_JSON_BYTES
from graphsvc.workflows.actions.requests import WebhookRequest

HIDDEN = "[secret]"
MAX_REASON_CHARS = 300
MIN_URL_TOKEN_CHARS = 16

# Where APIs put the sentence that explains an error, the most telling first.
_REASON_KEYS = "message detail error_description error errors reason title".split()
_MARKUP = re.compile(
    r"<(head|style|script)\b.*?(?:</\1>|\Z)|</?[a-z!][^<>]*>", re.DOTALL | re.IGNORECASE
)


def output_of(body: bytes, request: WebhookRequest) -> Any:
    """Its JSON if it is JSON, else its text."""
    return _hidden(_parsed(body), request.secrets)


def reason_of(body: bytes, request: WebhookRequest) -> str:
    """One short line. It becomes a lesson, so tokens in the URL are cut from it too."""
    parts = re.split(r"[/?&=]", unquote(request.url.raw_path.decode()))
    tokens = [each for each in parts if len(each) >= MIN_URL_TOKEN_CHARS]
    reply = _hidden(_parsed(body), [*request.secrets, *tokens])
    text = _explanation(reply) or ("" if reply is None else json.dumps(reply, ensure_ascii=False))
    if text.lstrip().startswith("<"):
        text = html.unescape(_MARKUP.sub(" ", text))
    line = masked(" ".join("".join(e if e.isprintable() else " " for e in text).split()))
    return line if len(line) <= MAX_REASON_CHARS else f"{line[: MAX_REASON_CHARS - 1]}…"


def _parsed(body: bytes) -> Any:
    with suppress(ValueError, RecursionError, GraphsvcError):
        check_json(value := json.loads(body), MAX_JSON_BYTES, "output")
        return value
    return body[:MAX_JSON_BYTES].decode(errors="replace") or None


def _explanation(reply: Any) -> str:
    if isinstance(reply, dict):
        return next(filter(None, (_explanation(reply.get(key)) for key in _REASON_KEYS)), "")
    if isinstance(reply, list):
        return "; ".join(filter(None, map(_explanation, reply)))
    return reply if isinstance(reply, str) else ""


def _hidden(value: Any, secrets: Sequence[str]) -> Any:
    if secrets and isinstance(value, dict):
        return {_hidden(key, secrets): _hidden(each, secrets) for key, each in value.items()}
    if secrets and isinstance(value, list):
        return [_hidden(each, secrets) for each in value]
    for secret in secrets if isinstance(value, str) else ():
        value = value.replace(secret, HIDDEN)
    return value
