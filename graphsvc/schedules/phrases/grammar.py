"""Reads a phrase into parts, from left to right. Every word must belong to one."""

import re
from dataclasses import replace
from itertools import accumulate, groupby

from graphsvc.schedules import zones
from graphsvc.schedules.phrases.parts import (
    CONNECTORS,
    Clock,
    DayPart,
    Mark,
    OnDays,
    Part,
    Window,
    Zone,
)
from graphsvc.schedules.phrases.productions import PRODUCTIONS
from graphsvc.schedules.phrases.productions.terms import Production
from graphsvc.schedules.phrases.tokens import Token, tokens_in
from graphsvc.shared.errors import AmbiguousScheduleError, InvalidScheduleError

_ZONE_WORDS = {"time", "zone", "timezone", "standard", "daylight", "summer", "mean", "local"}
_LONGEST_PLACE = 4
_LEADS = Mark.LEAD, Mark.AND, Mark.DASH, Mark.EXCEPT, Mark.STARTING, Mark.UNTIL


class UnparsedError(InvalidScheduleError):
    """The phrase may be a good one, but it is beyond the grammar."""

    def __init__(self, word: str) -> None:
        super().__init__(
            f'Reading stopped at "{word}". Write a phrase such as "every weekday at 9am", or a '
            "cron expression."
        )


def parts_in(phrase: str) -> list[Part]:
    """Reads on past an unknown word, so that a fault further on is the one that is told."""
    tokens = tokens_in(phrase)
    text = "".join(f"{token.text} " for token in tokens)
    offsets = [0, *accumulate(len(token.text) + 1 for token in tokens)]
    found: list[tuple[Part, Token]] = []
    unread: list[Token] = []
    index = 0
    while index < len(tokens):
        # The longest match is taken, and of equals the first.
        matches = ((each.pattern.match(text, offsets[index]), each) for each in PRODUCTIONS)
        match, production = max(matches, key=lambda pair: pair[0].end() if pair[0] else 0)
        size = offsets.index(match.end()) - index if match else 0
        zone, zone_size = _zone_at(tokens, index, size, found[-1][0] if found else None)
        if zone:
            found.append((zone, tokens[index]))
        elif match:
            for part in _built(production, match, tokens[index : index + size]):
                if isinstance(part, Clock) and tokens[index].text == part.said:
                    part = replace(part, bare=part.said.isdigit() and part.said[0] != "0")
                found.append((part, tokens[index]))
        else:
            unread.append(tokens[index])
        index += zone_size or size or 1
    parts = [part for part, _ in found]
    misplaced = [token for at, (_, token) in enumerate(found) if _is_out_of_place(parts, at, token)]
    if stopped := unread or misplaced:
        raise UnparsedError(stopped[0].written)
    return [part for part in parts if part is not Mark.LEAD]


def _built(production: Production, match: re.Match[str], tokens: list[Token]) -> list[Part]:
    """A refusal that opens by quoting the tokens gets the user's own spelling of them."""
    try:
        return production.build(*match.groups())
    except (AmbiguousScheduleError, InvalidScheduleError) as error:
        written = " ".join(word for word, _ in groupby(token.written for token in tokens))
        raise type(error)(re.sub(r'^"[^"]*"', lambda _: f'"{written}"', str(error))) from None


def _zone_at(
    tokens: list[Token], index: int, taken: int, before: Part | None
) -> tuple[Zone | None, int]:
    """A zone by name that is longer than the `taken` tokens, and how many tokens it has."""
    for size in range(min(_LONGEST_PLACE, len(tokens) - index), taken, -1):
        end = index + size
        words = " ".join(token.written for token in tokens[index:end])
        if not words.replace(" ", "").isalpha():
            continue
        while end < len(tokens) and tokens[end].text in _ZONE_WORDS:
            end += 1
        is_marked = end > index + size or (index > 0 and tokens[index - 1].text == "in")
        name = zones.find_zone(words)
        if not name and (is_marked or isinstance(before, Clock | Window)):
            name = zones.find_place(words, well_known=not is_marked)
        if name:
            return Zone(name), end - index
    return None, 0


def _is_out_of_place(parts: list[Part], index: int, token: Token) -> bool:
    padded = [Mark.COMMA, *parts, Mark.COMMA]
    previous, part, following = padded[index : index + 3]
    before = next((each for each in parts[:index][::-1] if each not in CONNECTORS), None)
    after = next((each for each in parts[index + 1 :] if each not in CONNECTORS), None)
    leads = part in _LEADS or (part is Mark.REPEATS and token.text == "every")
    if leads and following in CONNECTORS:
        return True
    if part is Mark.DASH:
        is_minus = isinstance(before, Mark) and isinstance(after, Clock)
        return is_minus or type(before) is type(after)
    # "9 15" is not nine and three o'clock, nor "2nd last day" the 2nd and the last.
    if isinstance(part, Clock) and part.bare:
        beside_a_time = any(isinstance(each, Clock | DayPart) for each in (before, after))
        return isinstance(previous, Clock) or not beside_a_time
    if isinstance(part, OnDays) and isinstance(previous, OnDays):
        return bool(previous.days.monthdays and not part.days.months)
    return False
