"""From a phrase in plain language to its schedule."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from graphsvc.schedules.phrases.clauses import Bound, Clause, Phrase, phrase_of
from graphsvc.schedules.phrases.descriptions import instant_text, pattern_text
from graphsvc.schedules.phrases.grammar import parts_in
from graphsvc.schedules.phrases.one_offs import Now
from graphsvc.schedules.phrases.parts import (
    DAY,
    HOUR,
    Clock,
    Coming,
    Date,
    DayPart,
    DaysAhead,
    Frequency,
    Later,
    Mark,
    Minutes,
    Moment,
    OnDays,
    Window,
)
from graphsvc.schedules.phrases.patterns import Pattern, Pulse
from graphsvc.schedules.phrases.recurrence import Origin, pattern_of, repeats
from graphsvc.schedules.phrases.times_of_day import DAWN, settle
from graphsvc.schedules.rules import SECOND, Once, Schedule, instant
from graphsvc.schedules.zones import DEFAULT, zone_of
from graphsvc.shared.errors import AmbiguousScheduleError, InvalidScheduleError


def read_phrase(text: str, at: datetime, timezone: str | None, *, insist: bool = False) -> Schedule:
    """A zone in the text goes before `timezone`, unless the caller will `insist`."""
    phrase = phrase_of(parts_in(text))
    if phrase.zone and not (phrase.zone.name or timezone):
        raise AmbiguousScheduleError('Local time could be anywhere. Name it, as in "Berlin time".')
    name = (None if insist else phrase.zone and phrase.zone.name) or timezone or DEFAULT
    now = Now(at, zone_of(name))
    repeating = repeats(phrase.clauses)
    if repeating and not any(each.moments and not repeats([each]) for each in phrase.clauses):
        return _repeating(_with_phase(phrase), now, name)
    if repeating or phrase.start or phrase.end or phrase.lasting:
        raise AmbiguousScheduleError(
            'It is not clear what repeats, or how often. Say so, as in "every day at 9am".'
        )
    times = sorted({at for clause in phrase.clauses for at in _one_offs(clause, now)})
    if times[0] <= at:
        raise InvalidScheduleError(f"{instant_text(times[0], now.zone)} ({name}) is in the past.")
    words = " and ".join(f"on {instant_text(each, now.zone)}" for each in times)
    return Schedule(name, tuple(map(Once, times)), description=f"Once, {words} ({name})")


def _one_offs(clause: Clause, now: Now) -> list[datetime]:
    part, on_days = clause.one(DayPart), clause.all(OnDays)
    if not any([clause.moments, on_days, clause.all(Clock), clause.all(Window), part]):
        raise InvalidScheduleError('It names no time. Write one such as "every day at 9am".')
    if clause.one(Window) or (part and not clause.one(Clock)):
        raise AmbiguousScheduleError(
            'A stretch of the day is not a time. Give one, as in "at 8pm".'
        )
    times = settle(clause.all(Clock), part)
    moments: list[Moment | None] = [*clause.moments]
    weekdays = {day for each in on_days for day in each.days.weekdays}
    if any(each.field != "weekdays" for each in on_days) or not (
        moments or Mark.ONCE in clause.parts
    ):
        raise AmbiguousScheduleError(
            'It could be once or again and again. Write "every Friday at 3pm", "this Friday at '
            '3pm", "every day at 3pm" or "tomorrow at 3pm", with your own day and time.'
        )
    moments = moments or [*map(Coming, weekdays)] or [None]
    if not part and moments in ([DaysAhead(0)], [None]):
        times = _still_to_come(clause.all(Clock), times, now, is_today=moments != [None])
    if part == DayPart("night") and min(times) < DAWN:
        if moments != [DaysAhead(0)]:
            raise AmbiguousScheduleError(
                "A time from midnight on could be on that date or the next. Give the date and am."
            )
        times = [each + DAY * (each < DAWN) for each in times]
    found = [at for moment in moments for at in now.instants(moment, times)]
    if weekdays and {at.astimezone(now.zone).weekday() for at in found} != weekdays:
        raise InvalidScheduleError(f"{instant_text(found[0], now.zone, 0)} is not on that weekday.")
    return found


def _still_to_come(
    clocks: Sequence[Clock], times: list[int], now: Now, *, is_today: bool
) -> list[int]:
    """Said at 16:05, "today at 4:20" is 16:20. With no day, it could be tomorrow's 04:20 too."""
    if len(clocks) != 1 or clocks[0].part or clocks[0].said.startswith("0"):
        return times
    later = max(clocks[0].readings)
    if not times[0] <= now.seconds < later:
        return times
    if not is_today:
        raise AmbiguousScheduleError(
            f'"{clocks[0].said}" could be later today or tomorrow morning. Add am or pm.'
        )
    return [later]


