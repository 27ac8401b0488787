"""Who is calling, and whether there is room for them. Nothing here waits: it admits or refuses."""

import hmac
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from cachetools import TTLCache

from graphsvc.admin.api_keys import ADMIN, ANYONE, PREFIX, ApiKey, Keys
from graphsvc.api.http.bodies import bearer_in
from graphsvc.api.metrics import Metrics
from graphsvc.errors import OverloadedError, RateExceededError, StartingError, UnauthenticatedError
from graphsvc.limits import MAX_BYTES_IN_FLIGHT, MAX_SOCKETS, RATE_BURST_SECONDS
from graphsvc.logs import note
from graphsvc.service import Service
from graphsvc.settings import Settings


class Places:
    """Room for `most` of something, or for that many for each holder."""

    def __init__(self, most: int, what: str) -> None:
        self._most = most
        self._what = what
        self._taken: Counter[str] = Counter()

    def taken(self) -> int:
        return self._taken.total()

    @contextmanager
    def take(self, count: int = 1, holder: str = "") -> Iterator[None]:
        if self._taken[holder] + count > self._most:
            raise OverloadedError(
                f"The service is at its limit of {self._most} {self._what}. Try again shortly."
            )
        self._taken[holder] += count
        try:
            yield
        finally:
            self._taken -= Counter({holder: count})


class Gate:
    """Writes, MCP, inbound webhooks and any one key each get half of the places at most."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        half = max(1, settings.max_requests // 2)
        self.requests = Places(settings.max_requests, "requests at once")
        self.writes = Places(half, "writes at once")
        self.bytes = Places(MAX_BYTES_IN_FLIGHT, "bytes of requests at once")
        self.sockets = Places(MAX_SOCKETS, "open sockets")
        self.webhooks = Places(half, "inbound webhooks at once")
        self.relays = Places(half, "MCP requests at once")
        self._shares = Places(half, "requests at once for one key")
        # For each caller, when its bucket of requests will be full again.
        self._refilled: TTLCache[str, float] = TTLCache(100_000, RATE_BURST_SECONDS + 1)
        self.metrics = Metrics(self.requests.taken, self.sockets.taken)

    async def identify(self, service: Service | None, authorization: str) -> ApiKey:
        """While keys are off, one of ours is still honoured, so that it can be tried out."""
        secret, admin_key = bearer_in(authorization), self.settings.admin_key
        if admin_key and hmac.compare_digest(secret, admin_key.get_secret_value().encode()):
            return ADMIN
        if secret.startswith(PREFIX.encode()):
            if service is None:
                raise StartingError
            return await Keys(service.database).identify(secret)
        if admin_key:
            raise UnauthenticatedError("Send a valid key, as `Authorization: Bearer KEY`.")
        return ANYONE

    async def admit(self, service: Service | None, authorization: str) -> ApiKey:
        key = await self.identify(service, authorization)
        if key is not ANYONE:
            note(key=key.id)
            self.count(key.id)
        return key

    def share_of(self, key: ApiKey) -> AbstractContextManager[None]:
        return nullcontext() if key in (ADMIN, ANYONE) else self._shares.take(holder=key.id)

    def count(self, caller: str) -> None:
        """One request against the caller's rate."""
        if not (rate := self.settings.rate_limit):
            return
        now = time.monotonic()
        refilled = max(now, self._refilled.get(caller, now))
        if refilled - now >= RATE_BURST_SECONDS:
            raise RateExceededError(f"The request rate is over the limit of {rate} a second.")
        self._refilled[caller] = refilled + 1 / rate
