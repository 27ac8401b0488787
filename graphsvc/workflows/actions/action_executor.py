"""Executes one action, for a step or for a hook."""

import logging
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, assert_never

from graphsvc.language.models.usage import UsageMeter
from graphsvc.memory.records import NewMemory
from graphsvc.memory.write.writer import MemoryWriter
from graphsvc.observability.logs import log_internal
from graphsvc.runtime import clock
from graphsvc.shared.errors import ActionError, GraphsvcError
from graphsvc.store import workflow_models
from graphsvc.store.database import Database
from graphsvc.store.mapping import to_row
from graphsvc.workflows.actions.agent_turn import AgentTurnExecutor
from graphsvc.workflows.actions.requests import build_request
from graphsvc.workflows.actions.templates import TemplateVariables, fill
from graphsvc.workflows.actions.webhooks import WebhookSender
from graphsvc.workflows.records import Action, ActionType, HookEvent, Run

action_log = logging.getLogger("graphsvc.actions")


@dataclass(frozen=True)
class ActionContext:
    """What an action runs for: a step, or a hook's `event`. `id` is the same for each retry."""

    id: str
    run: Run
    variables: TemplateVariables
    at: datetime
    event: HookEvent | None = None
    meter: UsageMeter = field(default_factory=UsageMeter)

    @property
    def all_variables(self) -> dict[str, Any]:
        return {**self.variables, "event": self.event}


@dataclass(frozen=True)
class ActionExecutor:
    database: Database
    writer: MemoryWriter
    webhooks: WebhookSender
    agent_turns: AgentTurnExecutor
    catch_up_seconds: float

    async def execute(self, action: Action, context: ActionContext) -> Any:
        """Returns the action's output."""
        match action.type:
            case ActionType.WEBHOOK:
                return await self._call(action, context)
            case ActionType.AGENT:
                return await self._ask_agent(action.agent_id, _text(action, context), context)
            case ActionType.MEMORY:
                return await self._remember(_text(action, context), context)
            case ActionType.NOTIFY:
                return await self._notify(_text(action, context), context)
            case ActionType.LOG:
                return _log(_text(action, context), context)
            case ActionType.WAIT:
                raise AssertionError("A wait is a transition, which the runner makes itself.")
            case _:
                assert_never(action.type)

    async def _call(self, action: Action, context: ActionContext) -> Any:
        variables = context.all_variables
        payload = {
            "type": f"hook.{context.event.lower()}" if context.event else "step",
            "timestamp": context.at.isoformat(),
            "data": variables | {"text": fill(action.text or "", variables) or None},
        }
        return await self.webhooks.send(build_request(action, variables, payload), context.id)

    async def _ask_agent(self, agent_id: str | None, text: str, context: ActionContext) -> str:
        return await self.agent_turns.take(
            context.run, agent_id, text, context.id, context.meter, in_step=not context.event
        )

    async def _remember(self, text: str, context: ActionContext) -> str:
        await self.writer.remember(context.run.scope.lasting, [NewMemory(text=text)])
        return text

    async def _notify(self, text: str, context: ActionContext) -> str:
        now, slot = clock.now(), context.run.scheduled_for
        node = to_row(
            workflow_models.Notification,
            uid=context.id,
            run_id=context.run.id,
            text=text,
            at=now,
            late=slot is not None and (now - slot).total_seconds() > self.catch_up_seconds,
        )
        await self.database.write("inbox.add", notification=node)
        return text


def error_message(error: Exception) -> str:
    """What a run or delivery records of a failure. For an internal one, that is its log id."""
    if isinstance(error, GraphsvcError):
        return str(error)
    return f"Internal error {log_internal(error)}."


def _text(action: Action, context: ActionContext) -> str:
    if not (text := fill(action.text or "", context.all_variables)).strip():
        raise ActionError("The text is empty once its placeholders are filled in.")
    return text


def _log(text: str, context: ActionContext) -> str:
    fields = {
        "workflowId": context.run.workflow_id,
        "runId": context.run.id,
        "step": context.variables["step"]["name"],
        "event": context.event,
        "text": text,
    }
    action_log.info("Logged", extra={"fields": fields})
    return text
