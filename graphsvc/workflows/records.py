"""Workflows, runs and hooks as the service gives them back, made from the graph's rows."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from enum import Enum, StrEnum
from typing import Any

from graphsvc.language.models.usage import Usage
from graphsvc.memory.key_scope import KeyScope
from graphsvc.memory.scope import Scope
from graphsvc.store import workflow_models
from graphsvc.store.database import Row
from graphsvc.store.mapping import complete_row
from graphsvc.store.read_retry import require_whole
from graphsvc.store.values import native_time, new_id, optional_time, time_of

# The queue of the runs that the service runs itself. A worker's queue is its workflow's id.
SERVICE_QUEUE = ""
REMINDERS_PREFIX = "reminders:"


class ActionType(StrEnum):
    WEBHOOK = "WEBHOOK"
    AGENT = "AGENT"
    MEMORY = "MEMORY"
    NOTIFY = "NOTIFY"
    LOG = "LOG"
    WAIT = "WAIT"


class UserRight(StrEnum):
    START = "START"
    SCHEDULE = "SCHEDULE"
    RESUME = "RESUME"
    WORK = "WORK"


class RunStatus(Enum):
    PENDING = "PENDING"
    RUNNING = "RUNNING"
    WAITING = "WAITING"
    SUCCESS = "SUCCESS"
    ERROR = "ERROR"
    CANCELLED = "CANCELLED"

    @property
    def has_ended(self) -> bool:
        return self not in (RunStatus.PENDING, RunStatus.RUNNING, RunStatus.WAITING)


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


@dataclass(frozen=True, kw_only=True)
class Action:
    """What a step or a hook does."""

    type: ActionType
    url: str | None = None
    secret: str | None = field(default=None, repr=False)
    agent_id: str | None = None
    text: str | None = None
    method: str | None = None
    headers: Any = field(default=None, repr=False)
    body: Any = None
    seconds: float | None = None
    deadline_seconds: float | None = None

    @property
    def header_names(self) -> list[str] | None:
        return None if self.headers is None else list(self.headers)

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "Action":
        return replace(cls(**stored), type=ActionType(stored["type"]))


@dataclass(frozen=True)
class Retry:
    """`attempts` counts the first try too."""

    attempts: int
    gap_seconds: float


@dataclass(frozen=True)
class Step:
    name: str
    action: Action
    when: str | None = None
    retry: Retry | None = None
    for_each: str | None = None

    @property
    def waits(self) -> bool:
        return self.action.type is ActionType.WAIT

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "Step":
        retry = Retry(**stored["retry"]) if stored.get("retry") else None
        return replace(cls(**stored), action=Action.of(stored["action"]), retry=retry)


@dataclass(frozen=True)
class Loop:
    """The list of a step's `forEach`, evaluated once, with the time and the run's usage then."""

    items: Sequence[Any]
    began_ms: int
    usage_before: Usage

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "Loop":
        return replace(cls(**stored), usage_before=Usage(**stored["usage_before"]))


@dataclass(frozen=True, kw_only=True)
class Workflow:
    id: str = field(default_factory=lambda: new_id("wf"))
    name: str
    agent_id: str
    description: str | None = None
    steps: Sequence[Step] = ()
    user_may: frozenset[UserRight] = frozenset()

    @classmethod
    def of(cls, node: Row) -> "Workflow":
        node = complete_row(workflow_models.Workflow, node)
        return cls(
            id=node["id"],
            name=node["name"],
            agent_id=node["agentId"],
            description=node["description"],
            steps=steps_from_json(node["plan"]),
            user_may=frozenset(map(UserRight, node["userMay"])),
        )

    @property
    def ids(self) -> dict[str, str]:
        return {"agentId": self.agent_id, "workflowId": self.id}


@dataclass(frozen=True, kw_only=True)
class Hook:
    id: str = field(default_factory=lambda: new_id("hook"))
    workflow_id: str
    name: str | None = None
    event: HookEvent
    action: Action
    steps: Sequence[str] | None = None
    priority: int
    enabled: bool

    @classmethod
    def of(cls, node: Row) -> "Hook":
        node = complete_row(workflow_models.Hook, node)
        return cls(
            id=node["id"],
            workflow_id=node["workflowId"],
            name=node["name"],
            event=HookEvent(node["event"]),
            action=Action.of(json.loads(node["action"])),
            steps=node["steps"],
            priority=node["priority"],
            enabled=node["enabled"],
        )


@dataclass(frozen=True)
class Run:
    """`steps_json` is the workflow's steps as they were at the start, and is dropped at the end."""

    id: str
    workflow_id: str
    workflow_name: str
    agent_id: str
    user_id: str | None
    status: RunStatus
    attempt: int
    steps_json: str | None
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
    # When each lease ran out. Format 3 kept only their number.
    lapse_times: Sequence[int]
    step_count: int
    checkpoint_count: int
    # The failed tries and the lapses of the current step, or of the current entry of its loop.
    tries: int
    step_lapses: int
    # The results that ended no step: tries that were followed by another, and loops' entries.
    retried: int
    loop: Loop | None
    # What resumeRun gave for each WAIT that is still to come: its output, and the key's name.
    answers: Mapping[str, Sequence[Any]] | None
    # When its wait, or its gap before a retry, ends by itself.
    wake_at: int | None
    # The step names in the order taken, and those that failed, for patterns.
    path: Sequence[str]
    failed: Sequence[str]
    # When its latest step began, as far as the service knows.
    stepped_at: datetime | None
    trigger_id: str | None
    scheduled_for: datetime | None
    event: str | None
    # In a chain of events: how many runs came before it, and the first of them.
    depth: int
    origin: str | None
    # The scope of the key that chose the run's user. The run's AGENT steps read only within it.
    key_scope: KeyScope
    # Set if a key that cannot write its agent's memory has named a step, or if its text has been
    # erased. It counts in no pattern of the agent's.
    is_private: bool

    @classmethod
    def of(cls, node: Row) -> "Run":
        node = complete_row(workflow_models.Run, node)
        return cls(
            id=node["id"],
            workflow_id=node["workflowId"],
            workflow_name=node["workflowName"],
            agent_id=node["agentId"],
            user_id=node["userId"],
            status=RunStatus(node["status"]),
            attempt=node["attempt"],
            steps_json=node["plan"],
            input=_decoded(node["input"]),
            output=_decoded(node["output"]),
            error=node["error"],
            usage=Usage.of(node),
            created_at=native_time(node["createdAt"]),
            started_at=optional_time(node["startedAt"]),
            ended_at=optional_time(node["endedAt"]),
            lease_until=node["leaseUntil"],
            lease_ms=node["leaseMs"],
            lapses=node["lapses"],
            lapse_times=node["lapseTimes"] or (),
            step_count=node["stepCount"],
            checkpoint_count=node["checkpointCount"],
            tries=node["tries"] or 0,
            step_lapses=node["stepLapses"] or 0,
            retried=node["retried"] or 0,
            loop=node["loop"] and Loop.of(_decoded(node["loop"])),
            answers=_decoded(node["answers"]),
            wake_at=node["wakeAt"],
            path=node["path"] or (),
            failed=node["failed"] or (),
            stepped_at=optional_time(node["steppedAt"]),
            trigger_id=node["triggerId"],
            scheduled_for=optional_time(node["scheduledFor"]),
            event=node["event"],
            depth=node["depth"] or 0,
            origin=node["origin"],
            key_scope=KeyScope(_decoded(node["bounds"]) or {}),
            is_private=node["private"] or False,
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
        return SERVICE_QUEUE if self.steps_json else self.workflow_id

    @property
    def step_index(self) -> int:
        """The place of the current step, among those that the service runs."""
        return self.step_count - self.retried

    @property
    def steps_left(self) -> list[Step]:
        """From the current one on."""
        return steps_from_json(self.steps_json)[self.step_index :]

    @property
    def waiting_for(self) -> str | None:
        """The name of the WAIT step that it is at."""
        steps = self.steps_left if self.status is RunStatus.WAITING else ()
        return next((each.name for each in steps if each.waits), None)

    @property
    def is_delayed(self) -> bool:
        return bool(self.waiting_for) and self.steps_left[0].action.seconds is not None

    @property
    def lapsed_at(self) -> list[datetime]:
        return [time for each in self.lapse_times if (time := time_of(each))]

    @property
    def wakes_at(self) -> datetime | None:
        return None if self.status is RunStatus.RUNNING else time_of(self.wake_at)


@dataclass(frozen=True)
class StepResult:
    name: str
    output: Any = None
    error: str | None = None
    usage: Usage = Usage()
    attempt: int = 0
    started_at: datetime | None = None
    ended_at: datetime | None = None
    skipped: bool = False
    index: int | None = None
    resumed_by: str | None = None

    @classmethod
    def of(cls, node: Row) -> "StepResult":
        node = complete_row(workflow_models.StepResult, node)
        return cls(
            node["name"],
            _decoded(node["output"]),
            node["error"],
            Usage.of(node),
            node["attempt"],
            native_time(node["startedAt"]),
            native_time(node["endedAt"]),
            node["skipped"],
            node["index"],
            node["resumedBy"],
        )


@dataclass(frozen=True)
class Checkpoint:
    id: str
    type: CheckpointType
    text: str
    created_at: datetime

    @classmethod
    def of(cls, node: Row) -> "Checkpoint":
        node = complete_row(workflow_models.Checkpoint, node)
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
        node = complete_row(workflow_models.Delivery, node)
        return cls(
            node["id"],
            node["runId"],
            node["hookId"],
            HookEvent(node["event"]),
            DeliveryStatus(node["status"]),
            node["attempts"],
            node["tries"],
            node["error"],
            Usage.of(node),
            native_time(node["createdAt"]),
        )


@dataclass(frozen=True)
class Notification:
    """`ids` are those of its run's scope."""

    sequence: int
    text: str
    run_id: str
    at: datetime
    late: bool
    read_at: datetime | None
    ids: dict[str, str | None]

    @classmethod
    def of(cls, node: Row) -> "Notification":
        node = complete_row(workflow_models.Notification, node)
        require_whole(node["sequence"])
        ids = {name: node[name] for name in ("userId", "agentId", "workflowId", "runId")}
        at, read_at = native_time(node["at"]), optional_time(node["readAt"])
        return cls(node["sequence"], node["text"], node["runId"], at, node["late"], read_at, ids)

    @property
    def id(self) -> str:
        """It gives the place in the inbox, so a subscriber can resume from one that is deleted."""
        return f"ntf-{self.sequence}"


def sequence_of(notification_id: str) -> int | None:
    match = re.fullmatch(r"ntf-([0-9]{1,18})", notification_id)
    return int(match[1]) if match else None


def reminders_workflow_id(agent_id: str) -> str:
    return REMINDERS_PREFIX + agent_id


def steps_to_json(steps: Sequence[Step]) -> str | None:
    return json.dumps(list(map(asdict, steps))) if steps else None


def steps_from_json(steps_json: str | None) -> list[Step]:
    return list(map(Step.of, json.loads(steps_json or "[]")))


def _decoded(text: str | None) -> Any:
    return None if text is None else json.loads(text)
