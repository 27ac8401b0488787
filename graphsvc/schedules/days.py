"""Which dates a schedule fires on."""

from calendar import monthrange
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from typing import Literal

LAST = -1
WEEK = frozenset(range(7))
WORKING_WEEK = frozenset(range(5))
WEEKEND = WEEK - WORKING_WEEK

Period = Literal["day", "week", "month"]


@dataclass(frozen=True)
class Stride:
    """One period in every `count`, of which `anchor` lies in one. A week begins on Monday."""

    count: int
    period: Period
    anchor: date

    def allows(self, day: date) -> bool:
        return (self._number(day) - self._number(self.anchor)) % self.count == 0

    def _number(self, day: date) -> int:
        if self.period == "month":
            return day.year * 12 + day.month
        return (day.toordinal() - 1) // (7 if self.period == "week" else 1)


@dataclass(frozen=True)
class Days:
    """A date must pass each field that is not empty. Monday is 0.

    `nth` has (place in the month, weekday), and `workdays` places among its Mondays to Fridays.
    """

    weekdays: frozenset[int] = frozenset()
    nth: frozenset[tuple[int, int]] = frozenset()
    monthdays: frozenset[int] = frozenset()
    workdays: frozenset[int] = frozenset()
    months: frozenset[int] = frozenset()
    stride: Stride | None = None

    def allows(self, day: date) -> bool:
        weekday = day.weekday()
        if (
            (self.months and day.month not in self.months)
            or (self.weekdays and weekday not in self.weekdays)
            or (self.stride and not self.stride.allows(day))
        ):
            return False
        first, length = monthrange(day.year, day.month)
        working = [n for n in range(1, length + 1) if self.workdays and (first + n - 1) % 7 < 5]
        alike = list(range((day.day - 1) % 7 + 1, length + 1, 7))
        places = {place for place, each in self.nth if each == weekday}
        return (
            (not self.monthdays or _is_at(day.day, list(range(1, length + 1)), self.monthdays))
            and (not self.workdays or _is_at(day.day, working, self.workdays))
            and (not self.nth or _is_at(day.day, alike, places))
        )

    @property
    def cron(self) -> str | None:
        """Its last three fields. Cron takes a day of the month beside a weekday as either one."""
        fields = self.weekdays, self.nth, self.monthdays, self.workdays
        if self.stride or sum(map(bool, fields)) > 1 or self.workdays - {LAST}:
            return None
        monthdays = [cron_field(self.monthdays - {LAST})] * bool(self.monthdays - {LAST})
        monthdays += ["L"] * (LAST in self.monthdays) + ["LW"] * bool(self.workdays)
        nth = [
            f"{(day + 1) % 7}{'L' if place == LAST else f'#{place}'}"
            for place, day in sorted(self.nth)
        ]
        weekdays = ",".join(nth) or cron_field((day + 1) % 7 for day in self.weekdays)
        return f"{','.join(monthdays) or '*'} {cron_field(self.months)} {weekdays}"


def cron_field(values: Iterable[int]) -> str:
    terms = (f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs_in(values))
    return ",".join(terms) or "*"


def runs_in(values: Iterable[int]) -> list[list[int]]:
    """Three or more in a row stand together, and any other alone."""
    runs = []
    for _, group in groupby(enumerate(sorted(values)), lambda pair: pair[1] - pair[0]):
        run = [value for _, value in group]
        runs += [run] if len(run) > 2 else [[value] for value in run]
    return runs


def _is_at(day: int, among: list[int], places: Iterable[int]) -> bool:
    return any(among[place - (place > 0) :][:1] == [day] for place in places)
