"""Tells the user's own turns from other people's, whose instructions must not bind an agent."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from graphsvc.chatlog.turns import Message
from graphsvc.language.statements.standing import Standing
from graphsvc.language.text.roles import is_reply
from graphsvc.language.text.terms import fold
from graphsvc.shared.errors import InvalidInputError

MAX_LISTED = 10


def speakers_in(messages: Sequence[Message]) -> list[str]:
    """The people who have names, the one with the most turns first."""
    turns = (each.turn for each in messages if not is_reply(each.turn.role))
    return [name for name, _ in Counter(e.speaker for e in turns if e.speaker).most_common()]


def find_speaker(name: str, speakers: Sequence[str]) -> str | None:
    """The one with that name, or else the only one with that first name."""
    whole = [each for each in speakers if _key(each) == _key(name)]
    first = [each for each in speakers if _key(each).partition(" ")[0] == _key(name)]
    return whole[0] if whole else first[0] if len(first) == 1 else None


def require_speaker(name: str, speakers: Sequence[str]) -> str:
    if found := find_speaker(name, speakers):
        return found
    raise InvalidInputError(f"{name!r} is not one of the speakers: {listed(speakers)}.", "--me")


def only_own_standing(messages: Sequence[Message], me: str | None) -> list[Message]:
    """What other named speakers say is still found, and is never in every block."""
    return [
        each
        if each.turn.speaker in (None, me)
        else replace(each, turn=replace(each.turn, standing=Standing.NONE.name))
        for each in messages
    ]


def listed(speakers: Sequence[str]) -> str:
    return ", ".join(speakers[:MAX_LISTED]) + " and more" * (len(speakers) > MAX_LISTED) or "none"


def _key(name: str) -> str:
    return " ".join(fold(name).split())
