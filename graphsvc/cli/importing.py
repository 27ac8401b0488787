"""`graphsvc import`."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from graphsvc.chatlog.turns import Message, read_chat_log, text_key
from graphsvc.errors import ConflictError, GraphsvcError, InvalidInputError
from graphsvc.limits import MAX_BATCH_CHARS
from graphsvc.memory.inputs import Filter
from graphsvc.memory.scope import Scope
from graphsvc.service import Service, open_service
from graphsvc.settings import Settings

BATCH = 100


@dataclass(frozen=True)
class Import:
    file: Path
    user: str
    agent: str | None
    thread: str | None
    day_first: bool | None
    encoding: str
    dry_run: bool

    async def run(self, settings: Settings) -> None:
        scope = Scope(self.user, self.agent)
        try:
            messages = read_chat_log(
                self.file, encoding=self.encoding, day_first=self.day_first, thread=self.thread
            )
        except GraphsvcError as error:
            raise InvalidInputError(f"{self.file}: {error} Nothing was stored.") from None
        if self.dry_run:
            for message in messages:
                turn = {"thread": message.thread} | asdict(message.turn)
                print(json.dumps(turn, default=str, ensure_ascii=False))
            return
        async with open_service(settings, guest=True) as service:
            turns = Filter(kinds=["turn"])
            before = await service.catalog.memory_count(scope, turns)
            clashes = await _store(service, scope, messages)
            new = await service.catalog.memory_count(scope, turns) - before
            known = len(messages) - new - len(clashes)
            print(f"Stored {new} turns; {known} were already there.", flush=True)
        if clashes:
            raise ConflictError(
                f"{self.file}: not stored, since the thread has another text under the same id: "
                f"{'; '.join(clashes[:10])}{' and more' * (len(clashes) > 10)}. "
                "Give these rows other ids, or another thread."
            )


async def _store(service: Service, scope: Scope, messages: list[Message]) -> list[str]:
    """Returns the places of the messages whose ids were taken."""
    clashes = []
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True)) as progress:
        task = progress.add_task("Importing", total=len(messages))
        for batch in _batches(messages):
            thread = replace(scope, thread_id=batch[0].thread)
            stored = await service.writer.record_turns(thread, [message.turn for message in batch])
            pairs = zip(batch, stored, strict=True)
            clashes += [
                sent.place
                for sent, kept in pairs
                if text_key(sent.turn.text) != text_key(kept.text)
            ]
            progress.advance(task, len(batch))
    return clashes


def _batches(messages: list[Message]) -> Iterator[list[Message]]:
    threads: dict[str, list[Message]] = {}
    for message in messages:
        threads.setdefault(message.thread, []).append(message)
    for thread in threads.values():
        batch: list[Message] = []
        size = 0
        for message in thread:
            size += len(message.turn.text)
            if len(batch) == BATCH or size > MAX_BATCH_CHARS:
                yield batch
                batch, size = [], len(message.turn.text)
            batch.append(message)
        yield batch
