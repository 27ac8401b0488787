"""Finds the messages in a JSON, JSON Lines or CSV file, each with its place for an error."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from graphsvc.chatlog.files import MAX_FILE_BYTES
from graphsvc.shared.errors import InvalidInputError

MAX_TITLE_ROWS = 20

# The names that each field goes by, the likeliest first, less case, spaces and punctuation.
ALIASES = {
    "text": ["content", "text", "message", "body", "utterance", "messagetext", "msg"],
    "role": ["role"],
    "speaker": ["speaker", "name", "author", "sender", "from", "username", "user"],
    "time": ["occurredat", "timestamp", "createdat", "createtime", "created", "datetime", "sentat",
             "date", "time", "ts"],
    "thread": ["threadid", "thread", "conversationid", "conversation", "sessionid", "session",
               "chatid"],
    "id": ["externalid", "messageid", "id"],
}  # fmt: skip


@dataclass(frozen=True)
class Row:
    """`conversation` numbers the list of messages that it came from, within the file."""

    place: str
    values: Mapping[str, Any]
    conversation: int = 0
    thread: Any = None
    agent: str | None = None


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def json_values(text: str) -> Iterator[tuple[int, Any]]:
    """Each with its line, so that JSON Lines and a single document are read alike."""
    decoder, space = json.JSONDecoder(), re.compile(r"[\s\ufeff]*")
    at = counted = 0
    line = 1
    while (at := (match.end() if (match := space.match(text, at)) else at)) < len(text):
        line += text.count("\n", counted, at)
        counted = at
        try:
            value, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            # A line that was cut short is noticed only at the start of the next.
            cut_short = error.colno == 1 and not text[at : error.pos].strip().count("\n")
            where = f"line {line if cut_short else error.lineno}"
            raise InvalidInputError(f"is not JSON: {error.msg}.", where) from None
        except (RecursionError, ValueError):
            raise InvalidInputError(
                "is nested too deeply, or has too long a number.", f"line {line}"
            ) from None
        yield line, value


def json_rows(values: Iterable[tuple[int, Any]]) -> Iterator[Row]:
    conversations = 0
    for line, value in values:
        for place, item in _items(value, line):
            fields = {plain(key): each for key, each in _object(item, place).items()}
            if not isinstance(messages := fields.get("messages"), list):
                yield Row(place, item)
                continue
            conversations += 1
            thread = next(filter(None, map(fields.get, [*ALIASES["thread"], "id"])), None)
            for number, message in enumerate(messages, 1):
                inner = f"{place}, message {number}"
                yield Row(inner, _object(message, inner), conversations, thread)


def _items(value: object, line: int) -> list[tuple[str, Any]]:
    # mem0 wraps its list.
    if isinstance(value, dict) and not any(plain(name) in ALIASES["text"] for name in value):
        value = value["results"] if isinstance(value.get("results"), list) else value
    if not isinstance(value, list):
        return [(f"line {line}", value)]
    within = f"line {line}, " if line > 1 else ""
    return [(f"{within}row {number}", item) for number, item in enumerate(value, 1)]


def _object(value: object, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InvalidInputError(
            'should be an object, such as {"role": ..., "content": ...}.', place
        )
    return value


def csv_rows(text: str) -> Iterator[Row]:
    csv.field_size_limit(MAX_FILE_BYTES)
    lines = text.split("\n")
    skipped, delimiter, header = _find_header(lines)
    named = [plain(name) for name in header if name]
    if repeated := {name for name in named if named.count(name) > 1}:
        raise InvalidInputError(f"has two columns called {min(repeated)!r}.", f"row {skipped}")
    body = io.StringIO("\n".join(lines[skipped:]))
    number = skipped
    try:
        for cells in csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True):
            number += 1
            cells = [cell.strip() for cell in cells]
            if any(cells[len(header) :]):
                raise InvalidInputError(
                    f"has {len(cells)} cells under {len(header)} headings. "
                    f"Put quotes around a text that has {delimiter!r} in it.",
                    f"row {number}",
                )
            if any(cells) and cells[: len(header)] != header:
                pairs = enumerate(zip(header, cells, strict=False), 1)
                yield Row(
                    f"row {number}", {name or f"column {at}": cell for at, (name, cell) in pairs}
                )
    except csv.Error as error:
        raise InvalidInputError(
            f"has a stray or unclosed quote ({error}).", f"row {number + 1}"
        ) from None


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The line, and the delimiter, that name a text column and the most other known columns."""
    known = {alias for aliases in ALIASES.values() for alias in aliases}
    found = []
    for number, line in enumerate(lines[:MAX_TITLE_ROWS], 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = {plain(cell) for cell in cells}
            if not names.isdisjoint(ALIASES["text"]):
                found.append(
                    (len(names & known), number, delimiter, [cell.strip() for cell in cells])
                )
    if not found:
        raise InvalidInputError(
            f"has no row of headings with a text column: one of {', '.join(ALIASES['text'])}."
        )
    return max(found, key=lambda each: each[0])[1:]
