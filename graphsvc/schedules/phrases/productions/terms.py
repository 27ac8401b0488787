"""What the rules are written with. A pattern matches tokens, each with a space after it.

`{NAME}` in a pattern takes in one of the terms below.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from graphsvc.schedules.phrases.parts import Part
from graphsvc.schedules.phrases.tokens import MONTHS, WEEKDAYS
from graphsvc.shared.errors import AmbiguousScheduleError

TERMS = {
    "N": r"\d+ ",
    "UNIT": r"(?:second|minute|hour|day|week|fortnight|month|quarter|year) ",
    "AMOUNT": r"(?:(?:- )?\d+(?:\.\d+)? (?:and a half |- )?|half (?:a )?|a half |a )",
    "SPAN": r"(?:(?:a )?quarter (?:of )?(?:a )?hour |{AMOUNT}?{UNIT}(?:and a half "
    r"|(?:(?:and )?{N}(?:second|minute|hour) (?!past|after|to |before))*))",
    "DAY": rf"(?:{'|'.join(WEEKDAYS)})s? ",
    "MONTH": rf"(?:{'|'.join(MONTHS)}) ",
    "PART": r"(?:morning|afternoon|evening|night) ",
    "AND": r"(?:, and |, |and |/ )",
    "TO": r"(?:-|to|through|until) ",
    "NTH": r"(?:\d+th|second|last) ",
    "NTHS": r"(?:\d+th {TO}(?:the )?\d+th |{NTH})(?:{AND}(?:the )?(?:\d+th {TO}\d+th |{NTH}))*",
    "NS": r"{N}(?:{AND}{N}(?!am|pm|oclock))*",
    "DATE": r"\d{1,2}(?:th)? (?!am |pm |oclock)",
    "YEAR": r"(?:, )?(?:19|2\d)\d\d (?!hour)",
    "FRACTION": r"(?:(?:a )?quarter |half |{N}(?:minute )?)",
    "HOUR": r"(?:(?:\d+(?:[:.]\d+){0,2} (?:[0-5]\d (?=am|pm|in the|at night))?(?:oclock )?"
    r"(?:am |pm |(?<=\d{4} )hour )?|noon |midnight )(?:(?:in the|at) {PART})?)",
    "SHORT": r"(?:(?:a )?quarter |{N}minute )(?:to|before) ",
    "CLOCK": r"(?:{SHORT}|{FRACTION}(?:past|after) )?{HOUR}",
}

Build = Callable[..., list[Part]]


@dataclass(frozen=True)
class Production:
    """`build` is given the pattern's groups."""

    pattern: re.Pattern[str]
    build: Build


class Rules(list[Production]):
    def reads(self, *patterns: str) -> Callable[[Build], Build]:
        def add(build: Build) -> Build:
            self.extend(Production(re.compile(expanded(each)), build) for each in patterns)
            return build

        return add

    def means(self, pattern: str, *found: Part) -> None:
        self.reads(pattern)(lambda: list(found))

    def is_vague(self, pattern: str, message: str) -> None:
        @self.reads(f"({pattern})")
        def refuse(said: str) -> list[Part]:
            raise AmbiguousScheduleError(f'"{said.strip()}" {message}')


def expanded(pattern: str) -> str:
    return re.sub(r"\{([A-Z]+)\}", lambda name: f"(?:{expanded(TERMS[name[1]])})", pattern)
