"""A read takes no locks, so a node that is deleted under it comes back with properties missing."""

import logging
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from graphsvc.errors import InvalidInputError

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

REREADS = 2
# What making a record of such a row raises. A scope with no ids is the last.
_TORN = AttributeError, KeyError, TypeError, ValueError, InvalidInputError


def rereading(read: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, Coroutine[Any, Any, T]]:
    """The next read will not find that node. Any other fault comes again, and is then raised."""

    @wraps(read)
    async def again(*arguments: P.args, **named: P.kwargs) -> T:
        for _ in range(REREADS):
            try:
                return await read(*arguments, **named)
            except _TORN:
                log.debug("Reading again", exc_info=True)
        return await read(*arguments, **named)

    return again
