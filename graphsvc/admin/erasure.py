"""`forget` and `forgetEntity`, which span memories, runs, triggers and keys."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from graphsvc.admin.api_keys import ApiKeyRepository
from graphsvc.memory.key_scope import UNRESTRICTED, KeyScope
from graphsvc.memory.lifecycle.editing import MemoryEditor
from graphsvc.memory.lifecycle.entity_erasure import About, EntityEraser
from graphsvc.memory.lifecycle.forgetting import discard, find, forget_scope
from graphsvc.memory.records import VERSION_MARK, Memory
from graphsvc.memory.scope import Scope
from graphsvc.shared.errors import InvalidInputError
from graphsvc.shared.limits import check_ids
from graphsvc.store.database import Database, Row, Transaction
from graphsvc.workflows.records import reminders_workflow_id
from graphsvc.workflows.runs.patterns import delete_users_patterns
from graphsvc.workflows.runs.service import RunService
from graphsvc.workflows.triggers.service import TriggerService

_VERSION = re.compile(rf"(.+){re.escape(VERSION_MARK)}(\d{{1,9}})")


class Remainder(NamedTuple):
    """A run or a trigger that names an entity, and is a workflow's record and no memory."""

    kind: str
    id: str


@dataclass(frozen=True)
class ErasureService:
    database: Database
    runs: RunService
    editor: MemoryEditor
    entities: EntityEraser
    triggers: TriggerService
    api_keys: ApiKeyRepository

    async def forget(
        self, ids: Sequence[str] | None, scope: Scope | None, key_scope: KeyScope = UNRESTRICTED
    ) -> int:
        """Given both ids and a scope, it erases only those of the ids that are within the scope.

        Returns how many it erased, less those that went because they were derived from these.
        """
        if ids is not None:
            return await self._by_id(ids, scope, key_scope)
        if scope is None:
            raise InvalidInputError("is needed where no ids are given.", "scope")
        # Each goes before what it could add to: triggers start runs, and runs leave lessons.
        await self.triggers.delete_users(scope)
        await self.runs.erase_text(scope)
        await self.database.transact(partial(_end_writes, scope))
        count = await forget_scope(self.database, scope)
        # The keys go last, so that a user's own key can finish an erasure that was interrupted.
        if scope.user_id and scope == Scope(scope.user_id):
            await self.api_keys.delete_of_user(scope.user_id)
        return count

    async def discard(self, ids: Sequence[str]) -> None:
        """As `forget`, but the same external ids can be stored again."""
        await discard(self.database, ids)

    async def forget_entity(
        self, id: str, key_scope: KeyScope, *, dry_run: bool, only: Sequence[str] | None = None
    ) -> tuple[list[Memory], list[Remainder]]:
        """The memories about it, with those of the reminders that name it, and what is left."""
        about = await self.entities.about(id, key_scope)
        reminders, left = await self._records(about, key_scope)
        told = [row["memory"] for row in reminders if row["memory"]]
        found = {
            e[0].id: e for e in (*about.found, *await self.entities.with_derived(told, key_scope))
        }
        if only is not None:
            found = {id: found[id] for id in found.keys() & set(only)}
        chosen = sorted(found.values(), key=lambda each: (each[0].occurred_at, each[0].id))
        if not dry_run and (chosen or only is None):
            # The entity goes last, so that an erasure that was interrupted can be repeated.
            for row in reminders:
                if not row["isRun"] and row["memory"] in (None, *found):
                    await self.triggers.delete(row["id"])
            fired, _ = await self._records(about, key_scope)
            await self.runs.erase([row["id"] for row in fired if row["isRun"]])
            await self.entities.erase(about._replace(found=chosen), key_scope)
        return [memory for memory, _ in chosen], left

    async def _records(
        self, about: About, key_scope: KeyScope
    ) -> tuple[list[Row], list[Remainder]]:
        """The user's reminders that name it, with their runs, and the other runs and triggers."""
        choice = {
            "userId": about.user_id,
            "pattern": about.pattern,
            "keyScope": key_scope.for_runs.ids,
        }
        reminders, left = [], []
        for row in await self.database.read("runs.naming", **choice):
            if row["workflowId"] == reminders_workflow_id(row["agentId"]):
                reminders.append(row)
            else:
                left.append(Remainder("run" if row["isRun"] else "trigger", row["id"]))
        return reminders, left

    async def _by_id(self, ids: Sequence[str], scope: Scope | None, key_scope: KeyScope) -> int:
        check_ids(ids, "ids")
        count, within = 0, scope.within(any_partition=scope.hai_id is None) if scope else None
        if found := await find(self.database, "forget.by_id", ids=list(ids), within=within):
            count = await self.editor.forget(found, {"within": within, "keyScope": key_scope.ids})
        if versions := [
            [each[1], int(each[2])] for each in map(_VERSION.fullmatch, set(ids)) if each
        ]:
            (row,) = await self.database.write("forget.versions", versions=versions, within=within)
            count += row["count"]
        return count


async def _end_writes(scope: Scope, transaction: Transaction) -> None:
    """The lock waits for any write that began before the scope's runs were erased."""
    await transaction.lock([scope.stripe])
    if scope.user_id and not scope.thread_name:
        await delete_users_patterns(scope, transaction)
