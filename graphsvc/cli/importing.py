"""`graphsvc import`."""

import asyncio
import json
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields, replace
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

from more_itertools import constrained_batches

from graphsvc.chatlog.formats import Log, read_log
from graphsvc.chatlog.mem0 import Note, is_mem0, read_notes
from graphsvc.chatlog.speakers import (
    find_speaker,
    listed,
    only_own_standing,
    require_speaker,
    speakers_in,
)
from graphsvc.chatlog.times import Order
from graphsvc.chatlog.turns import Message
from graphsvc.cli.connecting import connected, service_url
from graphsvc.cli.runner import progress_bar
from graphsvc.client import AsyncClient, Filter, ImportedMemory, Turn
from graphsvc.coding_agents.connection import Connection, login_name
from graphsvc.memory.hashes import text_key
from graphsvc.memory.records import NewTurn
from graphsvc.runtime import clock
from graphsvc.settings import Settings
from graphsvc.shared.errors import ConflictError, GraphsvcError, InvalidInputError
from graphsvc.shared.limits import MAX_BATCH_CHARS, check_id

T = TypeVar("T")

BATCH = 100

_NOTE_FIELDS = [each.name for each in fields(ImportedMemory)]


@dataclass(frozen=True)
class Import:
    file: Path
    user: str | None
    agent: str | None
    group: str | None
    thread: str | None
    order: Order | None
    encoding: str
    dry_run: bool
    me: str | None
    url: str | None

    async def run(self, settings: Settings) -> None:
        with self._naming_the_file():
            log = read_log(self.file, self.encoding)
        await (self._notes if is_mem0(log.rows) else self._turns)(settings, log)
        for warning in log.warnings:
            print(f"graphsvc: {self.file} {warning}", file=sys.stderr)
        if log.faults:
            print(
                f"graphsvc: Left out {len(log.faults)} of {log.app}'s entries, which cannot be "
                f"read. The first is {log.faults[0]}",
                file=sys.stderr,
            )

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except GraphsvcError as error:
            raise InvalidInputError(f"{self.file}: {error} Nothing was stored.") from None

    async def _notes(self, settings: Settings, log: Log) -> None:
        with self._naming_the_file():
            notes = read_notes(log.rows, self.user, self.agent, self.order)
            notes = [
                replace(each, scope=replace(each.scope, group_id=self.group)) for each in notes
            ]
        if self.dry_run:
            for note in notes:
                shown = _fields_of(note)
                print(json.dumps(note.scope.named | shown, default=str, ensure_ascii=False))
            return
        async with connected(self.url, settings, writes=True) as client:
            new = await _remember(client, notes)
        print(f"Stored {new} memories; {len(notes) - new} were already there, or repeat another.")

    def _with_own_speaker(self, messages: list[Message], log: Log) -> list[Message]:
        """In a plain log every speaker counts as the user, unless --me says otherwise."""
        speakers = speakers_in(messages)
        if self.group and not self.user and not (self.me or log.is_transcript):
            return only_own_standing(messages, None)
        if self.me:
            return only_own_standing(messages, require_speaker(self.me, speakers))
        if not (log.app and speakers):
            return messages
        if not (me := find_speaker(self.user or "", speakers)):
            print(
                "graphsvc: No speaker is taken for the user, so no one's limits or instructions "
                f"will be in every block. --me can name one of: {listed(speakers)}.",
                file=sys.stderr,
            )
        return only_own_standing(messages, me)

    async def _person(self, settings: Settings, log: Log) -> str:
        """A transcript is of the user that the hook would take."""
        if not log.is_transcript:
            raise InvalidInputError("or --group is needed for a chat log.", "--user")
        if url := service_url(self.url, settings):
            return await asyncio.to_thread(Connection(url).person)
        return os.environ.get("GRAPHSVC_USER") or login_name()

    async def _turns(self, settings: Settings, log: Log) -> None:
        with self._naming_the_file():
            messages = log.messages(self.order, self.thread)
        # A log that is a group's alone is for all its members.
        is_named = self.user is not None or (self.group is not None and not log.is_transcript)
        user = self.user if is_named else await self._person(settings, log)
        check_id(self.group, "--group")
        check_id(user, "--user")
        messages = self._with_own_speaker(messages, log)
        skipped = f"Skipped {log.skipped} of {log.app}'s messages, which have no text."
        if self.dry_run:
            for message in messages:
                agent = {"agent": self.agent or message.agent} if message.agent else {}
                turn = agent | {"thread": message.thread} | asdict(message.turn)
                print(json.dumps(turn, default=str, ensure_ascii=False))
            if log.skipped:
                print(skipped, file=sys.stderr)
            return
        async with connected(self.url, settings, writes=True) as client:
            own = client.within(user_id=user, agent_id=self.agent, group_id=self.group)
            before = await _turn_count(own)
            clashes = await _store(own, messages, generalize=log.is_transcript)
            new = await _turn_count(own) - before
            known = len(messages) - new - len(clashes)
            print(f"Stored {new} turns; {known} were already there.", flush=True)
        if log.skipped:
            print(skipped)
        if clashes and log.app:
            print(f"Kept the stored text of {len(clashes)} that have been edited since.")
        elif clashes:
            raise ConflictError(
                f"{self.file}: not stored, since the thread has another text under the same id: "
                f"{'; '.join(clashes[:10])}{' and more' * (len(clashes) > 10)}. "
                "Give these rows other ids, or another thread."
            )


