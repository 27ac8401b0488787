"""Commits moves. A run's state, results, deliveries, lessons and successors go in together."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict
from typing import Any, Protocol

from graphsvc.errors import NotFoundError
from graphsvc.store import models, workflow_models
from graphsvc.store.database import Database, Row, Transaction
from graphsvc.workflows.records import Delivery, Run, RunStatus, new_id, now_ms
from graphsvc.workflows.runs.learning import Learner, lanes_of
from graphsvc.workflows.runs.transitions import Move
from graphsvc.workflows.triggers.firing import after_run

Change = Callable[[Move], None]

_KEPT = (
    "attempt started_at ended_at stepped_at lease_until lease_ms lapses step_count "
    "checkpoint_count path failed plan output error is_private"
).split()


class Outbox(Protocol):
    def room(self) -> Row:
        """The `$room` of a query: which new deliveries this copy can start at once."""

    def take(self, deliveries: Sequence[Delivery]) -> None: ...


class Ledger:
    """`watchers` hear of each move that this copy makes, once it is committed."""

    def __init__(self, database: Database, learner: Learner, outbox: Outbox) -> None:
        self._database = database
        self._learner = learner
        self._outbox = outbox
        self.watchers: list[Callable[[Move], None]] = []

    async def change(
        self,
        id: str,
        change: Change,
        also: Callable[[Transaction], Awaitable[None]] | None = None,
    ) -> Move:
        """`also` adds to the transaction, under the run's lock."""
        moves = await self._commit("runs.lock", {"id": id}, change, also)
        if not moves:
            raise NotFoundError("names no run.", "runId")
        return moves[0]

    async def claim(self, queue: str, count: int, lease_ms: int) -> list[Run]:
        """The oldest of the queue. Whoever loses them to another caller tries the next."""
        choice = {"queue": queue, "count": count}
        while moves := await self._commit("runs.lock_queued", choice, lambda m: m.claim(lease_ms)):
            if won := [move.run for move in moves if move.shows]:
                return won
        return []

    async def _commit(
        self,
        query: str,
        choice: dict[str, Any],
        change: Change,
        also: Callable[[Transaction], Awaitable[None]] | None = None,
    ) -> list[Move]:
        async def work(transaction: Transaction) -> tuple[list[Move], Sequence[Row]]:
            rows = await transaction.run(query, **choice)
            moves = [Move(Run.of(row["run"]), row["followed"]) for row in rows]
            for move in moves:
                change(move)
            await transaction.queue(lane for move in moves for lane in lanes_of(move))
            if also and moves:
                await also(transaction)
            made = [move for move in moves if move.events or move.run != move.before]
            if not made:
                return moves, []
            taken = await transaction.run(
                "runs.apply", moves=list(map(_row, made)), room=self._outbox.room(), now=now_ms()
            )
            for move in made:
                await self._learner.follow(transaction, move)
                if move.ends:
                    await after_run(transaction, move.run, move.is_followed)
            return moves, taken

        moves, taken = await self._database.transact(work)
        self._outbox.take([Delivery.of(row["delivery"]) for row in taken])
        for move in moves:
            for watcher in self.watchers:
                watcher(move)
        return moves


def _row(move: Move) -> dict[str, Any]:
    run, before = move.run, move.before
    changes = models.changes(
        workflow_models.Run,
        status=run.status.value,
        queue=run.queue if run.status is RunStatus.PENDING else None,
        **asdict(run.usage),
        **{
            name: getattr(run, name)
            for name in _KEPT
            if getattr(run, name) != getattr(before, name)
        },
    )
    return {
        "id": run.id,
        "changes": changes,
        "update": new_id("upd") if move.shows else None,
        "steps": [
            models.row(
                workflow_models.StepResult, position=position, **vars(step), **asdict(step.usage)
            )
            for position, step in enumerate(move.steps, before.step_count)
        ],
        "checkpoints": [
            models.row(
                workflow_models.Checkpoint,
                uid=each.id,
                type=each.type.value,
                text=each.text,
                created_at=each.created_at,
                position=position,
            )
            for position, each in enumerate(move.checkpoints, before.checkpoint_count)
        ],
        "events": [
            {"id": new_id("dlv"), "name": event.name.value, "step": event.step}
            for event in move.events
        ],
    }
