"""Works out one write before anything is stored: what is new, what merges, what is superseded.

Items are added in order, so a batch has the same result as one call for each item.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from graphsvc.language.text.segments import Span, overlaps
from graphsvc.language.text.terms import terms
from graphsvc.memory.metadata import check_metadata
from graphsvc.memory.records import MIN_CHANCE_LIKELY, Memory, RevisionKind
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.drafts import Draft
from graphsvc.memory.write.entity_resolver import EntityResolver
from graphsvc.memory.write.mentions import link_entities
from graphsvc.memory.write.revisions import Revision
from graphsvc.memory.write.rows import (
    Links,
    MemoryLink,
    Related,
    SourceLink,
    revision_link,
)
from graphsvc.memory.write.supersession import superseded
from graphsvc.shared.errors import ConflictError, InvalidInputError, NotFoundError
from graphsvc.store import models
from graphsvc.store.mapping import to_row


class ChangeSet:
    """Its methods give ids, since a later item can still change a memory. `[id]` gives that.

    `relinked` are the stored facts whose entities are linked afresh.
    """

    def __init__(
        self,
        scope: Scope,
        related: Sequence[Related],
        now: datetime,
        entities: EntityResolver,
    ) -> None:
        """`scope` has the ids that the new memories will carry."""
        self._scope = scope
        self._now = now
        self._related = {each.memory.id: each for each in related}
        self._successors = {id: each.successor for id, each in self._related.items()}
        self._drafts: dict[str, Draft] = {}
        self._revised_by = defaultdict(set, {e.memory.id: set(e.revised_by) for e in related})
        self._memories: dict[str, Memory] = {}
        self._by_identity: dict[str, str] = {}
        self._stated_at: dict[str, datetime] = {}
        self._facts: dict[str, dict[str, Span]] = defaultdict(dict)
        self.entities = entities
        self.links = Links()
        self.relinked: set[str] = set()
        for each in related:
            self._track(each.memory, each.stated_at)
            for source, span in each.sources.items():
                self._facts[source][each.memory.id] = span

    def __getitem__(self, id: str) -> Memory:
        return self._memories[id]

    def __contains__(self, id: str) -> bool:
        return id in self._memories

    def drafts(self) -> list[Draft]:
        """Those of new memories, and of stored ones that are being rewritten."""
        return [replace(draft, memory=self[id]) for id, draft in self._drafts.items()]

    def updated(self) -> list[tuple[Memory, Memory]]:
        """Each other stored memory that has changed, before and after."""
        pairs = ((e.memory, self[id]) for id, e in self._related.items() if id not in self._drafts)
        return [(before, after) for before, after in pairs if after is not before]

    def add_memory(self, draft: Draft, supersedes: str | None, field: str) -> str:
        self._release_if_changed_back(draft)
        if id := self._duplicate_of(draft):
            self._merge(self[id], draft.memory, field)
        at = draft.memory.occurred_at
        if supersedes:
            self._supersede_named(supersedes, id or draft.memory.id, at, f"{field}.supersedes")
        for older in self._versions_of(draft.memory):
            self.supersede(older, id or draft.memory.id, at, given=True)
        return id or self.add(draft)

    def add_turn(self, draft: Draft) -> str:
        return self._duplicate_of(draft) or self.add(draft)

    def add(self, draft: Draft, former_facts: Sequence[str] = ()) -> str:
        """Even if it is a duplicate. Only a memory that is rewritten has `former_facts`.

        It keeps those that it still states, and gains none if it is redacted.
        """
        memory = draft.memory
        self._create(draft)
        former = {self[id].text.casefold(): id for id in former_facts}
        for each in draft.facts:
            if id := former.pop(each.memory.text.casefold(), None):
                if id not in self.relinked:
                    link_entities(id, each, self.entities, self.links)
                self.relinked.add(id)
            elif memory.redacted:
                continue
            elif not (id := self._duplicate_of(each)):
                self._create(each)
            (claim,) = each.extraction.claims
            self.derive(id or each.memory.id, memory, (claim.start, claim.end))
        for revision in () if memory.superseded_at else draft.revisions:
            self._revise(revision)
        return memory.id

    def derive(self, fact_id: str, turn: Memory, span: Span) -> None:
        """Record that the fact is stated in this span of the turn."""
        properties = to_row(models.DerivedFrom, start=span[0], end=span[1])
        self.links.sources.append(SourceLink(fact=fact_id, turn=turn.id, properties=properties))
        self._facts[turn.id][fact_id] = span
        self._stated_at[fact_id] = max(self._stated_at[fact_id], turn.occurred_at)
        if turn.occurred_at < (fact := self[fact_id]).occurred_at:
            self._put(replace(fact, occurred_at=turn.occurred_at, utc_offset=turn.utc_offset))

    def supersede(self, older_id: str, newer_id: str, at: datetime, *, given: bool = False) -> None:
        """One that a caller has `given` is never undone by reading a memory again."""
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
        properties = to_row(models.Supersedes, given=given or None)
        self.links.supersessions.append(
            MemoryLink(newer=newer_id, older=older_id, properties=properties)
        )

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

    def _duplicate_of(self, draft: Draft) -> str | None:
        """The memory with the draft's identity. One that has expired loses that identity."""
        id = self._by_identity.get(draft.memory.identity or "")
        if id and self._has_expired(self[id]):
            self._put(replace(self[id], identity=None))
        return id if id and self[id].identity else None

    def _release_if_changed_back(self, draft: Draft) -> None:
        """A note that undoes the change to an earlier one of the same text is no duplicate."""
        if not draft.memory.name and (id := self._by_identity.get(draft.memory.identity or "")):
            undone = (each.older for each in draft.revisions if each.chance >= MIN_CHANCE_LIKELY)
            if not self._revised_by[id].isdisjoint(undone):
                self._put(replace(self[id], identity=None))

    def _versions_of(self, document: Memory) -> list[str]:
        if not document.name:
            return []
        same = document.name, document.scope
        return [id for id, each in self._memories.items() if (each.name, each.scope) == same]

    def _has_expired(self, memory: Memory) -> bool:
        return memory.expires_at is not None and memory.expires_at <= self._now

    def _create(self, draft: Draft) -> None:
        self._drafts[draft.memory.id] = draft
        self._track(draft.memory, draft.memory.occurred_at)
        link_entities(draft.memory.id, draft, self.entities, self.links)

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
            facts = [id for id, e in self._related.items() if e.sources.keys() == {older_id}]
            for id in (older_id, *facts):
                self.supersede(id, newer_id, at, given=True)

    def _revise(self, revision: Revision) -> None:
        # Either may have been erased or edited since the link was found, or be a duplicate.
        older, end = self._memories.get(revision.older), revision.older_span[1]
        if not older or older.superseded_at or revision.newer not in self or end > len(older.text):
            return
        self.links.revisions.append(link := revision_link(revision))
        if link["properties"]["inChain"]:
            self._revised_by[older.id].add(revision.newer)
        self.retire(revision)

    def retire(self, revision: Revision) -> None:
        """What it retires takes with it the facts that were read there, or else the whole note."""
        if not revision.retires:
            return
        older, (start, end) = self[revision.older], revision.older_span
        stated = self._facts[revision.newer]
        successors = [id for id, span in stated.items() if overlaps(span, [revision.newer_span])]
        for id, span in self._facts[older.id].items():
            is_restated = id in stated or self._stated_at[id] > revision.at
            if overlaps(span, [(start, end)]) and not is_restated:
                self.supersede(id, next(iter(successors), revision.newer), revision.at)
        # A correction leaves the subject to what it corrects, and a caller asked for a pin to stay.
        # Only its next version supersedes a document.
        says_more = revision.kind is RevisionKind.CORRECTS or terms(
            f"{older.text[:start]} {older.text[end:]}"
        )
        if not (older.is_turn or older.pinned or older.name or says_more):
            self.supersede(older.id, revision.newer, revision.at)
