"""Creates, changes and deletes triggers, each in one transaction with its memory."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import pairwise
from typing import Any

from more_itertools import take

from graphsvc.language.models.chat import ChatModel
from graphsvc.memory.key_scope import UNRESTRICTED, KeyScope
from graphsvc.memory.lifecycle.forgetting import MemoryRef, erase
from graphsvc.memory.metadata import check_json
from graphsvc.memory.records import NewMemory
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.derived import DerivedDrafter, store_derived
from graphsvc.memory.write.drafts import Draft
from graphsvc.runtime import clock
from graphsvc.schedules.parser import ParsedSchedule, parse_schedule, read
from graphsvc.shared.errors import (
    InvalidInputError,
    InvalidScheduleError,
    LimitExceededError,
    NotFoundError,
    UnauthenticatedError,
    UnavailableError,
)
from graphsvc.shared.limits import (
    MAX_JSON_BYTES,
    MAX_LISTENERS,
    MAX_USER_TRIGGERS,
    MIN_USER_GAP_SECONDS,
    check_id,
)
from graphsvc.store import workflow_models
from graphsvc.store.database import Database, Row, Transaction
from graphsvc.store.mapping import to_changes
from graphsvc.store.values import milliseconds_of, new_id
from graphsvc.workflows.conditions.evaluation import check_user_from
from graphsvc.workflows.records import Workflow
from graphsvc.workflows.signing import check_secret, new_secret
from graphsvc.workflows.triggers.descriptions import describe_trigger, memory_wording
from graphsvc.workflows.triggers.events import parse_run_event
from graphsvc.workflows.triggers.records import Overlap, Signature, Trigger, TriggerType

log = logging.getLogger(__name__)

MIN_SECRET_CHARS = 16
BATCH_SIZE = 200
# Of a workflow that is saved. The others follow in the background.
REFRESHED_AT_ONCE = 20
REFRESH_RETRY_SECONDS = 5
SAMPLED_SLOTS = 100

_ONLY_FOR = {
    "schedule": TriggerType.SCHEDULE,
    "timezone": TriggerType.SCHEDULE,
    "event": TriggerType.EVENT,
    "secret": TriggerType.WEBHOOK,
    "signature": TriggerType.WEBHOOK,
}

Changes = dict[str, Any]


class _DuplicateError(Exception):
    """Rolls the transaction back."""

    def __init__(self, older: Trigger) -> None:
        self.older = older


@dataclass(frozen=True)
class TriggerService:
    """`Changes` have any of name, enabled, overlap, input, schedule, timezone, event, secret and
    user_from.

    Those of a new trigger may also have user_id, signature and dedup_key. With key_id, the trigger
    is that key's from then on.
    """

    database: Database
    chat: ChatModel
    drafter: DerivedDrafter
    edited: asyncio.Event

    async def create(
        self,
        workflow_id: str,
        type: TriggerType,
        changes: Changes,
        key_scope: KeyScope = UNRESTRICTED,
        prefix: str = "trigger.",
        is_same: Callable[[Trigger, Trigger], bool] | None = None,
    ) -> Trigger:
        """If the new one `is_same` as one of its user's for that workflow, it gives the older."""
        check_id(workflow_id, f"{prefix}workflowId")
        check_id(changes.get("user_id"), f"{prefix}userId")
        for name in ("schedule", "event"):
            if type is _ONLY_FOR[name] and changes.get(name) is None:
                raise InvalidInputError(f"is needed for the type {type}.", prefix + name)
        if type is TriggerType.WEBHOOK and changes.get("secret") is None:
            changes = changes | {"secret": new_secret()}
        blank = Trigger(new_id("trg"), workflow_id, type, False, Overlap.ALLOW, clock.now())
        trigger = await self._changed(blank, changes, prefix)
        await _check_gaps(trigger, key_scope, prefix)
        trigger = replace(trigger, key_scope=key_scope) if trigger.names_users else trigger
        while rows := await self.database.read("lists.workflows", ids=[workflow_id], keyScope={}):
            try:
                workflow = Workflow.of(rows[0]["node"])
                if saved := await self._save(blank, trigger, workflow, prefix, is_same):
                    return saved
            except _DuplicateError as error:
                return error.older
        raise NotFoundError("names no workflow.", f"{prefix}workflowId")

    async def update(
        self, id: str, changes: Changes, key_scope: KeyScope = UNRESTRICTED
    ) -> Trigger:
        check_id(id, "id")
        while rows := await self.database.read("triggers.with_workflow", id=id):
            before = Trigger.of(rows[0]["trigger"])
            trigger = await self._changed(before, changes, "")
            await _check_gaps(trigger, key_scope, "")
            is_rewired = (trigger.event, trigger.user_from) != (before.event, before.user_from)
            if trigger.names_users and is_rewired:
                narrowed = KeyScope(before.key_scope.ids | key_scope.ids)
                trigger = replace(trigger, key_scope=narrowed)
            if saved := await self._save(before, trigger, Workflow.of(rows[0]["workflow"]), ""):
                return saved
        raise NotFoundError("names no trigger.", "id")

    async def rotate_secret(self, id: str, secret: str | None) -> Trigger:
        return await self.update(id, {"secret": new_secret() if secret is None else secret})

    async def parse_schedule(
        self, text: str, timezone: str | None, now: datetime | None, *, use_model: bool
    ) -> ParsedSchedule:
        return await parse_schedule(self.chat if use_model else None, text, timezone, now)

    async def refresh_memories(self, workflow_id: str) -> None:
        """Bring the memories of a workflow's triggers up to date with its name and agent."""
        # What is left stays marked, for `refresh_outdated`.
        with suppress(UnavailableError):
            choice = {"id": workflow_id, "limit": REFRESHED_AT_ONCE}
            await self._refresh(await self.database.read("triggers.outdated", **choice))

    async def refresh_outdated(self) -> None:
        """The same for all triggers. One whose last slot has passed loses its memory."""
        try:
            while rows := await self.database.read("triggers.any_outdated", limit=BATCH_SIZE):
                if spent := [row["id"] for row in rows if row["isSpent"]]:
                    await self.database.transact(partial(_forget_spent, spent))
                await self._refresh([row for row in rows if not row["isSpent"]])
        except UnavailableError as error:
            log.warning("Some triggers' memories are still out of date: %s", error)
            await asyncio.sleep(REFRESH_RETRY_SECONDS)

    async def _refresh(self, rows: Sequence[Row]) -> None:
        for row in rows:
            with suppress(NotFoundError):
                await self.update(row["id"], {})

    async def delete(self, id: str) -> bool:
        check_id(id, "id")
        return await self.database.transact(lambda each: delete_triggers(each, [id]))

    async def delete_users(self, scope: Scope) -> None:
        """Delete the users' triggers that have all the scope's ids."""
        await self.delete_found("triggers.of_users", ids=scope.named, userId=scope.user_id)

    async def delete_found(self, query: str, **choice: object) -> None:
        """Delete the triggers that the query gives, until it gives none."""
        while rows := await self.database.read(query, limit=BATCH_SIZE, **choice):
            await self.database.transact(partial(delete_triggers, ids=[row["id"] for row in rows]))

    async def _changed(self, trigger: Trigger, changes: Changes, prefix: str) -> Trigger:
        _check(trigger, changes, prefix)
        plain = {name: changes[name] for name in changes.keys() - {"schedule", "timezone"}}
        after = replace(trigger, **plain)
        text, zone, now = changes.get("schedule"), changes.get("timezone"), clock.now()
        kept = trigger.parsed
        if text is not None and (text != trigger.text or not (kept and kept.schedule.next(now))):
            zone = zone or (kept.schedule.timezone if kept else None)
            parsed = await parse_schedule(self.chat, text, zone)
            after, now = replace(after, text=text, parsed=parsed), parsed.at
        elif kept and zone:
            after = replace(after, parsed=await asyncio.to_thread(_in_zone, kept, zone, now))
        if (after.enabled, after.parsed) == (trigger.enabled, kept):
            return after
        due = after.parsed.schedule.next(now) if after.parsed and after.enabled else None
        is_spent = after.parsed and not after.parsed.schedule.next(now)
        spent_at = (trigger.spent_at or now) if is_spent else None
        return replace(after, next_fire_at=due, spent_at=spent_at)

    async def _save(
        self,
        before: Trigger,
        trigger: Trigger,
        workflow: Workflow,
        prefix: str,
        is_same: Callable[[Trigger, Trigger], bool] | None = None,
    ) -> Trigger | None:
        """None if another edit came first. The models run before the lock, which firing needs."""
        trigger = replace(trigger, agent_id=workflow.agent_id)
        gist = await asyncio.to_thread(describe_trigger, trigger, workflow)
        trigger = replace(trigger, gist=gist)
        drafts: list[Draft] = []
        if not trigger.spent_at and (gist != before.gist or before.is_outdated or before.spent_at):
            ids = {"triggerId": trigger.id, "workflowId": workflow.id}
            memory = NewMemory(text=gist, kind="trigger", metadata=ids)
            drafts = await self.drafter.draft(trigger.memory_scope, [memory], deduplicate=False)
        followed = parse_run_event(trigger.event or "")

        async def save(transaction: Transaction) -> Trigger | None:
            is_new_key = trigger.key_id != before.key_id
            if is_new_key and await transaction.run("triggers.key_is_revoked", id=trigger.key_id):
                raise UnauthenticatedError("The key has been revoked.")
            rows = await transaction.run(
                "triggers.save",
                trigger=_definition(before, trigger),
                version=before.version,
                spentAt=milliseconds_of(before.spent_at) or 0,
                workflow=[workflow.name, workflow.agent_id, workflow.description or ""],
                follows=followed and followed[1],
            )
            if not rows:
                return None
            if trigger.event != before.event:
                if followed and not rows[0]["follows"]:
                    raise NotFoundError("names no workflow.", f"{prefix}event")
                if rows[0]["listeners"] > MAX_LISTENERS:
                    message = f"has {MAX_LISTENERS} triggers already, which is the limit."
                    raise LimitExceededError(message, f"{prefix}event")
            if is_same:
                await _check_is_new(transaction, trigger, is_same)
            if not trigger.spent_at and (before.spent_at or not before.version):
                await _check_count(transaction, trigger)
            made = None
            if drafts or trigger.spent_at:
                await _forget(transaction, [trigger.id])
            if drafts:
                made = (await store_derived(transaction, trigger.memory_scope, drafts))[0].id
            await transaction.run(
                "triggers.link_memory", id=trigger.id, made=made, words=memory_wording(trigger)
            )
            return Trigger.of(rows[0]["trigger"])

        saved = await self.database.transact(save)
        self.edited.set()
        return saved


