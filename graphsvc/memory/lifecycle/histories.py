"""Stores each turn once, for a client that sends a conversation's whole history with every request.

Such messages have no ids, so each gets one from its words and those of the message before it. That
id stays the same when the client drops its oldest messages.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from more_itertools import constrained_batches

from graphsvc.memory.hashes import digest, fingerprint
from graphsvc.memory.key_scope import KeyScope
from graphsvc.memory.lifecycle.forgetting import discard
from graphsvc.memory.records import Memory, NewTurn
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.writer import MemoryWriter
from graphsvc.runtime import clock
from graphsvc.shared.limits import MAX_BATCH, MAX_BATCH_CHARS
from graphsvc.store.database import Database, Row
from graphsvc.store.read_retry import retry_torn_reads, whole

# A history goes on with a nameless conversation if that has one in so many of its earlier turns.
MATCHED_SHARE = 3


@dataclass(frozen=True)
class History:
    """`new` are those of its `turns` that the scope's thread lacks.

    `abandoned` has the external id of each stored turn that the client has edited away or asked
    for again, by that turn's id.
    """

    scope: Scope
    turns: Sequence[NewTurn]
    new: Sequence[NewTurn]
    abandoned: dict[str, str]

    @property
    def known(self) -> list[str]:
        """What a block for this conversation should not show."""
        return [*(each.external_id or "" for each in self.turns), *self.abandoned.values()]


@dataclass(frozen=True)
class ChatHistories:
    database: Database
    writer: MemoryWriter

    @retry_torn_reads
    async def match(
        self, scope: Scope, given: Sequence[NewTurn], key_scope: KeyScope, *, finds_thread: bool
    ) -> History:
        """If it `finds_thread`, the scope names none, and gets the one that has these turns."""
        turns = _with_ids(given)
        ids = [each.external_id for each in turns]
        rows = await self.database.read(
            "read.thread_of_history",
            scopeKey=scope.for_turns.key,
            threadKey=None if finds_thread else scope.thread_key,
            externalIds=ids,
            keyScope=key_scope.ids,
            limit=MAX_BATCH,
        )
        row: Row = next(iter(rows), {"name": None, "turns": [], "later": []})
        if finds_thread:
            # The same opening words on another day begin another conversation.
            opened = f"chat-{digest(ids[0], str(clock.now().date()))[:16]}"
            goes_on = 0 < len(turns) - 1 <= MATCHED_SHARE * len(row["turns"])
            scope = replace(scope, thread_id=row["name"] if goes_on else opened)
            if scope.thread_id != row["name"]:
                return History(scope, turns, turns, {})
        stored, later = dict(whole(row["turns"])), whole(row["later"])
        is_left = _has_left_branch(turns, stored, [role for *_, role in later], not finds_thread)
        abandoned = {id: external for id, external, _ in later if is_left}
        return History(scope, turns, _new(turns, stored), abandoned)

    async def record(self, history: History) -> list[Memory]:
        """An edited message takes the place of the old branch at once."""
        if history.new:
            await discard(self.database, list(history.abandoned))
        batches = constrained_batches(history.new, MAX_BATCH_CHARS, 100, lambda e: len(e.text))
        return [m for e in batches for m in await self.writer.record_turns(history.scope, e)]

    async def record_reply(self, history: History, text: str, model: str) -> None:
        """A reply that was asked for again takes the place of the old one only now."""
        reply = _with_ids([*history.turns, NewTurn(text=text, role="assistant")])[-1]
        if not history.new:
            old = [id for id, each in history.abandoned.items() if each != reply.external_id]
            await discard(self.database, old)
        if text:
            reply = replace(reply, metadata={"model": model})
            await self.writer.record_turns(history.scope, [reply])


def _with_ids(turns: Sequence[NewTurn]) -> list[NewTurn]:
    named, repeats, before = [], Counter[str](), ""
    for turn in turns:
        key = digest(
            turn.role, turn.speaker, turn.metadata, before, words := fingerprint(turn.text)
        )
        repeats[key] += 1
        named.append(replace(turn, external_id=f"{key}-{repeats[key]}"))
        before = words
    return named


def _new(turns: Sequence[NewTurn], stored: dict[str, bool]) -> list[NewTurn]:
    """A reply that is missing after a stored question broke off, or the client has reworded it."""
    is_stored = [each.external_id in stored for each in turns]
    last = max((at for at, each in enumerate(is_stored) if each), default=-1)
    # A message whose predecessor the client has dropped has lost its id.
    start = int(is_stored[:2] == [False, True])
    asked = (at for at in range(last + 1, len(turns)) if turns[at].role == "user")
    resumes = next(asked, len(turns)) if stored else 0
    return [
        each
        for at, each in enumerate(turns)
        if at >= start and not is_stored[at] and (each.role == "user" or at >= resumes)
    ]


def _has_left_branch(
    turns: Sequence[NewTurn], stored: dict[str, bool], later_roles: Sequence[str], is_named: bool
) -> bool:
    """Whether the thread's later turns are no longer part of the conversation.

    `stored` is in the thread's order, and is true for the replies that `record_reply` stored. The
    user's own words go only where the client names the thread and sends such replies back, since
    otherwise this may be another conversation that opens alike, or a client that sends no history.
    """
    if not (stored and later_roles):
        return False
    last, is_own_reply = [*stored.items()][-1]
    asks_again = last == turns[-1].external_id and turns[-1].role == "user"
    if "user" not in later_roles:
        return asks_again
    return is_named and (is_own_reply or (asks_again and any(stored.values())))
