"""The row of a new run, whether a caller or a trigger starts it."""

from typing import Any

from graphsvc.memory.key_scope import KeyScope
from graphsvc.runtime import clock
from graphsvc.store import workflow_models
from graphsvc.store.database import Row
from graphsvc.store.mapping import to_row
from graphsvc.store.run_tags import tags_of
from graphsvc.store.values import new_id
from graphsvc.workflows.records import RunStatus


def new_run_row(
    workflow_id: str,
    user_id: str | None,
    input: Any,
    dedup_key: str | None,
    key_scope: KeyScope,
    **more: object,
) -> Row:
    """The `start` of the query runs.merge. Starts with the same `dedup_key` are one run."""
    id = new_id("run")
    run = to_row(
        workflow_models.Run,
        uid=id,
        dedup_key=dedup_key or id,
        workflow_id=workflow_id,
        # The query takes these two from the workflow.
        workflow_name="",
        agent_id="",
        user_id=user_id,
        status=RunStatus.PENDING.value,
        input=input,
        input_tags=tags_of(input),
        created_at=clock.now(),
        key_scope=key_scope.ids if user_id and chooses_user(key_scope) else None,
        owner=user_id or workflow_id,
        **more,
    )
    return {"run": run, "update": new_id("upd")}


def chooses_user(key_scope: KeyScope) -> bool:
    """Such a key can name any user, so a run that it starts reads only within the key's scope."""
    return bool(key_scope.ids) and not key_scope.names_user
