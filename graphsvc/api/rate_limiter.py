"""The rate limiter: a token bucket for each caller."""

import time

from cachetools import TTLCache

from graphsvc.shared.errors import RateLimitError
from graphsvc.shared.limits import RATE_BURST_SECONDS


class RateLimiter:
    """A bucket refills at `rate` tokens a second, up to the burst. A rate of 0 is no limit."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        # A bucket is stored as the time at which it will be full again, and dropped after that.
        self._full_at: TTLCache[str, float] = TTLCache(100_000, RATE_BURST_SECONDS + 1)

    def take(self, caller: str) -> None:
        """Take one token from the caller's bucket, or refuse the request."""
        if not self._rate:
            return
        now = time.monotonic()
        full_at = max(now, self._full_at.get(caller, now))
        if full_at - now >= RATE_BURST_SECONDS:
            raise RateLimitError(f"The request rate is over the limit of {self._rate} a second.")
        self._full_at[caller] = full_at + 1 / self._rate
