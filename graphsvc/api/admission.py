"""Admission control. A request over a concurrency limit is shed at once, and never queued."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from graphsvc.admin.api_keys import ADMIN, ANYONE, ApiKey
from graphsvc.api.rate_limiter import RateLimiter
from graphsvc.settings import Settings
from graphsvc.shared.errors import OverloadedError
from graphsvc.shared.limits import MAX_BYTES_IN_FLIGHT, MAX_SOCKETS


class ConcurrencyLimit:
    """`limit` slots in all, or that many for each holder. `what` names them in an error."""

    def __init__(self, limit: int, what: str) -> None:
        self._limit = limit
        self._what = what
        self._taken: Counter[str] = Counter()
        self.on_change: Callable[[int], None] = lambda _: None

    def taken(self) -> int:
        return self._taken.total()

    @contextmanager
    def take(self, count: int = 1, holder: str = "") -> Iterator[None]:
        if self._taken[holder] + count > self._limit:
            raise OverloadedError(
                f"The service is at its limit of {self._limit} {self._what}. Try again shortly."
            )
        self._taken[holder] += count
        self.on_change(self.taken())
        try:
            yield
        finally:
            self._taken -= Counter({holder: count})
            self.on_change(self.taken())


class AdmissionControl:
    """Writes, MCP, inbound webhooks and any one key each get at most half of the slots."""

    def __init__(self, settings: Settings) -> None:
        half = max(1, settings.max_requests // 2)
        self.requests = ConcurrencyLimit(settings.max_requests, "requests at once")
        self.writes = ConcurrencyLimit(half, "writes at once")
        self.bytes = ConcurrencyLimit(MAX_BYTES_IN_FLIGHT, "bytes of requests at once")
        self.sockets = ConcurrencyLimit(MAX_SOCKETS, "open sockets")
        self.webhooks = ConcurrencyLimit(half, "inbound webhooks at once")
        self.mcp = ConcurrencyLimit(half, "MCP requests at once")
        self._proxied = ConcurrencyLimit(MAX_SOCKETS, "proxied requests at once")
        self._proxied_per_key = ConcurrencyLimit(MAX_SOCKETS // 2, "proxied requests for one key")
        self.rate = RateLimiter(settings.rate_limit)
        self._per_key = ConcurrencyLimit(half, "requests at once for one key")

    def slot_for(self, key: ApiKey) -> AbstractContextManager[None]:
        return nullcontext() if key in (ADMIN, ANYONE) else self._per_key.take(holder=key.id)

    @contextmanager
    def proxied_for(self, key: ApiKey) -> Iterator[None]:
        with self._proxied.take(), self._proxied_per_key.take(key not in (ADMIN, ANYONE), key.id):
            yield
