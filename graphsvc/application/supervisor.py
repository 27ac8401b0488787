"""Starts a server's background work, and stops it in order."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from propcache import cached_property

from graphsvc.memory.consolidation.worker import Consolidator
from graphsvc.memory.lifecycle.backfill import Backfill
from graphsvc.memory.lifecycle.upkeep import Upkeep
from graphsvc.runtime.jobs import Job
from graphsvc.settings import Settings
from graphsvc.workflows.actions.action_executor import ActionExecutor
from graphsvc.workflows.hooks.hook_dispatcher import HookDispatcher
from graphsvc.workflows.poller import POLL_SECONDS, WorkPoller
from graphsvc.workflows.runs import subscriptions
from graphsvc.workflows.runs.inbox import Inbox
from graphsvc.workflows.runs.runner import Runner
from graphsvc.workflows.triggers.scheduler import TriggerScheduler
from graphsvc.workflows.triggers.service import TriggerService

HOUSEKEEPING_SECONDS = 30
# How often to look whether an upgrade or a restore has left memories to read again.
BACKFILL_SECONDS = 3


@dataclass(frozen=True)
class Supervisor:
    settings: Settings
    scheduler: AsyncIOScheduler
    poller: WorkPoller
    runner: Runner
    dispatcher: HookDispatcher
    executor: ActionExecutor
    trigger_scheduler: TriggerScheduler
    triggers: TriggerService
    feed: subscriptions.SubscriptionFeed
    inbox: Inbox
    upkeep: Upkeep
    backfill: Backfill
    consolidator: Consolidator

    @cached_property
    def background(self) -> list[Job]:
        """The jobs that go on while the steps and deliveries in progress are finishing."""
        renew_seconds = self.settings.lease_seconds / 3
        return [
            Job("renew the runs' leases", renew_seconds, self.runner.renew),
            Job("renew the deliveries' leases", renew_seconds, self.dispatcher.renew),
            Job("read updates", subscriptions.POLL_SECONDS, self.feed.poll),
            Job("read notifications", subscriptions.POLL_SECONDS, self.inbox.poll),
        ]

    @cached_property
    def workers(self) -> list[Job]:
        """The jobs that take on new work."""
        settings, poller, triggers = self.settings, self.poller, self.trigger_scheduler
        # The graph records when upkeep last ran, so this is only how often to look.
        upkeep_seconds = min(HOUSEKEEPING_SECONDS, settings.upkeep_seconds / 2)
        consolidate = Job("consolidate turns", settings.consolidate_seconds, self.consolidator.run)
        return [
            Job("fire triggers", triggers.due, triggers.tick),
            Job("claim runs", self.runner.queued, self.runner.claim),
            Job("claim deliveries", self.dispatcher.due, self.dispatcher.claim),
            Job("store lessons", poller.lessons_due, poller.store_lessons),
            Job("end waits", poller.waits_due, poller.runs.wake_due),
            Job("describe triggers", poller.triggers_outdated, self.triggers.refresh_outdated),
            Job("look for work", POLL_SECONDS, poller.poll),
            Job("do upkeep", upkeep_seconds, self.upkeep.run_if_due),
            Job("read older memories", BACKFILL_SECONDS, self.backfill.run),
            Job("prune updates", HOUSEKEEPING_SECONDS, self.feed.prune),
            *([consolidate] if settings.consolidate else []),
        ]

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """It stops in reverse: new work, then steps, then deliveries, and lease renewal last."""
        async with AsyncExitStack() as stack:
            for job in self.background:
                await stack.enter_async_context(job.running(self.scheduler))
            self.dispatcher.open(self.executor)
            stack.push_async_callback(self.dispatcher.close)
            stack.push_async_callback(self.runner.close)
            self.trigger_scheduler.start()
            for job in self.workers:
                await stack.enter_async_context(job.running(self.scheduler))
            yield
