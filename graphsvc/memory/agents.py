"""Saved agents."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from graphsvc.memory.key_scope import UNRESTRICTED, KeyScope
from graphsvc.shared.limits import MAX_INT, check_id, check_ids, check_range, check_text
from graphsvc.store import models
from graphsvc.store.database import Database, Row
from graphsvc.store.mapping import Projection, to_row

_PROJECTION = Projection(models.Agent)


@dataclass(frozen=True, kw_only=True)
class Agent:
    id: str
    name: str
    description: str | None = None
    system_prompt: str | None = None
    tools: Sequence[str] | None = None
    model: str | None = None
    context_window: int | None = None

    @classmethod
    def of(cls, node: Row) -> "Agent":
        values = _PROJECTION.read(node)
        id = values.pop("uid")
        return cls(id=id, name=values.pop("name", id), **values)


@dataclass(frozen=True)
class AgentRepository:
    database: Database

    async def save(self, agent: Agent) -> Agent:
        """Replaces the agent's whole definition."""
        for name in ("id", "name", "model"):
            check_id(getattr(agent, name), f"agent.{name}")
        check_text(agent.description, "agent.description", may_be_empty=True)
        check_text(agent.system_prompt, "agent.systemPrompt", may_be_empty=True)
        check_ids(agent.tools or (), "agent.tools")
        if agent.context_window is not None:
            check_range(agent.context_window, 1, MAX_INT, "agent.contextWindow")
        node = to_row(models.Agent, uid=agent.id, **asdict(agent))
        (row,) = await self.database.write("write.save_agent", agent=node)
        return Agent.of(row["agent"])

    async def find(self, id: str, key_scope: KeyScope = UNRESTRICTED) -> Agent:
        """An agent that was never saved, or is outside the key's scope, has only its id as name."""
        rows = await self.database.read("lists.agents", ids=[id], keyScope=key_scope.ids)
        return Agent.of(rows[0]["node"]) if rows else Agent(id=id, name=id)

    async def delete(self, id: str) -> None:
        """With its patterns. Its memories and workflows must have been deleted."""
        await self.database.write("forget.agent", id=id)
