"""Puts the workflow half together, and runs its loops while the service serves."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC
from functools import partial

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from graphsvc.jobs import every, ring, stop, whenever
from graphsvc.language.models.chat import ChatModel
from graphsvc.memory.context.recall import Recall
from graphsvc.memory.lifecycle.archiving import Archiver
from graphsvc.memory.lifecycle.safe_wipe import Wiper
from graphsvc.memory.lifecycle.summaries import Summariser
from graphsvc.memory.lifecycle.upkeep import Upkeep
from graphsvc.memory.write.derived import Deriver
from graphsvc.memory.write.writer import Writer
from graphsvc.settings import Settings
from graphsvc.store.database import Database, Transaction
from graphsvc.tracing import Tracing
from graphsvc.workflows.actions.action_executor import Performer
from graphsvc.workflows.actions.agent_turn import AgentTurns
from graphsvc.workflows.actions.webhooks import Webhooks
from graphsvc.workflows.hooks.hook_dispatcher import Courier
from graphsvc.workflows.records import Run, now_ms
from graphsvc.workflows.repository import Register
from graphsvc.workflows.runs import subscriptions
from graphsvc.workflows.runs.learning import Learner
from graphsvc.workflows.runs.run_store import Ledger
from graphsvc.workflows.runs.runner import Runner
from graphsvc.workflows.runs.service import Runs
from graphsvc.workflows.runs.spans import trace_move
from graphsvc.workflows.runs.transitions import Move
from graphsvc.workflows.triggers.firing import Firing
from graphsvc.workflows.triggers.scheduler import Clock
from graphsvc.workflows.triggers.service import Editor

log = logging.getLogger(__name__)

LOOK_SECONDS = 0.25
CLOCK_SECONDS = 30
LATE_LESSON_SECONDS = 60


class Engine:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        writer: Writer,
        recall: Recall,
        deriver: Deriver,
        summariser: Summariser,
        tracing: Tracing,
    ) -> None:
        self._settings = settings
        self._database = database
        self.chat = ChatModel(settings, tracing)
        self._webhooks = Webhooks(settings)
        self._learner = Learner(deriver, summariser)
        self._unlearned: list[str] = []
        self._lessons_due = asyncio.Event()

        self.courier = Courier(settings, database, tracing)
        ledger = Ledger(database, self._learner, self.courier)
        self.runs = Runs(database, ledger, settings.max_attempts)
        self.register = Register(database)
        self.feed = subscriptions.Feed(database)
        self.wiper = Wiper(settings, database, deriver, summariser, self.chat)
        self.upkeep = Upkeep(settings, database, Archiver(database, deriver, summariser))

        self._scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
        self.firing = Firing(database, self.runs.queued)
        self._clock = Clock(database, self.firing, self._scheduler, settings.catch_up_seconds)
        self.triggers = Editor(database, self.chat, deriver, self._clock.due)

        agents = AgentTurns(
            database, writer, recall, self.wiper, self.chat, self.runs, settings.context_window
        )
        self._performer = Performer(database, writer, self._webhooks, agents)
        self._runner = Runner(settings, database, ledger, self._performer, self.courier, tracing)
        self.watchers = ledger.watchers
        self.watchers += [self._note_end, partial(trace_move, tracing)]

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """It stops in order: no new work, then the steps in hand, then their deliveries."""
        third = self._settings.lease_seconds / 3
        async with AsyncExitStack() as stack:
            lasting = [
                every(third, "renew the runs' leases", self._runner.renew),
                every(third, "renew the deliveries' leases", self.courier.renew),
                every(subscriptions.POLL_SECONDS, "read updates", self.feed.poll),
            ]
            stack.push_async_callback(stop, list(map(asyncio.create_task, lasting)))
            self.courier.open(self._performer)
            stack.push_async_callback(self.courier.close)
            stack.push_async_callback(self._runner.close)

            upkeep_due, pruning_due = asyncio.Event(), asyncio.Event()
            self._clock.start()
            seeking = [
                whenever(self._clock.due, "fire triggers", self._clock.tick),
                every(LOOK_SECONDS, "look for work", self._look),
                whenever(self.runs.queued, "claim runs", self._runner.fill),
                whenever(self.courier.due, "claim deliveries", self.courier.claim),
                whenever(self._lessons_due, "store lessons", self._learn_late),
                whenever(upkeep_due, "do upkeep", self._keep_up),
                whenever(pruning_due, "prune updates", self.feed.prune),
            ]
            stack.push_async_callback(stop, list(map(asyncio.create_task, seeking)))

            # The graph knows when the last round was, so the clock only says when to ask it.
            seconds = min(CLOCK_SECONDS, self._settings.upkeep_seconds / 2)
            self._scheduler.add_job(ring, "interval", [upkeep_due], seconds=seconds)
            self._scheduler.add_job(ring, "interval", [pruning_due], seconds=CLOCK_SECONDS)
            self._scheduler.start()
            stack.callback(self._scheduler.shutdown, wait=False)
            yield

    async def close(self) -> None:
        await self.chat.close()
        await self._webhooks.close()

    async def _look(self) -> None:
        (due,) = await self._database.read("runs.due", now=now_ms(), held=self._runner.held)
        self._unlearned = due["unlearned"]
        self._clock.set(due["soonest"])
        for wanted, event in (
            (due["runs"], self.runs.queued),
            (due["deliveries"], self.courier.due),
            (due["unlearned"], self._lessons_due),
        ):
            if wanted:
                event.set()
        for id, attempt in due["lost"]:
            self._runner.drop((id, attempt))
        await self.runs.lapse(due["lapsed"])

    async def _learn_late(self) -> None:
        async def learn(id: str, transaction: Transaction) -> None:
            for row in await transaction.run("learn.take_up", id=id, now=now_ms()):
                await self._learner.learn(transaction, Run.of(row["run"]), LATE_LESSON_SECONDS)

        for id in self._unlearned:
            await self._database.transact(partial(learn, id))

    async def _keep_up(self) -> None:
        done = await self.upkeep.run(if_due=True)
        if done and (done.erased or done.digests):
            log.info("Upkeep erased %d memories and made %d digests", done.erased, done.digests)

    def _note_end(self, move: Move) -> None:
        if move.ends:
            self._runner.drop((move.run.id, move.run.attempt))
            if move.is_followed:
                self.runs.queued.set()
