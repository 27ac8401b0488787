"""What one request may cost, counted as rows are read and as its reply is made."""

import asyncio
from collections.abc import Iterable

from graphsvc.errors import LimitExceededError
from graphsvc.limits import CHARS_A_VALUE, MAX_VALUES

# So that one request's nested lists cannot take every connection.
AT_ONCE = 4


class Allowance:
    def __init__(self) -> None:
        self.turns = asyncio.Semaphore(AT_ONCE)
        self.spent = 0

    def spend(self, value: object) -> None:
        self.spent += 1 + _chars(value) // CHARS_A_VALUE

    def check(self) -> None:
        if self.spent > MAX_VALUES:
            raise LimitExceededError(
                f"The request's cost is over the limit of {MAX_VALUES} values. "
                "Ask for smaller pages, or fewer nested lists."
            )


def _chars(value: object) -> int:
    """About its length as JSON. The driver's records and nodes have `values`, as a dict has."""
    if isinstance(value, str):
        return len(value)
    if isinstance(value, list):
        members: Iterable[object] = value
    elif callable(values := getattr(value, "values", None)):
        members = values()
    else:
        return 0
    return sum(_chars(each) + 20 for each in members)
