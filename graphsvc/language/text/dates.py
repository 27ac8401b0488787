"""Dates in English text: those that a question names, and those that a turn leaves relative."""

import re
from calendar import monthrange
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from dateutil.relativedelta import relativedelta

MONTHS = (
    "January February March April May June July August September October November December".split()
)
SAYS_WHEN = re.compile(
    r"\b(?:ago|recently|since|last|yesterday|tomorrow|today|tonight|weekend|(?:year|month|week)s?"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)days?|(?:19|20)\d\d|\d\d?(?::\d\d|\ ?[ap]m)|(?-i:"
    + "|".join(MONTHS)
    + r"))\b",
    re.IGNORECASE,
)
_WEEKDAYS = "mon tue wed thu fri sat sun".split()
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()
_COUNTS = {name: count for count, name in enumerate(_NUMBERS)} | {"a": 1, "an": 1}
_VAGUE_COUNTS = {"couple": 2, "few": 3, "several": 4}

_MONTH = "|".join([*MONTHS, *(month[:3] for month in MONTHS), "Sept"])
_DAY = r"\d{1,2}(?!\d)"
_YEAR = r"(?:19|20)\d\d"
_ABSOLUTE = re.compile(
    rf"""\b(?:
        (?P<iso>{_YEAR}-\d\d-\d\d)
      | (?:(?P<before>{_DAY})(?:st|nd|rd|th)?\s*(?:of\s)?)?
        (?P<month>{_MONTH})\b\.?
        (?:\s(?P<after>{_DAY})(?:st|nd|rd|th)?)?
        (?:,?\s*(?:of\s)?(?P<year>{_YEAR}))?
      | (?<![-\#])(?P<lone>{_YEAR})
    )\b""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_RELATIVE = re.compile(
    rf"""\b(?<!\d[.,])(?<!-)(?:
        (?P<day>day\ before\ yesterday|day\ after\ tomorrow|yesterday|tomorrow|last\ night
            |today|tonight|this\ (?:morning|afternoon|evening))
      | (?<!\bthe\ )(?<!\bmy\ )(?<!\bour\ )(?<!\bhis\ )(?<!\bher\ )(?<!\btheir\ )(?<!\byour\ )
        (?P<side>last|this\ past|next|this)\ (?P<unit>weekend|week|month|year
            |(?:mon|tues|wednes|thurs|fri|satur|sun)day|tues?|thurs?|fri)(?!\ of\b)
      | (?P<count>\d{{1,3}}|{"|".join([*_COUNTS, *_VAGUE_COUNTS])})(?:\ of)?
        \ (?P<span>day|week|month|year)s?\ (?:ago|back)
    )\b""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
# Most texts have none of these, and this is far quicker to try.
_RELATIVE_HINT = re.compile("day|tomorrow|tonight|last |this |next | ago| back")
_DAY_OFFSETS = {
    "day before yesterday": -2,
    "yesterday": -1,
    "last night": -1,
    "tomorrow": 1,
    "day after tomorrow": 2,
}

Unit = Literal["day", "weekend", "week", "month", "year"]


@dataclass(frozen=True, slots=True)
class Period:
    """A run of whole days, with both ends included."""

    first: date
    last: date
    unit: Unit

    def __str__(self) -> str:
        month = f"{MONTHS[self.first.month - 1]} {self.first.year}"
        day = f"{self.first.day} {month}"
        return {"day": day, "month": month, "year": str(self.first.year)}.get(
            self.unit, f"of {day}"
        )


@dataclass(frozen=True, slots=True)
class Mention:
    """Where a text names a period. `exact` is false for "a few days ago"."""

    start: int
    end: int
    period: Period
    exact: bool = True


def has_relative_date(text: str) -> bool:
    return bool(_RELATIVE_HINT.search(text.lower()) and _RELATIVE.search(text))


def relative_dates(text: str, today: date) -> Iterator[Mention]:
    """Phrases such as "yesterday" and "last week", read as if they were said on `today`."""
    if not _RELATIVE_HINT.search(text.lower()):
        return
    for match in _RELATIVE.finditer(text):
        try:
            period = _relative_period(match, today)
        except (ValueError, OverflowError):  # off the calendar
            continue
        if period:
            yield Mention(
                *match.span(), period, (match["count"] or "").lower() not in _VAGUE_COUNTS
            )


def absolute_dates(text: str, today: date) -> Iterator[Period]:
    """Days, months and years by name. One with no year stands for each of the last few."""
    for match in _ABSOLUTE.finditer(text):
        year = match["year"] or match["lone"] or (match["iso"] or "")[:4]
        for each in [int(year)] if year else range(today.year, today.year - 5, -1):
            with suppress(ValueError):  # such as 31 February
                if period := _absolute_period(match, each):
                    yield period


def _absolute_period(match: re.Match[str], year: int) -> Period | None:
    if match["iso"]:
        return _around(date.fromisoformat(match["iso"]), "day")
    if match["lone"]:
        return _around(date(year, 1, 1), "year")
    day = match["before"] or match["after"]
    # Alone, "may" and "march" are verbs and "April" is a name.
    lead = match.string[max(0, match.start() - 8) : match.start()].lower()
    if not (day or match["year"] or lead.endswith(("in ", "during ", "early ", "late "))):
        return None
    month = [name[:3] for name in MONTHS].index(match["month"][:3].title()) + 1
    return _around(date(year, month, int(day or 1)), "day" if day else "month")


def _relative_period(match: re.Match[str], today: date) -> Period | None:
    if match["day"]:
        return _shifted(today, _DAY_OFFSETS.get(match["day"].lower(), 0), "day")
    if match["count"]:
        count = match["count"].lower()
        steps = int(count) if count.isdigit() else (_COUNTS | _VAGUE_COUNTS)[count]
        return _shifted(today, -steps, match["span"].lower())
    step = {"next": 1, "this": 0}.get(match["side"].lower(), -1)
    unit = match["unit"].lower()
    if unit in ("weekend", "week", "month", "year"):
        # Early in the week, "this weekend" is as often the one just gone as the one to come.
        doubtful = unit == "weekend" and step == 0 and today.weekday() < 2
        return None if doubtful else _shifted(today, step, unit)
    if step == 0:
        return None
    gap = (step * (_WEEKDAYS.index(unit[:3]) - today.weekday())) % 7 or 7
    return _shifted(today, step * gap, "day")


def _shifted(today: date, steps: int, unit: str) -> Period:
    months = {"month": 1, "year": 12}.get(unit, 0)
    days = {"day": 1, "week": 7, "weekend": 7}.get(unit, 0)
    return _around(today + relativedelta(months=steps * months, days=steps * days), unit)


def _around(day: date, unit: str) -> Period:
    monday = day - timedelta(day.weekday())
    match unit:
        case "week":
            return Period(monday, monday + timedelta(6), "week")
        case "weekend":
            return Period(monday + timedelta(5), monday + timedelta(6), "weekend")
        case "month":
            last = monthrange(day.year, day.month)[1]
            return Period(day.replace(day=1), day.replace(day=last), "month")
        case "year":
            return Period(date(day.year, 1, 1), date(day.year, 12, 31), "year")
    return Period(day, day, "day")
