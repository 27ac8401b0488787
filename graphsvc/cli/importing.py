"""`graphsvc import`."""

import json
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

from more_itertools import constrained_batches

from graphsvc.bootstrap import open_service
from graphsvc.chatlog.formats import Log, read_log
from graphsvc.chatlog.mem0 import Note, is_mem0, read_notes, successor_of
from graphsvc.chatlog.speakers import (
    find_speaker,
    listed,
    only_own_standing,
    require_speaker,
    speakers_in,
)
from graphsvc.chatlog.turns import Message, read_messages
from graphsvc.cli.runner import progress_bar
from graphsvc.errors import ConflictError, GraphsvcError, InvalidInputError
from graphsvc.limits import MAX_BATCH_CHARS
from graphsvc.memory.hashes import text_key
from graphsvc.memory.inputs import Filter
from graphsvc.memory.records import Memory, NewMemory
from graphsvc.memory.scope import Scope
from graphsvc.service import Service
from graphsvc.settings import Settings

T = TypeVar("T")

BATCH = 100

_SHOWN = "text", "external_id", "occurred_at", "expires_at", "superseded_at", "metadata"


@dataclass(frozen=True)
class Import:
    file: Path
    user: str | None
    agent: str | None
    thread: str | None
    day_first: bool | None
    encoding: str
    dry_run: bool
    me: str | None = None

    async def run(self, settings: Settings) -> None:
        with self._naming_the_file():
            log = read_log(self.file, self.encoding)
        await (self._notes if is_mem0(log.rows) else self._turns)(settings, log)
        for warning in log.warnings:
            print(f"graphsvc: {self.file} {warning}", file=sys.stderr)

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except GraphsvcError as error:
            raise InvalidInputError(f"{self.file}: {error} Nothing was stored.") from None

    async def _notes(self, settings: Settings, log: Log) -> None:
        with self._naming_the_file():
            notes = read_notes(log.rows, self.user, self.agent, self.day_first)
        if self.dry_run:
            for note in notes:
                shown = {name: getattr(note.memory, name) for name in _SHOWN}
                print(json.dumps(note.scope.named | shown, default=str, ensure_ascii=False))
            return
        async with open_service(settings, join=True, is_brief=True) as service:
            new = await _remember(service, notes)
        print(f"Stored {new} memories; {len(notes) - new} were already there, or repeat another.")

    def _with_own_speaker(self, messages: list[Message], log: Log) -> list[Message]:
        """In a plain log every speaker counts as the user, unless --me says otherwise."""
        speakers = speakers_in(messages)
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

    async def _turns(self, settings: Settings, log: Log) -> None:
        with self._naming_the_file():
            messages = read_messages(log.rows, self.day_first, self.thread)
        if self.user is None:
            raise InvalidInputError("is needed for a chat log.", "--user")
        scope, messages = Scope(self.user, self.agent), self._with_own_speaker(messages, log)
        skipped = f"Skipped {log.skipped} of {log.app}'s messages, which have no text."
        if self.dry_run:
            for message in messages:
                turn = {"thread": message.thread} | asdict(message.turn)
                print(json.dumps(turn, default=str, ensure_ascii=False))
            if log.skipped:
                print(skipped, file=sys.stderr)
            return
        async with open_service(settings, join=True, is_brief=True) as service:
            turns = Filter(kinds=["turn"])
            before = await service.memories.memory_count(scope, turns)
            clashes = await _store(service, scope, messages)
            new = await service.memories.memory_count(scope, turns) - before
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


async def _remember(service: Service, notes: list[Note]) -> int:
    """Oldest first, so that a later statement can supersede an earlier. Returns the new count."""
    scopes, now = defaultdict(list), datetime.now(UTC)
    for note in sorted(notes, key=lambda each: each.memory.occurred_at or now):
        scopes[note.scope].append(note.memory)
    new = done = 0
    with progress_bar("Importing") as show:
        for scope, memories in scopes.items():
            wanted, known = await _unknown(service, scope, memories)
            for batch in _batches(wanted, attrgetter("text")):
                stored = await service.writer.remember(scope, batch)
                new += len({each.external_id for each in stored} - known)
                known |= {each.external_id for each in stored}
                show(done := done + len(batch), len(notes))
            await _link_successors(service, scope)
    return new


async def _unknown(
    service: Service, scope: Scope, rows: list[NewMemory]
) -> tuple[list[NewMemory], set[str | None]]:
    """The rows to store, and the external ids that are stored as they are, or were forgotten."""
    held = await service.memories.by_external_id(scope)
    ids = [each.external_id for each in rows if each.external_id]
    forgotten = await service.writer.forgotten(scope, ids)
    known = {*held, *forgotten}
    if scope.run_id and (scope.user_id or scope.agent_id):
        # An import that did not read `session_id` stored them under no run.
        known.update(await service.memories.by_external_id(replace(scope, run_id=None)))
    updates = {
        row.external_id: update
        for row in rows
        if row.external_id not in forgotten
        and (update := _as_update(row, held.get(row.external_id)))
    }
    known -= updates.keys()
    return [updates.get(e.external_id, e) for e in rows if e.external_id not in known], known


def _as_update(row: NewMemory, stored: Memory | None) -> NewMemory | None:
    """The row, if mem0 has given it another text since it was imported."""
    if not (stored and row.occurred_at) or stored.superseded_at or row.superseded_at:
        return None
    is_later = row.occurred_at.replace(tzinfo=row.occurred_at.tzinfo or UTC) > stored.occurred_at
    is_same = text_key(row.text) == text_key(stored.text) or stored.version > 1
    return replace(row, supersedes=stored.id) if is_later and not is_same else None


async def _link_successors(service: Service, scope: Scope) -> None:
    """Of the whole scope, since a memory and what replaced it can be on different pages."""
    stored = await service.memories.by_external_id(scope)
    replaced = (each for each in stored.values() if each.superseded_at)
    pairs = ((each, stored.get(successor_of(each.metadata))) for each in replaced)
    if successors := {older.id: newer.id for older, newer in pairs if newer}:
        await service.writer.link_successors(scope, successors)


async def _store(service: Service, scope: Scope, messages: list[Message]) -> list[str]:
    """Returns the rows of the messages whose ids belong to other texts."""
    threads, clashes, done = defaultdict(list), [], 0
    for message in messages:
        threads[message.thread].append(message)
    batches = (_batches(thread, lambda each: each.turn.text) for thread in threads.values())
    with progress_bar("Importing") as show:
        for batch in chain.from_iterable(batches):
            thread = replace(scope, thread_id=batch[0].thread)
            stored = await service.writer.record_turns(thread, [message.turn for message in batch])
            # A turn that was forgotten is left out, and one that `forget` has cut differs.
            whole = {each.external_id: each for each in stored if not each.redacted}
            clashes += [
                sent.place
                for sent in batch
                if (kept := whole.get(sent.turn.external_id))
                and text_key(sent.turn.text) != text_key(kept.text)
            ]
            show(done := done + len(batch), len(messages))
    return clashes


def _batches(items: list[T], text_of: Callable[[T], str]) -> Iterator[list[T]]:
    return map(list, constrained_batches(items, MAX_BATCH_CHARS, BATCH, lambda m: len(text_of(m))))
