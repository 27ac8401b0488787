"""Ids and times, in the forms that the graph stores."""

from datetime import UTC, datetime, timedelta
from typing import Any

from uuid_utils import uuid7

from graphsvc.runtime.clock import EPOCH

# Sorts after every id that the service makes.
LAST_ID = "~"


def new_id(prefix: str) -> str:
    """Ids sort by the time that they were made."""
    return f"{prefix}-{uuid7().hex}"


def first_id_at(prefix: str, at: datetime, shift: timedelta) -> str:
    """Sorts after the ids that were made before `at` plus `shift`, and before the others."""
    return f"{prefix}-{max(0, (at - EPOCH + shift) // timedelta(milliseconds=1)):012x}"


def native_time(value: Any) -> datetime:
    """A time in UTC, from microseconds since 1970 or from the driver's own type."""
    if isinstance(value, int):
        return EPOCH + timedelta(microseconds=value)
    native: datetime = value if isinstance(value, datetime) else value.to_native()
    return native.astimezone(UTC)


def optional_time(value: Any) -> datetime | None:
    return None if value is None else native_time(value)


def time_of(milliseconds: int | None) -> datetime | None:
    return None if milliseconds is None else datetime.fromtimestamp(milliseconds / 1000, UTC)


def milliseconds_of(at: datetime | None) -> int | None:
    return None if at is None else round(at.timestamp() * 1000)
