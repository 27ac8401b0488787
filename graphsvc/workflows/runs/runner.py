"""The runner: claims the runs of workflows that have steps, and executes them in a slot each."""

import asyncio
from contextlib import suppress
from functools import partial

from graphsvc.runtime import clock
from graphsvc.runtime.jobs import GRACE_SECONDS, log_errors, stop_tasks
from graphsvc.settings import Settings
from graphsvc.shared.errors import ConflictError, NotFoundError
from graphsvc.store.database import Database
from graphsvc.workflows.records import Run, RunStatus
from graphsvc.workflows.repository import WorkflowRepository
from graphsvc.workflows.runs.fair_share import FairShare, Share
from graphsvc.workflows.runs.run_store import Change, RunStore
from graphsvc.workflows.runs.steps import Progress, StepExecutor
from graphsvc.workflows.runs.transitions import Transition

Lease = tuple[str, int]


class Runner:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        run_store: RunStore,
        steps: StepExecutor,
        queued: asyncio.Event,
    ) -> None:
        self._settings = settings
        self._database = database
        self._run_store = run_store
        self._steps = steps
        self.queued = queued
        self._lease_ms = int(settings.lease_seconds * 1000)
        self._tasks: dict[Lease, asyncio.Task[None]] = {}
        self._shares: dict[Lease, Share] = {}
        self._fair_share = FairShare(database)
        self._has_backlog = False
        self._executing: set[Lease] = set()
        self._stopping = False

    @property
    def leases(self) -> list[Lease]:
        """The id and attempt of each run that this replica holds."""
        return sorted(self._tasks)

    async def claim(self) -> None:
        """Claim the runs that may start now. It is called again whenever a slot is freed."""
        self._has_backlog = True
        while (free := self._settings.max_runs - len(self._tasks)) > 0:
            queued = await self._fair_share.queued(free)
            chosen = self._fair_share.choose(queued, self._shares.values(), self._settings.max_runs)
            claims = await self._run_store.change_all(chosen, lambda e: e.claim(self._lease_ms))
            for run in [each.run for each in claims if each.is_visible]:
                lease = run.id, run.attempt
                self._shares[lease] = queued[run.id]
                self._tasks[lease] = asyncio.create_task(self._run(run))
                self._tasks[lease].add_done_callback(partial(self._done, lease))
            if len(chosen) == len(queued) < free:
                self._has_backlog = False
            if not (chosen and self._has_backlog):
                return

    async def renew(self) -> None:
        if self._tasks:
            until = clock.now_ms() + self._lease_ms
            await self._database.write("runs.renew", held=self.leases, until=until)

    def abandon(self, lease: Lease) -> None:
        """Cancel the action of a run whose lease is lost. A commit detects the loss by itself."""
        if lease in self._executing:
            self._executing.remove(lease)
            self._tasks[lease].cancel()

    def on_transition(self, transition: Transition) -> None:
        """A run that was cancelled stops at once, and the runs that it has queued are claimed."""
        if transition.ends:
            self.abandon((transition.run.id, transition.run.attempt))
        if transition.is_queued or (transition.ends and transition.is_followed):
            self.queued.set()

    async def close(self) -> None:
        """Give the current steps a grace period, and then release their runs to other replicas."""
        self._stopping = True
        leases = self.leases
        await stop_tasks(self._tasks.values(), GRACE_SECONDS)
        with log_errors("hand runs back"):
            for lease in leases:
                with suppress(ConflictError, NotFoundError):
                    release = partial(_as_holder, lease, Transition.release)
                    await self._run_store.change(lease[0], release)

    def _done(self, lease: Lease, _: object) -> None:
        del self._tasks[lease], self._shares[lease]
        if self._has_backlog:
            self.queued.set()

    async def _run(self, run: Run) -> None:
        lease = run.id, run.attempt
        with log_errors(f"run {run.id}"), suppress(ConflictError, NotFoundError):
            progress = Progress()
            if run.step_count:
                progress.add(await WorkflowRepository(self._database).results_of(run.id))
            while run.status is RunStatus.RUNNING and not self._stopping:
                self._executing.add(lease)
                try:
                    change = await self._steps.take(run, run.steps_left[0], progress)
                finally:
                    self._executing.discard(lease)
                transition = await self._run_store.change(
                    run.id, partial(_as_holder, lease, change)
                )
                run = transition.run
                progress.add(transition.steps)


def _as_holder(lease: Lease, change: Change, transition: Transition) -> None:
    transition.require_running(lease[1])
    change(transition)
