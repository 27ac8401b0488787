"""Keyset pagination: a cursor holds the sort key of the last item of the page before."""

import base64
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from graphsvc.shared.errors import InvalidInputError
from graphsvc.shared.limits import MAX_PAGE, check_range, check_text
from graphsvc.store.database import Database, Row
from graphsvc.store.read_retry import retry_torn_reads

T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    nodes: list[T]
    has_next: bool
    cursor: Callable[[T], str]

    @property
    def end_cursor(self) -> str | None:
        return self.cursor(self.nodes[-1]) if self.nodes else None


def page_parameters(first: int, after: Sequence[object] | None) -> dict[str, Any]:
    """One row more than asked for tells whether there is a next page."""
    check_range(first, 0, MAX_PAGE, "first")
    return {"limit": first + 1, "after": after}


def page_of(found: list[T], first: int, cursor: Callable[[T], str]) -> Page[T]:
    return Page(found[:first], len(found) > first, cursor)


def cursor_of(kind: str, key: str, id: str) -> str:
    return base64.urlsafe_b64encode(json.dumps([kind, key, id]).encode()).decode()


def position_in(
    kind: str, cursor: str | None, read_key: Callable[[str], object] = str
) -> list[object] | None:
    if cursor is None:
        return None
    check_text(cursor, "after")
    try:
        match json.loads(base64.urlsafe_b64decode(cursor)):
            case [found, str(key), str(id)] if found == kind and (key + id).encode():
                return [read_key(key), id]
    except (ValueError, RecursionError):
        pass
    raise InvalidInputError("is not a cursor from this list.", "after")


class _Identified(Protocol):
    @property
    def id(self) -> str: ...


Listed = TypeVar("Listed", bound=_Identified)


@dataclass(frozen=True)
class Listing(Generic[Listed]):
    """A paged list, selected by the query `lists.NAME`. `start` is an id before its first item."""

    database: Database
    name: str
    choice: dict[str, Any]
    convert: Callable[[Row], Listed]
    start: str

    @retry_torn_reads
    async def page(self, first: int, after: str | None) -> Page[Listed]:
        position = position_in(self.convert.__qualname__, after)
        paging = page_parameters(first, None) | {"after": position[1] if position else self.start}
        rows = await self.database.read(f"lists.{self.name}_page", **self.choice, **paging)
        found = [self.convert(row["node"]) for row in rows]
        return page_of(found, first, lambda each: cursor_of(self.convert.__qualname__, "", each.id))

    async def count(self) -> int:
        query = f"lists.{self.name}_count"
        (row,) = await self.database.read(query, after=self.start, **self.choice)
        return int(row["count"])
