"""Reads a file's times. Whether 01/02 is in January is settled once, for the whole file."""

import re
import warnings
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from enum import Enum

from dateutil import parser

from graphsvc.runtime import clock
from graphsvc.shared.errors import InvalidInputError

_SHORT_DATE = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?![\d:])")
# Some of the locales that write a date with spaces, or in Devanagari, put the year first.
_MAY_BE_YEAR_FIRST = re.compile("[ ०-९]")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
# Other years are those of other calendars. Go and .NET write the year 1 for no time at all.
_YEARS = {1, *range(1700, 2400), 9999}


class Order(Enum):
    """Each value has the places of the year, the month and the day."""

    DAY = 2, 1, 0
    MONTH = 2, 0, 1
    YEAR = 0, 1, 2

    def read(self, written: re.Match[str]) -> date | None:
        """None if it is no date in this order. A year of two digits is never in the future."""
        fields = written[1], written[3], written[4]
        year, month, day = (fields[at] for at in self.value)
        if len(year) == 1 or len(day) > 2:
            return None
        full = int(year) + (len(year) == 2) * (2000 if int(year) < 70 else 1900)
        try:
            found = date(full, int(month), int(day))
        except ValueError:
            return None
        return None if len(year) == 2 and full > clock.now().year + 1 else found


def order_in(written: Mapping[str, str], given: Order | None) -> Order:
    """The order in which the most of the file's dates can be read, if only one is."""
    dates = {at: found for at, text in written.items() if (found := _SHORT_DATE.search(text))}
    distinct = list({each[0]: each for each in dates.values()}.values())
    orders = [Order.DAY, Order.MONTH, *[Order.YEAR] * _may_be_year_first(distinct)]
    readable = {order: sum(bool(order.read(each)) for each in distinct) for order in Order}
    best = [each for each in orders if readable[each] == max(map(readable.__getitem__, orders))]
    if given and readable[given] >= readable[best[0]]:
        return given
    for place, each in dates.items():
        if given and not given.read(each):
            raise _no_date(written[place], given, place)
        if not given and len({order.read(each) for order in best} - {None}) > 1:
            names = [order.name.lower() for order in best]
            raise InvalidInputError(
                f"{written[place]!r} could be {' first or '.join(names)} first. "
                f"Say which, with {' or '.join(f'--{name}-first' for name in names)}.",
                place,
            )
    return best[0]


def read_time(text: str, order: Order, place: str) -> datetime:
    """One with no offset is in UTC."""
    if short := _SHORT_DATE.search(text):
        if not (day := order.read(short)):
            raise _no_date(text, order, place)
        written = f"{text[: short.start()]}{day}{text[short.end() :].removeprefix('.')}"
    try:
        time = _parse(written if short else text)
    except (ValueError, OverflowError, OSError, parser.UnknownTimezoneWarning):
        raise InvalidInputError(
            f"{text[:60]!r} is not a whole Gregorian date in a known zone. "
            "Write it as 2026-03-01 or 2026-03-01T09:30:00+01:00.",
            place,
        ) from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _no_date(text: str, order: Order, place: str) -> InvalidInputError:
    return InvalidInputError(
        f"{text!r} is no date when read {order.name.lower()} first, as the rest are.", place
    )


def _may_be_year_first(dates: Sequence[re.Match[str]]) -> bool:
    """In a chat the day changes more often than the year."""
    first, second, third = (len({each[group] for each in dates}) for group in (1, 3, 4))
    return third > max(first, second) or (
        third == first and any(_MAY_BE_YEAR_FIRST.search(each[0]) for each in dates)
    )


def _parse(text: str) -> datetime:
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        days = float(text.replace(",", "."))
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(days * 86_400))
    if re.fullmatch(r"(\d{9,10}|\d{13})([.,]\d+)?", text):
        number = float(text.replace(",", "."))
        return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)
    # dateutil reads "GMT+1" as POSIX does, with the sign reversed.
    text = re.sub(r"(?i)\s*(?:GMT|UTC)(?=[+-]\d)", " ", text)
    text = re.sub(r"(?<=\d[./-]) (?=\d\d?[./-]? )", "", text)
    with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
        # dateutil fills a missing part from its default, so two defaults expose one.
        first, second = (
            parser.parse(text, default=default)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
        )
    if first != second or first.year not in _YEARS:
        raise ValueError("part of the date is missing, or it is of another calendar")
    return first
