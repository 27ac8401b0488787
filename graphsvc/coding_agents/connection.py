"""The hook's calls to the service, which it finds as the clients do."""

import json
import os
from urllib.parse import urlsplit

from graphsvc.coding_agents.state import Json
from graphsvc.shared.errors import GraphsvcError, InvalidInputError, SetupError, UnavailableError

_KEY = "{ currentKey { scope { userId groupId } } }"
_LOOPBACK = "127.0.0.1", "localhost", "::1"


class Connection:
    def __init__(self, url: str | None = None) -> None:
        url = url or os.environ.get("GRAPHSVC_URL") or "http://127.0.0.1:8000"
        self._url = urlsplit(url.rstrip("/").removesuffix("/graphql") + "/graphql")
        self._key = os.environ.get("GRAPHSVC_KEY", "").strip()
        self._key_ids: Json | None = None

    def person(self) -> str:
        return str(self.completed({"userId": os.environ.get("GRAPHSVC_USER")})["userId"])

    def completed(self, scope: Json) -> Json:
        """A scope with no user gets the key's user and group.

        With no such key it gets the login name, which others may have on a shared service.
        """
        if scope["userId"]:
            return scope
        if self._key_ids is None:
            key = self.call(_KEY)["currentKey"] if self._key else None
            self._key_ids = (key or {}).get("scope") or {}
        if not (self._key_ids.get("userId") or self._url.hostname in _LOOPBACK):
            raise SetupError("Set GRAPHSVC_USER, or use a key that is for one user.")
        return scope | {
            "userId": self._key_ids.get("userId") or login_name(),
            "groupId": scope.get("groupId") or self._key_ids.get("groupId"),
        }

    def call(self, query: str, **variables: object) -> Json:
        """The reply's data. It raises InvalidInputError if a retry would fail again."""
        body = json.dumps({"query": query, "variables": variables}).encode()
        try:
            reply = json.loads(self._post(body))
            if not (errors := reply.get("errors")):
                return dict(reply["data"])
            message, details = errors[0]["message"], errors[0]["extensions"]
        except (OSError, ValueError, LookupError, AttributeError, TypeError) as error:
            where = self._url.netloc.rpartition("@")[2]
            raise UnavailableError(
                f"graphsvc does not answer at {where} ({type(error).__name__}). "
                "Is `graphsvc serve` running?"
            ) from error
        if "retryAfter" in details or details["code"] in ("UNAVAILABLE", "UNAUTHENTICATED"):
            raise UnavailableError(message)
        is_refused = details["code"] in ("INVALID_INPUT", "LIMIT_EXCEEDED") and "field" in details
        raise (InvalidInputError if is_refused else GraphsvcError)(message)

    def _post(self, body: bytes) -> bytes:
        """`http.client` takes 30 ms to import. A reply to HTTP/1.0 ends with its connection."""
        import socket

        url, is_secure = self._url, self._url.scheme == "https"
        head = [
            f"POST {url.path} HTTP/1.0",
            f"Host: {url.netloc.rpartition('@')[2]}",
            "Content-Type: application/json",
            f"Content-Length: {len(body)}",
            *([f"Authorization: Bearer {self._key}"] if self._key else []),
        ]
        # A host in bytes needs no IDNA codec, which is slow to import too.
        address = (url.hostname or "").encode(), url.port or (443 if is_secure else 80)
        stream = socket.create_connection(address, 60)  # type: ignore[arg-type]
        if is_secure:
            import ssl

            stream = ssl.create_default_context().wrap_socket(stream, server_hostname=url.hostname)
        with stream, stream.makefile("rb") as reply:
            stream.sendall("\r\n".join([*head, "", ""]).encode() + body)
            return reply.read().partition(b"\r\n\r\n")[2]


def login_name() -> str:
    from getpass import getuser

    return getuser()
