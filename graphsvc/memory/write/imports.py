"""Stores another store's memories, so that importing them again adds only what has changed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC

from graphsvc.memory.hashes import text_key
from graphsvc.memory.key_scope import KeyScope
from graphsvc.memory.records import Memory, NewMemory, check_batch
from graphsvc.memory.repository import MemoryRepository
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.writer import MemoryWriter


@dataclass(frozen=True)
class MemoryImporter:
    memories: MemoryRepository
    writer: MemoryWriter

    async def store(self, scope: Scope, rows: Sequence[NewMemory], key_scope: KeyScope) -> int:
        """Returns how many of them were new."""
        check_batch(rows, "memories")
        ids = [each.external_id for each in rows if each.external_id]
        held = await self.memories.by_external_id(scope, ids)
        forgotten = await self.writer.forgotten(scope, ids)
        updates = {
            row.external_id: update
            for row in rows
            if row.external_id not in forgotten
            and (update := _as_update(row, held.get(row.external_id)))
        }
        known = {*held, *forgotten}
        for wider in _earlier_scopes(scope):
            if key_scope.allows(wider.named):
                known.update(await self.memories.by_external_id(wider, ids))
        known -= updates.keys()
        wanted = [updates.get(e.external_id, e) for e in rows if e.external_id not in known]
        stored = await self.writer.remember(scope, wanted)
        await self._link_successors(scope)
        return len({each.external_id for each in stored} & {e.external_id for e in wanted})

    async def _link_successors(self, scope: Scope) -> None:
        """Of the whole scope, since a memory and what replaced it can be on different pages."""
        replaced = await self.memories.without_successor(scope)
        named = {each.id: id for each in replaced if (id := successor_of(each.metadata))}
        found = await self.memories.by_external_id(scope, list(named.values())) if named else {}
        if successors := {older: found[id].id for older, id in named.items() if id in found}:
            await self.writer.link_successors(scope, successors)


def successor_of(metadata: Mapping[str, object] | None) -> str | None:
    """The external id of what replaced the memory, under `replaced_by` in any spelling."""
    names = {"".join(filter(str.isalnum, k.casefold())): v for k, v in (metadata or {}).items()}
    return str(names["replacedby"]) if "replacedby" in names else None


def _earlier_scopes(scope: Scope) -> set[Scope]:
    """Released imports read neither mem0's `session_id` nor its `app_id` as a scope."""
    if not (scope.user_id or scope.agent_id):
        return set()
    no_app = replace(scope, workflow_id=None)
    return {no_app, replace(no_app, run_id=None)} - {scope}


def _as_update(row: NewMemory, stored: Memory | None) -> NewMemory | None:
    """The row, if its store has given it another text since it was imported."""
    if not (stored and row.occurred_at) or stored.superseded_at or row.superseded_at:
        return None
    is_later = row.occurred_at.replace(tzinfo=row.occurred_at.tzinfo or UTC) > stored.occurred_at
    is_same = text_key(row.text) == text_key(stored.text) or stored.version > 1
    return replace(row, supersedes=stored.id) if is_later and not is_same else None
