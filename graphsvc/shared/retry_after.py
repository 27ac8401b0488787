"""Reads how long a server asks its caller to wait."""

from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx

MAX_SECONDS = 86_400


def retry_after(headers: httpx.Headers) -> float:
    """The seconds to wait, which are 0 if no header says, or it cannot be read."""
    value, now = headers.get("retry-after", "").strip(), datetime.now(UTC)
    try:
        if value.replace(".", "", 1).isdecimal():
            seconds = float(value)
        elif not value and headers.get("x-ratelimit-remaining") == "0":
            seconds = int(headers.get("x-ratelimit-reset", "")) - now.timestamp()
        else:
            # HTTP's oldest form of date names no zone, and is in UTC.
            at = parsedate_to_datetime(value)
            seconds = (at.replace(tzinfo=at.tzinfo or UTC) - now).total_seconds()
    except (TypeError, ValueError, OverflowError):
        return 0
    return min(max(seconds, 0), MAX_SECONDS)
