"""Scopes: who sees a memory, and where a turn is kept."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import Enum
from functools import lru_cache
from itertools import product
from operator import attrgetter
from typing import Any

from propcache import cached_property

from graphsvc.memory.hashes import digest
from graphsvc.shared.errors import InvalidInputError
from graphsvc.shared.limits import check_id

ID_NAMES = ("userId", "agentId", "workflowId", "threadId", "runId", "haiId", "groupId")
ID_FIELDS = ("user_id", "agent_id", "workflow_id", "thread_id", "run_id", "hai_id", "group_id")
# Every scope has at least one of these.
OWNER_NAMES = ("userId", "agentId", "workflowId", "groupId")
LOCK_STRIPES = 1024


class Level(Enum):
    USER = "USER"
    GROUP = "GROUP"
    AGENT = "AGENT"
    RUN = "RUN"


class Reach(Enum):
    CASCADE = "CASCADE"
    WITHIN = "WITHIN"
    BOTH = "BOTH"


@dataclass(frozen=True)
class Scope:
    user_id: str | None = None
    agent_id: str | None = None
    workflow_id: str | None = None
    thread_id: str | None = None
    run_id: str | None = None
    hai_id: str | None = None
    group_id: str | None = None

    def __post_init__(self) -> None:
        for name, value in zip(ID_NAMES, self.values, strict=True):
            check_id(value, f"scope.{name}")
        if not self.owner:
            raise InvalidInputError(
                "needs at least one of userId, agentId, workflowId and groupId.", "scope"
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
        return _values_of(self)

    @property
    def ids(self) -> dict[str, str | None]:
        return dict(zip(ID_FIELDS, self.values, strict=True))

    @cached_property
    def key(self) -> str:
        return _key_of(self.values)

    @property
    def named(self) -> dict[str, str]:
        """The ids that it has, under the names of the API and the graph."""
        return {name: value for name, value in zip(ID_NAMES, self.values, strict=True) if value}

    @cached_property
    def cascade(self) -> dict[str, dict[str, str | None]]:
        """Every subset of these ids, in this partition, by its key."""
        choices = [
            (None, value) if value and name != "haiId" else (value,)
            for name, value in zip(ID_NAMES, self.values, strict=True)
        ]
        subsets = ((ids, dict(zip(ID_NAMES, ids, strict=True))) for ids in product(*choices))
        return {_key_of(ids): named for ids, named in subsets if any(map(named.get, OWNER_NAMES))}

    @property
    def visible_keys(self) -> list[str]:
        return list(self.cascade)

    @property
    def level(self) -> Level:
        if self.thread_id or self.run_id:
            return Level.RUN
        return Level.USER if self.user_id else Level.GROUP if self.group_id else Level.AGENT

    @cached_property
    def for_turns(self) -> "Scope":
        """A user's or a group's turns outlive their thread. Otherwise its id separates people."""
        return self.lasting if self.user_id or self.group_id else self

    @property
    def for_group(self) -> "Scope":
        """Where what its user shares is kept."""
        return replace(self.lasting, user_id=None)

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
        return self.user_id or self.group_id or self.agent_id or self.workflow_id or ""

    @property
    def stripe(self) -> int:
        """The lock stripe for writes. A user's scopes share one, as they share a User node."""
        return int(digest(self.user_id or self.key), 16) % LOCK_STRIPES

    def within(self, *, any_partition: bool = False) -> dict[str, Any]:
        """The `$within` of a query for all that was recorded under these ids."""
        indexed = {
            "byUser": self.user_id,
            "byGroup": self.group_id,
            "byWorkflow": self.workflow_id,
            "byAgent": self.agent_id,
        }
        narrowest = next(name for name, id in indexed.items() if id)
        return {"ids": self.named, "anyPartition": any_partition, narrowest: indexed[narrowest]}


def _key_of(values: tuple[str | None, ...]) -> str:
    """Keys are stored, and those from before there were groups have no place for one."""
    return digest(*values) if values[-1] else digest(*values[:-1])


_values_of: Callable[[Scope], tuple[str | None, ...]] = attrgetter(*ID_FIELDS)
# A result's memories mostly share one scope, which then need not be checked for each.
_stored_scope = lru_cache(maxsize=64)(Scope)
