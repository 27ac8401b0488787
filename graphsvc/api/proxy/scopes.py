"""Whose memory a proxied request has."""

from typing import Any

from starlette.datastructures import Headers

from graphsvc.memory.key_scope import KeyScope
from graphsvc.memory.scope import Scope
from graphsvc.shared.errors import ForbiddenError, InvalidInputError

_HEADERS = {
    "userId": ("X-Graphsvc-User", "X-OpenWebUI-User-Id"),
    "agentId": ("X-Graphsvc-Agent",),
    "groupId": ("X-Graphsvc-Group",),
    "threadId": ("X-Graphsvc-Thread", "X-OpenWebUI-Chat-Id"),
}
_USER_FIELDS = "user", "safety_identifier"


def scope_of(key_scope: KeyScope, headers: Headers, body: dict[str, Any]) -> Scope:
    """A key for one user refuses a request for another, who would otherwise share that memory."""
    given = {
        name: [(each, _decoded(headers[each])) for each in names if headers.get(each, "").strip()]
        for name, names in _HEADERS.items()
    }
    given["userId"] += [
        (each, body[each]) for each in _USER_FIELDS if body.get(each) not in (None, "")
    ]
    ids = dict(key_scope.ids)
    for name, found in given.items():
        for field, id in found[:1]:
            if not isinstance(id, str):
                raise InvalidInputError("must be a string.", field)
            if ids.setdefault(name, id) != id:
                raise ForbiddenError(f"This key is only for {name} {ids[name]!r}.", field)
    if not key_scope.may_name(ids):
        raise ForbiddenError("This key is not for that group.", "X-Graphsvc-Group")
    if "userId" not in ids:
        raise InvalidInputError(
            "is needed, so that strangers share no memory. Set the request's `user` field, send "
            "the header X-Graphsvc-User, or use a key that is for one user. In Open WebUI, set "
            "ENABLE_FORWARD_USER_INFO_HEADERS=true.",
            "user",
        )
    return Scope.of(ids)


def _decoded(value: str) -> str:
    """Starlette reads a header as Latin-1. Bytes that are no UTF-8 stay apart, and are refused."""
    return value.encode("latin-1").decode(errors="surrogateescape")
