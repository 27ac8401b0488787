"""An agent's system block for one turn."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from graphsvc.memory.agents import Agent, AgentRepository
from graphsvc.memory.context.block import Block
from graphsvc.memory.context.recall import Recall
from graphsvc.memory.inputs import NOTHING_HELD, Budget, Held
from graphsvc.memory.retrieval.request import SearchRequest
from graphsvc.shared.limits import check_ids, check_text


class SectionName(Enum):
    IDENTITY = "IDENTITY"
    PERSONA = "PERSONA"
    PROFILE = "PROFILE"
    MEMORY = "MEMORY"
    SESSION = "SESSION"
    CAPABILITY = "CAPABILITY"


@dataclass(frozen=True, kw_only=True)
class Session:
    budget: str | None = None
    permissions: Sequence[str] | None = None
    accounts: Sequence[str] | None = None

    def __post_init__(self) -> None:
        check_text(self.budget, "session.budget", may_be_empty=True)
        check_ids(self.permissions or (), "session.permissions")
        check_ids(self.accounts or (), "session.accounts")


@dataclass(frozen=True)
class Prompt:
    sections: dict[SectionName, str]
    block: Block

    @property
    def text(self) -> str:
        return "\n\n".join(self.sections.values())


@dataclass(frozen=True)
class PromptBuilder:
    recall: Recall
    agents: AgentRepository

    async def build(
        self, request: SearchRequest, budget: Budget, session: Session, held: Held = NOTHING_HELD
    ) -> Prompt:
        block, agent = await asyncio.gather(
            self.recall.context(request, budget, held), self._agent(request)
        )
        return Prompt(sections(agent, block, session), block)

    async def _agent(self, request: SearchRequest) -> Agent | None:
        id = request.scope.agent_id
        return await self.agents.find(id, request.key_scope) if id else None


def sections(agent: Agent | None, block: Block, session: Session) -> dict[SectionName, str]:
    """The sections that have something to say. Only the persona may span lines of its own."""
    tools = ", ".join(agent.tools or ()) if agent else ""
    identity = (
        f"You are {agent.name}. {agent.description or ''}" if agent else "You are an AI agent."
    )
    facts = {
        "Budget": (session.budget or "").strip(),
        "Permissions": ", ".join(session.permissions or ()),
        "Accounts": ", ".join(session.accounts or ()),
    }
    texts = {
        SectionName.IDENTITY: _one_line(identity),
        SectionName.PERSONA: (agent.system_prompt or "").strip() if agent else "",
        SectionName.PROFILE: block.profile.text,
        SectionName.MEMORY: block.text,
        SectionName.SESSION: "\n".join(
            _one_line(f"{label}: {value}") for label, value in facts.items() if value
        ),
        SectionName.CAPABILITY: _one_line(
            f"You can use these tools: {tools}." if tools else "You have no tools."
        ),
    }
    return {name: text for name, text in texts.items() if text}


def _one_line(text: str) -> str:
    return " ".join(text.split())
