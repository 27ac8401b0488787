"""Schedules, triggers and reminders."""

from datetime import datetime
from typing import Any

from graphsvc.client.calls import Call, Scoped, field, operation, page
from graphsvc.client.inputs import Overlap, Signature, TriggerType
from graphsvc.client.replies import Page, Schedule, Trigger
from graphsvc.shared.errors import InvalidInputError


class TriggerOperations(Scoped):
    @operation
    def parse_schedule(
        self,
        text: str,
        timezone: str | None = None,
        *,
        now: datetime | None = None,
        use_model: bool = True,
        count: int = 5,
    ) -> Call[Schedule]:
        """How the text is read, with its next `count` times."""
        return field(
            "query parseSchedule",
            Schedule,
            text=("String!", text),
            timezone=("String", timezone),
            now=("DateTime", now),
            useModel=("Boolean!", use_model),
        ).selecting("next", f"next(count: {count:d})")

    @operation
    def create_trigger(
        self,
        workflow_id: str,
        schedule: str | None = None,
        *,
        type: TriggerType = "SCHEDULE",
        timezone: str | None = None,
        event: str | None = None,
        input: Any = None,
        name: str | None = None,
        secret: str | None = None,
        signature: Signature = "STANDARD",
        enabled: bool = True,
        overlap: Overlap = "ALLOW",
        user_from: str | None = None,
    ) -> Call[Trigger]:
        """It is the scope's user's, if the scope has one."""
        trigger = {
            "workflowId": workflow_id,
            "type": type,
            "schedule": schedule,
            "timezone": timezone,
            "event": event,
            "input": input,
            "name": name,
            "secret": secret,
            "signature": signature,
            "enabled": enabled,
            "overlap": overlap,
            "userFrom": user_from,
            "userId": self.scope.get("user_id"),
        }
        return field("mutation createTrigger", Trigger, trigger=("TriggerInput!", trigger))

    @operation
    def remind(
        self,
        text: str,
        schedule: str,
        *,
        timezone: str | None = None,
        idempotency_key: str | None = None,
    ) -> Call[Trigger]:
        """Notify the scope's user, as in `remind("Call the vet", "in 20 minutes")`."""
        if self.scope.get("user_id") is None:
            raise InvalidInputError("is needed, since a reminder is one user's.", "user_id")
        return field(
            "mutation remind",
            Trigger,
            userId=("String!", self.scope["user_id"]),
            agentId=("String", self.scope.get("agent_id")),
            text=("String!", text),
            schedule=("String!", schedule),
            timezone=("String", timezone),
            idempotencyKey=("String", idempotency_key),
        ).idempotent(idempotency_key is not None)

    @operation
    def trigger(self, id: str) -> Call[Trigger | None]:
        return field("query trigger", Trigger | None, id=("ID!", id))

    @operation
    def triggers(
        self,
        *,
        workflow_id: str | None = None,
        type: TriggerType | None = None,
        enabled: bool | None = None,
        include_spent: bool = False,
        first: int = 50,
        after: str | None = None,
        count: bool = False,
    ) -> Call[Page[Trigger]]:
        """Of the scope's user and agent, oldest first."""
        choice = {
            "userId": ("String", self.scope.get("user_id")),
            "agentId": ("String", self.scope.get("agent_id")),
            "workflowId": ("ID", workflow_id),
            "type": ("TriggerType", type),
            "enabled": ("Boolean", enabled),
            "includeSpent": ("Boolean!", include_spent),
        }
        return page("triggers", Trigger, first, after, count, **choice)

    @operation
    def update_trigger(
        self,
        id: str,
        schedule: str | None = None,
        *,
        timezone: str | None = None,
        enabled: bool | None = None,
        name: str | None = None,
        event: str | None = None,
        input: Any = ...,
        overlap: Overlap | None = None,
        user_from: str | None = None,
    ) -> Call[Trigger]:
        """What is not given stays as it was. None clears the input, and "" `user_from`."""
        return field(
            "mutation updateTrigger",
            Trigger,
            id=("ID!", id),
            schedule=("String", schedule),
            timezone=("String", timezone),
            enabled=("Boolean", enabled),
            name=("String", name),
            event=("String", event),
            overlap=("Overlap", overlap),
            userFrom=("String", user_from),
            **({} if input is ... else {"input": ("JSON", input)}),
        )

    @operation
    def rotate_trigger_secret(self, id: str, secret: str | None = None) -> Call[Trigger]:
        """To this one, or to a new one that only the reply has."""
        given = {"id": ("ID!", id), "secret": ("String", secret)}
        return field("mutation rotateTriggerSecret", Trigger, **given)

    @operation
    def delete_trigger(self, id: str) -> Call[bool]:
        return field("mutation deleteTrigger", bool, id=("ID!", id))
