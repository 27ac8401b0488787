"""Starts a server's background work, and stops it in order."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from graphsvc.jobs import on_event, periodic
from graphsvc.memory.consolidation.worker import Consolidator
from graphsvc.memory.lifecycle.backfill import Backfill
from graphsvc.memory.lifecycle.upkeep import Upkeep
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

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """It stops in reverse: new work, then steps, then deliveries, and lease renewal last."""
        runner, dispatcher, triggers = self.runner, self.dispatcher, self.trigger_scheduler
        poller = self.poller
        every, renew_seconds = partial(periodic, self.scheduler), self.settings.lease_seconds / 3
        # The graph records when upkeep last ran, so this is only how often to look.
        upkeep_seconds = min(HOUSEKEEPING_SECONDS, self.settings.upkeep_seconds / 2)
        async with AsyncExitStack() as stack:
            start = stack.enter_async_context
            await start(every(renew_seconds, "renew the runs' leases", runner.renew))
            await start(every(renew_seconds, "renew the deliveries' leases", dispatcher.renew))
            await start(every(subscriptions.POLL_SECONDS, "read updates", self.feed.poll))
            await start(every(subscriptions.POLL_SECONDS, "read notifications", self.inbox.poll))

            dispatcher.open(self.executor)
            stack.push_async_callback(dispatcher.close)
            stack.push_async_callback(runner.close)

            triggers.start()
            await start(on_event(triggers.due, "fire triggers", triggers.tick))
            await start(on_event(runner.queued, "claim runs", runner.claim))
            await start(on_event(dispatcher.due, "claim deliveries", dispatcher.claim))
            await start(on_event(poller.lessons_due, "store lessons", poller.store_lessons))
            await start(on_event(poller.waits_due, "end waits", poller.runs.wake_due))
            refresh = self.triggers.refresh_outdated
            await start(on_event(poller.triggers_outdated, "describe triggers", refresh))
            await start(every(POLL_SECONDS, "look for work", poller.poll))
            await start(every(upkeep_seconds, "do upkeep", self.upkeep.run_if_due))
            await start(every(BACKFILL_SECONDS, "read older memories", self.backfill.run))
            await start(every(HOUSEKEEPING_SECONDS, "prune updates", self.feed.prune))
            if self.settings.consolidate:
                seconds = self.settings.consolidate_seconds
                await start(every(seconds, "consolidate turns", self.consolidator.run))
            yield
