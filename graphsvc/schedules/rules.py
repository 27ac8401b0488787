"""A schedule as it is stored, and its fire times. All times going in and out are in UTC."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from enum import Enum
from heapq import merge

from cronsim import CronSim
from pydantic import TypeAdapter

from graphsvc.schedules.days import Days
from graphsvc.schedules.zones import zone_of

SECOND = timedelta(seconds=1)
# The calendar repeats every 28 years, so what has not come by then never does.
HORIZON = timedelta(days=29 * 366)
YEARS = range(1970, 3000)


class ParsedBy(Enum):
    CRON = "CRON"
    PATTERN = "PATTERN"
    MODEL = "MODEL"


@dataclass(frozen=True)
class Calendar:
    """Fires at each of `seconds` in the minutes that `cron` gives, if `days` allows the date."""

    cron: str
    seconds: tuple[int, ...] = (0,)
    days: Days | None = None

    def times(self, after: datetime, zone: tzinfo) -> Iterator[datetime]:
        before = after.replace(second=0, microsecond=0) - SECOND
        for minute in CronSim(self.cron, before.astimezone(zone)):
            yield from (minute.astimezone(UTC) + second * SECOND for second in self.seconds)


@dataclass(frozen=True)
class Interval:
    """Fires at even intervals, regardless of daylight saving time."""

    first: datetime
    gap: int
    days: Days | None = None

    def times(self, after: datetime, zone: tzinfo) -> Iterator[datetime]:
        gap = self.gap * SECOND
        at = self.first + gap * max(0, (after - self.first) // gap)
        while True:
            yield at
            at += gap


@dataclass(frozen=True)
class Once:
    at: datetime


Rule = Calendar | Interval | Once


@dataclass(frozen=True)
class Schedule:
    """Fires whenever one of its rules does, from `starts` to `ends` inclusive."""

    timezone: str
    rules: tuple[Rule, ...]
    starts: datetime | None = None
    ends: datetime | None = None
    description: str = ""
    parsed_by: ParsedBy = ParsedBy.PATTERN

    @classmethod
    def from_json(cls, text: str) -> "Schedule":
        return _STORED.validate_json(text)

    def to_json(self) -> str:
        return _STORED.dump_json(self).decode()

    @property
    def is_one_off(self) -> bool:
        """It may name several moments, but none recurs."""
        return all(isinstance(each, Once) for each in self.rules)

    @property
    def cron(self) -> str | None:
        rule, *others = self.rules
        exact = isinstance(rule, Calendar) and rule == Calendar(rule.cron)
        bounded = self.starts or self.ends
        return (
            rule.cron if isinstance(rule, Calendar) and exact and not (others or bounded) else None
        )

    def times(self, after: datetime) -> Iterator[datetime]:
        """The fire times after `after`, in strictly increasing order."""
        zone = zone_of(self.timezone)
        last = max(after, self.starts - SECOND) if self.starts else after
        for at in merge(*(_times(rule, last.astimezone(UTC), zone) for rule in self.rules)):
            if (self.ends and at > self.ends) or at.year not in YEARS:
                return
            # In the hour that the clocks repeat, cronsim can answer with a time gone by.
            if at > last:
                yield (last := at)

    def next(self, after: datetime) -> datetime | None:
        return next(self.times(after), None)


def instant(day: date, seconds: int, zone: tzinfo) -> datetime:
    """As cron has it: the first of a repeated time, and the end of the gap for a skipped one."""
    wall = datetime.combine(day, time()) + seconds * SECOND
    while (at := wall.replace(tzinfo=zone).astimezone(UTC)).astimezone(zone).time() != wall.time():
        wall += timedelta(minutes=1)
    return at


def _times(rule: Rule, after: datetime, zone: tzinfo) -> Iterator[datetime]:
    if isinstance(rule, Once):
        yield rule.at
        return
    limit = (after + HORIZON).date()
    while True:
        for at in rule.times(after, zone):
            day = at.astimezone(zone).date()
            if at <= after:
                continue
            if rule.days and not rule.days.allows(day):
                break
            limit = day + HORIZON
            yield at
        else:
            return
        while rule.days and day < limit and not rule.days.allows(day):
            day += timedelta(days=1)
        if day >= limit:
            return
        after = max(at, instant(day, 0, zone) - SECOND)


_STORED = TypeAdapter(Schedule)
