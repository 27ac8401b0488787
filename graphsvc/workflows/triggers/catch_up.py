"""Which of a trigger's due slots fire, and which are missed."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain

from graphsvc.schedules.rules import Schedule

# A replica that is further behind than this counts as having been down.
MAX_BEHIND = timedelta(seconds=60)


@dataclass(frozen=True)
class Slots:
    fire: list[datetime]
    missed: int
    next: datetime | None


@dataclass(frozen=True)
class CatchUp:
    """`started` is this replica's start. `grace` is the age up to which a slot still fires.

    A one-off fires at any age.
    """

    started: datetime
    grace: timedelta

    def slots(self, schedule: Schedule, first: datetime, now: datetime, most: int) -> Slots:
        """The slots from `first` on. After `most` of them, the rest are left for the next batch."""
        due: list[datetime] = []
        following = None
        for at in chain([first], schedule.times(first)):
            if at > now or len(due) == most:
                following = at
                break
            due.append(at)
        if schedule.is_one_off or (first >= self.started and now - first <= MAX_BEHIND):
            return Slots(due, 0, following)
        is_last_part = following is None or following > now
        latest = [at for at in due[-1:] if is_last_part and now - at <= self.grace]
        return Slots(latest, len(due) - len(latest), following)
