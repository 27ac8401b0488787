"""Creates, changes and deletes triggers, each in one transaction with its memory."""

import asyncio
import base64
import secrets
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from graphsvc.errors import (
    InvalidInputError,
    InvalidScheduleError,
    LimitExceededError,
    NotFoundError,
)
from graphsvc.language.models.chat import ChatModel
from graphsvc.limits import MAX_JSON_BYTES, MAX_LISTENERS, check_id
from graphsvc.memory.inputs import NewMemory
from graphsvc.memory.lifecycle.forgetting import erase
from graphsvc.memory.metadata import check_json
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.derived import Deriver, store_derived
from graphsvc.memory.write.drafts import Draft
from graphsvc.schedules.parser import Reading, read, understand
from graphsvc.store import models, workflow_models
from graphsvc.store.database import Database, Transaction
from graphsvc.workflows.actions.validation import check_secret
from graphsvc.workflows.records import Workflow, new_id
from graphsvc.workflows.triggers.descriptions import gist_of, words_of
from graphsvc.workflows.triggers.events import followed_in
from graphsvc.workflows.triggers.records import Overlap, Trigger, TriggerType, milliseconds_of

MIN_SECRET_CHARS = 16

_ONLY_FOR = {
    "schedule": TriggerType.SCHEDULE,
    "timezone": TriggerType.SCHEDULE,
    "event": TriggerType.EVENT,
    "secret": TriggerType.WEBHOOK,
}

Changes = dict[str, Any]


