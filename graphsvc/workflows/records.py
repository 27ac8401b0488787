"""Workflows, runs and hooks as the service gives them back, made from the graph's rows."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from enum import Enum, StrEnum
from typing import Any

from uuid_utils import uuid7

from graphsvc.language.models.usage import Usage
from graphsvc.memory.key_scope import Bounds
from graphsvc.memory.records import native_time, optional_time
from graphsvc.memory.scope import Scope
from graphsvc.store.database import Row
from graphsvc.workflows.actions.validation import Action

# The queue of the runs that the service runs itself. A worker's queue is its workflow's id.
SERVICE_QUEUE = ""


class RunStatus(Enum):
    PENDING = "PENDING"
    RUNNING = "RUNNING"
    SUCCESS = "SUCCESS"
    ERROR = "ERROR"
    CANCELLED = "CANCELLED"

    @property
    def has_ended(self) -> bool:
        return self not in (RunStatus.PENDING, RunStatus.RUNNING)


class CheckpointType(Enum):
    OBSERVATION = "OBSERVATION"
    DECISION = "DECISION"
    OUTPUT = "OUTPUT"
    INSIGHT = "INSIGHT"
    ERROR = "ERROR"


class HookEvent(StrEnum):
    PRE_EXECUTION = "PRE_EXECUTION"
    POST_STEP = "POST_STEP"
    ON_ERROR = "ON_ERROR"
    ON_COMPLETE = "ON_COMPLETE"
    ON_CONTEXT_CLEANUP = "ON_CONTEXT_CLEANUP"
    ON_RESTART = "ON_RESTART"


class DeliveryStatus(Enum):
    PENDING = "PENDING"
    DELIVERED = "DELIVERED"
    FAILED = "FAILED"


@dataclass(frozen=True)
class Step:
    name: str
    action: Action


@dataclass(frozen=True)
class Workflow:
    id: str
    name: str
    agent_id: str
    description: str | None
    steps: Sequence[Step]

    @classmethod
    def of(cls, node: Row) -> "Workflow":
        steps = steps_in(node.get("plan"))
        return cls(node["id"], node["name"], node["agentId"], node.get("description"), steps)

    @property
    def ids(self) -> dict[str, str]:
        return {"agentId": self.agent_id, "workflowId": self.id}


@dataclass(frozen=True)
class Hook:
    id: str
    workflow_id: str
    name: str | None
    event: HookEvent
    action: Action
    steps: Sequence[str] | None
    priority: int
    enabled: bool

    @classmethod
    def of(cls, node: Row) -> "Hook":
        return cls(
            node["id"],
            node["workflowId"],
            node.get("name"),
            HookEvent(node["event"]),
            Action(**json.loads(node["action"])),
            node.get("steps"),
            node["priority"],
            node["enabled"],
        )


@dataclass(frozen=True)
class Run:
    """`plan` is the workflow's steps as they were at the start, and is dropped at the end."""

    id: str
    workflow_id: str
    workflow_name: str
    agent_id: str
    user_id: str | None
    status: RunStatus
    attempt: int
    plan: str | None
    input: Any
    output: Any
    error: str | None
    usage: Usage
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None
    lease_until: int | None
    lease_ms: int
    lapses: int
    step_count: int
    checkpoint_count: int
    # The step names in the order taken, and those that failed, for patterns.
    path: Sequence[str]
    failed: Sequence[str]
    # When its latest step began, as far as the service knows.
    stepped_at: datetime | None
    trigger_id: str | None
    scheduled_for: datetime | None
    # In a chain of events: how many runs came before it, and the first of them.
    depth: int
    origin: str | None
    # Of a key that chose the run's user, and must not learn through it what it cannot read.
    bounds: Bounds
    # A key that cannot write its agent's memory has named a step, so it counts in no pattern.
    is_private: bool

    @classmethod
    def of(cls, node: Row) -> "Run":
        return cls(
            id=node["id"],
            workflow_id=node["workflowId"],
            workflow_name=node["workflowName"],
            agent_id=node["agentId"],
            user_id=node.get("userId"),
            status=RunStatus(node["status"]),
            attempt=node["attempt"],
            plan=node.get("plan"),
            input=_decoded(node.get("input")),
            output=_decoded(node.get("output")),
            error=node.get("error"),
            usage=Usage.of(node),
            created_at=native_time(node["createdAt"]),
            started_at=optional_time(node.get("startedAt")),
            ended_at=optional_time(node.get("endedAt")),
            lease_until=node.get("leaseUntil"),
            lease_ms=node["leaseMs"],
            lapses=node["lapses"],
            step_count=node["stepCount"],
            checkpoint_count=node["checkpointCount"],
            path=node.get("path") or (),
            failed=node.get("failed") or (),
            stepped_at=optional_time(node.get("steppedAt")),
            trigger_id=node.get("triggerId"),
            scheduled_for=optional_time(node.get("scheduledFor")),
            depth=node.get("depth") or 0,
            origin=node.get("origin"),
            bounds=Bounds(_decoded(node.get("bounds")) or {}),
            is_private=node.get("private") or False,
        )

    def as_it_was(self, status: RunStatus, attempt: int) -> "Run":
        if status.has_ended:
            return self
        earlier = replace(self, status=status, attempt=attempt, output=None, error=None)
        return replace(earlier, ended_at=None, started_at=self.started_at if attempt else None)

    @property
    def scope(self) -> Scope:
        return Scope(self.user_id, self.agent_id, self.workflow_id, run_id=self.id)

    @property
    def queue(self) -> str:
        return SERVICE_QUEUE if self.plan else self.workflow_id


