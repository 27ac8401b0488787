"""Reminders: a user's triggers, on a workflow that is made for their agent on first use."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from graphsvc.memory.hashes import digest, text_key
from graphsvc.memory.key_scope import KeyScope
from graphsvc.shared.errors import AmbiguousScheduleError, InvalidScheduleError
from graphsvc.shared.limits import check_id, check_text
from graphsvc.workflows.definitions import WorkflowService
from graphsvc.workflows.records import (
    Action,
    ActionType,
    Step,
    UserRight,
    Workflow,
    reminders_workflow_id,
)
from graphsvc.workflows.triggers.records import REMINDERS_AGENT, Trigger, TriggerType
from graphsvc.workflows.triggers.service import TriggerService

NAME_CHARS = 200
# "In 20 minutes", said again within this time, means the same moment.
SAID_AGAIN = timedelta(minutes=1)
REMINDER_STEPS = [Step("remind", Action(type=ActionType.NOTIFY, text="{{input.text}}"))]


@dataclass(frozen=True)
class ReminderService:
    definitions: WorkflowService
    triggers: TriggerService

    async def remind(
        self,
        user_id: str,
        agent_id: str | None,
        text: str,
        schedule: str,
        timezone: str | None,
        idempotency_key: str | None,
        key_scope: KeyScope,
        key_id: str,
    ) -> Trigger:
        """One that is set already is given back, and no second is made."""
        check_id(user_id, "userId")
        check_id(agent_id, "agentId")
        check_text(text, "text")
        check_id(idempotency_key, "idempotencyKey")
        schedule = await self._as_one_off(schedule, timezone)
        agent_id = agent_id or REMINDERS_AGENT
        workflow = Workflow(
            id=reminders_workflow_id(agent_id),
            name="Reminders",
            agent_id=agent_id,
            steps=REMINDER_STEPS,
            user_may=frozenset([UserRight.START, UserRight.SCHEDULE]),
        )
        await self.definitions.add(workflow)
        name = " ".join(text.split())
        changes = {
            "user_id": user_id,
            "name": name if len(name) <= NAME_CHARS else f"{name[: NAME_CHARS - 1]}…",
            "input": {"text": text},
            "schedule": schedule,
            "timezone": timezone,
            "enabled": True,
            "key_id": key_id,
            "dedup_key": idempotency_key and digest(idempotency_key),
        }
        return await self.triggers.create(
            workflow.id, TriggerType.SCHEDULE, changes, key_scope, "", _is_same
        )

    async def _as_one_off(self, schedule: str, timezone: str | None) -> str:
        """For a trigger, "at 7am" could be daily. For a reminder, it is the next such time."""
        with suppress(InvalidScheduleError):
            try:
                await self.triggers.parse_schedule(schedule, timezone, None, use_model=False)
            except AmbiguousScheduleError:
                once = f"once {schedule}"
                await self.triggers.parse_schedule(once, timezone, None, use_model=False)
                return once
        return schedule


def _is_same(older: Trigger, new: Trigger) -> bool:
    if new.dedup_key and new.dedup_key == older.dedup_key:
        return True
    text = older.input.get("text") if isinstance(older.input, dict) else None
    if not (older.next_fire_at and older.parsed and new.parsed and isinstance(text, str)):
        return False
    first, second = older.parsed.schedule, new.parsed.schedule
    is_said_again = older.text == new.text and new.parsed.at - older.parsed.at <= SAID_AGAIN
    return (text_key(text), first.timezone) == (text_key(new.input["text"]), second.timezone) and (
        is_said_again
        or (first.rules, first.starts, first.ends) == (second.rules, second.starts, second.ends)
    )
