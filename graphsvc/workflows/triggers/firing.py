"""Starts runs for triggers. Each is locked first, so that its counts and its skips are exact."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

from graphsvc.memory.hashes import digest
from graphsvc.memory.key_scope import UNRESTRICTED, KeyScope
from graphsvc.memory.metadata import check_json
from graphsvc.runtime import clock
from graphsvc.shared.errors import ConflictError, InvalidInputError, NotFoundError, RateLimitError
from graphsvc.shared.limits import (
    MAX_CHAIN_DEPTH,
    MAX_CHAIN_RUNS,
    MAX_JSON_BYTES,
    MAX_SCHEDULE_BACKLOG,
    MAX_TRIGGER_BACKLOG,
    MAX_USER_BACKLOG,
    check_id,
)
from graphsvc.store.database import Database, Row, Transaction
from graphsvc.store.read_retry import retry_torn_reads
from graphsvc.store.values import milliseconds_of
from graphsvc.workflows.conditions.evaluation import user_of
from graphsvc.workflows.new_run import chooses_user, new_run_row
from graphsvc.workflows.records import Run
from graphsvc.workflows.triggers import events
from graphsvc.workflows.triggers.catch_up import CatchUp
from graphsvc.workflows.triggers.records import Overlap, Trigger

log = logging.getLogger(__name__)

TRIGGERS_PER_BATCH = 200
SLOTS_PER_BATCH = 50_000


@dataclass(frozen=True)
class FireRequest:
    """What a caller, or the end of the run `cause`, passes to the triggers in `key_scope`."""

    payload: Any = None
    user_id: str | None = None
    key: str | None = None
    cause: Run | None = None
    key_scope: KeyScope = UNRESTRICTED
    event: str | None = None
    is_event: bool = False

    def check(self, payload_field: str) -> None:
        check_json(self.payload, MAX_JSON_BYTES, payload_field)
        check_id(self.user_id, "userId")
        check_id(self.key, "idempotencyKey")
        check_id(self.event, "event")

    def input_for(self, trigger: Trigger) -> Any:
        if isinstance(trigger.input, Mapping) and isinstance(self.payload, Mapping):
            return {**trigger.input, **self.payload}
        return trigger.input if self.payload is None else self.payload

    async def with_user_of(self, trigger: Trigger) -> "FireRequest":
        """A user that the caller has named is never replaced by one that the payload names."""
        if self.user_id or not trigger.user_from:
            return self
        event = trigger.event or self.event
        user_id = await user_of(trigger.user_from, self.input_for(trigger), event)
        check_id(user_id, "userFrom")
        return replace(self, user_id=user_id)


@dataclass(frozen=True)
class FireResult:
    """With no run, it was skipped. A repeated request gets the result of the first."""

    run: Run | None
    is_repeat: bool = False


@dataclass
class _TriggerUpdate:
    """What one transaction does to one trigger."""

    trigger: Trigger
    is_busy: bool
    backlog: int
    starts: list[Row] = field(default_factory=list)
    skipped: list[str | None] = field(default_factory=list)
    missed: int = 0
    stopped: int = 0
    changes: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, locked: Row) -> "_TriggerUpdate":
        return cls(Trigger.of(locked["trigger"]), locked["busy"], locked["backlog"])

    def is_full(self, slot: datetime | None = None) -> bool:
        usual = MAX_SCHEDULE_BACKLOG if slot else MAX_TRIGGER_BACKLOG
        most = MAX_USER_BACKLOG if self.trigger.is_made_by_user else usual
        return self.backlog + len(self.starts) >= most

    def add(
        self, request: FireRequest, dedup_key: str | None, slot: datetime | None = None
    ) -> None:
        trigger, cause = self.trigger, request.cause
        overlaps = (self.is_busy or self.starts) and trigger.overlap is Overlap.SKIP
        if overlaps or self.is_full(slot):
            self.skipped.append(None if slot else dedup_key)
            return
        scopes = cause.key_scope if cause else UNRESTRICTED, request.key_scope, trigger.key_scope
        start = new_run_row(
            trigger.workflow_id,
            trigger.user_id or request.user_id,
            request.input_for(trigger),
            dedup_key,
            next(filter(chooses_user, scopes), UNRESTRICTED),
            trigger_id=trigger.id,
            scheduled_for=slot,
            event=trigger.event or request.event,
            depth=cause and cause.depth + 1,
            origin=cause and (cause.origin or cause.id),
        )
        self.starts.append(start)

    async def add_for_its_user(self, request: FireRequest, dedup_key: str | None) -> None:
        """With no user, what a run remembers would be shared. So it is refused, or skipped."""
        try:
            self.add(await request.with_user_of(self.trigger), dedup_key)
        except InvalidInputError as error:
            if not request.cause:
                message = f"{error.reason} It is that of {self.trigger.id}. No run was started."
                raise InvalidInputError(message, error.field) from None
            log.warning("The userFrom of the trigger %s gave no user", self.trigger.id)
            self.skipped.append(dedup_key)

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
class TriggerDispatcher:
    database: Database
    queued: asyncio.Event

    async def fire(self, id: str, request: FireRequest) -> FireResult:
        check_id(id, "id")
        request.check("input")

        async def work(transaction: Transaction) -> FireResult:
            await transaction.queue([("trigger", id)])
            rows = await transaction.run("triggers.lock", ids=[id])
            if not rows:
                raise NotFoundError("names no trigger.", "id")
            if not rows[0]["trigger"]["enabled"]:
                raise ConflictError("The trigger is not enabled.")
            if request.user_id and rows[0]["trigger"].get("userId") not in (None, request.user_id):
                raise InvalidInputError("is not the user of that trigger.", "userId")
            return (await _fire_locked(transaction, rows, request))[0]

        fired = await self.database.transact(work)
        self.queued.set()
        return fired

    async def emit(self, name: str, request: FireRequest, run_id: str | None = None) -> list[Run]:
        """With a `run_id`, the new runs have that run's user, and count in its chain."""
        if run_id is not None:
            cause = await self._find_run(run_id, request.key_scope)
            if request.user_id not in (None, cause.user_id):
                raise InvalidInputError("is not the user of that run.", "userId")
            request = replace(request, user_id=cause.user_id, cause=cause)
        check_id(name, "name")
        events.check_emitted(name)
        request.check("payload")

        async def work(transaction: Transaction) -> list[Run]:
            await transaction.queue([("trigger", name)])
            return await _send(transaction, [name], replace(request, is_event=True))

        runs = await self.database.transact(work)
        self.queued.set()
        return runs

    async def fire_due(self, catch_up: CatchUp) -> bool:
        """Fire one batch of the triggers that are due. False if there were none."""

        async def work(transaction: Transaction) -> bool:
            rows = await transaction.run(
                "triggers.lock_due", now=clock.now_ms(), limit=TRIGGERS_PER_BATCH
            )
            # After downtime there can be many slots to count.
            if updates := await asyncio.to_thread(_updates_for_due_slots, rows, catch_up):
                await _apply(transaction, updates)
            return bool(rows)

        if found := await self.database.transact(work):
            self.queued.set()
        return found

    @retry_torn_reads
    async def _find_run(self, id: str, key_scope: KeyScope) -> Run:
        check_id(id, "runId")
        for row in await self.database.read("lists.runs", ids=[id], keyScope=key_scope.ids):
            return Run.of(row["node"])
        raise NotFoundError("names no run.", "runId")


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
        await _send(
            transaction, events.events_of_run(run), FireRequest(payload, run.user_id, cause=run)
        )


