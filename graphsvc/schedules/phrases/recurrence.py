"""Works out what a repeating clause means, or says what it leaves open."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from itertools import pairwise
from typing import Any

from graphsvc.schedules.days import LAST, WEEK, Days, Stride
from graphsvc.schedules.phrases.clauses import Clause
from graphsvc.schedules.phrases.one_offs import Now
from graphsvc.schedules.phrases.parts import (
    CONNECTORS,
    DAY,
    HOUR,
    MINUTE,
    Clock,
    Date,
    DayPart,
    Frequency,
    Mark,
    Minutes,
    Moment,
    OnDays,
    Span,
    Window,
)
from graphsvc.schedules.phrases.patterns import Pattern, Pulse
from graphsvc.schedules.phrases.times_of_day import DAWN, settle, settle_window
from graphsvc.schedules.rules import SECOND, Schedule
from graphsvc.shared.errors import AmbiguousScheduleError, InvalidScheduleError

SUNDAY = 6

_ALL = {"weekdays": WEEK, "monthdays": frozenset(range(1, 32)), "months": frozenset(range(1, 13))}


@dataclass(frozen=True)
class Origin:
    """Where counting starts: at a start that was `given`, or else now.

    `time` is one that was named with the start or end, as in "daily, starting tomorrow at 9am".
    """

    now: Now
    timezone: str
    given: bool = False
    time: int | None = None


def repeats(clauses: Sequence[Clause]) -> bool:
    """A lone "Monday" may be a one-off, but "Monday and Friday" or "the 1st and 15th" repeats."""
    parts = [part for clause in clauses for part in clause.parts]
    on_days = [part for part in parts if isinstance(part, OnDays)]
    count = max(
        sum(len(each.days.weekdays) for each in on_days),
        sum(len(each.days.monthdays) for each in on_days),
    )
    is_dated = any(part is Mark.ONCE or isinstance(part, Moment) for part in parts)
    return (
        any(part is Mark.REPEATS or isinstance(part, Frequency | Minutes) for part in parts)
        or any(clause.left_out for clause in clauses)
        or any(each.repeats for each in on_days)
        or (count > 1 and not is_dated and not any(each.days.months for each in on_days))
    )


def pattern_of(clause: Clause, origin: Origin) -> Pattern:
    if Mark.ONCE in clause.parts and not clause.one(Clock):
        raise AmbiguousScheduleError('"once" could mean one time or once in each. Leave it out.')
    if any(not isinstance(each, Date) or each.year for each in clause.moments):
        raise AmbiguousScheduleError(
            'A single day could be the start or the end. Put "starting" or "until" before it.'
        )
    gap, period = _spans(clause)
    days = _named_days(clause)
    times = _pulse(clause, gap, origin) if gap else _times(clause)
    if not times:
        counted = period and days == [Days()] and period.count > 1 and not _divides_year(period)
        now_counts = counted and not origin.given
        times = frozenset([origin.now.seconds if now_counts else origin.time or 0])
    days = _merged([_left_in(_in_period(each, period, origin, gap), clause) for each in days])
    pattern = Pattern(tuple(days), times)
    _check_tally(clause, pattern)
    _check_midnight(clause, pattern)
    return _anchored(pattern, origin)


def _spans(clause: Clause) -> tuple[int | None, Span | None]:
    """The seconds between fires within a day, and the period of the days."""
    spans = list(dict.fromkeys(each.span for each in clause.all(Frequency)))
    gap = next((each.count for each in spans if each.unit == "second"), None)
    periods = [each for each in spans if each.unit != "second"]
    if gap and gap % DAY == 0 and (gap == DAY or clause.one(Clock)):
        periods.append(Span(gap // DAY, "day"))
        gap = None
    if len(periods) > 1:
        raise AmbiguousScheduleError("Two frequencies are given, and either could hold. Keep one.")
    return gap or (HOUR if clause.one(Minutes) else None), next(iter(periods), None)


def _named_days(clause: Clause) -> list[Days]:
    fields: dict[str, Any] = {}
    for each in clause.all(OnDays):
        fields[each.field] = fields.get(each.field, frozenset()) | getattr(each.days, each.field)
    dates = clause.all(Date)
    kinds = fields.keys() - {"months"}
    # Only "Friday the 13th" plainly asks for both.
    both = any(
        isinstance(first, OnDays) and isinstance(second, OnDays) and second.days.monthdays
        for first, second in pairwise(
            part for part in clause.parts if part in CONNECTORS or isinstance(part, OnDays)
        )
    )
    if (dates and fields) or (len(kinds) > 1 and not (kinds == {"weekdays", "monthdays"} and both)):
        raise AmbiguousScheduleError(
            "Days are named in two ways, and a date could need to match both or either. For "
            'either, give each its time, as in "Mondays at 9am and monthly on the 1st at 9am".'
        )
    named = [
        Days(monthdays=frozenset([each.day]), months=frozenset([each.month])) for each in dates
    ]
    return named or [Days(**fields)]


def _times(clause: Clause) -> frozenset[int]:
    part = clause.one(DayPart)
    if clause.one(Window):
        raise AmbiguousScheduleError(
            'It is not said how often within those hours. Add that, as in "every 30 minutes".'
        )
    if part and not clause.one(Clock):
        example = f"every {part.name} at {4 if part.name == 'afternoon' else 8}"
        raise AmbiguousScheduleError(f'"{part.name}" is not a time. Add one, as in "{example}".')
    return frozenset(settle(clause.all(Clock), part))


def _pulse(clause: Clause, gap: int, origin: Origin) -> Pulse:
    part = clause.one(DayPart)
    minutes = frozenset(value for each in clause.all(Minutes) for value in each.values)
    windows = tuple(sorted(settle_window(each, part) for each in clause.all(Window)))
    if clause.one(Clock) or (part and not windows):
        raise AmbiguousScheduleError(
            'A time of day beside an interval could be its start or its hours. Write "starting at '
            '9am", or "from 9am to 5pm".'
        )
    if (minutes and gap % HOUR) or (windows and gap >= DAY):
        raise AmbiguousScheduleError("The interval and the times do not agree. Keep one of them.")
    pulse = Pulse(gap, minutes, windows)
    on_the_clock = minutes or not origin.given or origin.now.seconds % gap == 0
    if windows or (pulse.fits_the_clock and on_the_clock):
        return pulse
    if len(minutes) > 1:
        raise InvalidScheduleError("An interval that does not divide the day takes one minute.")
    wait = 0
    for minute in minutes:
        # A start that was given can itself be the first time, where now cannot.
        wait = (minute * MINUTE - origin.now.seconds) % HOUR or (0 if origin.given else HOUR)
    return Pulse(gap, first=origin.now.at + wait * SECOND)


def _in_period(days: Days, period: Span | None, origin: Origin, gap: int | None) -> Days:
    """The days, with what "monthly" and its like leave unsaid, and with their stride."""
    today = origin.now.today
    in_month = days.nth or days.monthdays or days.workdays
    if period is None or period == Span(1, "day"):
        # "every March" is yearly, where "daily in March" is not.
        if period or gap or in_month or days.weekdays or not days.months:
            return days
        return replace(days, monthdays=frozenset([1]))
    if period.unit == "month":
        return _in_months(days, period.count, origin, gap)
    if in_month or (period.unit == "day" and days.weekdays):
        raise AmbiguousScheduleError("The frequency and the days do not agree. Keep one of them.")
    if period.unit == "week" and not days.weekdays:
        weekday = today.weekday() if origin.given or period.count > 1 else SUNDAY
        days = replace(days, weekdays=frozenset([weekday]))
    stride = Stride(period.count, "week" if period.unit == "week" else "day", today)
    return replace(days, stride=stride) if period.count > 1 else days


def _in_months(days: Days, count: int, origin: Origin, gap: int | None) -> Days:
    today = origin.now.today
    on_the_calendar = 12 % count == 0 and not (origin.given and count > 1 and not days.months)
    if not (days.nth or days.monthdays or days.workdays):
        if (days.weekdays or gap) and days.months and count == 12:
            return days
        day = 1 if on_the_calendar and not origin.given else today.day
        if days.weekdays or gap or day > 28:
            raise AmbiguousScheduleError(
                'It is not said which day of the month. Add one, as in "on the 1st" or "on the '
                'first Monday".'
            )
        days = replace(days, monthdays=frozenset([day]))
    if count == 1 or (days.months and count == 12):
        return days
    if days.months and on_the_calendar:
        raise AmbiguousScheduleError("The frequency and the months do not agree. Keep one of them.")
    if not on_the_calendar:
        return replace(days, stride=Stride(count, "month", today))
    places = {*days.monthdays, *days.workdays, *(place for place, _ in days.nth)}
    if LAST in places and (len(places) > 1 or count not in (3, 6, 12)):
        raise AmbiguousScheduleError(
            'It is not clear which months. Name them, as in "of March and June".'
        )
    return replace(days, months=frozenset(range(count if LAST in places else 1, 13, count)))


def _left_in(days: Days, clause: Clause) -> Days:
    for each in clause.left_out:
        kept = (getattr(days, each.field) or _ALL[each.field]) - getattr(each.days, each.field)
        if not kept or LAST in each.days.monthdays:
            raise InvalidScheduleError(
                '"except" leaves no day, or names one that cannot be left out.'
            )
        days = replace(days, **{each.field: kept})
    whole: dict[str, Any] = {
        name: frozenset() for name in _ALL if getattr(days, name) == _ALL[name]
    }
    if days.stride and days.stride.period != "day":
        whole.pop("weekdays" if days.stride.period == "week" else "monthdays", None)
    return replace(days, **whole)


def _merged(days: list[Days]) -> list[Days]:
    """Dates stay apart unless every day goes with every month."""
    if len(days) == 1:
        return days
    monthdays = frozenset(day for each in days for day in each.monthdays)
    months = frozenset(month for each in days for month in each.months)
    if len(monthdays) * len(months) == len(set(days)):
        return [replace(days[0], monthdays=monthdays, months=months)]
    return days


def _anchored(pattern: Pattern, origin: Origin) -> Pattern:
    """A stride counts from the first time that the rest of the pattern allows."""
    stride = pattern.days[0].stride
    if stride is None:
        return pattern
    if isinstance(pattern.times, Pulse) and pattern.times.first:
        return pattern
    free = Pattern(tuple(replace(each, stride=None) for each in pattern.days), pattern.times)
    first = Schedule(origin.timezone, tuple(free.rules())).next(origin.now.at - SECOND)
    stride = replace(stride, anchor=_date(first, origin) if first else stride.anchor)
    return replace(pattern, days=tuple(replace(each, stride=stride) for each in pattern.days))


def _check_tally(clause: Clause, pattern: Pattern) -> None:
    for each in clause.all(Frequency):
        if each.tally is None:
            continue
        times, (days, *_) = pattern.times, pattern.days
        count = len(times.minutes) if isinstance(times, Pulse) else len(times)
        if each.span.unit == "week":
            count *= len(days.weekdays)
        elif each.span.unit == "month":
            in_month = len(days.nth or days.monthdays or days.workdays)
            count *= (
                in_month * len(pattern.days) * (len(days.months) if each.span.count == 12 else 1)
            )
        if count != each.tally:
            raise AmbiguousScheduleError(
                f"It is not said which {each.tally} times or days. Name them, as in "
                '"daily at 9am and 5pm" or "every Monday, Wednesday and Friday".'
            )


def _check_midnight(clause: Clause, pattern: Pattern) -> None:
    if all(replace(each, months=frozenset(), stride=None) == Days() for each in pattern.days):
        return
    if isinstance(pattern.times, Pulse):
        overnight = max(pattern.times.times(), default=0) >= DAY
    else:
        overnight = clause.one(DayPart) == DayPart("night") and min(pattern.times) < DAWN
    if overnight:
        raise AmbiguousScheduleError(
            "A time from midnight on could fall on the day named or on the next. Give each day "
            'its own times, as in "Saturdays at 1am".'
        )


def _divides_year(period: Span) -> bool:
    return period.unit == "month" and 12 % period.count == 0


def _date(at: datetime, origin: Origin) -> date:
    return at.astimezone(origin.now.zone).date()
