"""A read takes no locks, so a node that is deleted under it comes back with properties missing."""

from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from graphsvc.errors import InvalidInputError

P = ParamSpec("P")
T = TypeVar("T")

REREADS = 2


class TornRowError(Exception):
    """A row lacks something that every node of its kind has."""


def require_whole(*values: object) -> None:
    if None in values:
        raise TornRowError


def whole(tuples: list[Any]) -> list[Any]:
    require_whole(*(value for each in tuples for value in each))
    return tuples


@contextmanager
def from_rows() -> Iterator[None]:
    """Around the making of records, and nothing else. A scope with no ids is invalid input."""
    try:
        yield
    except (AttributeError, KeyError, TypeError, ValueError, InvalidInputError) as error:
        raise TornRowError from error


def rereading(read: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, Coroutine[Any, Any, T]]:
    """The next read will not find the node whose row was torn."""

    @wraps(read)
    async def again(*arguments: P.args, **named: P.kwargs) -> T:
        for _ in range(REREADS):
            with suppress(TornRowError):
                return await read(*arguments, **named)
        return await read(*arguments, **named)

    return again
