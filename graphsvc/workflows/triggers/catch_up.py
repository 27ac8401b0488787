"""Which of a trigger's due slots fire, and which are missed."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain

from graphsvc.schedules.rules import Schedule

# A copy that is further behind than this was as good as down.
MAX_BEHIND = timedelta(seconds=60)


@dataclass(frozen=True)
class Slots:
    fire: list[datetime]
    missed: int
    next: datetime | None


@dataclass(frozen=True)
class CatchUp:
    """`started` is when this copy's clock did, and `grace` how old a slot may be and still fire."""

    started: datetime
    grace: timedelta

    def slots(self, schedule: Schedule, first: datetime, now: datetime, most: int) -> Slots:
        """From the slot `first`. Past `most` of them, `next` is still due, and the rest wait."""
        due: list[datetime] = []
        following = None
        for at in chain([first], schedule.times(first)):
            if at > now or len(due) == most:
                following = at
                break
            due.append(at)
        if first >= self.started and now - first <= MAX_BEHIND:
            return Slots(due, 0, following)
        is_last_part = following is None or following > now
        latest = [at for at in due[-1:] if is_last_part and now - at <= self.grace]
        return Slots(latest, len(due) - len(latest), following)
