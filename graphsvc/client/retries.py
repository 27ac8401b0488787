"""Whether a failed call is sent again, and after how long."""

import random
from dataclasses import dataclass

import httpx

from graphsvc.shared.errors import GraphsvcError, OverloadedError, RateLimitError

FIRST_PAUSE_SECONDS = 0.2
# A longer Retry-After is left to the caller, who finds it in the error.
MAX_PAUSE_SECONDS = 60

_NEVER_SENT = httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout


@dataclass
class Backoff:
    """For one call. One that is not idempotent is sent again only if none of it can have run."""

    retries: int
    is_idempotent: bool
    _least: float = FIRST_PAUSE_SECONDS

    def pause_after(self, error: GraphsvcError) -> float:
        """The seconds to wait. It raises the error if there is to be no further try."""
        did_not_run = isinstance(error, RateLimitError | OverloadedError) or isinstance(
            error.__cause__, _NEVER_SENT
        )
        may_retry = self.retries > 0 and (self.is_idempotent or did_not_run)
        if not may_retry or error.retry_after is None or error.retry_after > MAX_PAUSE_SECONDS:
            raise error
        pause = max(error.retry_after, self._least)
        self.retries, self._least = self.retries - 1, min(2 * self._least, MAX_PAUSE_SECONDS)
        # Callers that were refused together should not all come back together.
        return pause * random.uniform(1, 1.25)
