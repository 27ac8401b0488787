"""Works out one write in memory: what is new, what merges, and what supersedes what.

Items are added in order, so a batch comes out as it would have one call at a time.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from graphsvc.errors import ConflictError, InvalidInputError, NotFoundError
from graphsvc.language.extraction.results import Name
from graphsvc.memory.metadata import check_metadata, tags
from graphsvc.memory.records import native_time, optional_time
from graphsvc.memory.scope import Scope
from graphsvc.memory.write import supersession
from graphsvc.memory.write.drafts import Draft, entity_row
from graphsvc.store import models
from graphsvc.store.database import Row

Properties = dict[str, Any]


class Plan:
    def __init__(self, scope: Scope, related: Sequence[Row], now: datetime) -> None:
        """`scope` is what the memories will carry; `related` is the result of write.related."""
        self._scope = scope
        self._now = now
        self._known: dict[str, Properties] = {}
        self._by_identity: dict[str, Properties] = {}
        self._by_slot: dict[str, list[Properties]] = defaultdict(list)
        self._restated_at: dict[str, datetime] = {}
        self._successors = {row["memory"]["id"]: row["successor"] for row in related}
        self._sources = {row["memory"]["id"]: row["sources"] for row in related}
        for row in related:
            self._track(dict(row["memory"]), row["restatedAt"])

        self.created: dict[str, Properties] = {}
        self.changes: dict[str, Properties] = {}
        self.entities: dict[str, Properties] = {}
        self.links: dict[str, list[list[Any]]] = {
            name: [] for name in ("mentions", "speakers", "relations", "sources", "supersessions")
        }

    def add_memory(self, draft: Draft, supersedes: str | None, field: str) -> Properties:
        memory = self._current(draft)
        if memory is None:
            memory = self._create(draft)
        else:
            self._overlay(memory, draft.row, field)
        if supersedes:
            self._supersede_named(
                supersedes, memory, draft.row["occurredAt"], f"{field}.supersedes"
            )
        self._settle(memory, draft.row["occurredAt"])
        return memory

    def add_turn(self, draft: Draft) -> Properties:
        if existing := self._current(draft):
            return existing
        turn = self._create(draft)
        if speaker := turn.get("speaker"):
            self.links["speakers"].append([turn["id"], self._entity(Name(speaker, "PERSON"))])
        for stated in draft.facts:
            fact = self._current(stated) or self._create(stated)
            (statement,) = stated.reading.statements
            span = models.row(models.DerivedFrom, start=statement.start, end=statement.end)
            self.links["sources"].append([fact["id"], turn["id"], span])
            if native_time(turn["occurredAt"]) < native_time(fact["occurredAt"]):
                self._change(fact, {key: turn[key] for key in ("occurredAt", "utcOffset", "day")})
            if stated.row.get("replaces"):
                self._change(fact, {"replaces": True})
            self._settle(fact, turn["occurredAt"])
        return turn

    def _track(self, memory: Properties, restated_at: Any = None) -> None:
        self._known[memory["id"]] = memory
        self._restated_at[memory["id"]] = native_time(restated_at or memory["occurredAt"])
        if identity := memory.get("identity"):
            self._by_identity[identity] = memory
        if slot := memory.get("slot"):
            self._by_slot[slot].append(memory)

    def _current(self, draft: Draft) -> Properties | None:
        memory = self._by_identity.get(draft.row.get("identity", ""))
        if memory and self._has_expired(memory):
            self._change(memory, {"identity": None})
        return memory if memory and memory["identity"] else None

    def _has_expired(self, memory: Properties) -> bool:
        expires_at = optional_time(memory.get("expiresAt"))
        return expires_at is not None and expires_at <= self._now

    def _create(self, draft: Draft) -> Properties:
        memory = dict(draft.row)
        self.created[memory["id"]] = {"properties": memory, "vector": draft.vector.tolist()}
        self._track(memory)
        names = list(draft.reading.names)
        for stated in draft.reading.statements:
            names += [stated.subject, stated.object]
            relation = models.row(
                models.Relates, predicate=stated.predicate, memory_id=memory["id"]
            )
            link = [self._entity(stated.subject), self._entity(stated.object), relation]
            if link not in self.links["relations"][-len(draft.reading.statements) :]:
                self.links["relations"].append(link)
        keys = dict.fromkeys(map(self._entity, names))
        self.links["mentions"] += [[memory["id"], key] for key in keys]
        return memory

    def _entity(self, name: Name) -> str:
        row = entity_row(self._scope.key, name)
        key: str = self.entities.setdefault(row["key"], row)["key"]
        return key

    def _change(self, memory: Properties, changes: Properties) -> None:
        memory.update(changes)
        if memory["id"] not in self.created:
            self.changes.setdefault(memory["id"], {"id": memory["id"]}).update(changes)

    def _overlay(self, memory: Properties, again: Row, field: str) -> None:
        if again.get("metadata"):
            merged = json.loads(memory.get("metadata") or "{}") | json.loads(again["metadata"])
            check_metadata(merged, f"{field}.metadata")
            encoded = json.dumps(merged, ensure_ascii=False)
            self._change(memory, {"metadata": encoded, "tags": tags(merged)})
        if again.get("expiresAt"):
            self._change(memory, {key: again[key] for key in ("expiresAt", "validUntil")})
        if again.get("externalId") and not memory.get("externalId"):
            self._change(memory, {"externalId": again["externalId"]})

    def _supersede_named(self, older_id: str, newer: Properties, at: Any, field: str) -> None:
        older = self._known.get(older_id)
        if (
            not older
            or older["scopeKey"] not in self._scope.visible_keys
            or self._has_expired(older)
        ):
            raise NotFoundError("names no memory in this scope.", field)
        if older["scopeKey"] != self._scope.key:
            raise InvalidInputError(
                "names a memory of a wider scope. Write its replacement under that scope's ids.",
                field,
            )
        successor = self._successors.get(older_id)
        if successor not in (None, newer["id"]):
            raise ConflictError(f"is already superseded, by {successor}.", field)
        if successor is None and older is not newer:
            # The facts that rest on a corrected turn alone are corrected with it.
            facts = [self._known[id] for id, ids in self._sources.items() if {*ids} == {older_id}]
            for each in (older, *facts):
                self._supersede(each, newer, at)

    def _settle(self, memory: Properties, stated_at: Any) -> None:
        """Place the memory in its slot's history, which need not have arrived in order."""
        at = max(self._restated_at[memory["id"]], native_time(stated_at))
        self._restated_at[memory["id"]] = at
        others = [
            each
            for each in self._by_slot.get(memory.get("slot", ""), ())
            if each is not memory
            and (each.get("supersededAt") is None or self._restated_at[each["id"]] > at)
        ]
        for other in sorted(others, key=lambda each: self._restated_at[each["id"]]):
            other_at = self._restated_at[other["id"]]
            if other_at > at and supersession.overrides(other, memory):
                self._supersede(memory, other, max(at, native_time(other["occurredAt"])))
                return
            if other_at <= at and supersession.overrides(memory, other):
                self._supersede(other, memory, at)

    def _supersede(self, older: Properties, newer: Properties, at: Any) -> None:
        if older.get("supersededAt") is not None:
            return
        # Following the successors keeps a history from looping back on itself.
        heir: str | None = newer["id"]
        while heir and heir != older["id"]:
            heir = self._successors.get(heir)
        if heir:
            return
        self._change(older, supersession.superseded(older, native_time(at)))
        self._successors[older["id"]] = newer["id"]
        self.links["supersessions"].append([newer["id"], older["id"]])
