"""Dates that are named once: a one-off's own, and a schedule's start and end."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo

from dateutil.relativedelta import relativedelta

from graphsvc.schedules.phrases.descriptions import date_text
from graphsvc.schedules.phrases.parts import (
    HOUR,
    MINUTE,
    Coming,
    Date,
    DaysAhead,
    Later,
    Moment,
    Span,
)
from graphsvc.schedules.phrases.tokens import WEEKDAYS
from graphsvc.schedules.rules import SECOND, instant
from graphsvc.shared.errors import AmbiguousScheduleError


@dataclass(frozen=True)
class Now:
    at: datetime
    zone: tzinfo

    @property
    def today(self) -> date:
        return self.at.astimezone(self.zone).date()

    @property
    def seconds(self) -> int:
        local = self.at.astimezone(self.zone)
        return local.hour * HOUR + local.minute * MINUTE + local.second

    def plus(self, span: Span) -> datetime:
        """Days and longer keep the time on the clock."""
        if span.unit == "second":
            return self.at + span.count * SECOND
        return instant(self._day_after(span), self.seconds, self.zone)

    def instants(self, moment: Moment | None, times: Sequence[int]) -> list[datetime]:
        """With no time it is midnight, and with no moment the next such time."""
        if isinstance(moment, datetime) or (
            isinstance(moment, Later) and moment.span.unit == "second"
        ):
            if times:
                raise AmbiguousScheduleError("The time is given twice. Keep one.")
            return [
                moment.astimezone(UTC) if isinstance(moment, datetime) else self.plus(moment.span)
            ]
        if isinstance(moment, Later) and not times:
            return [self.plus(moment.span)]
        found = [
            [instant(day, each, self.zone) for each in times or [0]] for day in self._days(moment)
        ]
        return next((each for each in found if max(each) > self.at), found[0])

    def day(self, moment: Moment) -> date:
        """The first that has not ended."""
        return next((day for day in self._days(moment) if day >= self.today), self._days(moment)[0])

    def _days(self, moment: Moment | None) -> list[date]:
        """The dates that it may mean, soonest first."""
        today = self.today
        match moment:
            case Date(month, day, year):
                years = [year] if year else range(today.year, today.year + 9)
                firsts = (date(each, month, 1) + timedelta(day - 1) for each in years)
                return [each for each in firsts if each.month == month]
            case DaysAhead(count):
                return [today + timedelta(count)]
            case Later(span):
                return [self._day_after(span)]
            case Coming(weekday, is_next):
                soonest = today + timedelta((weekday - today.weekday()) % 7)
                both = [soonest, soonest + timedelta(7)]
                if is_next and weekday > today.weekday():
                    raise AmbiguousScheduleError(
                        f'"next {WEEKDAYS[weekday].title()}" could be {date_text(both[0])} or '
                        f"{date_text(both[1])}. Write one of those."
                    )
                return both[1:] if is_next and soonest == today else both
        return [today, today + timedelta(1)]

    def _day_after(self, span: Span) -> date:
        if span.unit == "month":
            return self.today + relativedelta(months=span.count)
        return self.today + timedelta(span.count * (7 if span.unit == "week" else 1))
