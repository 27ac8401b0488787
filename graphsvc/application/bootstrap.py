"""The composition root: opens the database and the models, and wires every service to them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass
from functools import partial

from threadpoolctl import threadpool_limits

from graphsvc.admin.api_keys import ApiKeyRepository
from graphsvc.admin.erasure import ErasureService
from graphsvc.admin.health import HealthCheck
from graphsvc.admin.migrations import adopt_models, check_store, migrate
from graphsvc.admin.reembed import gist_of, models_of
from graphsvc.application.service import Service
from graphsvc.application.supervisor import Supervisor
from graphsvc.application.warm_up import warm_up
from graphsvc.language.embedder import Embedder
from graphsvc.language.extraction.extractor import Extractor
from graphsvc.language.models.chat import ChatModel
from graphsvc.language.models.reranker import Reranker
from graphsvc.memory.agents import AgentRepository
from graphsvc.memory.consolidation.worker import Consolidator
from graphsvc.memory.context.access_counter import AccessCounter
from graphsvc.memory.context.explanation import Explainer
from graphsvc.memory.context.profile import ProfileReader
from graphsvc.memory.context.profile_cache import ProfileBlocks
from graphsvc.memory.context.prompt import PromptBuilder
from graphsvc.memory.context.recall import Recall
from graphsvc.memory.lifecycle.archiving import Archiver
from graphsvc.memory.lifecycle.backfill import Backfill
from graphsvc.memory.lifecycle.editing import MemoryEditor
from graphsvc.memory.lifecycle.entity_erasure import EntityEraser
from graphsvc.memory.lifecycle.histories import ChatHistories
from graphsvc.memory.lifecycle.reviews import RevisionReviewer
from graphsvc.memory.lifecycle.safe_wipe import SafeWipe
from graphsvc.memory.lifecycle.summaries import Summariser
from graphsvc.memory.lifecycle.upkeep import Upkeep
from graphsvc.memory.matching import MemoryMatcher
from graphsvc.memory.repository import MemoryRepository
from graphsvc.memory.retrieval.retriever import Retriever
from graphsvc.memory.retrieval.weights import Weights
from graphsvc.memory.write.derived import DerivedDrafter
from graphsvc.memory.write.drafts import Drafter
from graphsvc.memory.write.imports import MemoryImporter
from graphsvc.memory.write.writer import MemoryWriter
from graphsvc.observability.tracing import Tracing
from graphsvc.runtime.jobs import open_scheduler
from graphsvc.settings import Settings
from graphsvc.shared.errors import GraphsvcError, SetupError
from graphsvc.store.connection import connect, startup_step
from graphsvc.store.database import Database
from graphsvc.store.managed.folder import DataFolder
from graphsvc.workflows.actions.action_executor import ActionExecutor
from graphsvc.workflows.actions.agent_turn import AgentTurnExecutor
from graphsvc.workflows.actions.webhooks import WebhookSender
from graphsvc.workflows.definitions import WorkflowService
from graphsvc.workflows.hooks.hook_dispatcher import HookDispatcher
from graphsvc.workflows.hooks.service import HookService
from graphsvc.workflows.poller import WorkPoller
from graphsvc.workflows.reminders import ReminderService
from graphsvc.workflows.repository import WorkflowRepository
from graphsvc.workflows.retention import Retention
from graphsvc.workflows.runs.inbox import Inbox
from graphsvc.workflows.runs.learning import RunLearner
from graphsvc.workflows.runs.run_store import RunStore
from graphsvc.workflows.runs.runner import Runner
from graphsvc.workflows.runs.service import RunService
from graphsvc.workflows.runs.spans import trace_transition
from graphsvc.workflows.runs.steps import StepExecutor
from graphsvc.workflows.runs.subscriptions import SubscriptionFeed
from graphsvc.workflows.triggers.firing import TriggerDispatcher
from graphsvc.workflows.triggers.scheduler import TriggerScheduler
from graphsvc.workflows.triggers.service import TriggerService


@dataclass(frozen=True, kw_only=True)
class Application(Service):
    """The service with the parts beneath it, which benchmarks and tests use too."""

    database: Database
    embedder: Embedder
    drafter: Drafter
    supervisor: Supervisor


@asynccontextmanager
async def open_service(
    settings: Settings,
    *,
    join: bool = False,
    writes: bool = True,
    runs: bool = False,
    warm: bool = False,
    is_brief: bool = False,
) -> AsyncIterator[Application]:
    """With `join`, it shares the database of a server that holds the data folder.

    Without `writes`, spaCy is not loaded until something is written after all. Only with `runs`
    does it run workflows, deliver hooks and do upkeep. With `warm`, it has made each common kind
    of call before it is returned. If it `is_brief`, a Neo4j that it starts favours a quick start.
    """
    weights = Weights.load(settings.ranking_weights)
    # Ranking multiplies small matrices, and idle BLAS threads spin on the cores that Neo4j needs.
    threadpool_limits(1, "blas")
    async with AsyncExitStack() as stack:
        tracing = Tracing(with_text=settings.trace_text)
        stack.push_async_callback(tracing.close)
        extractor = stack.enter_context(closing(Extractor(settings)))

        async def load_embedder() -> Embedder:
            embedder = await Embedder.load(settings)
            stack.push_async_callback(embedder.close)
            return embedder

        async def open_database() -> Database:
            database = await connect(settings, stack, join=join, is_brief=is_brief)
            await startup_step(
                database,
                "checking the format of the graph",
                partial(check_store, database, settings.embedding_model),
            )
            return database

        try:
            async with asyncio.TaskGroup() as group:
                connecting = group.create_task(open_database())
                loading = group.create_task(load_embedder())
                if writes:
                    group.create_task(extractor.warm_up())
        except* GraphsvcError as failures:
            raise failures.exceptions[0] from None
        database, embedder = connecting.result(), loading.result()
        await startup_step(
            database,
            "bringing the graph and its indexes up to date",
            partial(migrate, database, embedder.name, embedder.dimensions),
        )
        await startup_step(
            database,
            "recording the models in the graph",
            partial(adopt_models, database, models_of(embedder)),
        )

        application = _wire(stack, settings, database, embedder, extractor, weights, tracing)
        if runs:
            await stack.enter_async_context(application.supervisor.running())
        if warm:
            await startup_step(
                database, "warming up the queries", partial(warm_up, application, database)
            )
        yield application


@asynccontextmanager
async def open_store(
    settings: Settings, *, may_be_new: bool = False, while_reembedding: bool = False
) -> AsyncIterator[Database]:
    """The graph alone, whatever its embedding model. It joins a server's database."""
    missing = SetupError("There is no graph yet. Check --data-dir or GRAPHSVC_NEO4J_URI.")
    if not (may_be_new or settings.neo4j_uri or DataFolder(settings.data_dir).server_info()):
        raise missing
    async with AsyncExitStack() as stack:
        database = await connect(settings, stack, join=True)
        stores = await startup_step(
            database, "checking the format of the graph", partial(database.read, "store.describe")
        )
        if stores:
            model, dimensions = stores[0]["model"], stores[0]["dimensions"]
        elif may_be_new:
            model, dimensions = await embedder_shape(settings)
        else:
            raise missing
        if not (while_reembedding and stores and stores[0]["nextModel"]):
            await startup_step(
                database,
                "bringing the graph and its indexes up to date",
                partial(migrate, database, model, dimensions),
            )
        yield database


