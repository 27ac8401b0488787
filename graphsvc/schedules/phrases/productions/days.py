"""Which days of the week and of the month, and which months."""

import re

from graphsvc.schedules.days import LAST, WEEKEND, WORKING_WEEK, Days
from graphsvc.schedules.phrases.parts import Frequency, Mark, OnDays, Part, Span
from graphsvc.schedules.phrases.productions.terms import Rules, expanded
from graphsvc.schedules.phrases.productions.values import month_of, place_of, weekday_of
from graphsvc.shared.errors import InvalidScheduleError

RULES = Rules()


@RULES.reads(r"(?:from )?({DAY}){TO}({DAY})", r"between ({DAY})and ({DAY})")
def _day_range(first: str, last: str) -> list[Part]:
    return [OnDays(Days(weekdays=_around(weekday_of(first), weekday_of(last), range(7))), True)]


@RULES.reads(r"({DAY}(?:(?:- {DAY}){2,})?)")
def _weekdays(said: str) -> list[Part]:
    names = said.replace("- ", "").split()
    days = Days(weekdays=frozenset(map(weekday_of, names)))
    return [OnDays(days, len(names) > 1 or names[0].endswith("s"))]


RULES.means("weekday ", OnDays(Days(weekdays=WORKING_WEEK), True))
RULES.means("weekend ", OnDays(Days(weekdays=WEEKEND), True))
RULES.is_vague(
    r"every (?:[2-5]th|second) {DAY}(?!.*(?:month |quarter |year |{MONTH}(?!\d)))",
    'could count weeks, or days in the month. Write "every 2 weeks on Tuesday", or "the 2nd '
    'Tuesday of every month".',
)
RULES.means(r"every (?={NTHS}(?:{DAY}|weekday |day of ))", Mark.REPEATS)


@RULES.reads(r"({NTHS})({DAY})")
def _nth_weekday(places: str, day: str) -> list[Part]:
    nth = frozenset((place, weekday_of(day)) for place in _places(places, 5, day.title().strip()))
    return [OnDays(Days(nth=nth))]


@RULES.reads(r"({NTHS})weekday ")
def _nth_workday(places: str) -> list[Part]:
    return [OnDays(Days(workdays=_places(places, 23, "working day")))]


@RULES.reads(r"({NTHS})(?:day )?", r"day ({NS})")
def _monthdays(places: str) -> list[Part]:
    return [OnDays(Days(monthdays=_places(places, 31, "day")))]


@RULES.reads(r"({NTH}(?:to |- to - |- )last )(?=day |weekday |{DAY})")
def _from_the_end(said: str) -> list[Part]:
    raise InvalidScheduleError(f'"{said}" cannot be kept: from the end, only the last day counts.')


_ENDS = r"of (?:(?:the|every|a) )?(?:month|quarter|year) "
RULES.means(f"end (?={_ENDS})", OnDays(Days(monthdays=frozenset([LAST]))))
RULES.means(f"(?:start|starting) (?={_ENDS})", OnDays(Days(monthdays=frozenset([1]))))
RULES.means("month end ", OnDays(Days(monthdays=frozenset([LAST]))), Frequency(Span(1, "month")))


@RULES.reads(r"(?:from )?({MONTH}){TO}({MONTH})", r"between ({MONTH})and ({MONTH})", r"(({MONTH}))")
def _months(first: str, last: str) -> list[Part]:
    return [OnDays(Days(months=_around(month_of(first), month_of(last), range(1, 13))))]


def _places(said: str, most: int, what: str) -> frozenset[int]:
    places: set[int] = set()
    for first, last in re.findall(expanded(r"(\d+|second|last)(?:th {TO}(?:the )?(\d+))?"), said):
        ends = place_of(first), place_of(last or first)
        if wrong := [end for end in ends if end == 0 or end > most]:
            raise InvalidScheduleError(f"No month has a {what} number {wrong[0]}.")
        places |= _around(*ends, range(1, most + 1)) if last else {ends[0]}
    return frozenset(places)


def _around(first: int, last: int, cycle: range) -> frozenset[int]:
    """From first to last, going round the end if need be."""
    count = (last - first) % len(cycle) + 1
    return frozenset(cycle[(first - cycle.start + step) % len(cycle)] for step in range(count))
