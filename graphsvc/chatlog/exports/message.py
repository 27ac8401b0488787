"""What every app's reader gives, and what they share."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from more_itertools import sliced
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from graphsvc.chatlog.rows import Row
from graphsvc.shared.errors import InvalidInputError
from graphsvc.shared.limits import MAX_PIECE_CHARS

# An app cuts a text by UTF-16 units, which can leave half an emoji.
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_EMPHASIS = re.compile(
    r"```.*?```|`[^`\n]*`|https?://\S+"
    r"|(?<![\w*/\\.-])([*_])(?=[^\W_])([^\n]{1,500}?)(?<=[\w.!?:)])\1(?![\w*/]|\.\w)",
    re.DOTALL,
)


class Entry(BaseModel):
    """Part of an export. A null is read as a field that is absent."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if value is not None}

    @classmethod
    def at(cls, place: str, given: object) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            raise InvalidInputError(f"{first['msg']}.", f"{place}, {where}".rstrip(", ")) from None

    @classmethod
    def unless_odd(cls, place: str, given: object, faults: list["ExportedMessage"]) -> Self | None:
        """One odd entry must not cost the rest of an export, so it is only added to `faults`."""
        try:
            return cls.at(place, given)
        except InvalidInputError as error:
            faults.append(ExportedMessage.odd(error.field or place, error.reason))
            return None


@dataclass(frozen=True, kw_only=True)
class ExportedMessage:
    """Its text is empty if it is a picture, a notice, or something that the app did not show.

    One with a `fault` could not be read.
    """

    place: str
    text: str
    role: str = "user"
    speaker: str | None = None
    time: str | None = None
    thread: str | None = None
    agent: str | None = None
    id: str | None = None
    metadata: Mapping[str, str] = field(default_factory=dict)
    fault: str | None = None

    @classmethod
    def odd(cls, place: str, reason: str) -> Self:
        return cls(place=place, text="", fault=f"{place}: {reason}")

    def rows(self) -> list[Row]:
        """No one can edit an export by hand, so a text past the limit becomes several turns."""
        shared = {
            "role": self.role,
            "speaker": self.speaker and _valid(self.speaker),
            "timestamp": self.time,
            "metadata": {name: _valid(value) for name, value in self.metadata.items() if value},
        }
        pieces = filter(str.strip, sliced(_valid(self.text).strip(), MAX_PIECE_CHARS))
        return [
            Row(
                self.place,
                shared
                | {"content": piece, "id": self.id and self.id + f"/{number}" * (number > 1)},
                thread=self.thread,
                agent=self.agent,
            )
            for number, piece in enumerate(pieces, 1)
        ]


def branch_to(leaf: str, parents: Mapping[str, str]) -> list[str]:
    """The ids from a tree's root to that leaf."""
    path: dict[str, None] = {}
    while leaf in parents and leaf not in path:
        path[leaf], leaf = None, parents[leaf]
    return list(reversed(path))


def without_emphasis(text: str) -> str:
    """Drops the marks of *bold* and _italic_. Those of ~struck~ words stay, since they negate."""
    return _EMPHASIS.sub(lambda match: match[2] or match[0], text)


def _valid(text: str) -> str:
    return _LONE_SURROGATE.sub("\ufffd", text)
