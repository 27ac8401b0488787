"""The values of words that several rules take in."""

import re
from fractions import Fraction

from graphsvc.schedules.days import LAST
from graphsvc.schedules.phrases.parts import DAY, HOUR, MINUTE, Span, Unit
from graphsvc.schedules.phrases.productions.terms import expanded
from graphsvc.schedules.phrases.tokens import MONTHS, WEEKDAYS
from graphsvc.shared.errors import InvalidScheduleError

MAX_SPAN_YEARS = 10

_UNITS: dict[str, tuple[int, Unit]] = {
    "second": (1, "second"),
    "minute": (MINUTE, "second"),
    "hour": (HOUR, "second"),
    "day": (1, "day"),
    "week": (1, "week"),
    "fortnight": (2, "week"),
    "month": (1, "month"),
    "quarter": (3, "month"),
    "year": (12, "month"),
}
_SECONDS = {"second": 1, "day": DAY, "week": 7 * DAY, "month": 30 * DAY}


def span_of(said: str, times: int = 1) -> Span:
    if re.fullmatch(r"(?:a )?quarter (?:of )?(?:a )?hour ", said):
        return Span(15 * MINUTE * times, "second")
    terms = []
    for amount, unit, half in re.findall(expanded("({AMOUNT})?({UNIT})(and a half )?"), said):
        number = re.match(r"(?:- )?[\d.]+", amount)
        whole = Fraction(number[0].replace(" ", "")) if number else Fraction("half" not in amount)
        size, kind = _UNITS[unit.strip()]
        terms.append((times * size * (whole + Fraction("half" in amount + half, 2)), kind))
    seconds = sum(count * _SECONDS[kind] for count, kind in terms)
    if not 1 <= seconds <= MAX_SPAN_YEARS * 366 * DAY:
        raise InvalidScheduleError(
            f'"{said.strip()}" is no interval: it must be more than zero, from one second to '
            f"{MAX_SPAN_YEARS} years."
        )
    (count, kind), *more = terms
    if count.denominator == 1 and not more:
        return Span(int(count), kind)
    if kind == "month" or seconds % 1:
        raise InvalidScheduleError(f'"{said.strip()}" is not a whole number of months or seconds.')
    return Span(int(seconds), "second")


def place_of(word: str) -> int:
    return {"second": 2, "last": LAST}.get(word) or digits_of(word)


def digits_of(said: str) -> int:
    return int(re.sub(r"\D", "", said))


def weekday_of(said: str) -> int:
    return WEEKDAYS.index(said.strip().removesuffix("s"))


def month_of(said: str) -> int:
    return MONTHS.index(said.strip()) + 1