def _with_phase(phrase: Phrase) -> Phrase:
    """In "every 6 hours starting at 3am" that is each day's first time, not one to wait for."""
    clause, *others = phrase.clauses
    often, clock = clause.one(Frequency), phrase.start and phrase.start.clock
    if others or not (often and clock) or (phrase.start and phrase.start.moment):
        return phrase
    gap, (first,) = often.span.count, settle([clock])
    divides_the_day = often.span.unit == "second" and HOUR <= gap < DAY and DAY % gap == 0
    if not divides_the_day or first >= gap or any([clause.all(Window), clause.all(Minutes)]):
        return phrase
    window = Window(Clock(clock.said, (first,)), Clock("", (first + DAY - gap,)))
    return replace(phrase, start=None, clauses=[replace(clause, parts=[*clause.parts, window])])


def _repeating(phrase: Phrase, now: Now, name: str) -> Schedule:
    starts = _instant(phrase.start, now, 0) if phrase.start else None
    timed = [bound.clock for bound in (phrase.start, phrase.end) if bound and bound.clock]
    origin = Origin(Now(starts or now.at, now.zone), name, bool(starts))
    if phrase.start and (phrase.start.clock or isinstance(phrase.start.moment, Later | datetime)):
        origin = replace(origin, time=origin.now.seconds)
    elif timed:
        origin = replace(origin, time=settle(timed)[0])
    ends = _end(phrase, origin)
    patterns = [pattern_of(clause, origin) for clause in phrase.clauses]
    _check_bounds(phrase, patterns)

    rules = tuple(dict.fromkeys(rule for each in patterns for rule in each.rules()))
    counts = _counts(patterns[0])
    schedule = Schedule(
        name, rules, starts if counts or (starts and starts > now.at) else None, ends
    )
    if counts and not starts and (first := schedule.next(now.at)):
        # The first time is a part of what was understood, and the description must hold it.
        pulse = patterns[0].times
        is_exact = isinstance(pulse, Pulse) and pulse.first
        schedule = replace(
            schedule,
            starts=first if is_exact else instant(first.astimezone(now.zone).date(), 0, now.zone),
        )
    words = [", and ".join(map(pattern_text, patterns))]
    if schedule.starts:
        words.append(f"starting {instant_text(schedule.starts, now.zone, 0)}")
    if ends:
        words.append(f"until {instant_text(ends, now.zone, DAY - 1)}")
    text = ", ".join(words)
    return replace(schedule, description=f"{text[0].upper()}{text[1:]} ({name})")


def _end(phrase: Phrase, origin: Origin) -> datetime | None:
    if phrase.lasting:
        return origin.now.plus(phrase.lasting.span) - SECOND * origin.given
    if phrase.end and not phrase.end.moment:
        raise AmbiguousScheduleError(
            'An end with no day could be today or every day. Write "until today at 5pm", or "from '
            '9am to 5pm".'
        )
    return _instant(phrase.end, origin.now, DAY - 1) if phrase.end else None


def _instant(bound: Bound, now: Now, unsaid: int) -> datetime:
    times = settle([bound.clock]) if bound.clock else []
    if isinstance(bound.moment, Date | DaysAhead | Coming):
        return instant(now.day(bound.moment), times[0] if times else unsaid, now.zone)
    return now.instants(bound.moment, times)[0]


def _check_bounds(phrase: Phrase, patterns: list[Pattern]) -> None:
    if len(patterns) > 1 and any(map(_counts, patterns)):
        raise AmbiguousScheduleError(
            "The interval could hold for one part or for all. Make a trigger for each."
        )
    daily_start = phrase.start and not phrase.start.moment
    if daily_start and any(
        clause.one(OnDays) and isinstance(each.times, Pulse)
        for clause, each in zip(phrase.clauses, patterns, strict=True)
    ):
        raise AmbiguousScheduleError(
            'A start with no day could be once or on each day. Write "from 9am to 5pm", or a date.'
        )


def _counts(pattern: Pattern) -> bool:
    """Whether its fire times depend on when it starts."""
    pulse = pattern.times
    return bool(pattern.days[0].stride or (isinstance(pulse, Pulse) and pulse.first))