async def embedder_shape(settings: Settings) -> tuple[str, int]:
    """The name and the dimensions of the settings' embedding model."""
    embedder = await Embedder.load(settings)
    await embedder.close()
    return embedder.name, embedder.dimensions


def _wire(
    stack: AsyncExitStack,
    settings: Settings,
    database: Database,
    embedder: Embedder,
    extractor: Extractor,
    weights: Weights,
    tracing: Tracing,
) -> Application:
    """Whatever must be closed is put on the stack."""
    reranker = stack.enter_context(closing(Reranker(settings)))
    accesses = AccessCounter(database)
    stack.push_async_callback(accesses.close)
    chat = ChatModel(settings, tracing)
    stack.push_async_callback(chat.close)
    webhooks = WebhookSender(settings)
    stack.push_async_callback(webhooks.close)
    scheduler = stack.enter_context(open_scheduler())

    # Memory
    agents, memories = AgentRepository(database), MemoryRepository(database)
    drafts, masks = Drafter(database, embedder, extractor), settings.mask_secrets
    writer = MemoryWriter(database, drafts, settings.consolidate)
    consolidator = Consolidator(settings, database, embedder, chat, tracing)
    retriever = Retriever(database, embedder, reranker, weights, tracing)
    profiles = ProfileBlocks(
        database, ProfileReader(database, embedder.calibration, masks), retriever
    )
    recall = Recall(retriever, profiles, accesses, tracing, masks)
    drafter, summariser = DerivedDrafter(drafts, masks), Summariser(masks)

    # Runs, and their actions
    runs_queued = asyncio.Event()
    learner = RunLearner(database, drafter, summariser)
    dispatcher = HookDispatcher(settings, database, tracing)
    run_store = RunStore(learner, dispatcher)
    runs = RunService(database, run_store, runs_queued, settings.max_attempts)
    safe_wipe = SafeWipe(settings, database, drafter, summariser, chat, runs.commit_wipe)
    editor = MemoryEditor(database, drafts, settings.consolidate, safe_wipe.summarise_again)
    agent_turns = AgentTurnExecutor(
        agents,
        memories,
        writer,
        recall,
        safe_wipe,
        chat,
        runs.add_checkpoint,
        settings.context_window,
    )
    executor = ActionExecutor(database, writer, webhooks, agent_turns, settings.catch_up_seconds)
    steps = StepExecutor(executor, dispatcher, tracing, settings.webhook_retry_seconds)
    runner = Runner(settings, database, run_store, steps, runs_queued)
    runs.listen(runner.on_transition)
    runs.listen(partial(trace_transition, tracing))
    feed, inbox = SubscriptionFeed(database), Inbox(database)

    # Triggers
    firing = TriggerDispatcher(database, runs_queued)
    trigger_scheduler = TriggerScheduler(database, firing, scheduler, settings.catch_up_seconds)
    triggers = TriggerService(database, chat, drafter, trigger_scheduler.due)

    definitions, api_keys = WorkflowService(database, triggers, runs), ApiKeyRepository(database)
    archiver = Archiver(database, drafter, summariser)
    retention = Retention(settings, database, triggers)
    upkeep = Upkeep(settings, database, archiver, scheduler, retention.enforce)
    poller = WorkPoller(database, runs, runner, dispatcher, trigger_scheduler, learner)
    return Application(
        agents=agents,
        memories=memories,
        matcher=MemoryMatcher(database),
        importer=MemoryImporter(memories, writer),
        histories=ChatHistories(database, writer),
        writer=writer,
        editor=editor,
        reviewer=RevisionReviewer(database),
        consolidator=consolidator,
        explainer=Explainer(database, recall),
        retriever=retriever,
        recall=recall,
        profiles=profiles,
        prompts=PromptBuilder(recall, agents),
        safe_wipe=safe_wipe,
        upkeep=upkeep,
        workflows=WorkflowRepository(database),
        definitions=definitions,
        reminders=ReminderService(definitions, triggers),
        runs=runs,
        hooks=HookService(database, dispatcher.due),
        triggers=triggers,
        firing=firing,
        feed=feed,
        inbox=inbox,
        api_keys=api_keys,
        erasure=ErasureService(database, runs, editor, EntityEraser(database), triggers, api_keys),
        health=HealthCheck(database, embedder),
        database=database,
        embedder=embedder,
        drafter=drafts,
        supervisor=Supervisor(
            settings,
            scheduler,
            poller,
            runner,
            dispatcher,
            executor,
            trigger_scheduler,
            triggers,
            feed,
            inbox,
            upkeep,
            Backfill(database, drafts, gist_of, retriever.finder.unread_scopes),
            consolidator,
        ),
    )
