"""Reads what mem0's `get_all` returns, saved as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from graphsvc.chatlog.rows import ALIASES, Row, plain
from graphsvc.chatlog.times import read_times
from graphsvc.errors import GraphsvcError, InvalidInputError
from graphsvc.memory.hashes import digest
from graphsvc.memory.records import NewMemory
from graphsvc.memory.scope import Scope

# mem0's own bookkeeping, which means nothing here.
_DROPPED = "hash", "score", "structuredattributes"


@dataclass(frozen=True)
class Note:
    scope: Scope
    memory: NewMemory


def is_mem0(rows: Sequence[Row]) -> bool:
    """A chat log with a column called memory also has one for its text."""
    names = {plain(name) for row in rows[:1] for name in row.values}
    return "memory" in names and names.isdisjoint(ALIASES["text"])


def read_notes(
    rows: Sequence[Row], user: str | None, agent: str | None, day_first: bool | None
) -> list[Note]:
    """`user` and `agent` stand in where a row has none."""
    return [_note(row, user, agent, day_first) for row in rows]


def _note(row: Row, user: str | None, agent: str | None, day_first: bool | None) -> Note:
    rest = {name: value for name, value in row.values.items() if value not in (None, "", [], {})}
    names = {plain(name): name for name in rest}

    def take(name: str) -> str | None:
        value = rest.pop(names.get(name, ""), None)
        if isinstance(value, bool | list | dict):
            raise InvalidInputError(f"its {names[name]} should be text.", row.place)
        return None if value is None else str(value)

    try:
        scope = Scope(take("userid") or user, take("agentid") or agent, run_id=take("runid"))
    except GraphsvcError as error:
        raise InvalidInputError(f"{error} Give --user or --agent.", row.place) from None
    for name in _DROPPED:
        rest.pop(names.get(name, ""), None)
    created, last_day = take("createdat"), take("expirationdate")
    if rest.get(names.get("updatedat", "")) == created:
        take("updatedat")
    at, end = (
        text and read_times({row.place: text}, day_first)[row.place] for text in (created, last_day)
    )
    given: Any = rest.pop(names.get("metadata", ""), {})
    text = take("memory") or ""
    memory = NewMemory(
        text=text,
        external_id=take("id") or f"import-{digest(text)}",
        occurred_at=at or None,
        # mem0 keeps a memory through the whole of its last day.
        expires_at=end + timedelta(days=1) if end else None,
        metadata=rest | (given if isinstance(given, dict) else {"metadata": given}) or None,
    )
    memory.check(row.place)
    return Note(scope, memory)
