"""The Python client. Importing it loads no model library and no database driver."""

from graphsvc.client.clients import AsyncClient, Client
from graphsvc.client.inputs import Action, Filter, NewMemory, Retry, Scope, Step, Turn, Usage
from graphsvc.client.replies import (
    Context,
    Entity,
    Explanation,
    Hit,
    Memory,
    Page,
    ProfileEntry,
    Prompt,
    Run,
    Schedule,
    Thread,
    ThreadInfo,
    Trigger,
    User,
    Wipe,
    Workflow,
)
from graphsvc.errors import (
    AmbiguousScheduleError,
    ConflictError,
    ForbiddenError,
    GraphsvcError,
    InvalidInputError,
    InvalidScheduleError,
    LimitExceededError,
    NotFoundError,
    UnauthenticatedError,
    UnavailableError,
)

__all__ = [
    "Action", "AmbiguousScheduleError", "AsyncClient", "Client", "ConflictError", "Context",
    "Entity", "Explanation", "Filter", "ForbiddenError", "GraphsvcError", "Hit",
    "InvalidInputError", "InvalidScheduleError", "LimitExceededError", "Memory", "NewMemory",
    "NotFoundError", "Page", "ProfileEntry", "Prompt", "Retry", "Run", "Schedule", "Scope", "Step",
    "Thread", "ThreadInfo", "Trigger", "Turn", "UnauthenticatedError", "UnavailableError", "Usage",
    "User", "Wipe", "Workflow",
]  # fmt: skip
