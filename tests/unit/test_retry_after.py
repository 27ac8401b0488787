"""How long a server asks its caller to wait."""

import httpx
import pytest

from graphsvc.shared.retry_after import MAX_SECONDS, retry_after


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "1.5"}, 1.5),
        ({"Retry-After": "Sun, 06 Nov 2994 08:49:37 GMT"}, MAX_SECONDS),
        ({"Retry-After": "Sun Nov  6 08:49:37 2994"}, MAX_SECONDS),
        ({"Retry-After": "Sun Nov  6 08:49:37 1994"}, 0),
        ({"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "99999999999"}, MAX_SECONDS),
        ({"X-RateLimit-Remaining": "7", "X-RateLimit-Reset": "99999999999"}, 0),
        ({"Retry-After": "soon"}, 0),
        ({}, 0),
    ],
)
def test_each_form_is_read(headers, seconds):
    assert retry_after(httpx.Headers(headers)) == seconds
