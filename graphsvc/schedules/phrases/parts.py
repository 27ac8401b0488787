"""The parts that a phrase is parsed into, before they are combined."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from typing import Literal

from graphsvc.schedules.days import Days

MINUTE = 60
HOUR = 3_600
DAY = 86_400

Unit = Literal["second", "day", "week", "month"]


class Mark(Enum):
    """Words that say how the other parts go together."""

    AND = auto()
    COMMA = auto()
    DASH = auto()
    # Such as "on": it says nothing, but something must follow it.
    LEAD = auto()
    REPEATS = auto()
    ONCE = auto()
    EXCEPT = auto()
    STARTING = auto()
    UNTIL = auto()
    OFFICE_HOURS = auto()


@dataclass(frozen=True)
class Span:
    count: int
    unit: Unit


@dataclass(frozen=True)
class Frequency:
    """`tally` is the 2 of "twice a day"."""

    span: Span
    tally: int | None = None


@dataclass(frozen=True)
class Later:
    span: Span


@dataclass(frozen=True)
class Lasting:
    span: Span


@dataclass(frozen=True)
class DayPart:
    name: str


@dataclass(frozen=True)
class Clock:
    """A time of day as it was said.

    `readings` are what it could be, in seconds, and `usual` the one that holds if nothing else
    settles it. A `bare` one is only a number, and is a time only beside another.
    """

    said: str
    readings: tuple[int, ...]
    usual: int | None = None
    part: DayPart | None = None
    bare: bool = False


@dataclass(frozen=True)
class Window:
    opens: Clock
    closes: Clock


@dataclass(frozen=True)
class Minutes:
    """Past the hour."""

    values: frozenset[int]


@dataclass(frozen=True)
class OnDays:
    """One field of `days` is set. "Mondays" `repeats`, and "Monday" need not."""

    days: Days
    repeats: bool = False

    @property
    def field(self) -> str:
        return next(name for name, value in vars(self.days).items() if value)


@dataclass(frozen=True)
class Date:
    month: int
    day: int
    year: int | None = None


@dataclass(frozen=True)
class DaysAhead:
    count: int


@dataclass(frozen=True)
class Coming:
    """As in "this Friday", or with `is_next` "next Friday"."""

    weekday: int
    is_next: bool = False


@dataclass(frozen=True)
class Zone:
    """With no name, the caller's own."""

    name: str | None


Moment = Date | DaysAhead | Coming | Later | datetime
Part = Mark | Frequency | Lasting | DayPart | Clock | Window | Minutes | OnDays | Zone | Moment

CONNECTORS = Mark.AND, Mark.COMMA, Mark.DASH
