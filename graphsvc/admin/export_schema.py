"""What an export holds: each kind of node, the relations on its line, and its values as JSON."""

import base64
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any

import numpy as np
from neomodel import DateTimeNeo4jFormatProperty

from graphsvc.store import models, workflow_models
from graphsvc.store.database import Row
from graphsvc.store.mapping import properties_of
from graphsvc.store.values import native_time


@dataclass(frozen=True)
class NodeSpec:
    """How a label is exported. `parts` have no key, and are on its line. `children` follow it."""

    key: str = "id"
    outgoing: tuple[str, ...] = ()
    incoming: tuple[str, ...] = ()
    parts: dict[str, str] = field(default_factory=dict)
    children: tuple[str, ...] = ()


# Between two memories, a relation is on the line of the later.
_BETWEEN_MEMORIES = "NEXT", "DERIVED_FROM", "SUPERSEDES", "REVISES", "DOES_NOT_REVISE", "COPY_OF"

NODE_SPECS = {
    "ApiKey": NodeSpec(),
    "User": NodeSpec(),
    "Group": NodeSpec(),
    "Agent": NodeSpec(),
    "Workflow": NodeSpec(incoming=("OWNS",), parts={"HAS_STEP": "Step"}, children=("HAS_HOOK",)),
    "Hook": NodeSpec(incoming=("HAS_HOOK",)),
    "Trigger": NodeSpec(outgoing=("STARTS", "FOLLOWS")),
    "Pattern": NodeSpec("key"),
    "Tombstone": NodeSpec("key"),
    "Run": NodeSpec(
        outgoing=("RUN_OF",),
        incoming=("FIRED",),
        parts={"TOOK": "StepResult", "NOTED": "Checkpoint"},
        children=("CAUSED", "SENT"),
    ),
    "Delivery": NodeSpec(outgoing=("OF_HOOK",), incoming=("CAUSED",)),
    "Notification": NodeSpec(incoming=("SENT",)),
    "Scope": NodeSpec("key", outgoing=("OF_USER", "OF_GROUP", "OF_AGENT")),
    "Thread": NodeSpec("key"),
    "Entity": NodeSpec("key"),
    "Memory": NodeSpec(
        outgoing=(
            "RECORDED_IN",
            "IN_THREAD",
            "SUMMARIZES",
            "MENTIONS",
            "SAID_BY",
            *_BETWEEN_MEMORIES,
        ),
        incoming=("TOLD_BY", *_BETWEEN_MEMORIES),
        parts={"HAS_STATEMENT": "Statement", "HAD_VERSION": "Version"},
    ),
}
NOT_EXPORTED = "liveTokens", "liveFrom"
RELATIONS = {"RELATES"}.union(*(spec.outgoing + spec.incoming for spec in NODE_SPECS.values()))


def encoded(label: str, properties: Row) -> dict[str, Any]:
    values = {name: properties[name] for name in sorted(properties) if name not in NOT_EXPORTED}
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
    return {key: defined for key, (_, defined) in properties_of(model).items()}
