"""A trigger as the service gives it back, made from the graph's row."""

import json
from dataclasses import dataclass, fields
from datetime import datetime
from enum import StrEnum
from typing import Any

from graphsvc.memory.key_scope import UNRESTRICTED, KeyScope
from graphsvc.memory.scope import Scope
from graphsvc.schedules.parser import ParsedSchedule
from graphsvc.schedules.rules import Schedule
from graphsvc.store import workflow_models
from graphsvc.store.database import Row
from graphsvc.store.mapping import complete_row
from graphsvc.store.read_retry import require_whole
from graphsvc.store.values import native_time, optional_time, time_of
from graphsvc.workflows.records import reminders_workflow_id

# The agent of the reminders that name none.
REMINDERS_AGENT = "reminders"


class TriggerType(StrEnum):
    SCHEDULE = "SCHEDULE"
    WEBHOOK = "WEBHOOK"
    EVENT = "EVENT"
    MANUAL = "MANUAL"


class Signature(StrEnum):
    STANDARD = "STANDARD"
    GITHUB = "GITHUB"
    STRIPE = "STRIPE"
    SLACK = "SLACK"


class Overlap(StrEnum):
    ALLOW = "ALLOW"
    SKIP = "SKIP"


@dataclass(frozen=True)
class Stats:
    """Counted as things happen, so that deleting a run changes none of them."""

    runs: int = 0
    successes: int = 0
    errors: int = 0
    cancelled: int = 0
    missed: int = 0
    skipped: int = 0
    stopped: int = 0
    timed: int = 0
    seconds: float = 0
    longest: float | None = None
    latest: float | None = None

    @property
    def ended(self) -> int:
        return self.successes + self.errors + self.cancelled


@dataclass(frozen=True)
class Trigger:
    """`text` is the schedule as typed. `version` counts edits, and `gist` is its memory's text.

    `key_scope` is that of the key which chose its user, or its event. Revoking the key `key_id`
    pauses it.
    """

    id: str
    workflow_id: str
    type: TriggerType
    enabled: bool
    overlap: Overlap
    created_at: datetime
    agent_id: str = ""
    user_id: str | None = None
    user_from: str | None = None
    key_scope: KeyScope = UNRESTRICTED
    key_id: str | None = None
    dedup_key: str | None = None
    name: str | None = None
    text: str | None = None
    parsed: ParsedSchedule | None = None
    event: str | None = None
    secret: str | None = None
    signature: Signature = Signature.STANDARD
    input: Any = None
    version: int = 0
    gist: str = ""
    is_outdated: bool = False
    next_fire_at: datetime | None = None
    spent_at: datetime | None = None
    last_run_at: datetime | None = None
    stats: Stats = Stats()

    @property
    def is_made_by_user(self) -> bool:
        return self.key_scope.names_user

    @property
    def names_users(self) -> bool:
        return bool(self.user_id or self.user_from)

    @property
    def is_reminder(self) -> bool:
        return bool(self.user_id) and self.workflow_id == reminders_workflow_id(self.agent_id)

    @property
    def memory_scope(self) -> Scope:
        is_for_any_agent = self.user_id and self.agent_id == REMINDERS_AGENT
        return Scope(self.user_id, None if is_for_any_agent else self.agent_id)

    @classmethod
    def of(cls, node: Row) -> "Trigger":
        node = complete_row(workflow_models.Trigger, node)
        parsed = None
        if stored := node["schedule"]:
            require_whole(node["wording"], node["readAt"])
            schedule = Schedule.from_json(stored)
            parsed = ParsedSchedule(schedule, node["wording"], native_time(node["readAt"]))
        return cls(
            id=node["id"],
            workflow_id=node["workflowId"],
            type=TriggerType(node["type"]),
            enabled=node["enabled"],
            overlap=Overlap(node["overlap"]),
            created_at=native_time(node["createdAt"]),
            agent_id=node["agentId"],
            user_id=node["userId"],
            user_from=node["userFrom"],
            key_scope=KeyScope(json.loads(node["bounds"] or "{}")),
            key_id=node["keyId"],
            dedup_key=node["once"],
            name=node["name"],
            text=node["text"],
            parsed=parsed,
            event=node["event"],
            secret=node["secret"],
            signature=Signature(node["signature"]),
            input=json.loads(node["input"] or "null"),
            version=node["version"],
            gist=node["gist"],
            is_outdated=bool(node["outdated"]),
            next_fire_at=time_of(node["nextFireAt"]),
            spent_at=time_of(node["spentAt"]),
            last_run_at=optional_time(node["lastRunAt"]),
            stats=Stats(**{each.name: node[each.name] for each in fields(Stats)}),
        )
