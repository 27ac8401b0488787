"""Turns a chat log's rows into threads of turns, all checked before any is stored."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from graphsvc.chatlog.rows import ALIASES, Row, plain
from graphsvc.chatlog.times import Order, order_in, read_time
from graphsvc.memory.hashes import digest, text_key
from graphsvc.memory.records import NewTurn
from graphsvc.shared.errors import GraphsvcError, InvalidInputError
from graphsvc.shared.limits import check_id

_ROLES = {role: role for role in ("user", "assistant", "system", "developer", "tool", "function")}
_ROLES |= {"human": "user", "ai": "assistant", "bot": "assistant", "model": "assistant"}


@dataclass(frozen=True)
class Message:
    place: str
    thread: str
    turn: NewTurn
    agent: str | None = None


def read_messages(
    found: Sequence[Row],
    order: Order | None = None,
    thread: str | None = None,
    faults: list[str] | None = None,
) -> list[Message]:
    """A file's messages in order, each with an external id that the next import will repeat.

    Given `faults`, a row that cannot be read is named there, and left out.
    """

    @contextmanager
    def unless_odd() -> Iterator[None]:
        try:
            yield
        except GraphsvcError as error:
            if faults is None:
                raise
            faults.append(str(error))

    rows = list(map(_Fields, found))
    order = order_in({row.place: row.time for row in rows if row.time}, order)
    read = []
    for row in rows:
        with unless_odd():
            read.append(
                (row, row.turn(read_time(row.time, order, row.place) if row.time else None))
            )

    # A nameless thread is named for how it opens, which outlasts a rename and further messages.
    openings: dict[int, list[str]] = {}
    for row, turn in read:
        opening = openings.setdefault(row.conversation, [])
        if turn.role not in ("system", "developer") and len(opening) < (
            2 if row.conversation else 1
        ):
            opening.append(_content_key(turn))

    messages = []
    repeats: Counter[tuple[str, str]] = Counter()
    first_with_id: dict[tuple[str, str], Message] = {}
    for row, turn in read:
        name = row.thread or thread or f"import-{digest(openings[row.conversation])[:12]}"
        key = _content_key(turn)
        repeats[name, key] += 1
        id = turn.external_id or f"import-{digest(key, repeats[name, key])}"
        message = Message(row.place, name, replace(turn, external_id=id), row.agent)
        with unless_odd():
            check_id(name, f"{row.place}, thread")
            first = first_with_id.setdefault((name, id), message)
            if not turn.repeats(first.turn):
                raise InvalidInputError(f"has the id {id!r}, as {first.place} does.", row.place)
            messages.append(message)
    return messages


def _content_key(turn: NewTurn) -> str:
    at = turn.occurred_at and turn.occurred_at.timestamp()
    return digest(turn.role, text_key(turn.speaker or ""), text_key(turn.text), at)


class _Fields:
    """Takes the known fields out of a row. Those that are left become its metadata."""

    def __init__(self, row: Row) -> None:
        self.place, self.conversation, self.agent = row.place, row.conversation, row.agent
        self._rest = {
            key: value for key, value in row.values.items() if value not in (None, "", [])
        }
        self._keys = {plain(key): key for key in self._rest}
        self.thread = self._label(self._take(*ALIASES["thread"]) or row.thread, "thread")
        if {"date", "time"} <= self._keys.keys():
            day, clock = self._take("date"), str(self._take("time"))
            self.time: str | None = f"{day} {clock}" if re.match(r"\d\d?:", clock) else clock
        else:
            self.time = self._label(self._take(*ALIASES["time"]), "time")

    def turn(self, at: Any) -> NewTurn:
        calls = self._take("toolcalls")
        calls = (
            [call for call in calls if isinstance(call, dict)] if isinstance(calls, list) else []
        )
        call_ids = [self._take("toolcallid"), *(call.get("id") for call in calls)]
        text = "\n".join(
            filter(None, [self._text(self._take(*ALIASES["text"])), *map(_call, calls)])
        )
        if not text:
            names = ", ".join(ALIASES["text"][:3])
            raise InvalidInputError(f"has no text (under {names} or the like).", self.place)

        role = self._label(self._take("role"), "role")
        speaker = self._label(self._take(*ALIASES["speaker"]), "speaker")
        if not role and speaker and speaker.lower() in _ROLES:
            role, speaker = speaker, None
        role = (role or "user").lower()
        id = self._label(self._take(*ALIASES["id"]), "id")
        given = self._take("metadata") if isinstance(self._rest.get("metadata"), dict) else {}
        turn = NewTurn(
            text=text,
            role=_ROLES.get(role, role),
            speaker=speaker,
            tool_call_ids=[str(each) for each in call_ids if each] or None,
            metadata=self._rest | (given or {}) or None,
            occurred_at=at,
            external_id=id,
        )
        turn.check(self.place)
        return turn

    def _take(self, *names: str) -> Any:
        key = next((self._keys.pop(name) for name in names if name in self._keys), None)
        return None if key is None else self._rest.pop(key)

    def _label(self, value: object, what: str) -> str | None:
        if isinstance(value, dict):
            value = value.get("name") or value.get("role") or value.get("id") or value
        if isinstance(value, bool | list | dict):
            raise InvalidInputError(f"its {what} should be text or a number.", self.place)
        return None if value is None else unicodedata.normalize("NFC", str(value)).strip() or None

    def _text(self, content: object) -> str:
        """OpenAI's content is a string or a list of parts. A part with no text leaves its type."""
        if isinstance(content, dict) and "type" in content:
            content = [content]
        if not isinstance(content, list):
            return self._label(content if not isinstance(content, dict) else [], "text") or ""
        parts = [
            (part.get("text") or part.get("refusal") or f"[{part.get('type', 'attachment')}]")
            if isinstance(part, dict)
            else part
            for part in content
        ]
        return "\n".join(filter(None, (self._label(part, "text") for part in parts)))


def _call(call: dict[str, Any]) -> str:
    function = call["function"] if isinstance(call.get("function"), dict) else call
    return f"Called {function.get('name', 'a tool')}({function.get('arguments', '')})"
