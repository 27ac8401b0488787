"""What a key with a scope can reach. `parts.reached` and `lists.held` say the same in Cypher."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from graphsvc.memory.scope import Scope

Ids = Mapping[str, Any]

_SHORT_LIVED = "threadId", "runId"


@dataclass(frozen=True)
class KeyScope:
    """`ids` have the API's names. With none, everything is reached."""

    ids: dict[str, str] = field(default_factory=dict)

    def allows(self, ids: Ids) -> bool:
        """Whether what has these ids may be read and written."""
        return all(ids.get(name) == value for name, value in self.ids.items())

    def can_read_shared(self, ids: Ids) -> bool:
        """Whether they are those of the named agent's shared memory, which may only be read."""
        own = self.ids
        return (
            "agentId" in own
            and (ids.get("agentId"), ids.get("haiId")) == (own["agentId"], own.get("haiId"))
            and not any(map(ids.get, ("userId", *_SHORT_LIVED)))
            and len({ids.get("workflowId"), own.get("workflowId")} - {None}) < 2
        )

    @property
    def names_thread_or_run(self) -> bool:
        """Turns and lessons do not carry a thread's or run's id, so no index can apply one."""
        return any(name in self.ids for name in _SHORT_LIVED)

    @property
    def for_definitions(self) -> "KeyScope":
        """A key knows of the workflows that it names, or whose agent it names."""
        named = {name: id for name, id in self.ids.items() if name in ("agentId", "workflowId")}
        return KeyScope(named) if named else self

    def visible_keys(self, scope: Scope) -> list[str]:
        """The scope's cascade, less the levels of which nothing is reached."""
        if not self.ids:
            return scope.visible_keys
        lasting = KeyScope({name: id for name, id in self.ids.items() if name not in _SHORT_LIVED})
        return [
            key
            for key, ids in scope.cascade.items()
            if lasting.allows(ids) or self.can_read_shared(ids)
        ]


UNRESTRICTED = KeyScope()
