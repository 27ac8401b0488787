"""Times of day: what one could mean, and how its neighbours disambiguate it."""

import re
from collections.abc import Sequence

from graphsvc.schedules.phrases.parts import DAY, HOUR, MINUTE, Clock, DayPart, Window
from graphsvc.shared.errors import AmbiguousScheduleError, InvalidScheduleError

NOON = 12 * HOUR
DAWN = 6 * HOUR

_CLOCK = re.compile(
    r"(?:(?:a )?(?P<by>\w+) (?:minute )?(?P<side>past|after|to|before) )?"
    r"(?P<hour>\d\d?(?=\d\d )|\d+|noon|midnight)"
    r"(?:(?P<mark>[:. ]?)(?P<minute>\d+))?(?:[:.](?P<second>\d+))? "
    r"(?:oclock )?(?:(?P<half>am|pm|hour) )?(?:(?:in the|at) (?P<part>\w+) )?"
)
_PARTS = {
    "morning": range(NOON),
    "afternoon": range(NOON, 19 * HOUR),
    "evening": range(16 * HOUR, DAY),
    "night": range(18 * HOUR, DAY + DAWN),
}


def clock_of(said: str) -> Clock:
    match = _CLOCK.fullmatch(said)
    said = said.strip()
    if not match or any(len(match[name] or "00") != 2 for name in ("minute", "second")):
        raise InvalidScheduleError(f'"{said}" is not a time of day.')
    named = {"noon": 12, "midnight": 0}.get(match["hour"])
    hour = int(match["hour"]) if named is None else named
    minute, second, half = int(match["minute"] or 0), int(match["second"] or 0), match["half"]
    by = {"quarter": 15, "half": 30}.get(match["by"]) or int(match["by"] or 0)
    for name, value, most in (
        ("hour", hour, 23),
        ("minute", max(minute, by), 59),
        ("second", second, 59),
    ):
        if value > most:
            raise InvalidScheduleError(f'"{said}" is out of range: the {name} is at most {most}.')
    if (half == "am" and hour > 12) or (
        half == "pm" and (hour == 0 or (hour > 12 and not match["minute"]))
    ):
        raise InvalidScheduleError(f'"{said}" is out of range: with am or pm, the hour is 1 to 12.')

    rest = minute * MINUTE + second + by * MINUTE * (-1 if match["side"] in ("to", "before") else 1)
    if half in ("am", "pm"):
        hours = [hour % 12 + 12 * (half == "pm")]
    else:
        hours = (
            [hour % 12, hour % 12 + 12]
            if 1 <= hour <= 12 and named is None and not half
            else [hour]
        )
    # A colon, a leading zero or four digits mark the 24-hour clock.
    full = match["mark"] in (":", ".") or match["hour"][0] == "0" or re.fullmatch(r"\d{4}", said)
    return Clock(
        said,
        tuple((each * HOUR + rest) % DAY for each in hours),
        (hour * HOUR + rest) % DAY if full and len(hours) > 1 else None,
        DayPart(match["part"]) if match["part"] else None,
    )


def settle(clocks: Sequence[Clock], part: DayPart | None = None) -> list[int]:
    """The times of a list. In "9 and 11pm" the first takes its half of the day from the second."""
    options = [_within(clock, clock.part or part) for clock in clocks]
    on_24_hours = any(re.fullmatch(r"1[3-9]|2[0-3]", clock.said) for clock in clocks)
    times: list[int] = []
    for clock, readings in reversed(list(zip(clocks, options, strict=True))):
        # Those that lie in the half of the day that the next was said to be in, and before it.
        alike = [at for at in readings if times and times[0] // NOON * NOON <= at < times[0]]
        lent = alike if times and _lends_half(clocks[-len(times)]) else []
        if len(readings) == 1:
            times.insert(0, readings[0])
        elif on_24_hours and clock.said.isdigit():
            times.insert(0, int(clock.said) * HOUR)
        elif clock.usual is not None and (lent in ([], [clock.usual]) or clock.said[0] == "0"):
            times.insert(0, clock.usual)
        elif lent and clock.usual is None:
            times.insert(0, lent[0])
        else:
            raise _unsettled(clock)
    return times


def settle_window(window: Window, part: DayPart | None) -> tuple[int, int]:
    """Its start and its length. An end that is not settled makes the window the shortest."""
    ends = window.opens, window.closes
    opens, closes = (_within(clock, clock.part) for clock in ends)
    if len(opens) > 1 and len(closes) > 1:
        if part:
            opens = _within(window.opens, part)
        elif window.opens.usual is None or window.closes.usual is None:
            raise _unsettled(window.opens)
        elif window.closes.usual <= window.opens.usual and window.closes.said[0] != "0":
            raise _unsettled(window.closes)
    for clock, readings, other in ((ends[0], opens, ends[1]), (ends[1], closes, ends[0])):
        if len(readings) > 1 and not _names_half(other) and not part:
            readings[:] = settle([clock, other] if clock.usual is None else [clock])[:1]
    length, start = min(((end - start) % DAY or DAY, start) for start in opens for end in closes)
    if length == DAY:
        raise AmbiguousScheduleError(
            "The hours start and end at one time, which could be all day or no time. Give two."
        )
    return start, length


def clock_text(seconds: int) -> str:
    text = f"{seconds // HOUR % 24:02}:{seconds // MINUTE % 60:02}"
    return f"{text}:{seconds % 60:02}" if seconds % 60 else text


def _within(clock: Clock, part: DayPart | None) -> list[int]:
    hours = _PARTS[part.name] if part else range(DAY)
    readings = [at for at in clock.readings if at in hours or at + DAY in hours]
    if part and not readings:
        raise InvalidScheduleError(f'"{clock.said}" is not in the {part.name}.')
    return readings


def _lends_half(clock: Clock) -> bool:
    """It names its half of the day, or has had to borrow one itself."""
    return _names_half(clock) or (clock.usual is None and len(clock.readings) > 1)


def _names_half(clock: Clock) -> bool:
    return bool(clock.part or re.search(r"\b(?:am|pm|noon|midnight)\b", clock.said))


def _unsettled(clock: Clock) -> AmbiguousScheduleError:
    early, late = map(clock_text, sorted(clock.readings))
    return AmbiguousScheduleError(
        f'"{clock.said}" could be {early} or {late}. Add am or pm, or write one of those.'
    )