async def delete_triggers(transaction: Transaction, ids: list[str]) -> bool:
    """With their memories. Their runs stay."""
    if not await transaction.run("triggers.lock", ids=ids):
        return False
    await _forget(transaction, ids)
    await transaction.run("triggers.delete", ids=ids)
    return True


async def _forget(transaction: Transaction, ids: list[str]) -> None:
    if found := await transaction.run("triggers.memories", ids=ids):
        await erase(list(map(MemoryRef.of, found)), transaction)


async def _forget_spent(ids: list[str], transaction: Transaction) -> None:
    locked = [row["trigger"] for row in await transaction.run("triggers.lock", ids=ids)]
    spent = [each["id"] for each in locked if each.get("spentAt")]
    await _forget(transaction, spent)
    await transaction.run("triggers.mark_current", ids=spent)


async def _check_gaps(trigger: Trigger, key_scope: KeyScope, prefix: str) -> None:
    if key_scope.names_user and trigger.parsed and trigger.enabled:
        coming = trigger.parsed.schedule.times(clock.now())
        times = await asyncio.to_thread(take, SAMPLED_SLOTS, coming)
        if any((b - a).total_seconds() < MIN_USER_GAP_SECONDS for a, b in pairwise(times)):
            message = "repeats faster than once a minute, which is the limit for a user's key."
            raise LimitExceededError(message, f"{prefix}schedule")


