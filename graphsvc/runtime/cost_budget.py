"""The cost budget of one request, which is charged for each row read and each field resolved."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable

from graphsvc.shared.errors import LimitExceededError
from graphsvc.shared.limits import CHARS_PER_VALUE, MAX_VALUES, VALUES_PER_LOAD

# So that one request's nested lists cannot take every connection.
MAX_CONCURRENT_READS = 4


class CostBudget:
    """`abort` cancels the request once the budget is spent. Failing each field takes seconds."""

    def __init__(self) -> None:
        self.abort: Callable[[], None] | None = None
        self.concurrency = asyncio.Semaphore(MAX_CONCURRENT_READS)
        self.spent = 0

    def spend(self, value: object) -> None:
        is_loaded = isinstance(value, Awaitable)
        self.spent += VALUES_PER_LOAD if is_loaded else 1 + _chars(value) // CHARS_PER_VALUE

    def check(self) -> None:
        if self.spent > MAX_VALUES:
            if abort := self.abort:
                self.abort = None
                abort()
            raise LimitExceededError(
                f"The request's cost is over the limit of {MAX_VALUES} values. "
                "Ask for smaller pages, or fewer nested lists."
            )


def _chars(value: object) -> int:
    """Its approximate length as JSON. The driver's records and nodes have `values`, like a dict."""
    if isinstance(value, str):
        return len(value)
    if isinstance(value, list):
        members: Iterable[object] = value
    elif callable(values := getattr(value, "values", None)):
        members = values()
    else:
        return 0
    return sum(_chars(each) + 20 for each in members)
