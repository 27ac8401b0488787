"""Latency and memory with ten times the users, and with one user ten times as long.

uv run python -m benchmarks.scale PATH/TO/locomo10.json
"""

import asyncio
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from benchmarks import datasets, harness
from benchmarks.chats import Conversation
from benchmarks.results import milliseconds, table
from graphsvc.bootstrap import open_service
from graphsvc.language.extraction.extractor import Extractor
from graphsvc.language.extraction.results import Extraction
from graphsvc.language.models.encoders import Encoder
from graphsvc.language.models.runtime import Vector
from graphsvc.memory.records import NewTurn
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.drafts import Drafter
from graphsvc.memory.write.writer import MemoryWriter
from graphsvc.settings import Settings
from graphsvc.store.managed.folder import DataFolder

COPIES = 9
LONG_USER = "all-ten"


class _RepeatingEncoder:
    """Embeds a text once. Each copy is moved a little, as no two users say quite the same."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._known: dict[str, Vector] = {}
        self._random = np.random.default_rng(0)

    async def one(self, text: str) -> Vector:
        return await self._encoder.one(text)

    async def many(self, texts: Sequence[str]) -> Sequence[Vector]:
        if new := [text for text in texts if text not in self._known]:
            self._known |= zip(new, await self._encoder.many(new), strict=True)
            return [self._known[text] for text in texts]
        vectors = [self._known[text] for text in texts]
        return [
            each + self._random.normal(0, 0.01, len(each)).astype(np.float32) for each in vectors
        ]

    async def close(self) -> None:
        """The service that lent the encoder closes it."""


class _RepeatingExtractor(Extractor):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._known: dict[tuple[str, str | None], Extraction] = {}

    async def extract(self, texts: Sequence[tuple[str, str | None]]) -> list[Extraction]:
        if new := [text for text in texts if text not in self._known]:
            self._known |= zip(new, await super().extract(new), strict=True)
        return [self._known[text] for text in texts]


def main(data: Path) -> None:
    conversations = datasets.read_locomo(data)
    with tempfile.TemporaryDirectory() as name, harness.database(Path(name)) as settings:
        print(measure_scale(settings, conversations))


def measure_scale(settings: Settings, conversations: Sequence[Conversation]) -> str:
    questions = [question for each in conversations for question in each.questions][::3]
    with harness.service(settings) as client:

        def median(user: str | None = None) -> float:
            return milliseconds(client.ask(user or each.user, each.text) for each in questions)

        client.load(conversations)
        median()
        usual = median()
        asyncio.run(_multiply(settings, conversations))
        # Lucene merges its segments for a while after so many writes.
        median()
        crowded, long = median(), median(LONG_USER)
        processes = {
            "the service": [client.process, *client.process.children(recursive=True)],
            "Neo4j": DataFolder(settings.data_dir).neo4j_processes(),
        }
        resident = {
            name: sum(each.memory_info().rss for each in group) / 1e9
            for name, group in processes.items()
        }
    turns = (COPIES + 2) * sum(len(each.turns) for each in conversations)
    parts = ", ".join(f"{size:.2f} for {name}" for name, size in resident.items())
    rows = [
        ["The ten users", f"{usual:.1f}", "1"],
        ["Ten times the users", f"{crowded:.1f}", f"{crowded / usual:.2f}"],
        ["One user ten times as long, among those", f"{long:.1f}", f"{long / usual:.2f}"],
    ]
    return (
        table(["Store", "p50, ms", "Over the usual"], rows)
        + f"\nResident memory at {turns:,} turns: {sum(resident.values()):.2f} GB ({parts}).\n"
    )


async def _multiply(settings: Settings, conversations: Sequence[Conversation]) -> None:
    """Store the copies by the service's own write path, less the models' repeated work."""
    extractor = _RepeatingExtractor(settings)
    async with open_service(settings, writes=False) as service:
        embedder = replace(service.embedder, encoder=_RepeatingEncoder(service.embedder.encoder))
        writer = MemoryWriter(service.database, Drafter(embedder, extractor))

        async def store(conversation: Conversation, user: str) -> None:
            for name, thread in conversation.threads.items():
                turns = [NewTurn(text=t.text, speaker=t.speaker, occurred_at=t.at) for t in thread]
                await writer.record_turns(
                    Scope(user, thread_id=f"{conversation.user}-{name}"), turns
                )

        for each in conversations:
            await store(each, LONG_USER)
            await asyncio.gather(*(store(each, f"{each.user}-{copy}") for copy in range(COPIES)))
    extractor.close()


if __name__ == "__main__":
    typer.run(main)
