"""mem0's operations on our memories, within one key's scope."""

import asyncio
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from more_itertools import map_reduce

from graphsvc.api.context import RequestContext
from graphsvc.api.mem0 import inputs
from graphsvc.api.mem0.filters import ID_NAMES, clauses_of
from graphsvc.memory.context.hit_text import text_for_prompt
from graphsvc.memory.inputs import Filter
from graphsvc.memory.lifecycle.editing import Edit
from graphsvc.memory.matching import NO_OWNER, Clause, Condition, Match, MemoryMatcher
from graphsvc.memory.records import Memory, NewMemory, NewTurn
from graphsvc.memory.retrieval.request import SearchRequest
from graphsvc.memory.retrieval.retriever import Hit
from graphsvc.memory.scope import Reach, Scope
from graphsvc.runtime import clock
from graphsvc.shared.errors import ForbiddenError, InvalidInputError, NotFoundError
from graphsvc.shared.limits import MAX_HITS, MAX_PAGE

Json = dict[str, Any]

# A search ranks each owner's memories apart, and compares no more than this many in all.
MAX_SEARCHED_OWNERS = 50
MAX_SEARCHED = 100_000
# A score is 0.5 at the ranker's floor, and this many of its points change the odds by e.
SCORE_SCALE = 3


@dataclass(frozen=True)
class Mem0Memories:
    context: RequestContext

    async def add(self, given: inputs.Add) -> Json:
        """One message of the user's is a note, as are all with `infer` off or with an expiry."""
        scope, service = self._scope_of(given), self.context.service
        said = [each for each in given.messages if each.role in ("user", "assistant") and each.text]
        expires_at = inputs.end_of(given.expiration_date)
        are_notes = expires_at or not given.infer or (len(said) == 1 and not said[0].name)
        shared: Json = {"metadata": given.metadata, "occurred_at": given.timestamp}
        notes = [
            NewMemory(text=each.text, expires_at=expires_at, **shared)
            for each in said
            if are_notes and each.role == "user"
        ]
        # An assistant's words are never a note, which would stand as the user's own.
        turns = [
            NewTurn(text=each.text, role=each.role, speaker=each.name, **shared)
            for each in said
            if not expires_at and (each.role != "user" or not are_notes)
        ]
        for number, each in enumerate((*notes, *turns)):
            each.check(f"messages[{number}]")
        if turns:
            await self.context.memories.require_own_thread(scope)
        stored = await service.writer.remember(scope, notes)
        if turns:
            key_scope = self.context.key_scope
            history = await service.histories.match(scope, turns, key_scope, finds_thread=False)
            stored += await service.histories.record(replace(history, abandoned={}))
        results = [
            {"id": each.id, "memory": each.text, "event": "ADD", "data": {"memory": each.text}}
            for each in stored
        ]
        return {"status": "SUCCEEDED", "results": results}

    async def get(self, id: str) -> Json:
        return _shown(await self._match(id))

    async def get_all(self, given: inputs.GetAll) -> tuple[int, list[Json]]:
        clauses, size = self._clauses(given), given.page_size or given.top_k
        if given.latest_only:
            clauses = [
                [*each, Condition("supersededAt", "present", None, True)] for each in clauses
            ]
        count, page = await self._matcher.page(clauses, (given.page - 1) * size, size)
        return count, [_shown(each, given.fields) for each in page]

    async def search(self, given: inputs.Search) -> Json:
        clauses, limit = self._clauses(given), given.top_k or given.limit
        hits: list[Hit] = []
        for owner, among in await self._searched(clauses):
            hits += await self._hits(owner, among, given, min(limit, MAX_HITS))
        best = sorted((e for e in hits if _score(e) >= given.threshold), key=_score, reverse=True)
        matches = await self._matches(each.memory.id for each in best[:limit])
        masks = self.context.app.settings.mask_secrets

        def shown() -> list[Json]:
            extras = ((e, {"memory": text_for_prompt(e, masks), "score": _score(e)}) for e in best)
            return [
                _shown(matches[hit.memory.id], given.fields, more)
                for hit, more in extras
                if hit.memory.id in matches
            ]

        return {"results": await asyncio.to_thread(shown)}

    async def update(self, id: str, given: inputs.Update) -> Json:
        await self._require_writable([id])
        edit = Edit(**given.model_dump(include={"text", "metadata"}, exclude_none=True))  # type: ignore[typeddict-item]
        if "expiration_date" in given.model_fields_set:
            edit["expires_at"] = inputs.end_of(given.expiration_date)
        before = await self._match(id)
        after = await self.context.service.editor.update(id, edit)
        shown = _shown(before._replace(memory=after, updated_at=clock.now()))
        return shown | {"text": after.text}

    async def delete(self, id: str, given: inputs.Delete) -> Json:
        await self._require_writable([id])
        found = [(await self._match(id)).memory]
        if given.delete_linked:
            earlier = (await self._matches(e.id for e in await self._history(id))).values()
            found += [each.memory for each in earlier if each.memory.superseded_at]
        await self._erase(found)
        return {"message": "Memory deleted successfully!"}

    async def delete_all(self, given: inputs.Ids) -> Json:
        clauses = self._clauses(given)
        while found := await self._matcher.ids(clauses, MAX_PAGE, only_own=True):
            await self.context.service.erasure.discard([id for id, _ in found])
        return {"message": "Memories deleted successfully!"}

    async def history(self, id: str) -> list[Json]:
        """Oldest first: its first text, and then each edit."""
        match = await self._match(id)
        versions = [each for each in await self._history(id) if each.id.startswith(f"{id}.")][::-1]
        times = [match.memory.occurred_at, *(each.superseded_at for each in versions)]
        texts = [None, *(each.text for each in versions)]
        return [
            {
                "id": f"{id}.{number + 1}",
                "memory_id": id,
                "event": "UPDATE" if number else "ADD",
                "old_memory": texts[number],
                "new_memory": each.text,
                "metadata": each.metadata,
                "user_id": match.recorded_in.user_id,
                "created_at": match.memory.occurred_at,
                "updated_at": times[number],
            }
            for number, each in enumerate([*versions, match.memory])
        ]

    async def entities(self) -> Json:
        types = {ours: theirs.removesuffix("_id") for theirs, ours in ID_NAMES.items()}
        results = [
            {"id": id, "name": id, "type": types[name], "total_memories": count}
            for name, id, count in await self._matcher.owners(list(types))
        ]
        return {"count": len(results), "next": None, "previous": None, "results": results}

    @property
    def _matcher(self) -> MemoryMatcher:
        return replace(self.context.service.matcher, key_scope=self.context.key_scope)

    def _scope_of(self, given: inputs.Add) -> Scope:
        named = dict(given.ids)
        for clause in clauses_of([given.filters]) if given.filters else ():
            for each in clause:
                if each.operator != "in" or each.is_negated or len(each.value) != 1:
                    raise InvalidInputError("must give one value for each id.", "filters")
                theirs = next((k for k, v in ID_NAMES.items() if v == each.field), "")
                if not theirs or named.setdefault(theirs, each.value[0]) != each.value[0]:
                    raise InvalidInputError("must give one value for each id.", "filters")
        ids = {ID_NAMES[name]: id for name, id in named.items()}
        if "*" in ids.values() or not (ids := self.context.key_scope.ids | ids):
            raise InvalidInputError(f"One of {', '.join(ID_NAMES)} is needed, and none can be *.")
        if not self.context.key_scope.allows(ids):
            raise self._forbidden()
        return Scope.of(ids | {"workflowId": NO_OWNER} if ids.keys() == {"runId"} else ids)

    def _clauses(self, given: inputs.Ids) -> list[Clause]:
        clauses, own = clauses_of(given.conditions()), self.context.key_scope.ids
        for each in (each for clause in clauses for each in clause):
            is_named = each.operator == "in" and not each.is_negated and each.field in own
            if is_named and own[each.field] not in each.value:
                raise self._forbidden()
        return clauses

    def _forbidden(self) -> ForbiddenError:
        wanted = ", ".join(f"{name} {id!r}" for name, id in self.context.key_scope.ids.items())
        return ForbiddenError(f"This key is only for what has {wanted}.")

    async def _searched(self, clauses: list[Clause]) -> list[tuple[Scope, Filter]]:
        """The usual filter names one user, and then their memories need not be listed first."""
        if user := self._matcher.user_named_by(clauses):
            return [(user, Filter(given_only=True))]
        found = await self._matcher.ids(clauses, MAX_SEARCHED + 1)
        owners = map_reduce(found, lambda each: each[1], lambda each: each[0])
        if len(owners) > MAX_SEARCHED_OWNERS or len(found) > MAX_SEARCHED:
            raise InvalidInputError(
                f"match over {MAX_SEARCHED_OWNERS} users or {MAX_SEARCHED} memories, which is the "
                "limit of a search.",
                "filters",
            )
        return [(owner, Filter(ids=ids)) for owner, ids in owners.items()]

    async def _hits(
        self, owner: Scope, among: Filter, given: inputs.Search, limit: int
    ) -> list[Hit]:
        key_scope = self.context.key_scope
        request = SearchRequest(owner, given.query, clock.now(), among, Reach.WITHIN, key_scope)
        return await self.context.service.retriever.search(request, limit, rerank=given.rerank)

    async def _matches(self, ids: Iterable[str]) -> dict[str, Match]:
        return await self._matcher.by_id(list(ids))

    async def _match(self, id: str) -> Match:
        if not (match := (await self._matches([id])).get(id)):
            raise NotFoundError("Memory not found.")
        return match

    async def _history(self, id: str) -> list[Memory]:
        return (await self.context.memories.history([id]))[0]

    async def _require_writable(self, ids: list[str]) -> None:
        if not all((await self.context.memories.writable(ids)).values()):
            raise ForbiddenError("That is a shared memory, which this key can only read.")

    async def _erase(self, memories: list[Memory]) -> None:
        """A turn can be added again, as in mem0. An imported note stays out of a later import."""
        service = self.context.service
        await self._require_writable([each.id for each in memories])
        await service.erasure.discard([each.id for each in memories if each.is_turn])
        notes = [each.id for each in memories if not each.is_turn]
        await service.erasure.forget(notes, None, self.context.key_scope)


def _score(hit: Hit) -> float:
    above = (hit.ranked.score - hit.ranked.ranking.floor) / SCORE_SCALE
    return round((1 + math.tanh(above / 2)) / 2, 4)


def _shown(match: Match, fields: list[str] | None = None, more: Json | None = None) -> Json:
    memory, ids = match.memory, match.recorded_in.named
    last_day = memory.expires_at and (memory.expires_at - timedelta(microseconds=1)).date()
    shown: Json = {
        "id": memory.id,
        "memory": memory.text,
        **{
            theirs: ids[ours]
            for theirs, ours in ID_NAMES.items()
            if ids.get(ours, NO_OWNER) != NO_OWNER
        },
        "role": memory.role or "user",
        "metadata": memory.metadata,
        "categories": [],
        "created_at": memory.occurred_at,
        "updated_at": match.updated_at,
        "expiration_date": last_day,
    } | (more or {})
    return {k: v for k, v in shown.items() if not fields or k in (*fields, "id", "score")}
