"""Creates, changes and deletes hooks, and retries their deliveries on request."""

import asyncio
import json
from dataclasses import asdict, dataclass, replace
from typing import Any

from graphsvc.runtime import clock
from graphsvc.shared.errors import (
    ConflictError,
    InvalidInputError,
    LimitExceededError,
    NotFoundError,
)
from graphsvc.shared.limits import (
    MAX_HOOKS,
    check_id,
    check_ids,
)
from graphsvc.store import workflow_models
from graphsvc.store.database import Database, Transaction
from graphsvc.store.mapping import to_row
from graphsvc.workflows.actions.validation import check_action
from graphsvc.workflows.records import ActionType, Delivery, DeliveryStatus, Hook


@dataclass(frozen=True)
class HookService:
    database: Database
    deliveries_due: asyncio.Event

    async def create(self, hook: Hook) -> Hook:
        check_id(hook.workflow_id, "hook.workflowId")
        node = _hook_row(hook, "hook.")

        async def create(transaction: Transaction) -> None:
            found = await transaction.run("workflows.lock", id=hook.workflow_id)
            if not found:
                raise NotFoundError("names no workflow.", "hook.workflowId")
            if found[0]["hooks"] >= MAX_HOOKS:
                raise LimitExceededError(f"The workflow has {MAX_HOOKS} hooks, which is the limit.")
            await transaction.run("hooks.create", hook=node)

        await self.database.transact(create)
        return hook

    async def update(self, id: str, changes: dict[str, Any]) -> Hook:
        check_id(id, "id")

        async def update(transaction: Transaction) -> Hook:
            for row in await transaction.run("hooks.lock", id=id):
                hook = replace(Hook.of(row["hook"]), **changes)
                await transaction.run("hooks.replace", hook=_hook_row(hook, ""))
                return hook
            raise NotFoundError("names no hook.", "id")

        return await self.database.transact(update)

    async def delete(self, id: str) -> bool:
        check_id(id, "id")

        async def delete(transaction: Transaction) -> bool:
            for row in await transaction.run("hooks.lock", id=id):
                action = json.dumps({"type": Hook.of(row["hook"]).action.type})
                gone = row["hook"] | {"deleted": True, "enabled": False, "action": action}
                await transaction.run("hooks.replace", hook=gone)
                return True
            return False

        return await self.database.transact(delete)

    async def retry_delivery(self, id: str) -> Delivery:
        check_id(id, "id")
        rows = await self.database.write("hooks.retry", id=id, now=clock.now_ms())
        if not rows:
            raise NotFoundError("names no delivery.", "id")
        delivery = Delivery.of(rows[0]["delivery"])
        if delivery.status is DeliveryStatus.DELIVERED:
            raise ConflictError("names a delivery that has been made.", "id")
        self.deliveries_due.set()
        return delivery


def _hook_row(hook: Hook, prefix: str) -> dict[str, Any]:
    check_id(hook.name, f"{prefix}name")
    check_ids(hook.steps or (), f"{prefix}steps")
    if hook.action.type is ActionType.WAIT:
        raise InvalidInputError("is WAIT, which only a step can be.", f"{prefix}action.type")
    check_action(hook.action, f"{prefix}action")
    values = asdict(hook) | {"event": hook.event.value}
    return to_row(workflow_models.Hook, uid=hook.id, **values)