@dataclass(frozen=True)
class StepResult:
    name: str
    output: Any = None
    error: str | None = None
    usage: Usage = Usage()
    attempt: int = 0
    started_at: datetime | None = None
    ended_at: datetime | None = None

    @classmethod
    def of(cls, node: Row) -> "StepResult":
        return cls(
            node["name"],
            _decoded(node.get("output")),
            node.get("error"),
            Usage.of(node),
            node["attempt"],
            native_time(node["startedAt"]),
            native_time(node["endedAt"]),
        )


@dataclass(frozen=True)
class Checkpoint:
    id: str
    type: CheckpointType
    text: str
    created_at: datetime

    @classmethod
    def of(cls, node: Row) -> "Checkpoint":
        kind = CheckpointType(node["type"])
        return cls(node["id"], kind, node["text"], native_time(node["createdAt"]))


@dataclass(frozen=True)
class Delivery:
    """`tries` counts the attempts since it was last retried by hand."""

    id: str
    run_id: str
    hook_id: str
    event: HookEvent
    status: DeliveryStatus
    attempts: int
    tries: int
    error: str | None
    usage: Usage
    created_at: datetime

    @classmethod
    def of(cls, node: Row) -> "Delivery":
        return cls(
            node["id"],
            node["runId"],
            node["hookId"],
            HookEvent(node["event"]),
            DeliveryStatus(node["status"]),
            node["attempts"],
            node["tries"],
            node.get("error"),
            Usage.of(node),
            native_time(node["createdAt"]),
        )


@dataclass(frozen=True)
class Notification:
    text: str
    run_id: str
    at: datetime

    @classmethod
    def of(cls, node: Row) -> "Notification":
        return cls(node["text"], node["runId"], native_time(node["at"]))


def new_id(prefix: str) -> str:
    """Ids sort by the time that they were made."""
    return f"{prefix}-{uuid7().hex}"


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def plan_of(steps: Sequence[Step]) -> str | None:
    return json.dumps(list(map(asdict, steps))) if steps else None


def steps_in(plan: str | None) -> list[Step]:
    return [Step(each["name"], Action(**each["action"])) for each in json.loads(plan or "[]")]


def _decoded(text: str | None) -> Any:
    return None if text is None else json.loads(text)
