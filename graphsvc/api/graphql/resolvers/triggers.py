"""The queries and mutations of schedules and triggers."""

from datetime import datetime
from typing import Annotated

import strawberry
from strawberry import ID, UNSET
from strawberry.scalars import JSON

from graphsvc.api.context import Info
from graphsvc.api.graphql.fields import given, given_fields
from graphsvc.api.graphql.types.pagination import Connection, listed
from graphsvc.api.graphql.types.schedules import Schedule
from graphsvc.api.graphql.types.workflow_inputs import Overlap, Signature, TriggerInput, TriggerType
from graphsvc.api.graphql.types.workflows import Run, Trigger
from graphsvc.workflows.triggers.firing import FireRequest


@strawberry.type
class TriggerQueries:
    @strawberry.field(
        description="Reads cron or plain English, and stores nothing. A zone in the text goes "
        "before timezone, which is UTC if not given."
    )
    async def parse_schedule(
        self,
        info: Info,
        text: str,
        timezone: str | None = UNSET,
        now: datetime | None = UNSET,
        use_model: Annotated[
            bool, strawberry.argument("If false, the chat model is never asked.")
        ] = True,
    ) -> Schedule:
        parsed = await info.context.service.triggers.parse_schedule(
            text, given(timezone), given(now), use_model=use_model
        )
        return Schedule.of(parsed.schedule, parsed.at)

    @strawberry.field(description="Null if there is no such trigger.")
    async def trigger(self, info: Info, id: ID) -> Trigger | None:
        found = await info.context.find(info.context.workflows.triggers, id)
        return Trigger.of(found) if found else None

    @strawberry.field(description="Oldest first.")
    async def triggers(
        self,
        info: Info,
        workflow_id: ID | None = UNSET,
        agent_id: str | None = UNSET,
        type: TriggerType | None = UNSET,
        enabled: bool | None = UNSET,
        first: int = 50,
        after: str | None = UNSET,
        user_id: str | None = UNSET,
        include_spent: Annotated[
            bool,
            strawberry.argument("Also users' triggers that have lately fired for the last time."),
        ] = False,
    ) -> Connection[Trigger]:
        choice = given(workflow_id), given(agent_id), given(type), given(enabled), given(user_id)
        listing = info.context.workflows.trigger_list(*choice, include_spent)
        return await listed(listing, Trigger.of, first, after)


@strawberry.type
class TriggerMutations:
    @strawberry.mutation(
        description="Also stores a memory of it, in the scope of its agent and user."
    )
    async def create_trigger(self, info: Info, trigger: TriggerInput) -> Trigger:
        changes = given_fields(trigger)
        changes["key_id"] = info.context.key.id
        if trigger.signature is Signature.STANDARD:
            del changes["signature"]
        made = await info.context.service.triggers.create(
            changes.pop("workflow_id"), changes.pop("type"), changes, info.context.run_scope
        )
        return Trigger.of(made, made.secret)

    @strawberry.mutation(
        description="Makes a user's trigger that publishes the text to notifications. It needs no "
        'workflow. A schedule such as "at 7am" is the next such time. The same reminder set '
        "twice is one."
    )
    async def remind(
        self,
        info: Info,
        user_id: str,
        text: str,
        schedule: str,
        agent_id: str | None = UNSET,
        timezone: str | None = UNSET,
        idempotency_key: str | None = UNSET,
    ) -> Trigger:
        arguments = given(agent_id), text, schedule, given(timezone), given(idempotency_key)
        reminders, key = info.context.service.reminders, info.context.key
        return Trigger.of(
            await reminders.remind(user_id, *arguments, info.context.run_scope, key.id)
        )

    @strawberry.mutation(
        description="Changes what is given. A new schedule or zone, or resuming, counts from now."
    )
    async def update_trigger(
        self,
        info: Info,
        id: ID,
        schedule: str | None = UNSET,
        timezone: str | None = UNSET,
        enabled: bool | None = UNSET,
        name: str | None = UNSET,
        event: str | None = UNSET,
        input: JSON | None = UNSET,
        overlap: Overlap | None = UNSET,
        user_from: Annotated[str | None, strawberry.argument("An empty one removes it.")] = UNSET,
    ) -> Trigger:
        values = {
            "schedule": schedule,
            "timezone": timezone,
            "enabled": enabled,
            "name": name,
            "event": event,
            "overlap": overlap,
        }
        changes: dict[str, object] = {k: v for k, v in values.items() if given(v) is not None}
        if input is not UNSET:
            changes["input"] = input
        if given(user_from) is not None:
            changes["user_from"] = user_from or None
        if enabled:
            changes["key_id"] = info.context.key.id
        triggers = info.context.service.triggers
        return Trigger.of(await triggers.update(id, changes, info.context.run_scope))

    @strawberry.mutation(description="Replaces a WEBHOOK's secret, with this one or a new one.")
    async def rotate_trigger_secret(
        self, info: Info, id: ID, secret: str | None = UNSET
    ) -> Trigger:
        changed = await info.context.service.triggers.rotate_secret(id, given(secret))
        return Trigger.of(changed, changed.secret)

    @strawberry.mutation(description="With its memory. Its runs stay. False if there is none.")
    async def delete_trigger(self, info: Info, id: ID) -> bool:
        return await info.context.service.triggers.delete(id)

    @strawberry.mutation(description="Fires an enabled trigger now. Null if that was skipped.")
    async def fire_trigger(
        self,
        info: Info,
        id: ID,
        input: JSON | None = UNSET,
        user_id: str | None = UNSET,
        idempotency_key: str | None = UNSET,
    ) -> Run | None:
        request = FireRequest(
            given(input), given(user_id), given(idempotency_key), None, info.context.run_scope
        )
        fired = await info.context.service.firing.fire(id, request)
        return Run.of(fired.run) if fired.run else None

    @strawberry.mutation(
        description="Fires each enabled EVENT trigger of that name. A worker gives its runId, "
        "so that the new runs have its user, and a loop is stopped."
    )
    async def emit_event(
        self,
        info: Info,
        name: str,
        payload: JSON | None = UNSET,
        user_id: str | None = UNSET,
        idempotency_key: str | None = UNSET,
        run_id: ID | None = UNSET,
    ) -> list[Run]:
        request = FireRequest(
            given(payload), given(user_id), given(idempotency_key), None, info.context.run_scope
        )
        runs = await info.context.service.firing.emit(name, request, given(run_id))
        return list(map(Run.of, runs))
