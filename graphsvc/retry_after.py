"""Reads HTTP's Retry-After header."""

from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx

MAX_SECONDS = 86_400


def retry_after(headers: httpx.Headers) -> float:
    """The seconds to wait, which are 0 if the header is missing or cannot be read."""
    value = headers.get("retry-after", "0").strip()
    try:
        if value.replace(".", "", 1).isdecimal():
            seconds = float(value)
        else:
            seconds = (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError):
        return 0
    return min(max(seconds, 0), MAX_SECONDS)
