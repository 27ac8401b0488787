"""Times of day, and minutes of the hour."""

import re

from graphsvc.schedules.phrases import parts
from graphsvc.schedules.phrases.parts import Mark, Part
from graphsvc.schedules.phrases.productions.terms import Rules
from graphsvc.schedules.phrases.times_of_day import clock_of
from graphsvc.shared.errors import InvalidScheduleError

RULES = Rules()


@RULES.reads(
    r"at ((?:5|10|20|25) to {HOUR})", r"(?:at )?({CLOCK})", r"at (\d\d? [0-5]\d )(?!{MONTH}|{UNIT})"
)
def _clock(said: str) -> list[Part]:
    return [clock_of(said)]


@RULES.reads(
    # In "at 9, until 31 March", the second number is a date's.
    r"(?:from |starting (?:at )?|between )?({CLOCK})(?:, |and )?{TO}(?:at )?({CLOCK})"
    r"(?!(?<=\d )(?:of )?{MONTH})",
    r"between (?:the hour of )?({CLOCK})and ({CLOCK})",
)
def _window(opens: str, closes: str) -> list[Part]:
    return [parts.Window(clock_of(opens), clock_of(closes))]


@RULES.reads(r"({PART})")
def _part_of_day(name: str) -> list[Part]:
    return [parts.DayPart(name.strip())]


@RULES.reads(
    r"(?:at )?(?:minute ({NS})|(:\d\d (?:{AND}:\d\d )*)|the (\d+th )minute )"
    r"(?:(?:past|of) the hour )?",
)
def _minutes(*said: str | None) -> list[Part]:
    return _past_the_hour(list(map(int, re.findall(r"\d+", "".join(filter(None, said))))))


@RULES.reads(
    r"(?:at )?({FRACTION}(?:{AND}{FRACTION})*)(past|after|to|before) "
    r"(?:the hour |(?=every |, |and |on |from |between |$))"
)
def _fractions(said: str, side: str) -> list[Part]:
    minutes = [
        {"quarter": 15, "half": 30}.get(word) or int(word)
        for word in re.findall(r"quarter|half|\d+", said)
    ]
    return _past_the_hour([60 - each for each in minutes] if side in ("to", "before") else minutes)


RULES.means(
    "on the hour |(?:top|start|starting) of (?:the hour |(?=every hour ))",
    parts.Minutes(frozenset([0])),
)
RULES.means("on the half hour ", parts.Minutes(frozenset([30])))
RULES.means("(?:business|office|working|work) hour ", Mark.OFFICE_HOURS)
RULES.is_vague(
    "(?:lunch|lunchtime|breakfast|dinner|dinnertime|bedtime|dawn|dusk|sunrise|sunset|overnight|eod"
    "|early|late|around|about|(?:end|start|close) of (?:the |every )?(?:day|week|business)) ",
    'is not an exact time. Give one, as in "at 12:30".',
)


def _past_the_hour(minutes: list[int]) -> list[Part]:
    if wrong := [each for each in minutes if each not in range(60)]:
        raise InvalidScheduleError(f"An hour has no minute {wrong[0]}. They go from 0 to 59.")
    return [parts.Minutes(frozenset(minutes))]
