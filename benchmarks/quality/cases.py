"""Small stores with messages whose blocks are checked by their words.

Ours are in `data/`, and are model-written and model-labelled.
"""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel

from graphsvc.memory.context.block import Block, Reason

DATA = Path(__file__).parents[1] / "data"
_ROLES = {"u": "user", "a": "assistant", "t": "tool"}


class Said(BaseModel):
    role: str
    text: str
    speaker: str | None = None


class Sitting(BaseModel):
    date: datetime
    turns: list[Said]


class Case(BaseModel):
    """A block needs each of `must`, or one of a list there. If `empty`, it has no match.

    A `must_not` is an outdated value, which is harmless beside the new one, or else wrong code.
    """

    kind: str
    text: str
    must: list[str | list[str]] = []
    must_not: list[str] = []
    empty: bool = False
    thread_tail: list[Said] = []

    @property
    def wanted(self) -> list[list[str]]:
        return [list(map(plain, [each] if isinstance(each, str) else each)) for each in self.must]

    def is_met_by(self, block: Block) -> bool:
        if self.empty:
            return all(item.reason is Reason.STANDING for item in block.items)
        return self.is_answered_by(block.text)

    def is_answered_by(self, text: str) -> bool:
        has_all = all(any(words in plain(text) for words in each) for each in self.wanted)
        return has_all and not (self.kind == "code" and self._has_unwanted(text))

    def is_stale_in(self, text: str) -> bool:
        return self._has_unwanted(text) and not self.is_answered_by(text)

    def _has_unwanted(self, text: str) -> bool:
        return any(plain(words) in plain(text) for words in self.must_not)


class Store(BaseModel):
    name: str
    language: str | None = None
    notes: list[str] = []
    sessions: list[Sitting] = []
    queries: list[Case]

    def among(self, requests: Sequence[str]) -> "Store":
        """With these one-off requests dealt out over its days, each day's in a thread apart."""
        sittings = [
            Sitting(date=each.date, turns=turns)
            for at, each in enumerate(self.sessions)
            for asked in [requests[at :: len(self.sessions)]]
            for turns in (each.turns, [Said(role="user", text=text) for text in asked])
            if turns
        ]
        return self.model_copy(update={"sessions": sittings})


def plain(text: str) -> str:
    return " ".join(text.lower().split())


def read_json(path: Path) -> list[Store]:
    given = json.loads(path.read_bytes())
    return [Store.model_validate(each) for each in given.get("stores", [given])]


def read_voices(folder: str) -> list[Store]:
    return [_voice(file) for file in sorted((DATA / folder).glob("*.yaml"))]


def read_notes() -> Iterator[Store]:
    """Stores of short notes, each note with a message that seldom shares its words."""
    for name, pairs in json.loads((DATA / "notes.json").read_bytes())["stores"].items():
        cases = [Case(kind="note", text=text, must=[note[:40]]) for note, text in pairs]
        yield Store(name=name, notes=[note for note, _ in pairs], queries=cases)


def read_off_topic() -> list[str]:
    """Questions of general knowledge, and about things that no store mentions."""
    return list(json.loads((DATA / "notes.json").read_bytes())["off_topic"])


def _voice(file: Path) -> Store:
    """A turn is "u: text". A case is a message with its `must`, and any earlier turns before it."""
    given = yaml.safe_load(file.read_bytes())
    sessions = [
        Sitting(date=f"{day}T12:00:00Z", turns=list(map(_said, turns)))
        for day, turns in given.get("sessions", {}).items()
    ]
    cases = [
        _case(kind, text, must)
        for kind, some in given["cases"].items()
        for text, must in some.items()
    ]
    return Store(name=file.stem, notes=given.get("notes", []), sessions=sessions, queries=cases)


def _said(turn: dict[str, str]) -> Said:
    ((role, text),) = turn.items()
    return Said(role=_ROLES[role], text=text)


def _case(kind: str, text: str, must: list[Any]) -> Case:
    *earlier, message = text.split(" // ")
    tail = [
        Said(role=role, text=each)
        for role, each in zip(("user", "assistant"), earlier, strict=False)
    ]
    return Case(kind=kind, text=message, must=must, empty=not must, thread_tail=tail)
