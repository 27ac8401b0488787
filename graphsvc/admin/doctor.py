"""Checks what the service needs, and says how to fix what is wrong."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator, Awaitable
from contextlib import AsyncExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from graphsvc.admin.migrations import check_store, index_names, make_indexes, migrations
from graphsvc.coding_agents.install import status as hook_status
from graphsvc.language.embedder import Embedder
from graphsvc.language.extraction.extractor import Extractor
from graphsvc.language.models.chat import ChatModel
from graphsvc.language.models.usage import UsageMeter
from graphsvc.memory.retrieval.weights import Weights
from graphsvc.observability.tracing import Tracing
from graphsvc.settings import Settings
from graphsvc.shared.errors import GraphsvcError, SetupError
from graphsvc.store.connection import connect
from graphsvc.store.database import RESERVE_BYTES, Database
from graphsvc.store.managed.folder import DataFolder
from graphsvc.store.managed.java import find_java


@dataclass(frozen=True)
class Finding:
    what: str
    is_ok: bool
    text: str


@dataclass
class Doctor:
    settings: Settings
    repair: bool
    _database: Database | None = None
    _dimensions: int | None = None

    async def findings(self) -> AsyncIterator[Finding]:
        async with AsyncExitStack() as stack:
            yield await _found("Disk", asyncio.to_thread(self._disk))
            yield await _found("Java", asyncio.to_thread(self._java))
            yield await _found("Embedder", self._embedder())
            yield await _found("spaCy", self._spacy())
            yield await _found("Chat model", self._chat())
            yield await _found("Hooks", asyncio.to_thread(hook_status))
            yield await _found("Neo4j", self._neo4j(stack))
            if self._database:
                yield await _found("Graph", self._graph(self._database))
                yield await _found("Indexes", self._indexes(self._database))

    def _disk(self) -> str:
        folders = {"GRAPHSVC_CACHE_DIR": self.settings.cache_dir}
        if not self.settings.neo4j_uri:
            folders["--data-dir"] = self.settings.data_dir
        return " ".join(_room_in(folder, remedy) for remedy, folder in folders.items())

    def _java(self) -> str:
        if self.settings.neo4j_uri:
            return "Not needed, since GRAPHSVC_NEO4J_URI is set."
        return str(find_java(self.settings).program)

    async def _embedder(self) -> str:
        Weights.load(self.settings.ranking_weights)
        embedder = await Embedder.load(self.settings)
        await embedder.close()
        self._dimensions = embedder.dimensions
        return f"{embedder.name}, {embedder.dimensions} dimensions."

    async def _spacy(self) -> str:
        with closing(Extractor(self.settings)) as extractor:
            await extractor.warm_up()
        return self.settings.spacy_model

    async def _chat(self) -> str:
        chat = ChatModel(self.settings, tracing := Tracing(with_text=False))
        try:
            if not chat.is_set:
                return "None is set. Only AGENT actions need one."
            await chat.reply([{"role": "user", "content": "Say OK."}], UsageMeter())
            return f"{self.settings.llm_model} answers."
        finally:
            await chat.close()
            await tracing.close()

    async def _neo4j(self, stack: AsyncExitStack) -> str:
        if not (self.settings.neo4j_uri or DataFolder(self.settings.data_dir).server_info()):
            return f"None in {self.settings.data_dir} yet. `graphsvc serve` will make it."
        self._database = await connect(self.settings, stack, join=True)
        (row,) = await self._database.read("store.version")
        return f"Version {row['version']} answers."

    async def _graph(self, database: Database) -> str:
        await check_store(database, self.settings.embedding_model, self._dimensions)
        for store in await database.read("store.describe"):
            later = ", which the next start will upgrade" * (store["format"] < max(migrations()))
            return f"Format {store['format']}{later}."
        return "Empty."

    async def _indexes(self, database: Database) -> str:
        for store in await database.read("store.describe"):
            wanted = index_names(store["format"])
            states = {row["name"]: row["state"] for row in await database.read("store.indexes")}
            broken = [name for name in wanted if states.get(name) not in ("ONLINE", "POPULATING")]
            if not broken:
                return f"All {len(wanted)} are there."
            if not self.repair or store["nextModel"]:
                raise SetupError(
                    f"Missing or failed: {', '.join(broken)}. Run `graphsvc doctor --repair`."
                )
            for name in broken:
                await database.migrate(f"DROP {wanted[name]} {name} IF EXISTS")
            await make_indexes(database, store["dimensions"])
            return f"Made again: {', '.join(broken)}."
        return "None is needed yet."


async def _found(what: str, check: Awaitable[str]) -> Finding:
    try:
        return Finding(what, True, await check)
    except (GraphsvcError, OSError) as error:
        return Finding(what, False, str(error))


def _room_in(folder: Path, remedy: str) -> str:
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise SetupError(f"{nearest} is not a folder that can be written. See {remedy}.")
    free = shutil.disk_usage(nearest).free
    if free < 4 * RESERVE_BYTES:
        raise SetupError(f"{folder} has only {free >> 20} MiB free. Make room, or see {remedy}.")
    return f"{free / 2**30:.1f} GiB free for {folder}."
