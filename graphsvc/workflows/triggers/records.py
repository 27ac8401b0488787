"""A trigger as the service gives it back, made from the graph's row."""

import json
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from graphsvc.memory.records import native_time, optional_time
from graphsvc.schedules.parser import Reading
from graphsvc.schedules.rules import Schedule
from graphsvc.store.database import Row


class TriggerType(StrEnum):
    SCHEDULE = "SCHEDULE"
    WEBHOOK = "WEBHOOK"
    EVENT = "EVENT"
    MANUAL = "MANUAL"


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
    """`text` is the schedule as typed. `version` counts edits, and `gist` is what memory says."""

    id: str
    workflow_id: str
    type: TriggerType
    enabled: bool
    overlap: Overlap
    created_at: datetime
    agent_id: str = ""
    name: str | None = None
    text: str | None = None
    reading: Reading | None = None
    event: str | None = None
    secret: str | None = None
    input: Any = None
    version: int = 0
    gist: str = ""
    is_outdated: bool = False
    next_fire_at: datetime | None = None
    last_run_at: datetime | None = None
    stats: Stats = Stats()

    @classmethod
    def of(cls, node: Row) -> "Trigger":
        reading = None
        if stored := node.get("schedule"):
            schedule = Schedule.from_json(stored)
            reading = Reading(schedule, node["wording"], native_time(node["readAt"]))
        return cls(
            id=node["id"],
            workflow_id=node["workflowId"],
            type=TriggerType(node["type"]),
            enabled=node["enabled"],
            overlap=Overlap(node["overlap"]),
            created_at=native_time(node["createdAt"]),
            agent_id=node["agentId"],
            name=node.get("name"),
            text=node.get("text"),
            reading=reading,
            event=node.get("event"),
            secret=node.get("secret"),
            input=json.loads(node.get("input") or "null"),
            version=node["version"],
            gist=node["gist"],
            is_outdated=node.get("outdated", False),
            next_fire_at=time_of(node.get("nextFireAt")),
            last_run_at=optional_time(node.get("lastRunAt")),
            stats=Stats(**{each.name: node.get(each.name, each.default) for each in fields(Stats)}),
        )


def time_of(milliseconds: int | None) -> datetime | None:
    return None if milliseconds is None else datetime.fromtimestamp(milliseconds / 1000, UTC)


def milliseconds_of(time: datetime | None) -> int | None:
    return None if time is None else round(time.timestamp() * 1000)
