"""Reminders: a user's triggers, on a workflow that is made for their agent on first use."""

from contextlib import suppress
from dataclasses import dataclass

from graphsvc.errors import AmbiguousScheduleError, InvalidScheduleError
from graphsvc.limits import check_id, check_text
from graphsvc.memory.key_scope import KeyScope
from graphsvc.workflows.definitions import WorkflowService
from graphsvc.workflows.records import Action, ActionType, Step, Workflow, reminders_workflow_id
from graphsvc.workflows.triggers.records import REMINDERS_AGENT, Trigger, TriggerType
from graphsvc.workflows.triggers.service import TriggerService

NAME_CHARS = 200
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
        key_scope: KeyScope,
    ) -> Trigger:
        check_id(user_id, "userId")
        check_id(agent_id, "agentId")
        check_text(text, "text")
        schedule = await self._as_one_off(schedule, timezone)
        agent_id = agent_id or REMINDERS_AGENT
        workflow = Workflow(
            id=reminders_workflow_id(agent_id),
            name="Reminders",
            agent_id=agent_id,
            steps=REMINDER_STEPS,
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
        }
        return await self.triggers.create(workflow.id, TriggerType.SCHEDULE, changes, key_scope, "")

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
