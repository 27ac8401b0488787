"""What the service understood, in words that the grammar reads back to the same times."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, tzinfo

from graphsvc.schedules.days import LAST, WEEKEND, WORKING_WEEK, Days, runs_in
from graphsvc.schedules.phrases.parts import DAY, HOUR, MINUTE
from graphsvc.schedules.phrases.patterns import Pattern, Pulse
from graphsvc.schedules.phrases.times_of_day import clock_text
from graphsvc.schedules.phrases.tokens import MONTHS, WEEKDAYS
from graphsvc.schedules.rules import instant


def pattern_text(pattern: Pattern) -> str:
    times = pattern.times
    if not isinstance(times, Pulse):
        at = listed(map(clock_text, sorted(times)))
        return f"{_days_text(pattern.days, 'every day')} at {at}"
    size, unit = next(
        each
        for each in ((HOUR, "hour"), (MINUTE, "minute"), (1, "second"))
        if times.gap % each[0] == 0
    )
    words = [_every(times.gap // size, unit)]
    if times.minutes:
        words.append(f"at minute {listed(map(str, sorted(times.minutes)))}")
    words.append(
        " and ".join(
            f"from {_plain(start)} to {_plain((start + length) % DAY)}"
            for start, length in times.windows
        )
    )
    return " ".join(filter(None, [*words, _days_text(pattern.days, "")]))


def instant_text(at: datetime, zone: tzinfo, unsaid: int | None = None) -> str:
    """The time is left out if it is `unsaid`."""
    local = at.astimezone(zone)
    seconds = local.hour * HOUR + local.minute * MINUTE + local.second
    if instant(local.date(), seconds, zone) != at:
        return local.isoformat()
    return date_text(local) + f" at {clock_text(seconds)}" * (seconds != unsaid)


def date_text(day: date) -> str:
    return f"{day.day} {MONTHS[day.month - 1].title()} {day.year}"


def _days_text(days: Sequence[Days], unlimited: str) -> str:
    first = days[0]
    stride = _every(first.stride.count, first.stride.period) if first.stride else ""
    if len(days) > 1:
        dates = (f"{min(each.monthdays)} {MONTHS[min(each.months) - 1].title()}" for each in days)
        return f"{stride or 'every year'} on {listed(dates)}"
    months = _ranges(first.months, lambda month: MONTHS[month - 1].title())
    weekdays = {WORKING_WEEK: "weekday", WEEKEND: "Saturday and Sunday"}.get(
        first.weekdays
    ) or _ranges(first.weekdays, lambda day: WEEKDAYS[day].title())
    in_month = listed(
        [
            f"{_nth(place)} {WEEKDAYS[day].title()}"
            for place, day in sorted(first.nth, key=_last_last)
        ]
        + [f"{_places(first.workdays)} weekday"] * bool(first.workdays)
        + [_places(first.monthdays) + " day" * (LAST in first.monthdays)] * bool(first.monthdays)
    )
    if first.stride and first.stride.period == "day":
        rest = _ranges(frozenset(range(7)) - first.weekdays, lambda day: WEEKDAYS[day].title())
        left_out = [f"except {rest}"] * bool(first.weekdays)
        others = frozenset(range(1, 32)) - first.monthdays
        left_out += [f"except the {_places(others)}"] * bool(first.monthdays)
        return " ".join([stride, *[f"in {months}"] * bool(months), *left_out])
    if in_month and not weekdays:
        if stride:
            return f"{stride} on the {in_month}" + f" in {months}" * bool(months)
        return f"on the {in_month} of " + (f"{months} every year" if months else "every month")
    words = [f"{stride} on" if stride else "every", weekdays] if weekdays else [unlimited]
    words += [f"the {in_month}"] * bool(in_month) + [f"in {months}"] * bool(months)
    return " ".join(filter(None, words))


def _every(count: int, unit: str) -> str:
    if unit == "month" and count % 12 == 0:
        count, unit = count // 12, "year"
    return f"every {unit}" if count == 1 else f"every {count} {unit}s"


def _plain(seconds: int) -> str:
    """A time that cannot be taken for the other half of the day."""
    return clock_text(seconds) + {10: " am", 11: " am", 12: " pm"}.get(seconds // HOUR, "")


def _places(places: frozenset[int]) -> str:
    ranges = [
        _nth(run[0]) + f" to {_nth(run[-1])}" * (len(run) > 1) for run in runs_in(places - {LAST})
    ]
    return listed(ranges + ["last"] * (LAST in places))


def _nth(place: int) -> str:
    suffix = "th" if place in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(place % 10, "th")
    return "last" if place == LAST else f"{place}{suffix}"


def _last_last(nth: tuple[int, int]) -> tuple[int, int]:
    return nth[0] % 7, nth[1]


def _ranges(values: Iterable[int], name: Callable[[int], str]) -> str:
    return listed(name(run[0]) + f" to {name(run[-1])}" * (len(run) > 1) for run in runs_in(values))


def listed(items: Iterable[str]) -> str:
    *others, last = list(items) or [""]
    return f"{', '.join(others)} and {last}" if others else last
