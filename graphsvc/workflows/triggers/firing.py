"""Starts runs for triggers. Each is locked first, so that its counts and its skips are exact."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from graphsvc.errors import ConflictError, NotFoundError
from graphsvc.limits import MAX_CHAIN_DEPTH, MAX_CHAIN_RUNS, MAX_JSON_BYTES, check_id
from graphsvc.memory.hashes import digest
from graphsvc.memory.key_scope import UNBOUNDED, Bounds
from graphsvc.memory.metadata import check_json
from graphsvc.store.database import Database, Row, Transaction
from graphsvc.workflows.new_run import start_of
from graphsvc.workflows.records import Run, now_ms
from graphsvc.workflows.triggers import events
from graphsvc.workflows.triggers.catch_up import CatchUp
from graphsvc.workflows.triggers.records import Overlap, Trigger, milliseconds_of

log = logging.getLogger(__name__)

TRIGGERS_A_PART = 200
SLOTS_A_PART = 50_000


@dataclass(frozen=True)
class Call:
    """What a caller, or the end of the run `cause`, brings to the triggers in `bounds`."""

    payload: Any = None
    user_id: str | None = None
    key: str | None = None
    cause: Run | None = None
    bounds: Bounds = UNBOUNDED

    def check(self, payload_field: str) -> None:
        check_json(self.payload, MAX_JSON_BYTES, payload_field)
        check_id(self.user_id, "userId")
        check_id(self.key, "idempotencyKey")


@dataclass(frozen=True)
class Fired:
    """With no run, it was skipped. A repeat gives what the first call did."""

    run: Run | None
    is_repeat: bool = False


@dataclass
class _Tally:
    """What one transaction does to one trigger."""

    trigger: Trigger
    is_busy: bool
    starts: list[Row] = field(default_factory=list)
    skipped: list[str | None] = field(default_factory=list)
    missed: int = 0
    stopped: int = 0
    changes: dict[str, Any] = field(default_factory=dict)

    def add(self, call: Call, once: str | None, slot: datetime | None = None) -> None:
        trigger, cause = self.trigger, call.cause
        if (self.is_busy or self.starts) and trigger.overlap is Overlap.SKIP:
            self.skipped.append(None if slot else once)
            return
        both_objects = isinstance(trigger.input, Mapping) and isinstance(call.payload, Mapping)
        given = trigger.input if call.payload is None else call.payload
        start = start_of(
            trigger.workflow_id,
            call.user_id,
            {**trigger.input, **call.payload} if both_objects else given,
            once,
            cause.bounds if cause and cause.bounds.ids else call.bounds,
            trigger_id=trigger.id,
            scheduled_for=slot,
            depth=cause and cause.depth + 1,
            origin=cause and (cause.origin or cause.id),
        )
        self.starts.append(start)

    def row(self) -> Row:
        return {
            "id": self.trigger.id,
            "starts": self.starts,
            "skipped": len(self.skipped),
            "skippedKeys": list(filter(None, self.skipped)),
            "missed": self.missed,
            "stopped": self.stopped,
            "changes": self.changes,
        }


@dataclass(frozen=True)
class Firing:
    database: Database
    queued: asyncio.Event

    async def fire(self, id: str, call: Call) -> Fired:
        check_id(id, "id")
        call.check("input")

        async def work(transaction: Transaction) -> Fired:
            await transaction.queue([("trigger", id)])
            rows = await transaction.run("triggers.lock", ids=[id])
            if not rows:
                raise NotFoundError("names no trigger.", "id")
            if not rows[0]["trigger"]["enabled"]:
                raise ConflictError("The trigger is not enabled.")
            return (await _answer(transaction, rows, call))[0]

        fired = await self.database.transact(work)
        self.queued.set()
        return fired

    async def emit(self, name: str, call: Call) -> list[Run]:
        check_id(name, "name")
        events.check_emitted(name)
        call.check("payload")

        async def work(transaction: Transaction) -> list[Run]:
            await transaction.queue([("trigger", name)])
            return await _send(transaction, [name], call)

        runs = await self.database.transact(work)
        self.queued.set()
        return runs

    async def fire_due(self, catch_up: CatchUp) -> bool:
        """One part of what is due. False if there was nothing."""

        async def work(transaction: Transaction) -> bool:
            rows = await transaction.run("triggers.lock_due", now=now_ms(), limit=TRIGGERS_A_PART)
            # After downtime there can be many slots to count.
            if tallies := await asyncio.to_thread(_tally_slots, rows, catch_up):
                await _apply(transaction, tallies)
            return bool(rows)

        if found := await self.database.transact(work):
            self.queued.set()
        return found


async def after_run(transaction: Transaction, run: Run, is_followed: bool) -> None:
    """Count an ended run for its trigger, and start those that wait for its end."""
    if run.trigger_id:
        began, ended = run.started_at, run.ended_at
        seconds = (ended - began).total_seconds() if began and ended else None
        await transaction.run(
            "triggers.count", id=run.trigger_id, status=run.status.value, seconds=seconds
        )
    if is_followed:
        payload = {
            "runId": run.id,
            "workflowId": run.workflow_id,
            "status": run.status.value,
            "output": run.output,
            "error": run.error,
        }
        await _send(transaction, events.sent_by(run), Call(payload, run.user_id, cause=run))


async def _send(transaction: Transaction, names: list[str], call: Call) -> list[Run]:
    rows = await transaction.run("triggers.lock_listeners", names=names, bounds=call.bounds.ids)
    listening = [row for row in rows if row["trigger"]["enabled"]]
    return [each.run for each in await _answer(transaction, listening, call) if each.run]


async def _answer(transaction: Transaction, locked: Sequence[Row], call: Call) -> list[Fired]:
    """What comes of the call, for each of the triggers in turn."""
    if not locked:
        return []
    keys = [call.key and digest(row["trigger"]["id"], call.user_id, call.key) for row in locked]
    earlier = await transaction.run("triggers.earlier", keys=keys) if call.key else []
    known = {row["run"]["once"]: Run.of(row["run"]) for row in earlier}
    room = await _room_in_chain(transaction, call.cause) if call.cause else len(locked)
    repeats, tallies = {}, []
    for row, once in zip(locked, keys, strict=True):
        tally = _Tally(Trigger.of(row["trigger"]), row["busy"])
        if once in known or once in row["trigger"].get("skippedKeys", ()):
            repeats[tally.trigger.id] = Fired(known.get(once), is_repeat=True)
            continue
        if room > 0:
            tally.add(call, once)
            room -= len(tally.starts)
        else:
            tally.stopped = 1
            log.warning("A chain of events reached its limit at the trigger %s", tally.trigger.id)
        tallies.append(tally)
    started = {run.trigger_id: Fired(run) for run in await _apply(transaction, tallies)}
    outcomes = started | repeats
    return [outcomes.get(row["trigger"]["id"], Fired(None)) for row in locked]


async def _room_in_chain(transaction: Transaction, cause: Run) -> int:
    """Depth alone would not do: ten triggers on one loop would make ten billion runs."""
    if cause.depth >= MAX_CHAIN_DEPTH:
        return 0
    (row,) = await transaction.run("triggers.chain_size", origin=cause.origin or cause.id)
    return MAX_CHAIN_RUNS - int(row["count"])


def _tally_slots(locked: Sequence[Row], catch_up: CatchUp) -> list[_Tally]:
    now, tallies = datetime.now(UTC), []
    for trigger, is_busy in ((Trigger.of(row["trigger"]), row["busy"]) for row in locked):
        # Another copy may have fired it while this one waited for the lock.
        if trigger.reading and trigger.next_fire_at and trigger.next_fire_at <= now:
            most = SLOTS_A_PART // len(locked)
            slots = catch_up.slots(trigger.reading.schedule, trigger.next_fire_at, now, most)
            changes = {"nextFireAt": milliseconds_of(slots.next)}
            tallies.append(_Tally(trigger, is_busy, missed=slots.missed, changes=changes))
            for slot in slots.fire:
                tallies[-1].add(Call(), f"{trigger.id}@{milliseconds_of(slot)}", slot)
    return tallies


async def _apply(transaction: Transaction, tallies: Sequence[_Tally]) -> list[Run]:
    rows = [tally.row() for tally in tallies]
    started = await transaction.run("triggers.fire", tallies=rows, now=now_ms())
    return [Run.of(row["run"]) for row in started]
