"""What an API key may access. `parts.readable` and `lists.in_key_scope` say the same in Cypher."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from graphsvc.memory.scope import Reach, Scope

Ids = Mapping[str, Any]

_SHORT_LIVED = "threadId", "runId"


@dataclass(frozen=True)
class KeyScope:
    """`ids` have the API's names. With none, the key may access everything."""

    ids: dict[str, str] = field(default_factory=dict)

    def allows(self, ids: Ids) -> bool:
        """Whether something with these ids may be read and written."""
        return all(ids.get(name) == value for name, value in self.ids.items())

    def can_read_shared(self, ids: Ids) -> bool:
        """Whether these are the ids of what the key's group or agent shares, which it only reads.

        What a workflow's runs with no user remember is only for a key that names the workflow.
        """
        own = self.ids
        if any(map(ids.get, ("userId", *_SHORT_LIVED))) or ids.get("haiId") != own.get("haiId"):
            return False
        agent, workflow, group = map(ids.get, ("agentId", "workflowId", "groupId"))
        if group:
            return group == own.get("groupId") and all(
                id in (None, own.get(name, id))
                for name, id in (("agentId", agent), ("workflowId", workflow))
            )
        return (
            bool(agent)
            and agent == own.get("agentId")
            and workflow in (None, own.get("workflowId"))
        )

    def may_name(self, ids: Ids) -> bool:
        """A user's key cannot join a group by naming it."""
        return not (self.names_user and ids.get("groupId") not in (None, self.ids.get("groupId")))

    @property
    def for_runs(self) -> "KeyScope":
        """The scope for runs and triggers, which are a user's own whatever their group."""
        ids = {name: id for name, id in self.ids.items() if name != "groupId"}
        return KeyScope(ids) if self.names_user else self

    @property
    def names_user(self) -> bool:
        return "userId" in self.ids

    @property
    def names_thread_or_run(self) -> bool:
        """Turns and lessons do not carry a thread's or run's id, so no index can apply one."""
        return any(name in self.ids for name in _SHORT_LIVED)

    @property
    def for_definitions(self) -> "KeyScope":
        """The scope for reading workflows: those that the key names, or whose agent it names."""
        named = {name: id for name, id in self.ids.items() if name in ("agentId", "workflowId")}
        return KeyScope(named) if named else self

    def visible_keys(self, scope: Scope) -> list[str]:
        """The scope's cascade, without the levels that the key cannot read."""
        if not self.ids:
            return scope.visible_keys
        lasting = KeyScope({name: id for name, id in self.ids.items() if name not in _SHORT_LIVED})
        return [
            key
            for key, ids in scope.cascade.items()
            if lasting.allows(ids) or self.can_read_shared(ids)
        ]

    def reached(self, scope: Scope, reach: Reach) -> dict[str, Any]:
        """The parameters of parts.reached."""
        return {
            "within": None if reach is Reach.CASCADE else scope.within(),
            "cascade": [] if reach is Reach.WITHIN else self.visible_keys(scope),
        }

    def shared_keys(self, scope: Scope) -> list[str]:
        """The levels of the scope's cascade that the key can read, and that are not its own."""
        return [key for key, ids in scope.cascade.items() if self.can_read_shared(ids)]


UNRESTRICTED = KeyScope()
