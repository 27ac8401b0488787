"""The `forget` operation, which spans memories and runs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from graphsvc.errors import InvalidInputError
from graphsvc.limits import check_ids
from graphsvc.memory.key_scope import UNRESTRICTED, KeyScope
from graphsvc.memory.lifecycle.editing import MemoryEditor
from graphsvc.memory.lifecycle.forgetting import find, forget_scope
from graphsvc.memory.records import VERSION_MARK
from graphsvc.memory.scope import Scope
from graphsvc.store.database import Database
from graphsvc.workflows.runs.service import RunService

_VERSION = re.compile(rf"(.+){re.escape(VERSION_MARK)}(\d{{1,9}})")


@dataclass(frozen=True)
class ErasureService:
    database: Database
    runs: RunService
    editor: MemoryEditor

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
        # The runs go first, so that none can turn its text into lessons afterwards.
        await self.runs.erase_text(scope)
        return await forget_scope(self.database, scope)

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