async def _remember(client: AsyncClient, notes: list[Note]) -> int:
    """Oldest first, so that a later statement can supersede an earlier. Returns the new count."""
    scopes, now = defaultdict(list), clock.now()
    for note in sorted(notes, key=lambda each: each.memory.occurred_at or now):
        scopes[note.scope].append(ImportedMemory(**_fields_of(note)))
    new = done = 0
    with progress_bar("Importing") as show:
        for scope, memories in scopes.items():
            ids: Any = scope.ids
            for batch in _batches(memories, attrgetter("text")):
                new += await client.within(**ids).import_memories(*batch)
                show(done := done + len(batch), len(notes))
    return new


def _fields_of(note: Note) -> dict[str, Any]:
    return {name: getattr(note.memory, name) for name in _NOTE_FIELDS}


async def _turn_count(client: AsyncClient) -> int:
    page = await client.memories(filter=Filter(kinds=["turn"]), first=0, count=True)
    return page.total_count or 0


async def _store(client: AsyncClient, messages: list[Message], *, generalize: bool) -> list[str]:
    """Returns the rows of the messages whose ids belong to other texts."""
    threads, clashes, done = defaultdict(list), [], 0
    for message in messages:
        threads[client.scope.get("agent_id") or message.agent, message.thread].append(message)
    with progress_bar("Importing") as show:
        for (agent, thread), some in threads.items():
            within = client.within(agent_id=agent, thread_id=thread)
            for batch in _batches(some, lambda each: each.turn.text):
                turns = (_turn(each.turn) for each in batch)
                stored = await within.record_turns(*turns, generalize=generalize)
                # A turn that was forgotten is left out, and one that was cut or edited differs.
                whole = {each.external_id: each for each in stored if each.version == 1}
                clashes += [
                    sent.place
                    for sent in batch
                    if (kept := whole.get(sent.turn.external_id))
                    and text_key(sent.turn.text) != text_key(kept.text)
                ]
                show(done := done + len(batch), len(messages))
    return clashes


def _turn(turn: NewTurn) -> Turn:
    given = asdict(turn)
    return Turn(stands=given.pop("standing") is None, **given)


def _batches(items: list[T], text_of: Callable[[T], str]) -> Iterator[list[T]]:
    return map(list, constrained_batches(items, MAX_BATCH_CHARS, BATCH, lambda m: len(text_of(m))))
