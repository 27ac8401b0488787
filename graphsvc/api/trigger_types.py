"""The inputs and output types of schedules and triggers."""

import asyncio
from datetime import UTC, datetime
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import strawberry
from strawberry import ID, UNSET
from strawberry.scalars import JSON

from graphsvc.api.context import Info
from graphsvc.api.types import Connection, given, listed
from graphsvc.api.workflow_inputs import RunStatus
from graphsvc.limits import MAX_PAGE, check_range
from graphsvc.schedules import rules
from graphsvc.workflows.triggers import records

if TYPE_CHECKING:
    from graphsvc.api.workflow_types import Run, Workflow

# A workflow has triggers, and a trigger has a workflow.
_LATER = strawberry.lazy("graphsvc.api.workflow_types")

Overlap = records.Overlap
ParsedBy = rules.ParsedBy
TriggerType = records.TriggerType

strawberry.enum(Overlap, description="What a trigger does while a run of its own has not ended.")
strawberry.enum(ParsedBy, description="The readers of a schedule, in the order that they try.")
strawberry.enum(TriggerType, description="What makes a trigger fire. fireTrigger works on all.")


@strawberry.input(
    description="A SCHEDULE needs schedule, and an EVENT event. A WEBHOOK's secret is made if "
    "none is given. input goes to each run, under the payload's own keys."
)
class TriggerInput:
    workflow_id: ID
    type: TriggerType = TriggerType.SCHEDULE
    schedule: str | None = UNSET
    timezone: str | None = UNSET
    event: str | None = UNSET
    input: JSON | None = UNSET
    enabled: bool = True
    name: str | None = UNSET
    overlap: Overlap = Overlap.ALLOW
    secret: str | None = UNSET


@strawberry.type(description="What the service understood of a schedule.")
class Schedule:
    cron: str | None = strawberry.field(description="Null unless one expression says it exactly.")
    timezone: str
    description: str = strawberry.field(description="Read as a schedule, it gives the same times.")
    parsed_by: ParsedBy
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
    runs: int
    successes: int
    errors: int
    cancelled: int
    missed: int = strawberry.field(description="Slots that passed while no copy was running.")
    skipped: int = strawberry.field(description="Fires dropped since a run had not ended.")
    stopped: int = strawberry.field(description="Events dropped since their chain was too long.")
    success_rate: float | None = strawberry.field(description="Of the ended runs, from 0 to 1.")
    last_run_at: datetime | None
    last_duration: float | None
    mean_duration: float | None
    max_duration: float | None


@strawberry.type(description="Starts a workflow's runs. Its id begins with trg-.")
class Trigger:
    id: ID
    name: str | None
    type: TriggerType
    enabled: bool
    overlap: Overlap
    agent_id: str
    text: str | None = strawberry.field(description="The schedule as it was typed.")
    event: str | None
    input: JSON | None
    next_fire_at: datetime | None
    created_at: datetime
    secret: str | None = strawberry.field(description="Only in the reply that made it.")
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
        from graphsvc.api.workflow_types import Workflow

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
        from graphsvc.api.workflow_types import Run

        listing = info.context.register.run_list(None, given(status), self.id)
        return await listed(listing, Run.of, first, after)
