"""A cron expression as typed."""

import re

from cronsim import CronSim, CronSimError

from graphsvc.runtime import clock
from graphsvc.schedules.rules import Calendar, ParsedBy, Schedule
from graphsvc.schedules.zones import DEFAULT, zone_named
from graphsvc.shared.errors import AmbiguousScheduleError, InvalidScheduleError

_NAMES = "sun|mon|tue|wed|thu|fri|sat|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_NUMBERS = r"[\d*?][\d*?/,-]*"
_FIELD = rf"(?:[\d*?/,#lw-]|{_NAMES})+"
_TYPED = re.compile(
    rf"(?:(?:cron_)?tz=(?P<before>\S+) )?(?P<cron>@[a-z]{{4,}}|{_NUMBERS} {_NUMBERS}(?: {_FIELD})*)"
    r"(?: (?:in )?(?P<after>[a-z][^*]*))?",
    re.IGNORECASE,
)
_DESCRIBED = re.compile(r"(?P<words>.+) \(cron (?P<cron>[^()]+), (?P<zone>[^ ()]+)\)")
_SHORT = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def read_cron(text: str, timezone: str | None, *, insist: bool = False) -> Schedule | None:
    """None if the text is no attempt at cron."""
    text = " ".join(text.split()).strip("\"'`")
    text = re.sub(r"(?i)^cron:? ", "", text)
    if described := _DESCRIBED.fullmatch(text):
        schedule = _schedule(
            described["cron"], timezone if insist else zone_named(described["zone"])
        )
        if not schedule.description.startswith(f"{described['words']} (cron "):
            raise AmbiguousScheduleError("The words and the cron expression differ. Keep one.")
        return schedule
    typed = _TYPED.fullmatch(text)
    if not typed:
        return None
    cron = _SHORT.get(typed["cron"].lower(), typed["cron"])
    if len(cron.split()) < 5 and "*" not in cron:
        return None
    named = typed["before"] or typed["after"]
    return _schedule(cron, zone_named(named) if named and not insist else timezone)


def _schedule(cron: str, timezone: str | None) -> Schedule:
    count = len(cron.split())
    if count == 6:
        raise AmbiguousScheduleError(
            "Six fields could begin with seconds, or end with seconds or a year. Give five, or a "
            'phrase such as "every 30 seconds".'
        )
    if count != 5:
        raise InvalidScheduleError(f"A cron expression has five fields, and this has {count}.")
    try:
        words = CronSim(cron, clock.now()).explain()
    except CronSimError as error:
        raise InvalidScheduleError(
            f'"{cron}" is not a cron expression that can fire: {str(error).lower()}.'
        ) from None
    name = timezone or DEFAULT
    description = f"{words} (cron {cron}, {name})"
    return Schedule(name, (Calendar(cron),), description=description, parsed_by=ParsedBy.CRON)
