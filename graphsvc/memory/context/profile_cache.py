"""Makes profile blocks, and keeps each the same throughout its thread.

A provider caches a prompt only while its beginning stays the same. The graph holds which spans a
thread's block shows, and no text, so nothing that is erased or edited can be shown from it again.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate

from more_itertools import flatten

from graphsvc.language.text.segments import Span
from graphsvc.memory.context.block import ProfileBlock, Reason
from graphsvc.memory.context.excerpts import Excerpter
from graphsvc.memory.context.known import version_of
from graphsvc.memory.context.profile import ProfileReader
from graphsvc.memory.context.profile_layout import Heading, Line, ProfileLayout, text_of
from graphsvc.memory.context.wordings import Entry, Wording
from graphsvc.memory.hashes import digest
from graphsvc.memory.indexing import Source
from graphsvc.memory.records import Memory
from graphsvc.memory.retrieval.loaded import Surroundings
from graphsvc.memory.retrieval.request import SearchRequest
from graphsvc.memory.retrieval.retriever import Retriever
from graphsvc.memory.statement_table import rows_of, statements_at
from graphsvc.runtime import clock
from graphsvc.shared.errors import UnavailableError
from graphsvc.store import models
from graphsvc.store.database import Database, Row
from graphsvc.store.mapping import to_row
from graphsvc.store.read_retry import retry_torn_reads

LIFETIME_MS = 86_400_000
DELETED_PER_QUERY = 1_000
# Entries are tried until they come to this many times the budget, since some will not fit.
TRIED_SHARE = 2


@dataclass(frozen=True)
class ProfileBlocks:
    database: Database
    reader: ProfileReader
    retriever: Retriever

    @retry_torn_reads
    async def block(self, request: SearchRequest, max_chars: int) -> ProfileBlock:
        """With neither a thread nor a run, it is made afresh each time."""
        scope = request.scope
        if not scope.thread_name:
            return (await self._make(request, max_chars))[0]
        # A thread may have many runs. What stands for one of them is left to the block.
        if scope.thread_id and "runId" not in request.key_scope.ids:
            request = replace(request, scope=replace(scope, run_id=None))
        options = request.filter.parameters(None), sorted(request.key_scope.ids.items())
        key = digest(request.scope.key, max_chars, repr(options))
        row = await self._kept(request, key)
        if kept := self._still_valid(request, row, max_chars):
            return kept
        block, lines = await self._make(request, max_chars)
        # A full disk must not stop a read.
        with suppress(UnavailableError):
            if not await self._keep(request, key, row, block, lines):
                return (
                    self._still_valid(request, await self._kept(request, key), max_chars) or block
                )
        return block

    async def _make(
        self, request: SearchRequest, max_chars: int
    ) -> tuple[ProfileBlock, list[Line]]:
        profile = await self.reader.profile(request)
        fitting = [each for each in profile.entries if each.chars <= max_chars]
        totals = accumulate((each.chars for each in fitting), initial=0)
        tried = [e for e, n in zip(fitting, totals, strict=False) if n <= TRIED_SHARE * max_chars]
        loaded = await self.retriever.load(request, (each.memory.id for each in tried))

        def laid_out() -> tuple[ProfileBlock, list[Line]]:
            layout = ProfileLayout(max_chars, self.reader.masks)
            unchanged = {
                each: now
                for each in tried
                if (now := loaded.get(each.memory.id)) and now.memory.text == each.memory.text
            }
            placed = layout.fill(unchanged)
            left, lines = [each for each in profile.entries if each not in placed], layout.lines()
            needed = {each.memory.id for each in left if each.is_pin or each.is_hard_limit}
            omitted = len({each.memory.id for each in left})
            items = [each.item for each in lines]
            return ProfileBlock(text_of(lines), items, omitted, profile.read - needed), lines

        return await asyncio.to_thread(laid_out)

    async def _kept(self, request: SearchRequest, key: str) -> Row:
        (row,) = await self.database.read("profile.kept", key=key, **request.visibility)
        return row

    def _still_valid(self, request: SearchRequest, row: Row, max_chars: int) -> ProfileBlock | None:
        """None after a day, after a Safe Wipe, and once any of its memories has changed."""
        kept = row["profile"] or {}
        is_recent = kept.get("madeAt", 0) > request.now.timestamp() * 1000 - LIFETIME_MS
        if not is_recent or kept.get("summary") != row["summary"]:
            return None
        found = (self._line(each, request.scope.thread_key) for each in row["lines"])
        lines = list(filter(None, found))
        if len(lines) != kept.get("lines") or len(text := text_of(lines)) > max_chars:
            return None
        items = [each.item for each in lines]
        return ProfileBlock(
            text, items, kept.get("omitted", 0), frozenset(kept.get("considered", ()))
        )

    def _line(self, row: Row, asking_thread: str) -> Line | None:
        memory, line = Memory.of(row["memory"], asking_thread), row["line"]
        if (line.get("version"), line.get("wasPinned")) != (version_of(memory), memory.pinned):
            return None
        rows = row["statements"]
        some = (
            statements_at(rows_of(rows), line["starts"]) if rows else Source.of(memory).statements
        )
        by_start = {each.span[0]: each for each in some}
        if not by_start.keys() >= set(line["starts"]):
            return None
        statements, masks = [by_start[each] for each in line["starts"]], self.reader.masks
        around = Surroundings.of(row)
        entry = Entry(
            memory,
            Excerpter.of(memory, masks, _spans(line["hidden"])),
            statements,
            Reason.STANDING,
            surroundings=around.masked() if masks and line["hasLead"] else around,
            changed=_spans(line["changed"]),
        )
        parts = list(zip(statements, _spans(line["spans"]), strict=True))
        return Line(Heading[line["heading"]], entry, Wording(parts, has_lead=line["hasLead"]))

    async def _keep(
        self, request: SearchRequest, key: str, row: Row, block: ProfileBlock, lines: Sequence[Line]
    ) -> bool:
        """False if another request has kept one since `row` was read."""
        profile = to_row(
            models.Profile,
            key=key,
            made_at=int(request.now.timestamp() * 1000),
            summary=row["summary"],
            lines=len(lines),
            omitted=block.omitted,
            considered=sorted(block.considered),
            **request.scope.ids,
        )
        shown = [
            {"id": e.entry.memory.id, "properties": _shows(at, e)} for at, e in enumerate(lines)
        ]
        replaces = (row["profile"] or {}).get("madeAt", 0)
        return bool(
            await self.database.write(
                "profile.keep", profile=profile, lines=shown, replaces=replaces
            )
        )


async def delete_old_profiles(database: Database) -> None:
    choice = {"before": clock.now_ms() - LIFETIME_MS, "limit": DELETED_PER_QUERY}
    while (await database.write("profile.delete_old", **choice))[0]["count"]:
        pass


def _shows(position: int, line: Line) -> Row:
    entry, wording = line.entry, line.wording
    return to_row(
        models.Shows,
        position=position,
        heading=line.heading.name,
        version=version_of(entry.memory),
        was_pinned=entry.memory.pinned,
        has_lead=line.item.text != entry.text(wording._replace(has_lead=False)),
        starts=[each.span[0] for each, _ in wording.parts],
        spans=list(flatten(wording.spans)),
        hidden=list(flatten(entry.excerpter.hidden)),
        changed=list(flatten(entry.changed)),
    )


def _spans(flat: Sequence[int]) -> list[Span]:
    return list(zip(flat[::2], flat[1::2], strict=True))
