"""Reads what mem0's `get_all` returns, saved as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from graphsvc.chatlog.rows import ALIASES, Row, plain
from graphsvc.chatlog.times import Order, order_in, read_time
from graphsvc.memory.hashes import digest
from graphsvc.memory.records import NewMemory
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.imports import successor_of
from graphsvc.runtime import clock
from graphsvc.shared.errors import GraphsvcError, InvalidInputError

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
    rows: Sequence[Row], user: str | None, agent: str | None, order: Order | None
) -> list[Note]:
    """`user` and `agent` stand in where a row has none."""
    notes = [_note(row, user, agent, order) for row in rows]
    made = {each.memory.external_id: each.memory.occurred_at for each in notes}
    for index, note in enumerate(notes):
        if note.memory.superseded_at and (at := made.get(successor_of(note.memory.metadata))):
            notes[index] = replace(note, memory=replace(note.memory, superseded_at=at))
    return notes


def missing_pages(pages: Sequence[object]) -> list[str]:
    """A warning, if these are pages from hosted mem0 and not all of them."""
    given = [p for p in pages if isinstance(p, dict) and isinstance(p.get("results"), list)]
    if not given:
        return []
    count, total = sum(len(each["results"]) for each in given), given[-1].get("count")
    is_short = isinstance(total, int) and total > count
    if not (is_short or given[-1].get("next")):
        return []
    share = f"{count} of {total}" if is_short else "some"
    return [f"has only {share} of mem0's memories. Save the other pages, and import them too."]


def _note(row: Row, user: str | None, agent: str | None, order: Order | None) -> Note:
    rest = {name: value for name, value in row.values.items() if value not in (None, "", [], {})}
    names = {plain(name): name for name in rest}

    def take(name: str) -> str | None:
        value = rest.pop(names.get(name, ""), None)
        if isinstance(value, bool | list | dict):
            raise InvalidInputError(f"its {names[name]} should be text.", row.place)
        return None if value is None else str(value)

    try:
        # Hosted mem0 calls the run a session. Its app is our workflow.
        run = take("runid") or take("sessionid")
        scope = Scope(take("userid") or user, take("agentid") or agent, take("appid"), run_id=run)
    except GraphsvcError as error:
        raise InvalidInputError(f"{error} Give --user or --agent.", row.place) from None
    for name in _DROPPED:
        rest.pop(names.get(name, ""), None)
    created, last_day = take("createdat"), take("expirationdate")
    if (updated := rest.get(names.get("updatedat", ""))) == created:
        take("updatedat")
    is_replaced = successor_of(rest) is not None
    # mem0 rewrites a memory in place, so its text is as new as its last update.
    stated = created if is_replaced else updated or created
    if created and stated != created:
        rest[names["createdat"]] = created
    at, end, replaced_at = (
        read_time(str(text), order_in({row.place: str(text)}, order), row.place) if text else None
        for text in (stated, last_day, is_replaced and (updated or created))
    )
    given: Any = rest.pop(names.get("metadata", ""), {})
    text = take("memory") or ""
    memory = NewMemory(
        text=text,
        external_id=take("id") or f"import-{digest(text)}",
        occurred_at=at,
        superseded_at=replaced_at or clock.now() if is_replaced else None,
        # mem0 keeps a memory through the whole of its last day.
        expires_at=end + timedelta(days=1) if end else None,
        metadata=rest | (given if isinstance(given, dict) else {"metadata": given}) or None,
    )
    memory.check(row.place)
    return Note(scope, memory)
