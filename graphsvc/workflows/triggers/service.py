"""Creates, changes and deletes triggers, each in one transaction with its memory."""

import asyncio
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
from graphsvc.memory.lifecycle.forgetting import MemoryRef, erase
from graphsvc.memory.metadata import check_json
from graphsvc.memory.records import NewMemory
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.derived import DerivedDrafter, store_derived
from graphsvc.memory.write.drafts import Draft
from graphsvc.schedules.parser import ParsedSchedule, parse_schedule, read
from graphsvc.store import workflow_models
from graphsvc.store.database import Database, Transaction
from graphsvc.store.mapping import to_changes
from graphsvc.store.values import milliseconds_of, new_id
from graphsvc.workflows.records import Workflow
from graphsvc.workflows.signing import check_secret, new_secret
from graphsvc.workflows.triggers.descriptions import describe_trigger, memory_wording
from graphsvc.workflows.triggers.events import parse_run_event
from graphsvc.workflows.triggers.records import Overlap, Trigger, TriggerType

MIN_SECRET_CHARS = 16

_ONLY_FOR = {
    "schedule": TriggerType.SCHEDULE,
    "timezone": TriggerType.SCHEDULE,
    "event": TriggerType.EVENT,
    "secret": TriggerType.WEBHOOK,
}

Changes = dict[str, Any]


@dataclass(frozen=True)
class TriggerService:
    """`Changes` have any of name, enabled, overlap, input, schedule, timezone, event and secret."""

    database: Database
    chat: ChatModel
    drafter: DerivedDrafter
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
        while rows := await self.database.read("lists.workflows", ids=[workflow_id], keyScope={}):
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

    async def rotate_secret(self, id: str, secret: str | None) -> Trigger:
        return await self.update(id, {"secret": new_secret() if secret is None else secret})

    async def parse_schedule(
        self, text: str, timezone: str | None, now: datetime | None, *, use_model: bool
    ) -> ParsedSchedule:
        return await parse_schedule(self.chat if use_model else None, text, timezone, now)

    async def refresh_memories(self, workflow_id: str) -> None:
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
        return replace(after, next_fire_at=due)

    async def _save(
        self, before: Trigger, trigger: Trigger, workflow: Workflow, prefix: str
    ) -> Trigger | None:
        """None if another edit came first. The models run before the lock, which firing needs."""
        gist = await asyncio.to_thread(describe_trigger, trigger, workflow)
        trigger = replace(trigger, gist=gist, agent_id=workflow.agent_id)
        drafts: list[Draft] = []
        if gist != before.gist or before.is_outdated:
            ids = {"triggerId": trigger.id, "workflowId": workflow.id}
            memory = NewMemory(text=gist, kind="trigger", metadata=ids)
            drafts = await self.drafter.draft(
                Scope(agent_id=workflow.agent_id), [memory], deduplicate=False
            )
        followed = parse_run_event(trigger.event or "")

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
            if drafts:
                await _forget(transaction, [trigger.id])
                scope = Scope(agent_id=workflow.agent_id)
                made = (await store_derived(transaction, scope, drafts))[0].id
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


def _check(type: TriggerType, changes: Changes, prefix: str) -> None:
    for name, wanted in _ONLY_FOR.items():
        if changes.get(name) is not None and type is not wanted:
            raise InvalidInputError(f"is for the type {wanted}, not {type}.", prefix + name)
    for name in ("name", "event", "secret", "timezone"):
        check_id(changes.get(name), prefix + name)
    check_json(changes.get("input"), MAX_JSON_BYTES, f"{prefix}input")
    parse_run_event(changes.get("event") or "", f"{prefix}event")
    if secret := changes.get("secret"):
        if len(secret) < MIN_SECRET_CHARS:
            message = f"must have at least {MIN_SECRET_CHARS} characters."
            raise InvalidInputError(message, f"{prefix}secret")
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
    names = "workflow_id agent_id name enabled text event secret input gist created_at".split()
    values = {name: getattr(trigger, name) for name in names}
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
    return to_changes(
        workflow_models.Trigger,
        uid=trigger.id,
        type=trigger.type.value,
        overlap=trigger.overlap.value,
        **values,
    )
