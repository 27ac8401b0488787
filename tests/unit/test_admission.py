"""The rate limiter and the concurrency limits."""

from types import SimpleNamespace

import pytest

from graphsvc.api import rate_limiter
from graphsvc.api.admission import ConcurrencyLimit
from graphsvc.shared.errors import OverloadedError, RateLimitError
from graphsvc.shared.limits import RATE_BURST_SECONDS


def test_a_bucket_holds_a_burst_and_refills_at_the_rate(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(rate_limiter, "time", clock)
    limiter = rate_limiter.RateLimiter(4)

    def allowed(caller):
        count = 0
        with pytest.raises(RateLimitError):
            for count in range(1000):  # noqa: B007
                limiter.take(caller)
        return count

    assert allowed("a") == allowed("b") == 4 * RATE_BURST_SECONDS
    clock.monotonic = lambda: 0.5
    assert allowed("a") == 2


def test_a_slot_is_counted_for_its_holder_and_freed_after_an_error():
    limit = ConcurrencyLimit(1, "things")
    with pytest.raises(OverloadedError, match="limit of 1 things"), limit.take(holder="a"):
        with limit.take(holder="b"):
            assert limit.taken() == 2
        with limit.take(holder="a"):
            pass
    assert limit.taken() == 0