@dataclass(frozen=True)
class Editor:
    """`Changes` have any of name, enabled, overlap, input, schedule, timezone, event and secret."""

    database: Database
    chat: ChatModel
    deriver: Deriver
    edited: asyncio.Event

    async def create(self, workflow_id: str, type: TriggerType, changes: Changes) -> Trigger:
        check_id(workflow_id, "trigger.workflowId")
        for name in ("schedule", "event"):
            if type is _ONLY_FOR[name] and changes.get(name) is None:
                raise InvalidInputError(f"is needed for the type {type}.", f"trigger.{name}")
        if type is TriggerType.WEBHOOK and changes.get("secret") is None:
            changes = changes | {"secret": new_secret()}
        blank = Trigger(new_id("trg"), workflow_id, type, False, Overlap.ALLOW, datetime.now(UTC))
        trigger = await self._changed(blank, changes, "trigger.")
        while rows := await self.database.read("lists.workflows", ids=[workflow_id], bounds={}):
            if saved := await self._save(blank, trigger, Workflow.of(rows[0]["node"]), "trigger."):
                return saved
        raise NotFoundError("names no workflow.", "trigger.workflowId")

    async def update(self, id: str, changes: Changes) -> Trigger:
        check_id(id, "id")
        while rows := await self.database.read("triggers.with_workflow", id=id):
            before = Trigger.of(rows[0]["trigger"])
            trigger = await self._changed(before, changes, "")
            if saved := await self._save(before, trigger, Workflow.of(rows[0]["workflow"]), ""):
                return saved
        raise NotFoundError("names no trigger.", "id")

    async def follow(self, workflow_id: str) -> None:
        """Bring the memories of a workflow's triggers up to date with its name and agent."""
        for row in await self.database.read("triggers.outdated", id=workflow_id):
            with suppress(NotFoundError):
                await self.update(row["id"], {})

    async def delete(self, id: str) -> bool:
        check_id(id, "id")
        return await self.database.transact(lambda each: delete_triggers(each, [id]))

    async def _changed(self, trigger: Trigger, changes: Changes, prefix: str) -> Trigger:
        _check(trigger.type, changes, prefix)
        plain = {name: changes[name] for name in changes.keys() - {"schedule", "timezone"}}
        after = replace(trigger, **plain)
        text, zone, now = changes.get("schedule"), changes.get("timezone"), datetime.now(UTC)
        kept = trigger.reading
        if text is not None and (text != trigger.text or not (kept and kept.schedule.next(now))):
            zone = zone or (kept.schedule.timezone if kept else None)
            reading = await understand(self.chat, text, zone)
            after, now = replace(after, text=text, reading=reading), reading.at
        elif kept and zone:
            after = replace(after, reading=await asyncio.to_thread(_in_zone, kept, zone, now))
        if (after.enabled, after.reading) == (trigger.enabled, kept):
            return after
        due = after.reading.schedule.next(now) if after.reading and after.enabled else None
        return replace(after, next_fire_at=due)

    async def _save(
        self, before: Trigger, trigger: Trigger, workflow: Workflow, prefix: str
    ) -> Trigger | None:
        """None if another edit came first. The models run before the lock, which firing needs."""
        gist = await asyncio.to_thread(gist_of, trigger, workflow)
        trigger = replace(trigger, gist=gist, agent_id=workflow.agent_id)
        drafted: list[Draft] = []
        if gist != before.gist or before.is_outdated:
            ids = {"triggerId": trigger.id, "workflowId": workflow.id}
            memory = NewMemory(text=gist, kind="trigger", metadata=ids)
            drafted = await self.deriver.draft(Scope(agent_id=workflow.agent_id), [memory])
            drafted[0].row.pop("identity")
        followed = followed_in(trigger.event or "")

        async def save(transaction: Transaction) -> Trigger | None:
            rows = await transaction.run(
                "triggers.save",
                trigger=_definition(before, trigger),
                version=before.version,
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
            made = None
            if drafted:
                await _forget(transaction, [trigger.id])
                scope = Scope(agent_id=workflow.agent_id)
                made = (await store_derived(transaction, scope, drafted))[0]["id"]
            await transaction.run(
                "triggers.tell", id=trigger.id, made=made, words=words_of(trigger)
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


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


async def _forget(transaction: Transaction, ids: list[str]) -> None:
    if found := await transaction.run("triggers.memories", ids=ids):
        await erase(found, transaction)


def _check(type: TriggerType, changes: Changes, prefix: str) -> None:
    for name, wanted in _ONLY_FOR.items():
        if changes.get(name) is not None and type is not wanted:
            raise InvalidInputError(f"is for the type {wanted}, not {type}.", prefix + name)
    for name in ("name", "event", "secret", "timezone"):
        check_id(changes.get(name), prefix + name)
    check_json(changes.get("input"), MAX_JSON_BYTES, f"{prefix}input")
    followed_in(changes.get("event") or "", f"{prefix}event")
    if secret := changes.get("secret"):
        if len(secret) < MIN_SECRET_CHARS:
            message = f"must have at least {MIN_SECRET_CHARS} characters."
            raise InvalidInputError(message, f"{prefix}secret")
        check_secret(secret, f"{prefix}secret")


def _in_zone(reading: Reading, zone: str, now: datetime) -> Reading:
    schedule = read(reading.wording, reading.at, zone, insist=True)
    if schedule.timezone == reading.schedule.timezone:
        return reading
    if schedule.next(now) is None:
        raise InvalidScheduleError(f'"{schedule.description}" is in the past.')
    return replace(reading, schedule=replace(schedule, parsed_by=reading.schedule.parsed_by))


def _definition(before: Trigger, trigger: Trigger) -> dict[str, Any]:
    """Leaves out the counts, and an unchanged next time, since the clock may have moved those."""
    names = "workflow_id agent_id name enabled text event secret input gist created_at".split()
    values = {name: getattr(trigger, name) for name in names}
    if reading := trigger.reading:
        schedule = reading.schedule
        values |= {
            "schedule": schedule.to_json(),
            "cron": schedule.cron,
            "timezone": schedule.timezone,
            "description": schedule.description,
            "wording": reading.wording,
            "read_at": reading.at,
        }
    if (trigger.enabled, trigger.reading) != (before.enabled, before.reading):
        values["next_fire_at"] = milliseconds_of(trigger.next_fire_at)
    return models.changes(
        workflow_models.Trigger,
        uid=trigger.id,
        type=trigger.type.value,
        overlap=trigger.overlap.value,
        **values,
    )
