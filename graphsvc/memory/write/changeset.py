"""Works out one write before anything is stored: what is new, what merges, what is superseded.

Items are added in order, so a batch has the same result as one call for each item.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from graphsvc.errors import ConflictError, InvalidInputError, NotFoundError
from graphsvc.language.extraction.results import Name
from graphsvc.memory.metadata import check_metadata
from graphsvc.memory.records import Memory
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.drafts import Draft
from graphsvc.memory.write.rows import (
    EntityLink,
    Links,
    Properties,
    Related,
    RelationLink,
    SourceLink,
    SupersessionLink,
    entity_row,
)
from graphsvc.memory.write.supersession import overrides, superseded
from graphsvc.store import models
from graphsvc.store.mapping import to_row


class ChangeSet:
    """Its methods give ids, since a later item can still change a memory. `[id]` gives that."""

    def __init__(self, scope: Scope, related: Sequence[Related], now: datetime) -> None:
        """`scope` has the ids that the new memories will carry."""
        self._scope = scope
        self._now = now
        self._related = {each.memory.id: each for each in related}
        self._successors = {id: each.successor for id, each in self._related.items()}
        self._drafts: dict[str, Draft] = {}
        self._memories: dict[str, Memory] = {}
        self._by_identity: dict[str, str] = {}
        self._by_slot: dict[str, list[str]] = defaultdict(list)
        self._stated_at: dict[str, datetime] = {}
        self.entities: dict[str, Properties] = {}
        self.links = Links()
        for each in related:
            self._track(each.memory, each.stated_at)

    def __getitem__(self, id: str) -> Memory:
        return self._memories[id]

    def created(self) -> list[Draft]:
        return [replace(draft, memory=self[id]) for id, draft in self._drafts.items()]

    def updated(self) -> list[tuple[Memory, Memory]]:
        """Each stored memory that has changed, before and after."""
        pairs = ((each.memory, self[id]) for id, each in self._related.items())
        return [(before, after) for before, after in pairs if after is not before]

    def add_memory(self, draft: Draft, supersedes: str | None, field: str) -> str:
        if id := self._duplicate_of(draft):
            self._merge(self[id], draft.memory, field)
        else:
            id = self._create(draft)
        if supersedes:
            self._supersede_named(supersedes, id, draft.memory.occurred_at, f"{field}.supersedes")
        self._place_in_slot(id, draft.memory.occurred_at)
        return id

    def add_turn(self, draft: Draft) -> str:
        if id := self._duplicate_of(draft):
            return id
        turn = self[self._create(draft)]
        if turn.speaker:
            speaker = self._entity(Name(turn.speaker, "PERSON"))
            self.links.speakers.append(EntityLink(memory=turn.id, entity=speaker))
        for each in draft.facts:
            fact = self[self._duplicate_of(each) or self._create(each)]
            (claim,) = each.extraction.claims
            span = to_row(models.DerivedFrom, start=claim.start, end=claim.end)
            self.links.sources.append(SourceLink(fact=fact.id, turn=turn.id, properties=span))
            if turn.occurred_at < fact.occurred_at:
                fact = replace(fact, occurred_at=turn.occurred_at, utc_offset=turn.utc_offset)
            self._put(replace(fact, replaces=True) if each.memory.replaces else fact)
            self._place_in_slot(fact.id, turn.occurred_at)
        return turn.id

    def new_turns(self) -> list[str]:
        return [id for id, draft in self._drafts.items() if draft.memory.is_turn]

    def number_turns(self, start: int) -> None:
        """Give the new turns their positions in the thread."""
        for position, id in enumerate(self.new_turns(), start):
            self._put(replace(self[id], position=position))

    def _put(self, memory: Memory) -> None:
        self._memories[memory.id] = memory

    def _track(self, memory: Memory, stated_at: datetime) -> None:
        self._put(memory)
        self._stated_at[memory.id] = stated_at
        if memory.identity:
            self._by_identity[memory.identity] = memory.id
        if memory.slot:
            self._by_slot[memory.slot].append(memory.id)

    def _duplicate_of(self, draft: Draft) -> str | None:
        """The memory with the draft's identity. One that has expired loses that identity."""
        id = self._by_identity.get(draft.memory.identity or "")
        if id and self._has_expired(self[id]):
            self._put(replace(self[id], identity=None))
        return id if id and self[id].identity else None

    def _has_expired(self, memory: Memory) -> bool:
        return memory.expires_at is not None and memory.expires_at <= self._now

    def _create(self, draft: Draft) -> str:
        id, claims = draft.memory.id, draft.extraction.claims
        self._drafts[id] = draft
        self._track(draft.memory, draft.memory.occurred_at)
        names = list(draft.extraction.names)
        for stated in claims:
            names += [stated.subject, stated.object]
            relation = to_row(models.Relates, predicate=stated.predicate, memory_id=id)
            subject, target = self._entity(stated.subject), self._entity(stated.object)
            link = RelationLink(subject=subject, object=target, properties=relation)
            if link not in self.links.relations[-len(claims) :]:
                self.links.relations.append(link)
        keys = dict.fromkeys(map(self._entity, names))
        self.links.mentions.extend(EntityLink(memory=id, entity=key) for key in keys)
        return id

    def _entity(self, name: Name) -> str:
        key, row = entity_row(self._scope.key, name)
        self.entities.setdefault(key, row)
        return key

    def _merge(self, memory: Memory, duplicate: Memory, field: str) -> None:
        if duplicate.metadata is not None:
            memory = replace(memory, metadata={**(memory.metadata or {}), **duplicate.metadata})
            check_metadata(memory.metadata, f"{field}.metadata")
        if duplicate.pinned:
            memory = replace(memory, pinned=True)
        if duplicate.expires_at:
            memory = replace(memory, expires_at=duplicate.expires_at)
        if duplicate.external_id and not memory.external_id:
            memory = replace(memory, external_id=duplicate.external_id)
        self._put(memory)

    def _supersede_named(self, older_id: str, newer_id: str, at: datetime, field: str) -> None:
        older = self._memories.get(older_id)
        if not older or older.scope.key not in self._scope.visible_keys or self._has_expired(older):
            raise NotFoundError("names no memory in this scope.", field)
        if older.scope != self._scope:
            raise InvalidInputError(
                "names a memory of a wider scope. Write its replacement under that scope's ids.",
                field,
            )
        successor = self._successors.get(older_id)
        if successor not in (None, newer_id):
            raise ConflictError(f"is already superseded, by {successor}.", field)
        if successor is None and older_id != newer_id:
            # The facts whose only source is a corrected turn are superseded with it.
            facts = [id for id, each in self._related.items() if each.sources == {older_id}]
            for id in (older_id, *facts):
                self._supersede(id, newer_id, at)

    def _place_in_slot(self, id: str, stated_at: datetime) -> None:
        """Place the memory in its slot's history, which need not have arrived in order."""
        at = self._stated_at[id] = max(self._stated_at[id], stated_at)
        others = [
            other
            for other in self._by_slot.get(self[id].slot or "", ())
            if other != id and (self[other].superseded_at is None or self._stated_at[other] > at)
        ]
        for other in sorted(others, key=self._stated_at.__getitem__):
            is_later = self._stated_at[other] > at
            if is_later and overrides(self[other], self[id]):
                self._supersede(id, other, max(at, self[other].occurred_at))
                return
            if not is_later and overrides(self[id], self[other]):
                self._supersede(other, id, at)

    def _supersede(self, older_id: str, newer_id: str, at: datetime) -> None:
        if self[older_id].superseded_at is not None:
            return
        # Following the successors first rules out a cycle.
        successor: str | None = newer_id
        while successor and successor != older_id:
            successor = self._successors.get(successor)
        if successor:
            return
        self._put(superseded(self[older_id], at))
        self._successors[older_id] = newer_id
        self.links.supersessions.append(SupersessionLink(newer=newer_id, older=older_id))
