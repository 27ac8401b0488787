"""What a caller asks of retrieval."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any

from propcache import cached_property

from graphsvc.memory.inputs import Filter
from graphsvc.memory.key_scope import UNRESTRICTED, KeyScope
from graphsvc.memory.scope import Reach, Scope
from graphsvc.shared.limits import checked_time


@dataclass(frozen=True)
class SearchRequest:
    """`zone` is the asker's. Without it, "yesterday" goes by the offset of their latest turn.

    If it `finds_replaced`, notes that a change has superseded are candidates, and lead to that
    change.
    """

    scope: Scope
    text: str
    now: datetime
    filter: Filter
    reach: Reach = Reach.CASCADE
    key_scope: KeyScope = UNRESTRICTED
    zone: tzinfo | None = None
    finds_replaced: bool = False

    @property
    def uses_indexes(self) -> bool:
        """If not, memories are compared one by one: those that a `Narrowing` finds, or all."""
        return (
            self.reach is Reach.CASCADE
            and self.filter == Filter()
            and not self.key_scope.names_thread_or_run
        )

    @property
    def held_at(self) -> datetime:
        """The time at which a fact must have been true."""
        return checked_time(self.filter.as_of, "filter.asOf") or self.now

    @cached_property
    def reached(self) -> dict[str, Any]:
        """The parameters of parts.reached and parts.is_reached."""
        return self.key_scope.reached(self.scope, self.reach)

    @cached_property
    def visibility(self) -> dict[str, Any]:
        """The parameters of parts.filter."""
        return {
            "filter": self.filter.parameters(self.now),
            "threadKey": self.scope.thread_key,
            "now": self.now,
            "keyScope": self.key_scope.ids,
        }
