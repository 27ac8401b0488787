"""Productions for one-off dates."""

from datetime import datetime

from graphsvc.schedules.phrases import parts
from graphsvc.schedules.phrases.parts import Part
from graphsvc.schedules.phrases.productions.terms import Rules
from graphsvc.schedules.phrases.productions.values import digits_of, month_of, span_of, weekday_of
from graphsvc.schedules.phrases.times_of_day import clock_of
from graphsvc.schedules.phrases.tokens import MONTHS
from graphsvc.schedules.rules import YEARS
from graphsvc.shared.errors import AmbiguousScheduleError, InvalidScheduleError

RULES = Rules()


@RULES.reads(r"({MONTH})(?:the )?({DATE})({YEAR})?")
def _month_first(month: str, day: str, year: str | None) -> list[Part]:
    return _date(year, month_of(month), digits_of(day))


@RULES.reads(r"({DATE})(?:of )?({MONTH})(?!(?:{AND}|{TO}){MONTH}(?!{DATE}))({YEAR})?")
def _day_first(day: str, month: str, year: str | None) -> list[Part]:
    return _date(year, month_of(month), digits_of(day))


@RULES.reads(r"(\d{4})[-/](\d\d?)[-/](\d\d?) ")
def _year_first(year: str, month: str, day: str) -> list[Part]:
    return _date(year, int(month), int(day))


@RULES.reads(r"(\d\d?)/(\d\d?)(?:/(\d{4}))? ", r"(\d\d?)\.(\d\d?)\.(\d{4}) ")
def _either_first(first: str, second: str, year: str | None) -> list[Part]:
    low, high = sorted((int(first), int(second)))
    if 0 < low < high <= 12:
        readings = f'"{high} {MONTHS[low - 1].title()}" or "{low} {MONTHS[high - 1].title()}"'
        raise AmbiguousScheduleError(f'"{first}/{second}" could be {readings}. Write one of those.')
    return _date(year, low, high)


@RULES.reads(r"((\d{4})-(\d\d)-(\d\d)t([\d:]+)(z|[+-][\d:]+)?) ")
def _iso_time(said: str, year: str, month: str, day: str, time: str, offset: str) -> list[Part]:
    found = [*_date(year, int(month), int(day)), clock_of(f"{time} ")]
    try:
        return [datetime.fromisoformat(said.upper())] if offset else found
    except ValueError:
        raise InvalidScheduleError(f'"{said.upper()}" is not a time.') from None


@RULES.reads(r"(this|coming|this coming|next) ({DAY})")
def _coming(which: str, day: str) -> list[Part]:
    return [parts.Coming(weekday_of(day), which == "next")]


@RULES.reads(
    r"(?:in|after) (?=\d|a |half |- )({SPAN})(?:from now |time )?", r"({SPAN})from (?:now|today) "
)
def _later(span: str) -> list[Part]:
    return [parts.Later(span_of(span))]


@RULES.reads(r"for (?:the next )?({SPAN})")
def _lasting(span: str) -> list[Part]:
    return [parts.Lasting(span_of(span))]


RULES.means("yesterday ", parts.DaysAhead(-1))
RULES.means("today |this (?={PART})", parts.DaysAhead(0))
RULES.means("tonight ", parts.DaysAhead(0), parts.DayPart("night"))
RULES.means("tomorrow ", parts.DaysAhead(1))
RULES.means("day after tomorrow ", parts.DaysAhead(2))
RULES.is_vague("(?:next|this) (?:week|weekend|month|year) ", "does not say which day. Give a date.")


@RULES.reads(r"({SPAN}ago |last (?:night|week|month|year) (?!of))")
def _past(said: str) -> list[Part]:
    raise InvalidScheduleError(f'"{said.strip()}" is in the past.')


def _date(year: str | None, month: int, day: int) -> list[Part]:
    found = parts.Date(month, day, digits_of(year) if year else None)
    if (found.year or 2000) not in YEARS:
        raise InvalidScheduleError(f"The year must be from {YEARS[0]} to {YEARS[-1]}.")
    try:
        datetime.fromisoformat(f"{found.year or 2000}-{month:02}-{day:02}")
    except ValueError:
        name = MONTHS[month - 1].title() if 1 <= month <= 12 else f"month {month}"
        raise InvalidScheduleError(
            f"There is no such date: day {day} of {name} in {found.year or 'any year'}."
        ) from None
    return [found]
