"""A repeating clause with nothing left ambiguous, and the rules that implement it."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from graphsvc.schedules.days import Days, cron_field
from graphsvc.schedules.phrases.parts import DAY, HOUR, MINUTE
from graphsvc.schedules.rules import Calendar, Interval, Rule
from graphsvc.shared.errors import InvalidScheduleError

MAX_RULES = 120


@dataclass(frozen=True)
class Pulse:
    """Every `gap` seconds: within `windows` of (start, length), from `first`, or on the clock."""

    gap: int
    minutes: frozenset[int] = frozenset()
    windows: tuple[tuple[int, int], ...] = ()
    first: datetime | None = None

    @property
    def fits_the_clock(self) -> bool:
        in_hour = self.gap % MINUTE == 0 and HOUR % self.gap == 0
        return in_hour or (self.gap % HOUR == 0 and DAY % self.gap == 0)

    def times(self) -> set[int]:
        """In seconds from the window's midnight. Only an hourly one, or slower, has its end."""
        times = set()
        for start, length in self.windows:
            end = start + length + (self.gap >= HOUR)
            firsts = [start + (each * MINUTE - start) % HOUR for each in self.minutes] or [start]
            times |= {at for first in firsts for at in range(first, end, self.gap)}
        return times


@dataclass(frozen=True)
class Pattern:
    """Fires on the dates of any of `days`, at fixed times or by a pulse."""

    days: tuple[Days, ...]
    times: frozenset[int] | Pulse

    def rules(self) -> list[Rule]:
        pulse = self.times
        if isinstance(pulse, Pulse) and pulse.first:
            return [
                Interval(pulse.first, pulse.gap, None if each == Days() else each)
                for each in self.days
            ]
        rules: list[Rule] = [
            Calendar(f"{fields} {days.cron or '* * *'}", seconds, None if days.cron else days)
            for days in self.days
            for fields, seconds in _fields(self.times)
        ]
        if len(rules) > MAX_RULES:
            raise InvalidScheduleError(
                "These times are too uneven to keep. Use a rounder interval."
            )
        return rules


def _fields(times: frozenset[int] | Pulse) -> list[tuple[str, tuple[int, ...]]]:
    """Cron's minute and hour, with the seconds. A star makes cron follow a change of the clocks."""
    if not isinstance(times, Pulse):
        return _grouped(times, None)
    if times.windows:
        return _grouped(frozenset(at % DAY for at in times.times()), times.gap)
    if times.gap < HOUR:
        return [(f"{_every(times.gap // MINUTE)} *", (0,))]
    return [(f"{cron_field(times.minutes or [0])} {_every(times.gap // HOUR)}", (0,))]


def _grouped(times: frozenset[int], gap: int | None) -> list[tuple[str, tuple[int, ...]]]:
    """The fewest cron fields for those times. One for 9:15 and 17:45 would add two more."""
    seconds: dict[int, list[int]] = defaultdict(list)
    for at in sorted(times):
        seconds[at // MINUTE].append(at % MINUTE)
    minutes: dict[tuple[int, tuple[int, ...]], list[int]] = defaultdict(list)
    for minute, within in seconds.items():
        minutes[minute // 60, tuple(within)].append(minute % 60)
    hours: dict[tuple[str, tuple[int, ...]], list[int]] = defaultdict(list)
    step = max(1, gap // MINUTE) if gap and gap < HOUR else None
    for (hour, each), listed in minutes.items():
        is_even = step and 60 % step == 0 and listed == list(range(0, 60, step))
        hours[_every(step) if step and is_even else cron_field(listed), each].append(hour)
    return [(f"{field} {cron_field(listed)}", each) for (field, each), listed in hours.items()]


def _every(count: int) -> str:
    return "*" if count == 1 else f"*/{count}"
