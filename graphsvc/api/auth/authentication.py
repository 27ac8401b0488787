"""Authentication: from a request's Authorization header to its API key."""

import asyncio
import hmac
from dataclasses import dataclass, field

from graphsvc.admin.api_keys import ADMIN, ANYONE, PREFIX, ApiKey
from graphsvc.api.context import AppState, RequestContext
from graphsvc.observability import logs
from graphsvc.shared.errors import UnauthenticatedError


@dataclass
class Caller:
    """An HTTP request or a WebSocket. Strawberry fills in a socket's `connection_params`."""

    app: AppState
    authorization: str = field(repr=False)
    connection_params: dict[str, object] = field(default_factory=dict, repr=False)
    subscribed: asyncio.Event = field(default_factory=asyncio.Event)

    async def authenticate(self) -> ApiKey:
        """While keys are off, one that is sent is still honoured, so that it can be tried out."""
        secret, admin_key = bearer_token(self.authorization), self.app.settings.admin_key
        if admin_key and hmac.compare_digest(secret, admin_key.get_secret_value().encode()):
            return ADMIN
        if secret.startswith(PREFIX.encode()):
            return await self.app.service.api_keys.identify(secret)
        if admin_key:
            raise UnauthenticatedError("Send a valid key, as `Authorization: Bearer KEY`.")
        return ANYONE

    async def admit(self) -> RequestContext:
        """Authenticate, and count one operation against the key's rate limit."""
        key = await self.authenticate()
        if key is not ANYONE:
            logs.add_fields(key=key.id)
            self.app.admission.rate.take(key.id)
        return RequestContext(self.app, key, self.subscribed.set)


def bearer_token(authorization: str) -> bytes:
    """The token as it was sent, or nothing."""
    scheme, _, token = authorization.partition(" ")
    return token.strip().encode("latin-1", "replace") if scheme.lower() == "bearer" else b""