async def _send(transaction: Transaction, names: list[str], request: FireRequest) -> list[Run]:
    rows = await transaction.run(
        "triggers.lock_listeners",
        names=names,
        userId=request.user_id,
        keyScope=request.key_scope.ids,
    )
    listening = [row for row in rows if row["trigger"]["enabled"]]
    return [each.run for each in await _fire_locked(transaction, listening, request) if each.run]


async def _fire_locked(
    transaction: Transaction, locked: Sequence[Row], request: FireRequest
) -> list[FireResult]:
    """The result of the request for each of the triggers, in order."""
    if not locked:
        return []
    keys = [
        request.key and digest(each["id"], each.get("userId", request.user_id), request.key)
        for each in (row["trigger"] for row in locked)
    ]
    earlier = await transaction.run("triggers.earlier", keys=keys) if request.key else []
    known = {row["run"]["once"]: Run.of(row["run"]) for row in earlier}
    room = await _runs_left_in_chain(transaction, request.cause) if request.cause else len(locked)
    repeats, updates = {}, []
    for row, dedup_key in zip(locked, keys, strict=True):
        update = _TriggerUpdate.of(row)
        if dedup_key in known or dedup_key in row["trigger"].get("skippedKeys", ()):
            repeats[update.trigger.id] = FireResult(known.get(dedup_key), is_repeat=True)
            continue
        # A caller can send it again, but one user's trigger must not hold up everyone's event.
        is_shared = request.is_event and update.trigger.is_made_by_user
        if update.is_full() and not (request.cause or is_shared):
            raise RateLimitError(
                f"The trigger {update.trigger.id} has {update.backlog} runs waiting, the limit."
            )
        if room > 0:
            await update.add_for_its_user(request, dedup_key)
            room -= len(update.starts)
        else:
            update.stopped = 1
            log.warning("A chain of events reached its limit at the trigger %s", update.trigger.id)
        updates.append(update)
    started = {run.trigger_id: FireResult(run) for run in await _apply(transaction, updates)}
    outcomes = started | repeats
    return [outcomes.get(row["trigger"]["id"], FireResult(None)) for row in locked]


async def _runs_left_in_chain(transaction: Transaction, cause: Run) -> int:
    """A limit on depth is not enough: ten triggers on one loop would make ten billion runs."""
    if cause.depth >= MAX_CHAIN_DEPTH:
        return 0
    (row,) = await transaction.run("triggers.chain_size", origin=cause.origin or cause.id)
    return MAX_CHAIN_RUNS - int(row["count"])


def _updates_for_due_slots(locked: Sequence[Row], catch_up: CatchUp) -> list[_TriggerUpdate]:
    now, updates = clock.now(), []
    for update in map(_TriggerUpdate.of, locked):
        trigger, most = update.trigger, SLOTS_PER_BATCH // len(locked)
        # Another replica may have fired it while this one waited for the lock.
        if trigger.parsed and trigger.next_fire_at and trigger.next_fire_at <= now:
            policy = replace(catch_up, grace=timedelta.max) if trigger.is_reminder else catch_up
            slots = policy.slots(trigger.parsed.schedule, trigger.next_fire_at, now, most)
            update.missed, update.changes["nextFireAt"] = slots.missed, milliseconds_of(slots.next)
            if slots.next is None:
                update.changes |= {"spentAt": milliseconds_of(now), "outdated": True}
            for slot in slots.fire:
                update.add(FireRequest(), f"{trigger.id}@{milliseconds_of(slot)}", slot)
            updates.append(update)
    return updates


async def _apply(transaction: Transaction, updates: Sequence[_TriggerUpdate]) -> list[Run]:
    rows = [update.row() for update in updates]
    started = await transaction.run("triggers.fire", updates=rows, now=clock.now_ms())
    return [Run.of(row["run"]) for row in started]
