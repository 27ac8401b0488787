"""Describes a trigger in plain words, for the memory that its agent or user has of it."""

from datetime import datetime, timedelta

from graphsvc.language.text.terms import index_terms
from graphsvc.memory.hashes import fingerprint
from graphsvc.memory.lifecycle.summaries import shortened
from graphsvc.schedules.phrases.descriptions import listed
from graphsvc.schedules.phrases.parts import HOUR
from graphsvc.schedules.phrases.tokens import WEEKDAYS
from graphsvc.schedules.rules import SECOND, Schedule, instant
from graphsvc.schedules.zones import zone_of
from graphsvc.workflows.records import Workflow
from graphsvc.workflows.triggers.events import parse_run_event
from graphsvc.workflows.triggers.records import Trigger, TriggerType

# Each part of the day, by the hour at which it ends.
_PARTS = {
    5: "at night",
    12: "in the morning",
    17: "in the afternoon",
    22: "in the evening",
    24: "at night",
}
_SAMPLES = len(_PARTS) * len(WEEKDAYS)


def describe_trigger(trigger: Trigger, workflow: Workflow) -> str:
    """It holds neither the trigger's input nor its secret, which others may not read."""
    if trigger.name and trigger.is_reminder:
        return f"Reminder, {_when(trigger)}: {trigger.name}"
    name = shortened(" ".join(workflow.name.split()), 20)
    sentences = [f"{name} runs {_when(trigger)}."]
    if trigger.parsed:
        sentences.append(_in_everyday_words(trigger.parsed.schedule, trigger.parsed.at))
    if trigger.name:
        sentences.append(f"The trigger is named {trigger.name}.")
    return " ".join([*sentences, shortened(workflow.description or "", 40)]).strip()


def memory_wording(trigger: Trigger) -> dict[str, str]:
    """The memory's text and terms. Its vector is of the gist alone, so pausing needs no model."""
    text = trigger.gist if trigger.enabled else f"Paused: {trigger.gist}"
    terms = " ".join(dict.fromkeys(index_terms(f"{text} trigger {trigger.type}")))
    return {"text": text, "terms": terms, "fingerprint": fingerprint(text)}


def _when(trigger: Trigger) -> str:
    if trigger.parsed:
        words = trigger.parsed.schedule.description
        return words[0].lower() + words[1:]
    if trigger.event is None:
        by_webhook = trigger.type is TriggerType.WEBHOOK
        return "when its webhook is called" if by_webhook else "when it is started by hand"
    if followed := parse_run_event(trigger.event):
        outcome, workflow_id = followed
        return f"when a run of {workflow_id} has {'been ' * (outcome == 'cancelled')}{outcome}"
    return f"on the event {trigger.event}"


def _in_everyday_words(schedule: Schedule, after: datetime) -> str:
    """People ask about "Monday mornings", which "every weekday at 09:00" does not say."""
    zone = zone_of(schedule.timezone)
    found: list[tuple[datetime, str]] = []
    while len(found) < _SAMPLES and (at := schedule.next(after)):
        local = at.astimezone(zone)
        end = min(hour for hour in _PARTS if hour > local.hour)
        found.append((local, _PARTS[end]))
        after = max(at, instant(local.date(), end * HOUR, zone) - SECOND)
    parts = [part for part in dict.fromkeys(_PARTS.values()) if part in dict(found).values()]
    days = [WEEKDAYS[day].title() for day in sorted({at.weekday() for at, _ in found})]
    # A day of the month falls on every weekday in turn, and belongs to none.
    wanders = len(days) == len(WEEKDAYS) and found[-1][0] - found[0][0] > timedelta(_SAMPLES)
    return f"That is {listed(parts)}{'' if wanders else f' on {listed(days)}'}."
