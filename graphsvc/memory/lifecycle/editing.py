"""Changes a stored memory: updates it and keeps its history, or takes a fact out of it."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple, TypedDict

from graphsvc.language.text.segments import Span
from graphsvc.memory.key_scope import KeyScope
from graphsvc.memory.lifecycle.forgetting import MemoryRef, copies_of, erase, erase_for_good
from graphsvc.memory.lifecycle.redaction import without
from graphsvc.memory.lifecycle.rewriting import rewrite
from graphsvc.memory.metadata import Metadata, check_metadata
from graphsvc.memory.records import Memory
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.drafts import Draft, Drafter
from graphsvc.memory.write.rows import update_row
from graphsvc.memory.write.supersession import identity_of
from graphsvc.runtime import clock
from graphsvc.shared.errors import ConflictError, InvalidInputError, NotFoundError
from graphsvc.shared.limits import check_id, check_ids, check_text, in_utc
from graphsvc.store import models
from graphsvc.store.database import Database, Row, Transaction
from graphsvc.store.mapping import to_row
from graphsvc.store.read_retry import require_whole, retry_torn_reads

TRIES = 3


class Edit(TypedDict, total=False):
    """The fields to change. None clears the metadata or the expiry."""

    text: str
    metadata: Metadata | None
    pinned: bool
    expires_at: datetime | None


class _Stored(NamedTuple):
    memory: Memory
    recorded_in: Scope

    @classmethod
    def of(cls, row: Row) -> "_Stored":
        return cls(Memory.of(row["memory"]), Scope.of(row["scope"]))


class _EditedMeanwhileError(Exception):
    pass


@dataclass(frozen=True)
class MemoryEditor:
    """If it `consolidates`, a turn whose text changes is queued for the chat model again."""

    database: Database
    drafter: Drafter
    consolidates: bool
    summarise_again: Callable[[Scope], Awaitable[None]]

    async def update(self, id: str, edit: Edit, expected_version: int | None = None) -> Memory:
        check_id(id, "id")
        check_text(edit.get("text"), "text")
        check_metadata(edit.get("metadata"), "metadata")
        if expires_at := edit.get("expires_at"):
            edit = edit | Edit(expires_at=in_utc(expires_at, "expiresAt"))
        stored = await self._stored(id)
        _check_editable(stored.memory, edit)
        draft = None
        if "text" in edit:
            (draft,) = await self.drafter.draft([_with_text(stored.memory, edit["text"])])
        work = partial(self._update, stored, edit, draft, expected_version)
        updated = await self.database.transact(work)
        if draft and updated.is_turn and not updated.live:
            await self.summarise_again(stored.recorded_in)
        return updated

    async def forget(self, found: Sequence[MemoryRef], choice: dict[str, Any]) -> int:
        """Erase these, and take each fact among them out of its turns. Those facts are counted."""
        for _ in range(TRIES):
            facts, redactions = await self._redactions([each.id for each in found], choice)
            drafts = await self._remainders(redactions)
            try:
                work = partial(self._forget, found, redactions, drafts)
                return facts + await self.database.transact(work)
            except _EditedMeanwhileError:
                continue
        raise ConflictError("Their turns kept changing while these were erased. Try again.", "ids")

    @retry_torn_reads
    async def preview_forget(
        self, ids: Sequence[str], key_scope: KeyScope
    ) -> list[tuple[Memory, str | None]]:
        """Each memory that `forget` would change, with the text that it would keep, if any."""
        check_ids(ids, "ids")

        async def with_derived(given: Iterable[str]) -> dict[str, Memory]:
            choice = {"ids": list(given), "keyScope": key_scope.ids}
            rows = await self.database.read("forget.with_derived", **choice)
            return {row["id"]: Memory.of(row["memory"]) for row in rows}

        _, turns = await self._redactions(ids, {"within": None, "keyScope": key_scope.ids})
        kept = {id: (stored.memory, text) for id, (stored, text) in turns.items() if text}
        gone = {*ids, *turns} - kept.keys()
        # A turn that is cut loses those sentences' facts, and what was written from all of it.
        stated = {
            draft.memory.id: [fact.memory.text.lower() for fact in draft.facts]
            for draft in await self._remainders(turns)
        }
        unstated = await self.database.read("forget.unstated", stated=stated, erased=list(gone))
        erased = await with_derived(gone | {row["id"] for row in unstated})
        drawn = (await with_derived(kept)).values()
        erased |= {e.id: e for e in drawn if e.derived and (e.kind != "fact" or e.standing)}
        return [*((each, None) for each in erased.values()), *kept.values()]

    async def _remainders(self, redactions: dict[str, tuple[_Stored, str]]) -> list[Draft]:
        kept = [_with_text(stored.memory, text) for stored, text in redactions.values() if text]
        return await self.drafter.draft(kept) if kept else []

    @retry_torn_reads
    async def _stored(self, id: str) -> _Stored:
        for row in await self.database.read("rewrite.stored", ids=[id], now=clock.now()):
            return _Stored.of(row)
        raise NotFoundError("names no memory.", "id")

    async def _update(
        self,
        stored: _Stored,
        edit: Edit,
        draft: Draft | None,
        expected_version: int | None,
        transaction: Transaction,
    ) -> Memory:
        id, now = stored.memory.id, clock.now()
        await transaction.lock([stored.memory.scope.stripe, stored.recorded_in.stripe])
        if not (rows := await transaction.run("rewrite.stored", ids=[id], now=now)):
            raise NotFoundError("names no memory.", "id")
        before = Memory.of(rows[0]["memory"])
        if expected_version not in (None, before.version):
            raise ConflictError(
                f"is {expected_version}, but the memory has changed, and is at {before.version}.",
                "expectedVersion",
            )
        if (after := replace(before, **edit)) != before:
            after = replace(after, version=before.version + 1)
        if (before.text, before.metadata) != (after.text, after.metadata):
            version = to_row(
                models.Version,
                position=0,
                text=before.text,
                metadata=before.metadata,
                replaced_at=now,
            )
            await transaction.run("rewrite.keep_version", id=id, version=version)
        if not draft or before.text == after.text:
            await transaction.run("write.update", changes=[update_row(before, after)])
            return after
        after = replace(after, redacted=None, secret=draft.memory.secret)
        after = await _with_identity(transaction, after)
        summaries = await transaction.run("rewrite.summaries", id=id)
        await self._rewrite(transaction, stored.recorded_in, replace(draft, memory=after))
        if summaries:
            await erase(list(map(MemoryRef.of, summaries)), transaction)
        return after

    @retry_torn_reads
    async def _redactions(
        self, ids: Sequence[str], choice: dict[str, Any]
    ) -> tuple[int, dict[str, tuple[_Stored, str]]]:
        """How many of the facts have a turn that stays, and by id, each such turn's new text."""
        rows = await self.database.read("forget.fact_sources", ids=ids, **choice)
        spans, stored = defaultdict[str, list[Span]](list), {}
        for row in rows:
            source = _Stored.of(row)
            stored[source.memory.id] = source
            require_whole(*row["span"])
            spans[source.memory.id].append(tuple(row["span"]))
        texts = {id: (each, without(each.memory.text, spans[id])) for id, each in stored.items()}
        changed = {id: pair for id, pair in texts.items() if pair[1] != pair[0].memory.text}
        return len({row["fact"] for row in rows}), changed

    async def _forget(
        self,
        found: Sequence[MemoryRef],
        redactions: dict[str, tuple[_Stored, str]],
        drafts: Sequence[Draft],
        transaction: Transaction,
    ) -> int:
        emptied = [
            MemoryRef(id, s.recorded_in.stripe) for id, (s, t) in redactions.items() if not t
        ]
        if redactions:
            stripes = (stored.recorded_in.stripe for stored, _ in redactions.values())
            await transaction.lock([*stripes, *(each.stripe for each in found)])
            rows = await transaction.run("rewrite.stored", ids=list(redactions), now=None)
            now = {row["memory"]["id"]: Memory.of(row["memory"]) for row in rows}
            if any(
                id not in now or now[id].text != s.memory.text for id, (s, _) in redactions.items()
            ):
                raise _EditedMeanwhileError
            # Earlier versions and summaries have the words too.
            emptied += map(MemoryRef.of, await transaction.run("rewrite.purge", ids=list(now)))
            for draft in drafts:
                before, text, secret = now[draft.memory.id], draft.memory.text, draft.memory.secret
                after = replace(
                    before, text=text, secret=secret, redacted=True, version=before.version + 1
                )
                recorded_in = redactions[after.id][0].recorded_in
                await self._rewrite(transaction, recorded_in, replace(draft, memory=after))
            await erase_for_good(emptied, transaction)
        return await erase_for_good(found, transaction)

    async def _rewrite(self, transaction: Transaction, recorded_in: Scope, draft: Draft) -> None:
        if draft.memory.scope.group_id and (
            copies := await copies_of(transaction, [draft.memory.id])
        ):
            await erase(copies, transaction)
        await rewrite(transaction, recorded_in, [draft], is_edit=True)
        await transaction.run("rewrite.mark_edited", id=draft.memory.id, now=clock.now())
        if (
            self.consolidates
            and draft.memory.is_turn
            and draft.speaker
            and not draft.memory.redacted
        ):
            await transaction.run("consolidate.enqueue", ids=[draft.memory.id], now=clock.now_ms())


def _with_text(memory: Memory, text: str) -> Memory:
    return replace(memory, text=text, secret=None)


def _check_editable(memory: Memory, edit: Edit) -> None:
    if memory.derived and (memory.kind == "fact" or edit.get("text", memory.text) != memory.text):
        raise InvalidInputError(
            "names a memory that the service drew from others. Update one of its `sources`, "
            "or forget it.",
            "id",
        )
    if memory.is_turn and edit.get("expires_at"):
        raise InvalidInputError("cannot be set on a turn. Forget the turn instead.", "expiresAt")


async def _with_identity(transaction: Transaction, memory: Memory) -> Memory:
    """That of its new text, unless another memory has it."""
    if memory.is_turn or memory.superseded_at:
        return memory
    identity = identity_of(memory)
    holders = await transaction.run("write.by_identity", identities=[identity])
    is_taken = any(row["memory"]["id"] != memory.id for row in holders)
    return replace(memory, identity=None if is_taken else identity)