async def _check_is_new(
    transaction: Transaction, trigger: Trigger, is_same: Callable[[Trigger, Trigger], bool]
) -> None:
    await transaction.lock([trigger.memory_scope.stripe])
    ids = {"userId": trigger.user_id, "workflowId": trigger.workflow_id, "besides": trigger.id}
    for row in await transaction.run("triggers.of_user", **ids):
        if is_same(older := Trigger.of(row["trigger"]), trigger):
            raise _DuplicateError(older)


async def _check_count(transaction: Transaction, trigger: Trigger) -> None:
    """Call it once the trigger is written. The user's lock makes the limit exact."""
    if trigger.user_id:
        await transaction.lock([trigger.memory_scope.stripe])
        ids = {"userId": trigger.user_id, "agentId": trigger.agent_id}
        if (await transaction.run("triggers.count_of_user", **ids))[0]["count"] > MAX_USER_TRIGGERS:
            raise LimitExceededError(
                f"The user has {MAX_USER_TRIGGERS} triggers with this agent, which is the limit."
            )


def _check(trigger: Trigger, changes: Changes, prefix: str) -> None:
    type = trigger.type
    for name, wanted in _ONLY_FOR.items():
        if changes.get(name) is not None and type is not wanted:
            raise InvalidInputError(f"is for the type {wanted}, not {type}.", prefix + name)
    for name in ("name", "event", "secret", "timezone"):
        check_id(changes.get(name), prefix + name)
    check_json(changes.get("input"), MAX_JSON_BYTES, f"{prefix}input")
    parse_run_event(changes.get("event") or "", f"{prefix}event")
    if (user_from := changes.get("user_from")) is not None:
        field = f"{prefix}userFrom"
        if type is TriggerType.SCHEDULE:
            raise InvalidInputError("is not for a SCHEDULE, whose input never changes.", field)
        if changes.get("user_id", trigger.user_id):
            raise InvalidInputError("is not for a trigger that has a userId.", field)
        check_user_from(user_from, field)
    if secret := changes.get("secret"):
        if len(secret) < MIN_SECRET_CHARS:
            message = f"must have at least {MIN_SECRET_CHARS} characters."
            raise InvalidInputError(message, f"{prefix}secret")
        # Stripe's secrets begin with whsec_ too, but the whole of one is the key.
        if changes.get("signature", trigger.signature) is Signature.STANDARD:
            check_secret(secret, f"{prefix}secret")


