"""Retries a read that a concurrent delete has torn.

A read takes no locks, so a node that is deleted during it comes back with properties missing.
"""

from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

RETRIES = 2


class TornRowError(Exception):
    """A row lacks a property that every node of its kind has. Only explicit checks raise it."""


def require_whole(*values: object) -> None:
    if None in values:
        raise TornRowError


def whole(tuples: list[Any]) -> list[Any]:
    require_whole(*(value for each in tuples for value in each))
    return tuples


def retry_torn_reads(
    read: Callable[P, Coroutine[Any, Any, T]],
) -> Callable[P, Coroutine[Any, Any, T]]:
    """Repeat a read that met a torn row. The next one will not find the deleted node."""

    @wraps(read)
    async def again(*arguments: P.args, **named: P.kwargs) -> T:
        for _ in range(RETRIES):
            with suppress(TornRowError):
                return await read(*arguments, **named)
        return await read(*arguments, **named)

    return again
