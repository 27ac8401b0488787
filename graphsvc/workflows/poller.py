"""Polls the graph for work that is due, which any replica may have left, and wakes its worker."""

import asyncio
from dataclasses import dataclass, field

from graphsvc.runtime import clock
from graphsvc.store.database import Database
from graphsvc.workflows.hooks.hook_dispatcher import HookDispatcher
from graphsvc.workflows.runs.learning import RunLearner
from graphsvc.workflows.runs.runner import Runner
from graphsvc.workflows.runs.service import RunService
from graphsvc.workflows.triggers.scheduler import TriggerScheduler

POLL_SECONDS = 0.25


@dataclass
class WorkPoller:
    database: Database
    runs: RunService
    runner: Runner
    dispatcher: HookDispatcher
    trigger_scheduler: TriggerScheduler
    learner: RunLearner
    lessons_due: asyncio.Event = field(default_factory=asyncio.Event)
    waits_due: asyncio.Event = field(default_factory=asyncio.Event)
    triggers_outdated: asyncio.Event = field(default_factory=asyncio.Event)
    _unlearned: list[str] = field(default_factory=list)

    async def poll(self) -> None:
        (due,) = await self.database.read("runs.due", now=clock.now_ms(), held=self.runner.leases)
        self._unlearned = due["unlearned"]
        self.trigger_scheduler.set(due["soonest"])
        for is_due, event in (
            (due["runs"], self.runner.queued),
            (due["deliveries"], self.dispatcher.due),
            (due["waits"], self.waits_due),
            (due["outdated"], self.triggers_outdated),
            (due["unlearned"], self.lessons_due),
        ):
            if is_due:
                event.set()
        for id, attempt in due["lost"]:
            self.runner.abandon((id, attempt))
        await self.runs.lapse(due["lapsed"])

    async def store_lessons(self) -> None:
        """Those that were postponed when their runs ended, because a model did not answer."""
        for id in self._unlearned:
            await self.learner.learn_postponed(id)
