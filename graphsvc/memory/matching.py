"""Lists the memories that callers stored, by conditions on their ids, times, text and metadata."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from graphsvc.memory.key_scope import UNRESTRICTED, KeyScope
from graphsvc.memory.records import Memory
from graphsvc.memory.scope import ID_NAMES, Scope
from graphsvc.runtime import clock
from graphsvc.store.database import Database, Row
from graphsvc.store.read_retry import require_whole, retry_torn_reads
from graphsvc.store.values import native_time

# The workflow id of what has only a run's id, since every scope needs an owner.
NO_OWNER = "mem0-runs"
_OWNERS = "userId", "agentId", "workflowId"


@dataclass(frozen=True)
class Condition:
    """matching.holds has the operators. The ids are those that a memory was recorded under."""

    field: str
    operator: str
    value: Any = None
    is_negated: bool = False


# All of a clause's conditions must hold, and any one of a list of clauses.
Clause = list[Condition]


class Match(NamedTuple):
    memory: Memory
    recorded_in: Scope
    updated_at: datetime

    @classmethod
    def of(cls, row: Row) -> "Match":
        require_whole(row["updatedAt"], row["scope"].get("key"))
        return cls(Memory.of(row["memory"]), Scope.of(row["scope"]), native_time(row["updatedAt"]))


@dataclass(frozen=True)
class MemoryMatcher:
    database: Database
    key_scope: KeyScope = UNRESTRICTED

    @retry_torn_reads
    async def page(
        self, clauses: Sequence[Clause], skip: int, limit: int
    ) -> tuple[int, list[Match]]:
        """How many there are in all, and some of them, newest first."""
        (row,) = await self._read("matching.page", **self._choice(clauses), skip=skip, limit=limit)
        found = await self.by_id(row["ids"])
        return row["count"], [found[id] for id in row["ids"] if id in found]

    @retry_torn_reads
    async def ids(
        self, clauses: Sequence[Clause], limit: int, *, only_own: bool = False
    ) -> list[tuple[str, Scope]]:
        """Each with its owner's scope. With `only_own`, none that the key can only read."""
        choice = self._choice(clauses) | {"limit": limit, "onlyOwn": only_own}
        rows = await self._read("matching.ids", **choice)
        require_whole(*(row["scope"].get("key") for row in rows))
        return [(id, _owner(row["scope"])) for row in rows for id in row["ids"]]

    @retry_torn_reads
    async def by_id(self, ids: Sequence[str]) -> dict[str, Match]:
        found = map(Match.of, await self._read("matching.by_id", ids=ids))
        return {each.memory.id: each for each in found}

    async def owners(self, names: Sequence[str]) -> list[tuple[str, str, int]]:
        """The name and the value of each such id that has memories, and their count."""
        rows = await self._read("matching.owners", **self._choice([[]]), names=names)
        return [(row["name"], row["id"], row["count"]) for row in rows]

    def user_named_by(self, clauses: Sequence[Clause]) -> Scope | None:
        """The scope whose memories they match, if they name one user and at most one agent."""
        named = {
            each.field: each.value[0]
            for each in (clauses[0] if len(clauses) == 1 else ())
            if each.field in ("userId", "agentId")
            and (each.operator, each.is_negated) == ("in", False)
            and len(each.value) == 1
        }
        if "userId" not in named or len(named) < len(clauses[0]):
            return None
        return Scope.of(named | {"haiId": self.key_scope.ids.get("haiId")})

    def _choice(self, clauses: Sequence[Clause]) -> dict[str, Any]:
        """Every scope is read only if an alternative names no owner, and nor does the key."""
        anchors: dict[str, list[str]] = {name: [] for name in _OWNERS}
        own = [Condition(name, "in", [id]) for name, id in self.key_scope.ids.items()]
        scans = False
        for clause in clauses:
            named = [e for e in (*clause, *own) if e.operator == "in" and not e.is_negated]
            anchor = next((e for name in _OWNERS for e in named if e.field == name), None)
            scans |= anchor is None
            anchors[anchor.field if anchor else "userId"] += anchor.value if anchor else []
        rows = [[vars(each) | {"isOfScope": each.field in ID_NAMES} for each in e] for e in clauses]
        return {"choice": {"anchors": anchors, "scans": scans, "clauses": rows}}

    async def _read(self, query: str, **parameters: Any) -> Sequence[Row]:
        shared = {"now": clock.now(), "keyScope": self.key_scope.ids, "noOwner": NO_OWNER}
        return await self.database.read(query, **shared, **parameters)


def _owner(scope: Row) -> Scope:
    name = next(each for each in _OWNERS if scope.get(each))
    return Scope.of({name: scope[name], "haiId": scope.get("haiId")})
