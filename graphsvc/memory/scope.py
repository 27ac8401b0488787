"""Scopes: who sees a memory, and where a turn is kept."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum
from functools import lru_cache
from itertools import product
from typing import Any

from propcache import cached_property

from graphsvc.errors import InvalidInputError
from graphsvc.limits import check_id
from graphsvc.memory.hashes import digest

ID_NAMES = ("userId", "agentId", "workflowId", "threadId", "runId", "haiId")
ID_FIELDS = ("user_id", "agent_id", "workflow_id", "thread_id", "run_id", "hai_id")
LOCK_STRIPES = 1024


class Level(Enum):
    USER = "USER"
    AGENT = "AGENT"
    RUN = "RUN"


class Reach(Enum):
    CASCADE = "CASCADE"
    WITHIN = "WITHIN"


@dataclass(frozen=True)
class Scope:
    user_id: str | None = None
    agent_id: str | None = None
    workflow_id: str | None = None
    thread_id: str | None = None
    run_id: str | None = None
    hai_id: str | None = None

    def __post_init__(self) -> None:
        for name, value in zip(ID_NAMES, self.values, strict=True):
            check_id(value, f"scope.{name}")
        if not any(self.values[:3]):
            raise InvalidInputError(
                "needs at least one of userId, agentId and workflowId.", "scope"
            )

    @classmethod
    def of(cls, properties: Mapping[str, Any]) -> "Scope":
        return _stored_scope(*map(properties.get, ID_NAMES))

    @classmethod
    def given(cls, ids: Mapping[str, str | None]) -> "Scope | None":
        """None if no id is given. An empty one is an error, and never means everything."""
        return cls.of(ids) if any(id is not None for id in ids.values()) else None

    @property
    def values(self) -> tuple[str | None, ...]:
        return (
            self.user_id, self.agent_id, self.workflow_id, self.thread_id, self.run_id, self.hai_id
        )  # fmt: skip

    @property
    def ids(self) -> dict[str, str | None]:
        return dict(zip(ID_FIELDS, self.values, strict=True))

    @cached_property
    def key(self) -> str:
        return digest(*self.values)

    @property
    def named(self) -> dict[str, str]:
        """The ids that it has, under the names of the API and the graph."""
        return {name: value for name, value in zip(ID_NAMES, self.values, strict=True) if value}

    @cached_property
    def cascade(self) -> dict[str, dict[str, str | None]]:
        """Every subset of these ids, in this partition, by its key."""
        choices = [(None, value) if value else (None,) for value in self.values[:-1]]
        subsets = [(*ids, self.hai_id) for ids in product(*choices) if any(ids[:3])]
        return {digest(*ids): dict(zip(ID_NAMES, ids, strict=True)) for ids in subsets}

    @property
    def visible_keys(self) -> list[str]:
        return list(self.cascade)

    @property
    def level(self) -> Level:
        if self.thread_id or self.run_id:
            return Level.RUN
        return Level.USER if self.user_id else Level.AGENT

    @cached_property
    def for_turns(self) -> "Scope":
        """A user's turns outlive their thread. With no user, its id separates people."""
        return self.lasting if self.user_id else self

    @property
    def lasting(self) -> "Scope":
        return replace(self, thread_id=None, run_id=None)

    @property
    def thread_name(self) -> str | None:
        return self.thread_id or self.run_id

    @cached_property
    def thread_key(self) -> str:
        """All turns of a thread carry the same ids, so whoever sees one sees its neighbours."""
        return digest(self.for_turns.key, self.thread_name)

    @property
    def owner(self) -> str:
        """Whose share of the CPU its writes take."""
        return self.user_id or self.agent_id or self.workflow_id or ""

    @property
    def stripe(self) -> int:
        """The lock stripe for writes. A user's scopes share one, as they share a User node."""
        return int(digest(self.user_id or self.key), 16) % LOCK_STRIPES

    def within(self, *, any_partition: bool = False) -> dict[str, Any]:
        """The `$within` of a query for all that was recorded under these ids."""
        return {
            "ids": self.named,
            "anyPartition": any_partition,
            "byUser": self.user_id,
            "byWorkflow": None if self.user_id else self.workflow_id,
            "byAgent": None if self.user_id or self.workflow_id else self.agent_id,
        }


# A result's memories mostly share one scope, which then need not be checked for each.
_stored_scope = lru_cache(maxsize=64)(Scope)
