"""The Python client. It needs only httpx and pydantic."""

from graphsvc.client.clients import AsyncClient, Client
from graphsvc.client.inputs import (
    Action,
    Filter,
    NewMemory,
    Retry,
    Scope,
    Session,
    Step,
    Turn,
    Usage,
)
from graphsvc.client.replies import (
    Agent,
    Checkpoint,
    Context,
    Delivery,
    Entity,
    EntityDetails,
    Explanation,
    Hit,
    Hook,
    Key,
    Memory,
    MemoryDetails,
    NewKey,
    Notification,
    Page,
    ProfileEntry,
    Prompt,
    Run,
    RunDetails,
    Schedule,
    Thread,
    ThreadInfo,
    Trigger,
    User,
    Wipe,
    Workflow,
    WorkflowDetails,
)
from graphsvc.client.subscriptions import AsyncSubscription, Subscription
from graphsvc.errors import (
    AmbiguousScheduleError,
    ConflictError,
    ForbiddenError,
    GraphsvcError,
    InvalidInputError,
    InvalidScheduleError,
    LimitExceededError,
    NotFoundError,
    OverloadedError,
    RateLimitError,
    UnauthenticatedError,
    UnavailableError,
)

__all__ = [
    "Action", "Agent", "AmbiguousScheduleError", "AsyncClient", "AsyncSubscription", "Checkpoint",
    "Client", "ConflictError", "Context", "Delivery", "Entity", "EntityDetails", "Explanation",
    "Filter", "ForbiddenError", "GraphsvcError", "Hit", "Hook", "InvalidInputError",
    "InvalidScheduleError", "Key", "LimitExceededError", "Memory", "MemoryDetails", "NewKey",
    "NewMemory", "NotFoundError", "Notification", "OverloadedError", "Page", "ProfileEntry",
    "Prompt", "RateLimitError", "Retry", "Run", "RunDetails", "Schedule", "Scope", "Session",
    "Step", "Subscription", "Thread", "ThreadInfo", "Trigger", "Turn", "UnauthenticatedError",
    "UnavailableError", "Usage", "User", "Wipe", "Workflow", "WorkflowDetails",
]  # fmt: skip
