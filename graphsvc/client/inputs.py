"""What the client sends. The service checks the values, so that its errors name the limits."""

from dataclasses import KW_ONLY, dataclass, field, fields, is_dataclass
from datetime import date, datetime
from typing import Any, Literal

from pydantic.alias_generators import to_camel
from typing_extensions import TypedDict

CheckpointType = Literal["OBSERVATION", "DECISION", "OUTPUT", "INSIGHT", "ERROR"]
Layer = Literal["WORKING", "SCENE", "GRAPH", "PATTERNS", "ARCHIVES", "VECTORS"]
ActionType = Literal["WEBHOOK", "AGENT", "MEMORY", "NOTIFY", "LOG", "WAIT"]
HookEvent = Literal[
    "PRE_EXECUTION", "POST_STEP", "ON_ERROR", "ON_COMPLETE", "ON_CONTEXT_CLEANUP", "ON_RESTART"
]
Overlap = Literal["ALLOW", "SKIP"]
Reach = Literal["CASCADE", "WITHIN", "BOTH"]
Role = Literal["READER", "WRITER", "ADMIN"]
RunStatus = Literal["PENDING", "RUNNING", "WAITING", "SUCCESS", "ERROR", "CANCELLED"]
Signature = Literal["STANDARD", "GITHUB", "STRIPE", "SLACK"]
TriggerType = Literal["SCHEDULE", "WEBHOOK", "EVENT", "MANUAL"]
UserRight = Literal["START", "SCHEDULE", "RESUME", "WORK"]


class Scope(TypedDict, total=False):
    user_id: str | None
    agent_id: str | None
    workflow_id: str | None
    thread_id: str | None
    run_id: str | None
    hai_id: str | None
    group_id: str | None


@dataclass(frozen=True)
class Turn:
    """A thread stores each `external_id` once, so a turn that has one is safe to send again."""

    text: str
    role: str = "user"
    _: KW_ONLY
    speaker: str | None = None
    tool_call_ids: list[str] | None = None
    metadata: dict[str, Any] | None = None
    occurred_at: date | None = None
    external_id: str | None = None
    stands: bool = True
    shared: bool = False


@dataclass(frozen=True)
class ImportedMemory:
    """A memory of another store, under its id there."""

    external_id: str
    text: str
    _: KW_ONLY
    metadata: dict[str, Any] | None = None
    occurred_at: date | None = None
    expires_at: date | None = None
    superseded_at: date | None = None


@dataclass(frozen=True)
class NewMemory:
    text: str
    _: KW_ONLY
    kind: str = "fact"
    layer: Layer = "GRAPH"
    metadata: dict[str, Any] | None = None
    confidence: float = 1.0
    occurred_at: date | None = None
    expires_at: date | None = None
    external_id: str | None = None
    supersedes: str | None = None
    pinned: bool = False
    name: str | None = None
    shared: bool = False


@dataclass(frozen=True, kw_only=True)
class Filter:
    layers: list[Layer] | None = None
    kinds: list[str] | None = None
    metadata: dict[str, Any] | None = None
    since: date | None = None
    until: date | None = None
    as_of: date | None = None


@dataclass(frozen=True, kw_only=True)
class Session:
    """What the agent may spend and use, for its prompt."""

    budget: str | None = None
    permissions: list[str] | None = None
    accounts: list[str] | None = None


class MemoryChanges(TypedDict, total=False):
    text: str
    metadata: dict[str, Any] | None
    pinned: bool
    expires_at: datetime | None


@dataclass(frozen=True)
class Action:
    type: ActionType
    text: str | None = None
    _: KW_ONLY
    url: str | None = None
    secret: str | None = None
    agent_id: str | None = None
    method: str | None = None
    headers: dict[str, str] | None = field(default=None, repr=False)
    body: Any = None
    seconds: float | None = None
    deadline_seconds: float | None = None


@dataclass(frozen=True)
class Retry:
    """`attempts` counts the first try too. Each gap is twice the one before."""

    attempts: int
    gap_seconds: float = 1


@dataclass(frozen=True)
class Step:
    """An action with a condition or a list in CEL, or with retries of its own."""

    action: Action
    _: KW_ONLY
    when: str | None = None
    retry: Retry | None = None
    for_each: str | None = None


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0


def fields_as_json(value: Any) -> dict[str, Any]:
    return {to_camel(each.name): getattr(value, each.name) for each in fields(value)}


def as_json(value: object) -> object:
    """For `json.dumps`, which leaves the keys of a caller's own dicts as they are."""
    if isinstance(value, date):
        return value.isoformat()
    if is_dataclass(value):
        return fields_as_json(value)
    raise TypeError(f"a {type(value).__name__} is not JSON")
