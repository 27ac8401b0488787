"""Reads a file's times. Whether 01/02 is in January is settled once, for the whole file."""

import re
import warnings
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from dateutil import parser

from graphsvc.errors import InvalidInputError

_DAY_OR_MONTH_FIRST = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(?:\d{4}|\d\d)(?!\d)")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)


def read_times(written: Mapping[str, str], day_first: bool | None) -> dict[str, datetime]:
    """The time at each place. One with no offset is in UTC."""
    day_first = _order(written, day_first)
    times = {}
    for place, text in written.items():
        try:
            time = _parse(text, day_first)
        except (ValueError, OverflowError, OSError, parser.UnknownTimezoneWarning):
            raise InvalidInputError(
                f"{text[:60]!r} is not a whole date in a known zone. "
                "Write it as 2026-03-01 or 2026-03-01T09:30:00+01:00.",
                place,
            ) from None
        times[place] = time if time.tzinfo else time.replace(tzinfo=UTC)
    return times


def _order(written: Mapping[str, str], day_first: bool | None) -> bool:
    doubtful = None
    for place, text in written.items():
        if not (match := _DAY_OR_MONTH_FIRST.search(text)) or match[1] == match[3]:
            continue
        first, second = int(match[1]), int(match[3])
        if first <= 12 and second <= 12:
            doubtful = doubtful or place
        elif day_first is None:
            day_first = first > 12
        elif day_first != (first > 12):
            order = "day" if day_first else "month"
            raise InvalidInputError(
                f"{text!r} is no date when read {order} first, as the rest are.", place
            )
    if day_first is None and doubtful:
        raise InvalidInputError(
            f"{written[doubtful]!r} could be day first or month first. "
            "Say which, with --day-first or --month-first.",
            doubtful,
        )
    return bool(day_first)


def _parse(text: str, day_first: bool) -> datetime:
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        days = float(text.replace(",", "."))
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(days * 86_400))
    if re.fullmatch(r"(\d{9,10}|\d{13})([.,]\d+)?", text):
        number = float(text.replace(",", "."))
        return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)
    # dateutil reads "GMT+1" as POSIX does, with the sign reversed.
    text = re.sub(r"(?i)\s*(?:GMT|UTC)(?=[+-]\d)", " ", text)
    day_first = day_first and bool(_DAY_OR_MONTH_FIRST.search(text))
    with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
        # dateutil fills a missing part from its default, so two defaults expose one.
        first, second = (
            parser.parse(text, default=default, dayfirst=day_first)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
        )
    if first != second:
        raise ValueError("part of the date is missing")
    return first
