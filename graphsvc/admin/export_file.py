"""The export file: a header, a line for each node, and a last line with the checksum."""

import codecs
import hashlib
import json
import shutil
from collections.abc import Iterator
from datetime import datetime
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic.alias_generators import to_camel

from graphsvc.admin.export_schema import NODE_SPECS, RELATIONS, decoded
from graphsvc.admin.migrations import migrations
from graphsvc.shared.errors import InvalidInputError

VERSION = 1
MAX_LINE_BYTES = 256 * 2**20

End = tuple[str, str]


class _Record(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class Header(_Record):
    """`version` is that of this file's layout, and `format` that of the graph."""

    graphsvc: Literal["export"]
    version: int
    format: int
    embedding_model: str
    dimensions: int
    scope: dict[str, str] | None
    created_at: datetime


class Link(_Record):
    """Each end is a label and a key. Both are on this line or an earlier one."""

    type: str
    start: End
    end: End
    properties: dict[str, str | bool | int | float | list[str]] = {}


class Part(_Record):
    type: str
    properties: dict[str, Any]


class Node(_Record):
    node: str
    properties: dict[str, Any]
    parts: list[Part] = []
    links: list[Link] = []

    @property
    def key(self) -> str:
        return str(self.properties[NODE_SPECS[self.node].key])

    @model_validator(mode="after")
    def _is_known(self) -> Self:
        """Labels and types go into the text of queries, so only known ones are accepted."""
        labels = {self.node, *(end[0] for link in self.links for end in (link.start, link.end))}
        if not (
            labels <= NODE_SPECS.keys()
            and {link.type for link in self.links} <= RELATIONS
            and {part.type for part in self.parts} <= NODE_SPECS[self.node].parts.keys()
            and NODE_SPECS[self.node].key in self.properties
        ):
            raise ValueError("not a node of ours")
        return self


class ExportWriter:
    """Lines are buffered until `flush`, so that a slow pipe never holds a lock in the graph."""

    def __init__(self, target: IO[bytes], header: Header) -> None:
        self._target = target
        self._waiting = SpooledTemporaryFile(16 * 2**20)  # noqa: SIM115
        self._hash = hashlib.sha256()
        self.lines = 0
        self._write(header.model_dump_json(by_alias=True))

    def add(self, node: Node) -> None:
        self._write(json.dumps(node.model_dump(exclude_defaults=True), separators=(",", ":")))

    def flush(self) -> None:
        self._waiting.seek(0)
        shutil.copyfileobj(self._waiting, self._target)
        self._waiting.seek(0)
        self._waiting.truncate()

    def finish(self) -> None:
        self._write(json.dumps({"end": {"lines": self.lines, "sha256": self._hash.hexdigest()}}))
        self.flush()
        self._waiting.close()
        self._target.flush()

    def _write(self, text: str) -> None:
        self._hash.update(line := text.encode() + b"\n")
        self._waiting.write(line)
        self.lines += 1


def verified(file: IO[bytes]) -> Header:
    """Read the whole file, and refuse it unless it is just as it was written."""
    lines = _lines(file)
    _, first = next(lines, (0, b""))
    header, hash, count = _header(first), hashlib.sha256(first + b"\n"), 1
    for number, line in lines:
        if line.startswith(b'{"end"'):
            end = {"end": {"lines": count, "sha256": hash.hexdigest()}}
            if line != json.dumps(end).encode():
                raise InvalidInputError("is damaged: its lines do not match its checksum.")
            if next(lines, None):
                raise InvalidInputError(f"goes on after its end, at line {number}.")
            return header
        try:
            node = Node.model_validate_json(line)
            decoded(node.node, node.properties)
            for part in node.parts:
                decoded(NODE_SPECS[node.node].parts[part.type], part.properties)
        except (ValueError, TypeError):
            raise InvalidInputError(f"is cut off or damaged at line {number}.") from None
        hash.update(line + b"\n")
        count += 1
    raise InvalidInputError("is cut off: its last line is missing.")


def batches(file: IO[bytes], most: int = 250, most_bytes: int = 4 * 2**20) -> Iterator[list[Node]]:
    """The nodes of a file that has been verified."""
    batch: list[Node] = []
    size = 0
    for _, line in _lines(file):
        if line.startswith(b'{"node"'):
            batch.append(Node.model_validate_json(line))
            if len(batch) == most or (size := size + len(line)) > most_bytes:
                yield batch
                batch, size = [], 0
    yield batch


def _lines(file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """The numbered lines, without any byte-order mark, carriage return or blank line."""
    file.seek(0)
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
        if text := line.removeprefix(codecs.BOM_UTF8).strip():
            yield number, text


def _header(line: bytes) -> Header:
    try:
        given = json.loads(line)
        if given["version"] > VERSION or given["format"] > max(migrations()):
            raise InvalidInputError("was made by a later graphsvc. Upgrade this one.")
        return Header.model_validate(given)
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InvalidInputError(
            "does not begin as a graphsvc export does. If it is compressed or was saved in "
            "another encoding than UTF-8, undo that first."
        ) from None
