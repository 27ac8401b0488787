"""Fits a profile's entries into the profile block: dated lines under short headings."""

from bisect import insort
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from itertools import groupby

from propcache import cached_property

from graphsvc.language.statements.standing import Standing
from graphsvc.language.text.segments import Span, overlaps
from graphsvc.memory.context.block import Item, Reason
from graphsvc.memory.context.changes import Updater
from graphsvc.memory.context.known import key_of
from graphsvc.memory.context.profile import ProfileEntry
from graphsvc.memory.context.wordings import Entry, Extent, Wording, Wordings
from graphsvc.memory.inputs import Budget
from graphsvc.memory.retrieval.loaded import Loaded
from graphsvc.shared.injected import PROFILE_HEADER


class Heading(Enum):
    PINS = "Pinned:"
    SAFETY = "Safety limits:"
    OTHERS = "Other people's limits:"
    INSTRUCTIONS = "Instructions:"
    LIMITS = "Limits:"
    PEOPLE = "People:"
    FACTS = "Facts:"
    TASTES = "Tastes:"

    @property
    def place(self) -> int:
        return list(Heading).index(self)


_BY_CLASS = {
    Standing.GENERAL_INSTRUCTION: Heading.INSTRUCTIONS,
    Standing.TOPIC_INSTRUCTION: Heading.INSTRUCTIONS,
    Standing.LIMIT: Heading.LIMITS,
    Standing.PREFERENCE: Heading.TASTES,
}


@dataclass(frozen=True)
class Line:
    heading: Heading
    entry: Entry
    wording: Wording

    @cached_property
    def item(self) -> Item:
        memory, spans = self.entry.memory, self.wording.spans
        text = self.entry.text(self.wording)
        line = self.entry.label(spans, with_role=False) + text
        return Item(text, 0, memory, line, {}, Reason.STANDING, key_of(memory, spans))


def text_of(lines: Sequence[Line]) -> str:
    sections = groupby(lines, lambda each: each.heading)
    rows = [row for head, some in sections for row in (head.value, *(e.item.line for e in some))]
    return "\n".join([PROFILE_HEADER, *rows]) if rows else ""


@dataclass
class ProfileLayout:
    """A memory has one line. Lines that may change each other form a group, and stay together."""

    max_chars: int
    masks: bool
    _lines: dict[str, Line] = field(default_factory=dict)
    _groups: dict[str, str] = field(default_factory=dict)

    def fill(self, entries: Mapping[ProfileEntry, Loaded]) -> set[ProfileEntry]:
        """Those that there was room for, taken in order.

        What may have changed a safety limit waits until an entry that is worth less comes up.
        Otherwise the weak links of a few limits would take the room of the other limits.
        """
        placed: set[ProfileEntry] = set()
        waiting: list[ProfileEntry] = []

        def add_changes(least: float) -> None:
            while waiting and waiting[0].worth_of_change >= least:
                self._add(limit := waiting.pop(0), entries[limit])

        for entry, loaded in entries.items():
            add_changes(entry.worth)
            is_alone = entry.is_hard_limit and not entry.memory.pinned
            if self._add(entry, loaded, is_alone):
                placed.add(entry)
                if is_alone and loaded.changes:
                    insort(waiting, entry, key=lambda each: -each.worth_of_change)
        add_changes(0)
        return placed

    def _add(self, entry: ProfileEntry, loaded: Loaded, is_alone: bool = False) -> bool:
        """Whether there was room for it, and unless it `is_alone`, for what may have changed it."""
        older, newer = Updater(loaded, self.masks).standing_entries([entry.statement])
        if older and any(self._shows(id, span) for id, span in older.origins):
            return True
        wanted = [older] if older and is_alone else [*filter(None, [older]), *newer]
        # A safety limit by itself is better than none.
        for some in (wanted, wanted[:1]) if entry.is_hard_limit else (wanted,):
            lines = dict(self._lines)
            for each in some:
                before = lines.get(each.memory.id)
                lines[each.memory.id] = _line(_heading(entry), each, before, each is not older)
            if _length(lines) <= self.max_chars:
                self._lines = lines
                self._join([each.memory.id for each in some])
                return True
        return False

    def lines(self) -> list[Line]:
        """By heading, and then by age. A group has the first of its lines' headings."""
        by_age = sorted(self._lines.items(), key=lambda e: (e[1].entry.memory.occurred_at, e[0]))
        groups: dict[str, list[Line]] = {}
        for id, line in by_age:
            groups.setdefault(self._groups[id], []).append(line)
        found = [
            replace(line, heading=min((e.heading for e in some), key=lambda each: each.place))
            for some in groups.values()
            for line in some
        ]
        return sorted(found, key=lambda each: each.heading.place)

    def _shows(self, id: str, span: Span) -> bool:
        return id in self._lines and overlaps(span, self._lines[id].wording.spans)

    def _join(self, ids: Sequence[str]) -> None:
        joined = {self._groups.setdefault(id, id) for id in ids}
        self._groups |= {id: min(joined) for id, group in self._groups.items() if group in joined}


def _heading(entry: ProfileEntry) -> Heading:
    if entry.memory.pinned:
        return Heading.PINS
    if entry.is_hard_limit:
        return Heading.OTHERS if entry.is_someone_elses else Heading.SAFETY
    return _BY_CLASS.get(entry.standing, Heading.PEOPLE if entry.names_someone else Heading.FACTS)


def _line(heading: Heading, entry: Entry, before: Line | None, is_change: bool) -> Line:
    """The news of a change often goes on in the next sentence, so it has what fits in an item."""
    wordings = Wordings(entry, entry.statements, (), Budget.max_item_chars)
    fullest = (
        each
        for each, size in wordings.fullest_first(Extent.SENTENCE, 1)
        if wordings.items(each) <= size
    )
    is_limit = heading in (Heading.SAFETY, Heading.OTHERS)
    wording = next(fullest if is_change else wordings.shortest_whole(is_limit=is_limit))
    if not before:
        return Line(heading, entry, wording._replace(has_labels=False))
    new = [part for part in wording.parts if not overlaps(part[0].span, before.wording.spans)]
    parts = sorted([*before.wording.parts, *new], key=lambda part: part[1])
    return (
        Line(before.heading, before.entry, before.wording._replace(parts=parts)) if new else before
    )


def _length(lines: Mapping[str, Line]) -> int:
    headings = {each.heading.value for each in lines.values()}
    rows = [*headings, *(each.item.line for each in lines.values())]
    return len(PROFILE_HEADER) + sum(1 + len(each) for each in rows)