def _in_zone(parsed: ParsedSchedule, zone: str, now: datetime) -> ParsedSchedule:
    schedule = read(parsed.wording, parsed.at, zone, insist=True)
    if schedule.timezone == parsed.schedule.timezone:
        return parsed
    if schedule.next(now) is None:
        raise InvalidScheduleError(f'"{schedule.description}" is in the past.')
    return replace(parsed, schedule=replace(schedule, parsed_by=parsed.schedule.parsed_by))


def _definition(before: Trigger, trigger: Trigger) -> dict[str, Any]:
    """Leaves out the counts, and an unchanged next time, which firing may have moved."""
    names = "workflow_id agent_id user_id key_id dedup_key name enabled text event secret input"
    values = {
        name: getattr(trigger, name) for name in (*names.split(), "user_from", "gist", "created_at")
    }
    if parsed := trigger.parsed:
        schedule = parsed.schedule
        values |= {
            "schedule": schedule.to_json(),
            "cron": schedule.cron,
            "timezone": schedule.timezone,
            "description": schedule.description,
            "wording": parsed.wording,
            "read_at": parsed.at,
        }
    if (trigger.enabled, trigger.parsed) != (before.enabled, before.parsed):
        values["next_fire_at"] = milliseconds_of(trigger.next_fire_at)
        values["spent_at"] = milliseconds_of(trigger.spent_at)
    return to_changes(
        workflow_models.Trigger,
        uid=trigger.id,
        type=trigger.type.value,
        overlap=trigger.overlap.value,
        signature=trigger.signature.value,
        key_scope=trigger.key_scope.ids or None,
        is_private=trigger.is_made_by_user or None,
        **values,
    )
