"""The output types of a trigger's schedule and statistics."""

import asyncio
from datetime import datetime
from itertools import islice

import strawberry

from graphsvc.api.graphql.fields import about
from graphsvc.schedules import rules
from graphsvc.shared.limits import MAX_PAGE, check_range

ParsedBy = rules.ParsedBy
strawberry.enum(ParsedBy, description="The readers of a schedule, in the order that they try.")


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


@strawberry.type(
    description="Counts since the trigger was made. A duration is in seconds, waits included."
)
class TriggerStats:
    runs: int = about("Started, whether or not they have ended.")
    successes: int = about("Runs that ended as SUCCESS.")
    errors: int = about("Runs that ended as ERROR.")
    cancelled: int = about("Runs that ended as CANCELLED.")
    missed: int = about("Scheduled times that passed while no replica was running.")
    skipped: int = about("Fires that were dropped because a run had not ended.")
    stopped: int = about("Events that were dropped because their chain was too long.")
    success_rate: float | None = about("Of the ended runs, from 0 to 1.")
    last_run_at: datetime | None = about("When it last started a run.")
    last_duration: float | None = about("Of the run that ended last.")
    mean_duration: float | None = about("Of its ended runs.")
    max_duration: float | None = about("Of its longest run.")
