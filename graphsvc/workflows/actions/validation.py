"""What a step or a hook does, and the check of it."""

import base64
from dataclasses import dataclass, field
from enum import StrEnum

import httpx

from graphsvc.errors import GraphsvcError, InvalidInputError
from graphsvc.limits import MAX_URL_BYTES, check_id, check_size, check_text

SECRET_PREFIX = "whsec_"


class ActionType(StrEnum):
    WEBHOOK = "WEBHOOK"
    AGENT = "AGENT"
    MEMORY = "MEMORY"
    NOTIFY = "NOTIFY"
    LOG = "LOG"


class ActionError(GraphsvcError):
    """`retry_after` is the least seconds to wait, or None if trying again cannot help."""

    def __init__(
        self, message: str, *, retry_after: float | None = None, status: int | None = None
    ) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.status = status


@dataclass(frozen=True, kw_only=True)
class Action:
    type: ActionType
    url: str | None = None
    secret: str | None = field(default=None, repr=False)
    agent_id: str | None = None
    text: str | None = None

    def check(self, field: str) -> None:
        check_text(self.text, f"{field}.text")
        check_id(self.agent_id, f"{field}.agentId")
        check_id(self.secret, f"{field}.secret")
        is_webhook = self.type == ActionType.WEBHOOK
        for name, value, belongs in (
            ("url", self.url, is_webhook),
            ("secret", self.secret, is_webhook),
            ("agentId", self.agent_id, self.type == ActionType.AGENT),
        ):
            if value is not None and not belongs:
                raise InvalidInputError(f"is not used by a {self.type} action.", f"{field}.{name}")
        needed = "url" if is_webhook else "text"
        if getattr(self, needed) is None:
            raise InvalidInputError(f"is needed for a {self.type} action.", f"{field}.{needed}")
        if self.url is not None:
            _check_url(self.url, f"{field}.url")
        if self.secret is not None:
            check_secret(self.secret, f"{field}.secret")


def check_secret(secret: str, field: str) -> None:
    try:
        usable = bool(signing_key(secret))
    except ValueError:
        usable = False
    if not usable:
        raise InvalidInputError(f"must be base64 after {SECRET_PREFIX}.", field)


def signing_key(secret: str) -> bytes:
    if not secret.startswith(SECRET_PREFIX):
        return secret.encode()
    encoded = secret.removeprefix(SECRET_PREFIX)
    return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)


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
