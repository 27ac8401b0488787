"""Commits transitions, each in one transaction with its deliveries, lessons and follow-up runs."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict
from typing import Any

from graphsvc.memory.key_scope import KeyScope
from graphsvc.runtime import clock
from graphsvc.shared.errors import NotFoundError
from graphsvc.store import workflow_models
from graphsvc.store.database import Row, Transaction
from graphsvc.store.mapping import to_changes, to_row
from graphsvc.store.run_tags import tags_of
from graphsvc.store.values import new_id
from graphsvc.workflows.hooks.hook_dispatcher import HookDispatcher
from graphsvc.workflows.records import Delivery, Run
from graphsvc.workflows.runs.learning import RunLearner, locks_of
from graphsvc.workflows.runs.lesson_drafts import LessonDrafts
from graphsvc.workflows.runs.transitions import Transition
from graphsvc.workflows.triggers.firing import after_run

Change = Callable[[Transition], None]

_STORED_FIELDS = (
    "attempt started_at ended_at stepped_at lease_until lease_ms lapses lapse_times "
    "step_count checkpoint_count tries retried wake_at path failed steps_json output error "
    "is_private step_lapses answers"
).split()


class RunStore:
    """`listeners` are called for each transition that this replica makes, once it is committed."""

    def __init__(self, learner: RunLearner, dispatcher: HookDispatcher) -> None:
        self._learner = learner
        self._dispatcher = dispatcher
        self.listeners: list[Callable[[Transition], None]] = []

    async def change(
        self,
        id: str,
        change: Change,
        also: Callable[[Transaction], Awaitable[None]] | None = None,
    ) -> Transition:
        """`also` adds to the transaction, under the run's lock."""
        transitions = await self._commit("runs.lock", {"id": id}, change, also)
        if not transitions:
            raise NotFoundError("names no run.", "runId")
        return transitions[0]

    async def change_all(self, ids: Sequence[str], change: Change) -> list[Transition]:
        """In one transaction. An id that names no run is passed over."""
        return await self._commit("runs.lock_all", {"ids": list(ids)}, change) if ids else []

    async def claim(self, queue: str, count: int, lease_ms: int, key_scope: KeyScope) -> list[Run]:
        """Claim the oldest runs of the queue. If another caller gets them first, try the next."""
        choice = {"queue": queue, "count": count}
        choice |= {name: key_scope.ids.get(name) for name in ("userId", "runId")}
        while transitions := await self._commit(
            "runs.lock_queued", choice, lambda m: m.claim(lease_ms)
        ):
            if won := [transition.run for transition in transitions if transition.is_visible]:
                return won
        return []

    async def _commit(
        self,
        query: str,
        choice: dict[str, Any],
        change: Change,
        also: Callable[[Transaction], Awaitable[None]] | None = None,
    ) -> list[Transition]:
        async def work(
            transaction: Transaction, drafts: LessonDrafts
        ) -> tuple[list[Transition], Sequence[Row]]:
            rows = await transaction.run(query, **choice)
            transitions = [Transition(Run.of(row["run"]), row["followed"]) for row in rows]
            for transition in transitions:
                change(transition)
            lessons = [await self._learner.prepare(transaction, e, drafts) for e in transitions]
            drafts.require()
            await transaction.queue(
                lock for transition in transitions for lock in locks_of(transition)
            )
            if also and transitions:
                await also(transaction)
            made = [
                transition
                for transition in transitions
                if transition.events or transition.run != transition.before
            ]
            if not made:
                return transitions, []
            taken = await transaction.run(
                "runs.apply",
                transitions=list(map(_row, made)),
                capacity=self._dispatcher.capacity(),
                now=clock.now_ms(),
            )
            for transition, prepared in zip(transitions, lessons, strict=True):
                await self._learner.follow(transaction, transition, prepared, drafts)
                if transition.ends:
                    await after_run(transaction, transition.run, transition.is_followed)
            drafts.require()
            return transitions, taken

        transitions, taken = await self._learner.transact(work)
        self._dispatcher.take([Delivery.of(row["delivery"]) for row in taken])
        for transition in transitions:
            for listener in self.listeners:
                listener(transition)
        return transitions


def _row(transition: Transition) -> dict[str, Any]:
    run, before = transition.run, transition.before
    changes = to_changes(
        workflow_models.Run,
        status=run.status.value,
        queue=run.queue if transition.is_queued else None,
        **asdict(run.usage),
        **{
            name: getattr(run, name)
            for name in _STORED_FIELDS
            if getattr(run, name) != getattr(before, name)
        },
    )
    if run.loop != before.loop:
        changes |= to_changes(workflow_models.Run, loop=run.loop and asdict(run.loop))
    if transition.ends:
        changes |= to_changes(workflow_models.Run, output_tags=tags_of(run.output))
    return {
        "id": run.id,
        "changes": changes,
        "update": new_id("upd") if transition.is_visible else None,
        "steps": [
            to_row(
                workflow_models.StepResult, position=position, **vars(step), **asdict(step.usage)
            )
            for position, step in enumerate(transition.steps, before.step_count)
        ],
        "checkpoints": [
            to_row(
                workflow_models.Checkpoint,
                uid=each.id,
                type=each.type.value,
                text=each.text,
                created_at=each.created_at,
                position=position,
            )
            for position, each in enumerate(transition.checkpoints, before.checkpoint_count)
        ],
        "events": [
            {"id": new_id("dlv"), "name": event.name.value, "step": event.step}
            for event in transition.events
        ],
    }
