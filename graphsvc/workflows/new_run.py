"""A run that is ready to be stored, whoever starts it."""

from datetime import UTC, datetime
from typing import Any

from graphsvc.memory.key_scope import Bounds
from graphsvc.store import models, workflow_models
from graphsvc.store.database import Row
from graphsvc.workflows.records import RunStatus, new_id


def start_of(
    workflow_id: str,
    user_id: str | None,
    input: Any,
    once: str | None,
    bounds: Bounds,
    **more: object,
) -> Row:
    """The `start` of the query runs.merge. Starts with the same `once` are one run."""
    id = new_id("run")
    run = models.row(
        workflow_models.Run,
        uid=id,
        once=once or id,
        workflow_id=workflow_id,
        user_id=user_id,
        status=RunStatus.PENDING.value,
        input=input,
        created_at=datetime.now(UTC),
        bounds=bounds.ids if user_id and bounds.ids and "userId" not in bounds.ids else None,
        **more,
    )
    return {"run": run, "update": new_id("upd")}
