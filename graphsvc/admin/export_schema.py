"""What an export holds: each kind of node, the relations on its line, and its values as JSON."""

import base64
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any

import numpy as np
from neomodel import DateTimeNeo4jFormatProperty

from graphsvc.memory.records import native_time
from graphsvc.store import models, workflow_models
from graphsvc.store.database import Row


@dataclass(frozen=True)
class Kind:
    """`parts` have no key of their own, and stand on its line. `children` follow it on theirs."""

    key: str = "id"
    outgoing: tuple[str, ...] = ()
    incoming: tuple[str, ...] = ()
    parts: dict[str, str] = field(default_factory=dict)
    children: tuple[str, ...] = ()


# Between two memories, a relation is on the line of the later.
_BETWEEN_MEMORIES = "NEXT", "DERIVED_FROM", "SUPERSEDES"

KINDS = {
    "ApiKey": Kind(),
    "User": Kind(),
    "Agent": Kind(),
    "Workflow": Kind(incoming=("OWNS",), parts={"HAS_STEP": "Step"}, children=("HAS_HOOK",)),
    "Hook": Kind(incoming=("HAS_HOOK",)),
    "Trigger": Kind(outgoing=("STARTS", "FOLLOWS")),
    "Pattern": Kind("key"),
    "Run": Kind(
        outgoing=("RUN_OF",),
        incoming=("FIRED",),
        parts={"TOOK": "StepResult", "NOTED": "Checkpoint"},
        children=("CAUSED", "SENT"),
    ),
    "Delivery": Kind(outgoing=("OF_HOOK",), incoming=("CAUSED",)),
    "Notification": Kind(incoming=("SENT",)),
    "Scope": Kind("key", outgoing=("OF_USER", "OF_AGENT")),
    "Thread": Kind("key"),
    "Entity": Kind("key"),
    "Memory": Kind(
        outgoing=(
            "RECORDED_IN",
            "IN_THREAD",
            "SUMMARIZES",
            "MENTIONS",
            "SAID_BY",
            *_BETWEEN_MEMORIES,
        ),
        incoming=("TOLD_BY", *_BETWEEN_MEMORIES),
    ),
}
RELATIONS = {"RELATES"}.union(*(kind.outgoing + kind.incoming for kind in KINDS.values()))


def encoded(label: str, properties: Row) -> dict[str, Any]:
    values = dict(sorted(properties.items()))
    for name, value in values.items():
        defined = _defined(label).get(name)
        if isinstance(defined, DateTimeNeo4jFormatProperty):
            values[name] = native_time(value).isoformat()
        elif name == "embedding":
            values[name] = base64.b64encode(np.array(value, "<f4").tobytes()).decode()
        elif isinstance(defined, models.BytesProperty):
            values[name] = base64.b64encode(value).decode()
    return values


def decoded(label: str, properties: Row) -> dict[str, Any]:
    """Raises ValueError or TypeError for a value that is not of its property's form."""
    values = dict(properties)
    for name, value in values.items():
        defined = _defined(label).get(name)
        if isinstance(defined, DateTimeNeo4jFormatProperty):
            values[name] = defined.deflate(datetime.fromisoformat(value))
        elif name == "embedding":
            values[name] = np.frombuffer(base64.b64decode(value, validate=True), "<f4").tolist()
        elif isinstance(defined, models.BytesProperty):
            values[name] = base64.b64decode(value, validate=True)
    return values


@cache
def _defined(label: str) -> dict[str, Any]:
    model = getattr(models, label, None) or getattr(workflow_models, label)
    properties = model.defined_properties(aliases=False, rels=False)
    return {each.db_property or name: each for name, each in properties.items()}
