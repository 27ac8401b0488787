"""Saved agents."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from graphsvc.limits import MAX_INT, check_id, check_range, check_text
from graphsvc.memory.inputs import check_ids
from graphsvc.memory.key_scope import UNBOUNDED, Bounds
from graphsvc.store import models
from graphsvc.store.database import Database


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
    def of(cls, node: Any) -> "Agent":
        values = models.Agent.inflate(node).__properties__
        return cls(
            id=values["uid"],
            name=values["name"] or values["uid"],
            **{key: values[key] for key in _OPTIONAL},
        )


_OPTIONAL = ("description", "system_prompt", "tools", "model", "context_window")


async def save_agent(database: Database, agent: Agent) -> Agent:
    """Replaces the agent's whole definition."""
    for name in ("id", "name", "model"):
        check_id(getattr(agent, name), f"agent.{name}")
    check_text(agent.description, "agent.description", may_be_empty=True)
    check_text(agent.system_prompt, "agent.systemPrompt", may_be_empty=True)
    check_ids(agent.tools or (), "agent.tools")
    if agent.context_window is not None:
        check_range(agent.context_window, 1, MAX_INT, "agent.contextWindow")
    node = models.row(models.Agent, uid=agent.id, **asdict(agent))
    (row,) = await database.write("write.save_agent", agent=node)
    return Agent.of(row["agent"])


async def find_agent(
    database: Database, id: str | None, bounds: Bounds = UNBOUNDED
) -> Agent | None:
    """The saved agent, or one named for its id if it was never saved or is out of bounds."""
    if id is None:
        return None
    rows = await database.read("lists.agents", ids=[id], bounds=bounds.ids)
    return Agent.of(rows[0]["node"]) if rows else Agent(id=id, name=id)
