"""Does one action, for a step or for a hook."""

import logging
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from graphsvc.errors import GraphsvcError
from graphsvc.language.models.usage import Meter
from graphsvc.logs import log_internal
from graphsvc.memory.inputs import NewMemory
from graphsvc.memory.write.writer import Writer
from graphsvc.store import models, workflow_models
from graphsvc.store.database import Database
from graphsvc.workflows.actions.agent_turn import AgentTurns
from graphsvc.workflows.actions.templates import Facts, fill, fill_url
from graphsvc.workflows.actions.validation import Action, ActionError, ActionType
from graphsvc.workflows.actions.webhooks import Webhooks
from graphsvc.workflows.records import HookEvent, Run, new_id, now_ms

action_log = logging.getLogger("graphsvc.actions")


@dataclass(frozen=True)
class Occasion:
    """A step, or a hook's `event`. `id` is the same each time that it is tried."""

    id: str
    run: Run
    facts: Facts
    at: datetime
    event: HookEvent | None = None
    meter: Meter = field(default_factory=Meter)


@dataclass(frozen=True)
class Performer:
    database: Database
    writer: Writer
    webhooks: Webhooks
    agents: AgentTurns

    async def perform(self, action: Action, occasion: Occasion) -> Any:
        """The action's output."""
        run, facts = occasion.run, {**occasion.facts, "event": occasion.event}
        text = fill(action.text or "", facts)
        if action.url:
            payload = {
                "type": f"hook.{occasion.event.lower()}" if occasion.event else "step",
                "timestamp": occasion.at.isoformat(),
                "data": facts | {"text": text or None},
            }
            url = fill_url(action.url, facts)
            return await self.webhooks.send(url, action.secret, occasion.id, payload)
        if not text.strip():
            raise ActionError("The text is empty once its placeholders are filled in.")
        if action.type == ActionType.AGENT:
            return await self.agents.take(
                run, action.agent_id, text, occasion.id, occasion.meter, in_step=not occasion.event
            )
        if action.type == ActionType.MEMORY:
            await self.writer.remember(run.scope.lasting, [NewMemory(text=text)])
        elif action.type == ActionType.NOTIFY:
            await self._notify(occasion, text)
        else:
            _log(occasion, text)
        return text

    async def _notify(self, occasion: Occasion, text: str) -> None:
        node = models.row(
            workflow_models.Notification,
            uid=occasion.id,
            run_id=occasion.run.id,
            text=text,
            at=datetime.now(UTC),
        )
        await self.database.write(
            "runs.notify", notification=node, update=new_id("upd"), now=now_ms()
        )


def described(error: Exception) -> str:
    """What a run or delivery says of a failure. Of an internal one, that is an id in the log."""
    if isinstance(error, GraphsvcError):
        return str(error)
    return f"Internal error {log_internal(error)}."


def _log(occasion: Occasion, text: str) -> None:
    fields = {
        "workflowId": occasion.run.workflow_id,
        "runId": occasion.run.id,
        "step": occasion.facts["step"]["name"],
        "event": occasion.event,
        "text": text,
    }
    action_log.info("Logged", extra={"fields": fields})
