"""Follows a role play or a supposition through a thread's turns."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from graphsvc.language.text.roles import REPLY_ROLE, is_reply
from graphsvc.memory.records import Memory
from graphsvc.shared.limits import MAX_INT
from graphsvc.store.database import Database
from graphsvc.store.read_retry import require_whole, retry_torn_reads
from graphsvc.store.values import native_time

# People seldom say that it is over, so it also ends after this many of their turns, or this pause.
MAX_TURNS = 8
MAX_PAUSE = timedelta(hours=1)


class Pretence(NamedTuple):
    """A thread's state after a user's turn: for how many further turns it goes on."""

    turns_left: int
    at: datetime


class InPretence(NamedTuple):
    """Whether a memory begins within a pretence, and the `turns_left` after it."""

    begins_within: bool = False
    turns_left: int = 0


@retry_torn_reads
async def pretences_before(database: Database, memories: Sequence[Memory]) -> dict[str, Pretence]:
    """By thread, the state before its first turn among these."""
    firsts = {each.thread_key: each.position for each in reversed(memories) if _is_users_turn(each)}
    places = [[key, MAX_INT if at is None else at] for key, at in firsts.items()]
    choice = {"places": places, "replyRole": REPLY_ROLE}
    rows = await database.read("revisions.pretences", **choice) if places else []
    require_whole(*(row["at"] for row in rows))
    return {row["threadKey"]: Pretence(row["left"], native_time(row["at"])) for row in rows}


def follow_pretences(
    before: dict[str, Pretence], memories: Sequence[Memory], opens: Sequence[bool | None]
) -> list[InPretence]:
    """`opens` has, for each memory, whether it opens one or ends one, or None for neither."""
    found, states = [], dict(before)
    for memory, said in zip(memories, opens, strict=True):
        if not (memory.thread_key and _is_users_turn(memory)):
            found.append(InPretence())
            continue
        left, last = states.get(memory.thread_key, (0, memory.occurred_at))
        is_open = left > 0 and abs(memory.occurred_at - last) <= MAX_PAUSE
        left = (left - 1) * is_open if said is None else MAX_TURNS * said
        states[memory.thread_key] = Pretence(left, memory.occurred_at)
        found.append(InPretence(is_open, left))
    return found


def _is_users_turn(memory: Memory) -> bool:
    return memory.is_turn and not is_reply(memory.role)
