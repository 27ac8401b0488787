"""Finds a password that is the whole answer to the turn before it."""

from collections.abc import Sequence
from dataclasses import replace

from graphsvc.language.text.secrets import asks_for_secret, bare_answer
from graphsvc.memory.records import Memory
from graphsvc.shared.limits import MAX_INT
from graphsvc.store.database import Database


async def with_secret_answers(database: Database, memories: Sequence[Memory]) -> list[Memory]:
    """The memories, with `secret` set on such turns. One that has it keeps it."""
    found: list[Memory] = []
    for memory in memories:
        span = bare_answer(memory.text) if memory.is_turn and not memory.secret else None
        if span and asks_for_secret(await _before(database, memory, found)):
            found.append(replace(memory, secret=list(span)))
        else:
            found.append(memory)
    return found


async def _before(database: Database, turn: Memory, drafted: Sequence[Memory]) -> str:
    """A turn that has no position is new, and follows those that came with it."""
    if turn.position is None and drafted:
        return drafted[-1].text
    position = MAX_INT if turn.position is None else turn.position
    rows = await database.read("revisions.before", threadKey=turn.thread_key, position=position)
    return "".join(row["text"] or "" for row in rows)
