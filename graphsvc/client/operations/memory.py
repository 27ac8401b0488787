"""Storing, listing, changing and erasing memories."""

from dataclasses import replace
from typing import Unpack
from uuid import uuid4

from pydantic.alias_generators import to_camel

from graphsvc.client import replies
from graphsvc.client.calls import Argument, Call, Scoped, field, operation, page
from graphsvc.client.inputs import Filter, ImportedMemory, MemoryChanges, NewMemory, Reach, Turn
from graphsvc.client.replies import Memory, Page


class MemoryOperations(Scoped):
    @operation
    def remember(self, *memories: str | NewMemory) -> Call[list[Memory]]:
        given = [NewMemory(each) if isinstance(each, str) else each for each in memories]
        items = "[MemoryInput!]!", given
        call = field("mutation remember", list[Memory], scope=self._scope, memories=items)
        # A known text is not stored again, unless a later one of its batch has superseded it.
        return call.idempotent(len(given) == 1)

    @operation
    def record_turns(self, *turns: str | Turn, generalize: bool = False) -> Call[list[Memory]]:
        """A plain string is the user's turn. One with no `external_id` gets a new one.

        With `generalize`, what the user says of all their work also reaches their other agents.
        """
        given = (Turn(each) if isinstance(each, str) else each for each in turns)
        items = "[TurnInput!]!", list(map(_with_id, given))
        choice = {"scope": self._scope, "turns": items, "generalize": ("Boolean!", generalize)}
        return field("mutation recordTurns", list[Memory], **choice).idempotent()

    @operation
    def import_memories(self, *memories: ImportedMemory) -> Call[int]:
        """Store those that are new or have changed, and count them."""
        items = "[ImportedMemoryInput!]!", memories
        return field("mutation importMemories", int, scope=self._scope, memories=items).idempotent()

    @operation
    def memory(self, id: str) -> Call[replies.MemoryDetails | None]:
        return field("query memory", replies.MemoryDetails | None, id=("ID!", id))

    @operation
    def history(self, id: str) -> Call[list[Memory]]:
        """The memory's earlier versions, and what it superseded, the latest first."""
        call = field("query memory", replies.WithHistory | None, id=("ID!", id))
        return replace(call, convert=lambda data: getattr(call.convert(data), "history", []))

    @operation
    def memories(
        self,
        *,
        filter: Filter | None = None,
        reach: Reach = "WITHIN",
        first: int = 50,
        after: str | None = None,
        count: bool = False,
    ) -> Call[Page[Memory]]:
        """One page of all within the scope, newest first."""
        choice = {
            "scope": self._scope,
            "filter": ("MemoryFilter", filter),
            "reach": ("Reach!", reach),
        }
        return page("memories", Memory, first, after, count, **choice)

    @operation
    def memory_ids(self, words: str, *, first: int = 3) -> Call[list[str]]:
        """For `explain`: of the memories with all these words, even superseded or expired ones."""
        choice = {"scope": self._scope, "words": ("String!", words), "first": ("Int!", first)}
        return field("query memoryIds", list[str], **choice)

    @operation
    def revisions(
        self, *, reach: Reach = "WITHIN", first: int = 200
    ) -> Call[list[replies.Revision]]:
        """The links between the scope's statements, the latest first."""
        choice = {"scope": self._scope, "reach": ("Reach!", reach), "first": ("Int!", first)}
        return field("query revisions", list[replies.Revision], **choice)

    @operation
    def confirm_revision(self, id: str) -> Call[bool]:
        return field("mutation confirmRevision", bool, id=("ID!", id)).idempotent()

    @operation
    def remove_revision(self, id: str) -> Call[bool]:
        return field("mutation removeRevision", bool, id=("ID!", id))

    @operation
    def entities(
        self,
        name: str | None = None,
        *,
        name_contains: str | None = None,
        reach: Reach = "WITHIN",
        first: int = 50,
        after: str | None = None,
        count: bool = False,
    ) -> Call[Page[replies.Entity]]:
        """Those within the scope. A name may be an alias, such as "my sister"."""
        choice = {
            "name": ("String", name),
            "nameContains": ("String", name_contains),
            "reach": ("Reach!", reach),
        }
        return page("entities", replies.Entity, first, after, count, scope=self._scope, **choice)

    @operation
    def entity_details(
        self, name: str, *, include_superseded: bool = False
    ) -> Call[Page[replies.EntityDetails]]:
        """The first 10 of that name, each with its first 200 relations and 50 memories."""
        choice = {"scope": self._scope, "name": ("String", name)}
        call = page("entities", replies.EntityDetails, 10, None, False, **choice)
        asked = "relations(includeSuperseded: true)" if include_superseded else "relations"
        return call.selecting("relations", asked)

    @operation
    def users(
        self, *, first: int = 50, after: str | None = None, count: bool = False
    ) -> Call[Page[replies.User]]:
        """All that the key can see, whatever the client's scope."""
        return page("users", replies.User, first, after, count)

    @operation
    def groups(
        self, *, first: int = 50, after: str | None = None, count: bool = False
    ) -> Call[Page[replies.Group]]:
        """All that the key can see, whatever the client's scope."""
        return page("groups", replies.Group, first, after, count)

    @operation
    def documents(
        self, *, first: int = 50, after: str | None = None, count: bool = False
    ) -> Call[Page[Memory]]:
        """The latest version of each that the scope can see, by name."""
        return page("documents", Memory, first, after, count, scope=self._scope)

    @operation
    def threads(
        self,
        *,
        reach: Reach = "WITHIN",
        first: int = 50,
        after: str | None = None,
        count: bool = False,
    ) -> Call[Page[replies.ThreadInfo]]:
        """Those within the scope, the one with the latest turn first."""
        return page(
            "threads",
            replies.ThreadInfo,
            first,
            after,
            count,
            scope=self._scope,
            reach=("Reach!", reach),
        )

    @operation
    def thread(self) -> Call[replies.Thread | None]:
        """The live turns of the scope's thread, oldest first."""
        return field("query thread", replies.Thread | None, scope=self._scope)

    @operation
    def update_memory(
        self, id: str, *, expected_version: int | None = None, **changes: Unpack[MemoryChanges]
    ) -> Call[Memory]:
        """What is not given stays as it was. None clears the metadata or the expiry."""
        types = {
            "text": "String",
            "metadata": "JSON",
            "pinned": "Boolean",
            "expires_at": "DateTime",
        }
        if unknown := changes.keys() - types.keys():
            raise TypeError(f"update_memory cannot change {', '.join(sorted(unknown))}")
        given = {to_camel(name): (types[name], value) for name, value in changes.items()}
        return field(
            "mutation updateMemory",
            Memory,
            id=("ID!", id),
            expectedVersion=("Int", expected_version),
            **given,
        )

    @operation
    def forget_entity(
        self, id: str, *, dry_run: bool = False, only: list[str] | None = None
    ) -> Call[list[Memory]]:
        """Erase all that is about the entity, or `only` what a dry run gave, and give it."""
        choice = {"id": ("ID!", id), "dryRun": ("Boolean!", dry_run), "only": ("[ID!]", only)}
        return field("mutation forgetEntity", list[Memory], **choice)

    @operation
    def entity_remains(self, id: str) -> Call[list[replies.Remainder]]:
        """The runs and triggers that name the entity, which `forget_entity` leaves."""
        return field("query entityRemains", list[replies.Remainder], id=("ID!", id))

    @operation
    def forget(self, *ids: str) -> Call[int]:
        """Those of the ids that are within the scope. With no ids it erases nothing."""
        within = {"scope": self._scope} if set(self.scope.values()) - {None} else {}
        return field("mutation forget", int, ids=("[ID!]", ids), **within)

    @operation
    def forget_preview(self, *ids: str) -> Call[list[replies.ForgetEffect]]:
        """What `forget` would erase or cut, whatever the client's scope."""
        return field("query forgetPreview", list[replies.ForgetEffect], ids=("[ID!]!", ids))

    @operation
    def forget_scope(self) -> Call[int]:
        """Erase everything within the scope."""
        return field("mutation forget", int, scope=self._scope)

    @operation
    def safe_wipe(
        self,
        context_window: int,
        *,
        keep_last: int = 6,
        used_tokens: int | None = None,
        force: bool = False,
    ) -> Call[replies.Wipe]:
        """Summarise the thread's older turns, if it is past the threshold."""
        sizes = _wiping(context_window, keep_last, used_tokens, force)
        return field("mutation safeWipe", replies.Wipe, scope=self._scope, **sizes)

    @operation
    def compact(
        self,
        context_window: int,
        *,
        keep_last: int = 6,
        used_tokens: int | None = None,
        force: bool = False,
    ) -> Call[replies.Compaction]:
        """`safe_wipe` without the thread in its reply, so that a long thread costs no more."""
        sizes = _wiping(context_window, keep_last, used_tokens, force)
        return field("mutation safeWipe", replies.Compaction, scope=self._scope, **sizes)

    @operation
    def wipe_threshold(self, context_window: int) -> Call[float]:
        """The share of such a window above which Safe Wipe acts."""
        return field("query wipeThreshold", float, contextWindow=("Int!", context_window))


def _with_id(turn: Turn) -> Turn:
    return replace(turn, external_id=uuid4().hex) if turn.external_id is None else turn


def _wiping(window: int, keep_last: int, used: int | None, force: bool) -> dict[str, Argument]:
    return {
        "contextWindow": ("Int!", window),
        "keepLast": ("Int!", keep_last),
        "usedTokens": ("Int", used),
        "force": ("Boolean!", force),
    }
