"""Starts the database and the models together, and stops them in order."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from graphsvc.errors import GraphsvcError, SetupError, UnavailableError
from graphsvc.language.extraction.extractor import Reader
from graphsvc.language.models.embedder import Embedder
from graphsvc.language.models.reranker import Reranker
from graphsvc.memory.context.access_counter import AccessCounter
from graphsvc.memory.context.recall import Recall
from graphsvc.memory.lifecycle.summaries import Summariser
from graphsvc.memory.repository import Catalog
from graphsvc.memory.retrieval.ranking import Weights
from graphsvc.memory.write.derived import Deriver
from graphsvc.memory.write.writer import Writer
from graphsvc.settings import Settings
from graphsvc.store.database import Address, Database
from graphsvc.store.managed.folder import DataFolder
from graphsvc.store.managed.server import managed_server
from graphsvc.store.migrations import check_store, migrate
from graphsvc.tracing import Tracing
from graphsvc.workflows.engine import Engine

READY_SECONDS = 3


@dataclass(frozen=True)
class Service:
    database: Database
    embedder: Embedder
    writer: Writer
    recall: Recall
    catalog: Catalog
    engine: Engine

    async def is_ready(self) -> bool:
        try:
            async with asyncio.timeout(READY_SECONDS):
                (store,) = await self.database.read("store.ping", model=self.embedder.name)
                await self.embedder.question("ready")
        except (UnavailableError, TimeoutError):
            return False
        return bool(store["current"])


@asynccontextmanager
async def open_service(
    settings: Settings, *, guest: bool = False, writes: bool = True, runs: bool = False
) -> AsyncIterator[Service]:
    """A `guest` shares the database of a server that holds the data folder.

    Without `writes`, spaCy is not loaded until something is written after all. Only with `runs`
    does it run workflows, deliver hooks and do upkeep.
    """
    weights = Weights.load(settings.ranking_weights)
    async with AsyncExitStack() as stack:
        tracing = Tracing(with_text=settings.trace_text)
        stack.push_async_callback(tracing.close)
        reader, reranker = Reader(settings), Reranker(settings)
        stack.callback(reader.close)
        stack.callback(reranker.close)

        async def load_embedder() -> Embedder:
            embedder = await Embedder.load(settings)
            stack.push_async_callback(embedder.close)
            return embedder

        async def open_database() -> Database:
            database = await connect(settings, stack, guest=guest)
            await check_store(database, settings.embedding_model)
            return database

        try:
            async with asyncio.TaskGroup() as group:
                connecting = group.create_task(open_database())
                loading = group.create_task(load_embedder())
                if writes:
                    group.create_task(reader.warm_up())
        except* GraphsvcError as failures:
            raise failures.exceptions[0] from None
        database, embedder = connecting.result(), loading.result()
        await migrate(database, embedder.name, embedder.dimensions)

        accesses = AccessCounter(database)
        stack.push_async_callback(accesses.close)
        writer = Writer(database, embedder, reader)
        recall = Recall(database, embedder, reranker, accesses, weights, tracing)
        deriver, summariser = Deriver(embedder, reader), Summariser(weights.clause)
        engine = Engine(settings, database, writer, recall, deriver, summariser, tracing)
        stack.push_async_callback(engine.close)
        if runs:
            await stack.enter_async_context(engine.running())
        yield Service(database, embedder, writer, recall, Catalog(database), engine)


@asynccontextmanager
async def open_store(
    settings: Settings, *, may_be_new: bool = False, while_moving: bool = False
) -> AsyncIterator[Database]:
    """The graph alone, as a guest, whatever its embedding model."""
    missing = SetupError("There is no graph yet. Check --data-dir or GRAPHSVC_NEO4J_URI.")
    if not (may_be_new or settings.neo4j_uri or DataFolder(settings.data_dir).occupant()):
        raise missing
    async with AsyncExitStack() as stack:
        database = await connect(settings, stack, guest=True)
        if stores := await database.read("store.describe"):
            if not (while_moving and stores[0]["nextModel"]):
                await migrate(database, stores[0]["model"], stores[0]["dimensions"])
        elif may_be_new:
            embedder = await Embedder.load(settings)
            await embedder.close()
            await migrate(database, embedder.name, embedder.dimensions)
        else:
            raise missing
        yield database


async def connect(settings: Settings, stack: AsyncExitStack, *, guest: bool) -> Database:
    if settings.neo4j_uri:
        password = settings.neo4j_password.get_secret_value()
        address = Address(
            settings.neo4j_uri, settings.neo4j_user, password, settings.neo4j_database
        )
    else:
        address = await stack.enter_async_context(managed_server(settings, guest=guest))
    database = Database(address)
    stack.push_async_callback(database.close)
    try:
        await database.check_server()
    except SetupError:
        raise
    except UnavailableError as error:
        raise SetupError(
            f"Neo4j does not answer at {address.uri}. Start it, or check GRAPHSVC_NEO4J_URI."
        ) from error
    return database
