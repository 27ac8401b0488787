"""Groups a phrase's parts: what holds for all of it, and clauses that each have days and times."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import TypeVar

from graphsvc.schedules.phrases.parts import (
    CONNECTORS,
    Clock,
    Coming,
    Date,
    DayPart,
    Frequency,
    Lasting,
    Mark,
    Minutes,
    Moment,
    OnDays,
    Part,
    Window,
    Zone,
)
from graphsvc.shared.errors import AmbiguousScheduleError, InvalidScheduleError

T = TypeVar("T")

MAX_CLAUSES = 12


@dataclass
class Bound:
    moment: Moment | None = None
    clock: Clock | None = None


@dataclass
class Clause:
    parts: Sequence[Part]
    left_out: Sequence[OnDays] = ()

    def all(self, kind: type[T]) -> list[T]:
        return [part for part in self.parts if isinstance(part, kind)]

    def one(self, kind: type[T]) -> T | None:
        return next(iter(self.all(kind)), None)

    @property
    def moments(self) -> list[Moment]:
        return [part for part in self.parts if isinstance(part, Moment)]


@dataclass
class Phrase:
    clauses: list[Clause] = field(default_factory=list)
    zone: Zone | None = None
    start: Bound | None = None
    end: Bound | None = None
    lasting: Lasting | None = None


def phrase_of(parts: list[Part]) -> Phrase:
    phrase, rest, left_out = Phrase(), list[Part](), list[OnDays]()
    if Mark.OFFICE_HOURS in parts and not any(isinstance(part, Window) for part in parts):
        raise AmbiguousScheduleError(
            'Business hours have no set start and end. Give them, as in "from 9am to 5pm".'
        )
    while parts:
        part = parts.pop(0)
        if isinstance(part, Zone):
            if phrase.zone not in (None, part):
                raise AmbiguousScheduleError("Two time zones are named. Keep one.")
            phrase.zone = part
        elif part is Mark.STARTING and not phrase.start:
            phrase.start = _bound(parts)
        elif part is Mark.UNTIL and not (phrase.end or phrase.lasting):
            phrase.end = _bound(parts)
        elif isinstance(part, Lasting) and not (phrase.end or phrase.lasting):
            phrase.lasting = part
        elif part in (Mark.STARTING, Mark.UNTIL) or isinstance(part, Lasting):
            raise AmbiguousScheduleError("The start or the end is given twice. Keep one.")
        elif part is Mark.EXCEPT:
            left_out += _exceptions(parts)
        elif part is not Mark.OFFICE_HOURS:
            rest.append(part)
    phrase.clauses = [Clause(each, left_out) for each in _split(_trimmed(rest))]
    if left_out and len(phrase.clauses) > 1:
        raise AmbiguousScheduleError(
            '"except" could hold for one part of the phrase or for all. Name the days that do fire.'
        )
    return phrase


def _bound(parts: list[Part]) -> Bound:
    """Takes a day and a time off the front, in either order."""
    bound = Bound()
    while parts:
        part = parts[0]
        in_list = len(parts) > 2 and parts[1] in CONNECTORS and isinstance(parts[2], Clock)
        named = part.days.weekdays if isinstance(part, OnDays) and not part.repeats else ()
        if isinstance(part, Clock) and not (bound.clock or in_list):
            bound.clock = part
        elif isinstance(part, Moment) and not bound.moment:
            bound.moment = part
        elif len(named) == 1 and not bound.moment:
            bound.moment = Coming(min(named))
        else:
            break
        parts.pop(0)
    if bound == Bound():
        raise AmbiguousScheduleError('A start or end needs a day, as in "until 31 March".')
    return bound


def _exceptions(parts: list[Part]) -> list[OnDays]:
    taken: list[Part] = []
    while parts and (isinstance(parts[0], OnDays) or parts[0] in CONNECTORS):
        taken.append(parts.pop(0))
    found = [part for part in taken if isinstance(part, OnDays)]
    fields = {each.field for each in found}
    # "except Fridays in August" leaves out neither all Fridays nor all of August.
    mixed = any(
        isinstance(first, OnDays) and isinstance(second, OnDays) and first.field != second.field
        for first, second in pairwise(taken)
    )
    stray = parts and (isinstance(parts[0], Moment) or (taken[-1:] == [Mark.AND]))
    if mixed or stray or not found or not fields <= {"weekdays", "monthdays", "months"}:
        raise InvalidScheduleError(
            '"except" takes only weekdays, days of the month or months, as in "except Sundays".'
        )
    return found


def _split(parts: list[Part]) -> list[list[Part]]:
    if _holds_together(parts):
        return [parts]
    ways = _ways(parts, MAX_CLAUSES)
    first, second = next(ways, None), next(ways, None)
    if first and not second:
        return first
    raise AmbiguousScheduleError(
        "It is not clear which times go with which days. Give each its own, as in "
        '"Mondays at 9am and Thursdays at 4pm".'
    )


def _ways(parts: list[Part], most: int) -> Iterator[list[list[Part]]]:
    """Each way to cut the parts into whole clauses. A clause is as long as it can be."""
    if _is_whole(parts):
        yield [parts]
        return
    for index, part in enumerate(parts):
        is_a_cut = most > 1 and part in CONNECTORS and parts[index - 1] not in CONNECTORS
        if is_a_cut and _is_whole(head := parts[:index]):
            yield from ([head, *tail] for tail in _ways(_trimmed(parts[index:]), most - 1))


def _is_whole(parts: list[Part]) -> bool:
    often = any(isinstance(part, Frequency) and part.span.unit == "second" for part in parts)
    has_time = often or any(isinstance(part, Clock | Minutes) for part in parts)
    has_days = any(isinstance(part, Frequency | OnDays | Moment | Window) for part in parts)
    return has_time and (has_days or Mark.REPEATS in parts) and _holds_together(parts)


def _holds_together(parts: list[Part]) -> bool:
    """Each kind of part stands in one list, and "and" stands only inside a list."""
    lists: list[object] = []
    joined = False
    for part in parts:
        if part in CONNECTORS:
            joined = joined or part is Mark.AND
        elif not isinstance(part, Mark):
            kind = _kind(part)
            if lists[-1:] != [kind]:
                if joined:
                    return False
                lists.append(kind)
            joined = False
    singles = (
        [kind for kind, _ in groupby(part for part in parts if isinstance(part, DayPart))],
        [part for part in parts if isinstance(part, Frequency) and part.span.unit == "second"],
    )
    return len(set(lists)) == len(lists) and all(len(each) < 2 for each in singles)


def _kind(part: Part) -> object:
    if isinstance(part, OnDays):
        return part.field
    if isinstance(part, Frequency):
        return part
    return Date if isinstance(part, Moment) else type(part)


def _trimmed(parts: list[Part]) -> list[Part]:
    kept = [index for index, part in enumerate(parts) if part not in CONNECTORS]
    return parts[kept[0] : kept[-1] + 1] if kept else []
