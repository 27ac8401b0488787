"""Reads the files of examples. `data/README.md` describes their forms."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from graphsvc.language.text.segments import Span

DATA = Path(__file__).with_name("data")
# The test stores are mixed with the first of the one-off requests, so no fit may see those.
RESERVED_REQUESTS = 240
RANKERS_REQUESTS = 600
# One line in so many is kept from the encoder, to fit and check what reads its output.
HELD_OUT = 8

_MARK = re.compile(r"\{(\d+) (\w+)(?: ([>~])([\d,]+))?: ([^{}]*)\}")


class Mark(NamedTuple):
    """Words of a turn that say something. It `outdates` some marks, or only `nears` them."""

    number: int
    kind: str
    turn: int
    span: Span
    outdates: tuple[int, ...]
    nears: tuple[int, ...]


class Requests(NamedTuple):
    """The ranker's are new to the reader, as a user's will be."""

    for_reader: list[str]
    for_ranker: list[str]


class Turn(NamedTuple):
    role: str
    text: str
    at: datetime
    speaker: str | None = None


class Message(NamedTuple):
    kind: str
    marks: tuple[int, ...]
    text: str


@dataclass
class MarkedStore:
    name: str
    language: str = ""
    turns: list[Turn] = field(default_factory=list)
    marks: dict[int, Mark] = field(default_factory=dict)
    messages: list[Message] = field(default_factory=list)

    def words(self, number: int) -> str:
        mark = self.marks[number]
        return self.turns[mark.turn].text[slice(*mark.span)]

    def outdated_by(self, number: int) -> set[int]:
        """With what those had made outdated in their turn."""
        direct = [each for each in self.marks[number].outdates if each < number]
        return {*direct, *(older for each in direct for older in self.outdated_by(each))}


def read_lines(pattern: str, *widths: int) -> list[list[str]]:
    """The fields of each line in those files. A line has one of the `widths`."""
    found = []
    for file in sorted(DATA.glob(f"{pattern}.txt")):
        for line in _lines(file):
            found.append(fields := [each.strip() for each in line.split(" | ")])
            if len(fields) not in widths:
                raise ValueError(f"{file.name} has a line of {len(fields)} fields: {line}")
    return found


def is_held_out(fields: list[str]) -> bool:
    return crc32(fields[2].encode()) % HELD_OUT == 0


def read_requests(folder: Path) -> Requests:
    lines = (folder / "requests.txt").read_text("utf-8").splitlines()[RESERVED_REQUESTS:]
    return Requests(lines[RANKERS_REQUESTS:], lines[:RANKERS_REQUESTS])


def read_stores(folder: str) -> list[MarkedStore]:
    return [_store(file) for file in sorted((DATA / "stores" / folder).glob("*.txt"))]


def _lines(file: Path) -> Iterator[str]:
    lines = map(str.strip, file.read_text("utf-8").splitlines())
    return (each for each in lines if each and not each.startswith("#"))


def _store(file: Path) -> MarkedStore:
    store, at = MarkedStore(file.stem), datetime.min.replace(tzinfo=UTC)
    for line in _lines(file):
        match line.split(" ", 1):
            case ["=", rest]:
                store.language = rest.split()[0]
            case ["@", day]:
                at = datetime.fromisoformat(day).replace(hour=12, tzinfo=UTC)
            case [("u" | "a") as role, text]:
                plain = _unmarked(text, store)
                store.turns.append(Turn("user" if role == "u" else "assistant", plain, at))
            case ["s", rest]:
                speaker, text = rest.split(":", 1)
                store.turns.append(Turn("user", _unmarked(text.strip(), store), at, speaker))
            case ["?", rest]:
                head, _, text = rest.partition("|")
                kind, *marks = head.replace(",", " ").split()
                store.messages.append(Message(kind, tuple(map(int, marks)), text.strip()))
            case _:
                raise ValueError(f"{file.name} has a line of no known form: {line}")
    named = {n for each in store.marks.values() for n in (*each.outdates, *each.nears)}
    if unknown := named.union(*(each.marks for each in store.messages)) - store.marks.keys():
        raise ValueError(f"{file.name} names marks that it does not have: {unknown}")
    return store


def _unmarked(text: str, store: MarkedStore) -> str:
    """Adds the marks to the store, as those of its next turn."""
    text = re.sub(" ?⏎ ?", "\n", text)
    while found := _MARK.search(text):
        number, kind, relation, others, words = found.groups()
        related = tuple(map(int, others.split(","))) if others else ()
        span = found.start(), found.start() + len(words)
        links = related * (relation == ">"), related * (relation == "~")
        store.marks[int(number)] = Mark(int(number), kind, len(store.turns), span, *links)
        text = text[: found.start()] + words + text[found.end() :]
    if "{" in text:
        raise ValueError(f"{store.name} has a mark of no known form: {text}")
    return text
