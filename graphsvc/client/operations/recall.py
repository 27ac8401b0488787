"""Asking what matters for a message."""

from collections.abc import Iterable

from graphsvc.client import replies
from graphsvc.client.calls import Argument, Call, Scoped, field, operation
from graphsvc.client.inputs import Filter, Reach, Session


class RecallOperations(Scoped):
    @operation
    def context(
        self,
        query: str,
        *,
        max_chars: int = 900,
        max_items: int = 6,
        max_item_chars: int = 120,
        filter: Filter | None = None,
        rerank: bool = False,
        count_access: bool = True,
        timezone: str | None = None,
        profile_chars: int = 0,
        known: Iterable[str] = (),
    ) -> Call[replies.Context]:
        """What the agent should know for this turn.

        With `profile_chars` it has the profile block too, and repeats none of that. It also leaves
        out the items whose keys are `known`, and the turns whose external ids are.
        """
        return field(
            "query context",
            replies.Context,
            **self._asking(query, timezone, rerank),
            **_held(profile_chars, known),
            budget=_budget(max_chars, max_items, max_item_chars),
            filter=("MemoryFilter", filter),
            countAccess=("Boolean!", count_access),
        )

    @operation
    def prompt(
        self,
        query: str,
        *,
        session: Session | None = None,
        max_chars: int = 900,
        max_items: int = 6,
        max_item_chars: int = 120,
        timezone: str | None = None,
        profile_chars: int = 0,
        known: Iterable[str] = (),
    ) -> Call[replies.Prompt]:
        """The whole system block of the scope's agent, with its memory block in it."""
        return field(
            "query prompt",
            replies.Prompt,
            **self._asking(query, timezone),
            session=("SessionInput", session),
            **_held(profile_chars, known),
            budget=_budget(max_chars, max_items, max_item_chars),
        )

    @operation
    def profile(self) -> Call[list[replies.ProfileEntry]]:
        """The current instructions, limits, tastes and attributes."""
        return field("query profile", list[replies.ProfileEntry], scope=self._scope)

    @operation
    def profile_block(self, max_chars: int = 1800) -> Call[replies.Context]:
        """What lasts, as dated lines for a system prompt. It stays the same throughout a thread."""
        size = "Int!", max_chars
        return field("query profileBlock", replies.Context, scope=self._scope, maxChars=size)

    @operation
    def search(
        self,
        query: str,
        *,
        limit: int = 12,
        reach: Reach = "CASCADE",
        filter: Filter | None = None,
        rerank: bool = False,
        timezone: str | None = None,
    ) -> Call[list[replies.Hit]]:
        """The best matches, however weak."""
        return field(
            "query search",
            list[replies.Hit],
            **self._asking(query, timezone, rerank),
            limit=("Int!", limit),
            reach=("Reach!", reach),
            filter=("MemoryFilter", filter),
        )

    @operation
    def explain(
        self,
        query: str,
        memory_id: str,
        *,
        max_chars: int = 900,
        max_items: int = 6,
        max_item_chars: int = 120,
        timezone: str | None = None,
        profile_chars: int = 0,
        known: Iterable[str] = (),
    ) -> Call[replies.Explanation | None]:
        """Why the memory is, or is not, in the block for this message."""
        return field(
            "query explain",
            replies.Explanation | None,
            **self._asking(query, timezone),
            memoryId=("ID!", memory_id),
            **_held(profile_chars, known),
            budget=_budget(max_chars, max_items, max_item_chars),
        )

    def _asking(
        self, query: str, timezone: str | None, rerank: bool = False
    ) -> dict[str, Argument]:
        """A query that names `rerank` has a longer time limit, so it is named only if it is on."""
        given = {
            "scope": self._scope,
            "query": ("String!", query),
            "timezone": ("String", timezone),
        }
        return given | ({"rerank": ("Boolean!", True)} if rerank else {})


def _budget(max_chars: int, max_items: int, max_item_chars: int) -> Argument:
    budget = {"maxChars": max_chars, "maxItems": max_items, "maxItemChars": max_item_chars}
    return "BudgetInput", budget


def _held(profile_chars: int, known: Iterable[str]) -> dict[str, Argument]:
    return {"profileChars": ("Int!", profile_chars), "known": ("[String!]", list(known))}
