"""The inputs and output types of schedules and triggers."""

import asyncio
from datetime import UTC, datetime
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import strawberry
from strawberry import ID, UNSET
from strawberry.scalars import JSON

from graphsvc.api.context import Info
from graphsvc.api.graphql.fields import about
from graphsvc.api.graphql.types.memory import Connection, given, listed
from graphsvc.api.graphql.types.workflow_inputs import RunStatus
from graphsvc.limits import MAX_PAGE, check_range
from graphsvc.schedules import rules
from graphsvc.workflows.triggers import records

if TYPE_CHECKING:
    from graphsvc.api.graphql.types.workflows import Run, Workflow

# A workflow has triggers, and a trigger has a workflow.
_LATER = strawberry.lazy("graphsvc.api.graphql.types.workflows")

Overlap = records.Overlap
ParsedBy = rules.ParsedBy
TriggerType = records.TriggerType

strawberry.enum(Overlap, description="What a trigger does while a run of its own has not ended.")
strawberry.enum(ParsedBy, description="The readers of a schedule, in the order that they try.")
strawberry.enum(TriggerType, description="What makes a trigger fire. fireTrigger works on all.")


@strawberry.input(
    description="A SCHEDULE needs schedule, and an EVENT event. A WEBHOOK gets a secret."
)
class TriggerInput:
    workflow_id: ID = about("The workflow to start.")
    type: TriggerType = about("What makes it fire.", TriggerType.SCHEDULE)
    schedule: str | None = about('Cron, or English such as "every weekday at 9am".', UNSET)
    timezone: str | None = about("For a schedule that names none. UTC if not given.", UNSET)
    event: str | None = about("The name that an EVENT trigger waits for.", UNSET)
    input: JSON | None = about("Goes to each run, under the payload's own keys.", UNSET)
    enabled: bool = about("While false, it is paused.", True)
    name: str | None = about("For people to read.", UNSET)
    overlap: Overlap = about("What it does while a run of its own is open.", Overlap.ALLOW)
    secret: str | None = about("What a WEBHOOK trigger's callers must have.", UNSET)


@strawberry.type(description="What the service understood of a schedule.")
class Schedule:
    cron: str | None = about("Null unless one expression says it exactly.")
    timezone: str = about("The zone that its times are meant in.")
    description: str = about("Read as a schedule, it gives the same times.")
    parsed_by: ParsedBy = about("What read it.")
    record: strawberry.Private[rules.Schedule]
    now: strawberry.Private[datetime]

    @classmethod
    def of(cls, record: rules.Schedule, now: datetime) -> "Schedule":
        shared = {name: getattr(record, name) for name in ("cron", "timezone", "description")}
        return cls(**shared, parsed_by=record.parsed_by, record=record, now=now)

    @strawberry.field(description="The coming fire times, in UTC.")
    async def next(self, count: int = 5) -> list[datetime]:
        check_range(count, 0, MAX_PAGE, "count")
        return await asyncio.to_thread(list, islice(self.record.times(self.now), count))


@strawberry.type(description="Counts since the trigger was made. A duration is in seconds.")
class TriggerStats:
    runs: int = about("Started, whether or not they have ended.")
    successes: int = about("Runs that ended as SUCCESS.")
    errors: int = about("Runs that ended as ERROR.")
    cancelled: int = about("Runs that ended as CANCELLED.")
    missed: int = about("Slots that passed while no copy was running.")
    skipped: int = about("Fires dropped since a run had not ended.")
    stopped: int = about("Events dropped since their chain was too long.")
    success_rate: float | None = about("Of the ended runs, from 0 to 1.")
    last_run_at: datetime | None = about("When it last started a run.")
    last_duration: float | None = about("Of the run that ended last.")
    mean_duration: float | None = about("Of its ended runs.")
    max_duration: float | None = about("Of its longest run.")


@strawberry.type(description="Starts a workflow's runs.")
class Trigger:
    id: ID = about("It begins with trg-.")
    name: str | None = about("For people to read.")
    type: TriggerType = about("What makes it fire.")
    enabled: bool = about("While false, it is paused.")
    overlap: Overlap = about("What it does while a run of its own is open.")
    agent_id: str = about("The agent of its workflow.")
    text: str | None = about("The schedule as it was typed.")
    event: str | None = about("The name that an EVENT trigger waits for.")
    input: JSON | None = about("Goes to each run, under the payload's own keys.")
    next_fire_at: datetime | None = about(
        "Null unless it is an enabled schedule with a time to come."
    )
    created_at: datetime = about("When it was made.")
    secret: str | None = about("Only in the reply that made it.")
    record: strawberry.Private[records.Trigger]

    @classmethod
    def of(cls, record: records.Trigger, secret: str | None = None) -> "Trigger":
        names = cls.__annotations__.keys() - {"secret", "record"}
        return cls(**{name: getattr(record, name) for name in names}, secret=secret, record=record)

    @strawberry.field(description="Where a WEBHOOK trigger takes its POST.")
    def path(self) -> str | None:
        return f"/triggers/{self.id}" if self.type is TriggerType.WEBHOOK else None

    @strawberry.field(description="Null unless the type is SCHEDULE.")
    def schedule(self) -> Schedule | None:
        reading = self.record.reading
        return Schedule.of(reading.schedule, datetime.now(UTC)) if reading else None

    @strawberry.field(description="How its runs have gone.")
    def stats(self) -> TriggerStats:
        stats = self.record.stats
        counts = "runs successes errors cancelled missed skipped stopped".split()
        return TriggerStats(
            **{name: getattr(stats, name) for name in counts},
            success_rate=stats.successes / stats.ended if stats.ended else None,
            last_run_at=self.record.last_run_at,
            last_duration=stats.latest,
            mean_duration=stats.seconds / stats.timed if stats.timed else None,
            max_duration=stats.longest,
        )

    @strawberry.field(description="The workflow that it starts.")
    async def workflow(self, info: Info) -> Annotated["Workflow", _LATER]:
        from graphsvc.api.graphql.types.workflows import Workflow

        load = info.context.register.workflows
        return Workflow.of(await info.context.one(load, self.record.workflow_id))

    @strawberry.field(description="Its history, newest first.")
    async def runs(
        self,
        info: Info,
        first: int = 50,
        after: str | None = UNSET,
        status: RunStatus | None = UNSET,
    ) -> Connection[Annotated["Run", _LATER]]:
        from graphsvc.api.graphql.types.workflows import Run

        listing = info.context.register.run_list(None, given(status), self.id)
        return await listed(listing, Run.of, first, after)
