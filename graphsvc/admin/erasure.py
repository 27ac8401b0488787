"""The `forget` operation, which spans memories, runs, triggers and keys."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from graphsvc.admin.api_keys import ApiKeyRepository
from graphsvc.errors import InvalidInputError
from graphsvc.limits import check_ids
from graphsvc.memory.key_scope import UNRESTRICTED, KeyScope
from graphsvc.memory.lifecycle.editing import MemoryEditor
from graphsvc.memory.lifecycle.forgetting import find, forget_scope
from graphsvc.memory.records import VERSION_MARK
from graphsvc.memory.scope import Scope
from graphsvc.store.database import Database
from graphsvc.workflows.runs.patterns import drop_private_patterns
from graphsvc.workflows.runs.service import RunService
from graphsvc.workflows.triggers.service import TriggerService

_VERSION = re.compile(rf"(.+){re.escape(VERSION_MARK)}(\d{{1,9}})")


@dataclass(frozen=True)
class ErasureService:
    database: Database
    runs: RunService
    editor: MemoryEditor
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
        if scope.user_id and not scope.thread_name:
            await drop_private_patterns(self.database)
        count = await forget_scope(self.database, scope)
        # The keys go last, so that a user's own key can finish an erasure that was interrupted.
        if scope.user_id and scope == Scope(scope.user_id):
            await self.api_keys.revoke_of_user(scope.user_id)
        return count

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
