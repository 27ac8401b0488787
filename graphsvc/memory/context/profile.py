"""The profile: what stands now about a scope, whatever the message, the most useful first."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np
from more_itertools import flatten

from graphsvc.language.models.calibration import Calibration
from graphsvc.language.models.quantized import dequantize
from graphsvc.language.statements.standing import Standing
from graphsvc.language.statements.statement import Cue, Statement
from graphsvc.memory.context.changes import still_stands
from graphsvc.memory.context.excerpts import Excerpter
from graphsvc.memory.context.wordings import WHOLE_CHARS, sentence_or_unit
from graphsvc.memory.indexing import Source, table_without_vectors
from graphsvc.memory.records import Memory
from graphsvc.memory.retrieval.request import SearchRequest
from graphsvc.memory.statement_table import (
    StatementTable,
    labels_of,
    rows_of,
    statements_in,
    vectors_of,
)
from graphsvc.memory.write.link_scorer import LinkScorer, Stated, redundancy
from graphsvc.store.database import Database, Row
from graphsvc.store.read_retry import require_whole, retry_torn_reads, whole

# Of each class at each level of the scope, and of the pins, no more than this are read.
STATEMENTS_PER_CLASS = 100
STATEMENTS_PER_MEMORY = 50
# The rest of a longer pin competes as facts do.
PINNED_CHARS = 600
# What a line is worth if the reader is sure of its class. That falls with the chance, squared.
PIN_WORTH = 16
WORTH = {
    Standing.HARD_LIMIT: 16,
    Standing.GENERAL_INSTRUCTION: 8,
    Standing.TOPIC_INSTRUCTION: 2,
    Standing.LIMIT: 2,
    Standing.ATTRIBUTE: 1,
    Standing.PREFERENCE: 1,
    Standing.NONE: 1,
}
# A statement that has probably changed loses this share of its worth.
CHANGE_DISCOUNT = 0.5
LABEL_CHARS = 13
# Each line counts as this much longer, or fragments that say little would be chosen first.
CHARS_PER_LINE = 30
# A statement's novelty is the chance that it repeats no chosen one. Below these it is left out.
MIN_NOVELTY = 0.4
MIN_NOVELTY_OF_LIMIT = 0.15
# Smaller chances of a repeat are not compounded, or each of many allergies would lower the others.
COMPOUNDS_FROM = 0.5
# Its variety falls with each chosen one that is nearly identical. Below this, no limit goes first.
MIN_VARIETY = 0.25
# Less alike statements are not even scored.
MIN_LIKENESS = 0.3


class Category(Enum):
    INSTRUCTION = "INSTRUCTION"
    CONSTRAINT = "CONSTRAINT"
    PREFERENCE = "PREFERENCE"
    ATTRIBUTE = "ATTRIBUTE"


# In the order of the profile. A pinned memory that has no class is an attribute.
_CATEGORIES = {
    Standing.HARD_LIMIT: Category.CONSTRAINT,
    Standing.LIMIT: Category.CONSTRAINT,
    Standing.GENERAL_INSTRUCTION: Category.INSTRUCTION,
    Standing.TOPIC_INSTRUCTION: Category.INSTRUCTION,
    Standing.NONE: Category.ATTRIBUTE,
    Standing.ATTRIBUTE: Category.ATTRIBUTE,
    Standing.PREFERENCE: Category.PREFERENCE,
}


@dataclass(frozen=True, eq=False)
class ProfileEntry:
    """`changed_by` has each later memory's chance of having changed it. Only a pin `is_retired`."""

    memory: Memory
    statement: Statement
    stated: Stated
    excerpter: Excerpter
    changed_by: dict[str, float]
    names_someone: bool
    is_retired: bool

    @property
    def standing(self) -> Standing:
        return self.stated.labels.standing

    @property
    def category(self) -> Category:
        return _CATEGORIES[self.standing]

    @property
    def is_hard_limit(self) -> bool:
        return self.standing is Standing.HARD_LIMIT

    @property
    def is_pin(self) -> bool:
        return self.memory.pinned and self.statement.span[0] < PINNED_CHARS

    @property
    def is_someone_elses(self) -> bool:
        return Cue.SOMEONE_ELSES in self.statement.cues

    @property
    def text(self) -> str:
        return self.excerpter.line([(self.statement, sentence_or_unit(self.statement))])

    @property
    def chars(self) -> int:
        """About what its line takes."""
        start, end = sentence_or_unit(self.statement)
        return LABEL_CHARS + end - start

    @property
    def chance(self) -> float:
        return float(self.stated.labels.chances[self.standing])

    @property
    def worth(self) -> float:
        changed = 0 if self.is_hard_limit else max(self.changed_by.values(), default=0)
        own = WORTH[self.standing] * self.chance**2 * (1 - CHANGE_DISCOUNT * changed)
        return max(own, PIN_WORTH * self.is_pin)

    @property
    def worth_of_change(self) -> float:
        return self.worth * max(self.changed_by.values(), default=0)


@dataclass(frozen=True)
class Profile:
    """`entries` have no repeats, and are by worth for each character. `read` has all the ids."""

    entries: Sequence[ProfileEntry]
    read: frozenset[str]

    def by_class(self) -> list[ProfileEntry]:
        """Within a class, the user's own come first, and then the newest."""
        order, current = list(_CATEGORIES), (each for each in self.entries if not each.is_retired)
        newest = sorted(current, key=lambda e: (e.memory.occurred_at, e.memory.id), reverse=True)
        return sorted(newest, key=lambda e: (order.index(e.standing), e.is_someone_elses))


@dataclass(frozen=True)
class ProfileReader:
    database: Database
    calibration: Calibration
    masks: bool

    @retry_torn_reads
    async def profile(self, request: SearchRequest) -> Profile:
        rows = await self.database.read(
            "profile.entries",
            keys=request.key_scope.visible_keys(request.scope),
            classes=[each.name for each in Standing if each],
            depth=STATEMENTS_PER_CLASS,
            heldAt=request.held_at,
            readBy=self.database.read_by,
            **request.visibility,
        )

        def ordered() -> Profile:
            found = [e for row in rows for e in self._entries(row, request.scope.thread_key)]
            return Profile(list(self._by_worth(found)), frozenset(e.memory.id for e in found))

        return await asyncio.to_thread(ordered)

    def _entries(self, row: Row, asking_thread: str) -> Iterator[ProfileEntry]:
        memory = Memory.of(row["memory"], asking_thread)
        outdated, links = whole(row["outdated"]), whole(row["links"])
        hidden = [(start, end) for start, end, is_guess in outdated if not is_guess]
        retired = [(start, end) for start, end, is_guess in outdated if is_guess]
        packed = row["statements"] or table_without_vectors(Source.of(memory), ()).rows
        rows, background = rows_of(packed), self.calibration.background
        vectors = np.tile(background, (len(rows), 1))
        if row["vectors"] and row["statements"]:
            require_whole(*row["vectors"])
            (own,) = dequantize(row["vectors"][:1], len(background))
            vectors = vectors_of(StatementTable(packed, b"", row["vectors"][1]), own)
        statements, excerpter = statements_in(rows), Excerpter.of(memory, self.masks, hidden)
        names = list(flatten(filter(None, row["people"])))
        for at in np.flatnonzero(rows["standing"] | memory.pinned)[:STATEMENTS_PER_MEMORY].tolist():
            each = statements[at]
            stands = still_stands(memory.text, each, retired, hidden)
            if stands or (memory.pinned and still_stands(memory.text, each, (), hidden)):
                text = excerpter.text[slice(*each.span)]
                stated = Stated(text, vectors[at], labels_of(rows[at]), False)
                changed_by = {id: chance for start, id, chance in links if start == each.span[0]}
                is_named = any(name in text for name in names)
                yield ProfileEntry(
                    memory, each, stated, excerpter, changed_by, is_named, not stands
                )

    def _by_worth(self, entries: Sequence[ProfileEntry]) -> Iterator[ProfileEntry]:
        """Each choice lowers the worth of those that may repeat it.

        A safety limit that is probably one, and probably new, comes before all else.
        """
        if not entries:
            return
        vectors = np.array([each.stated.vector for each in entries])
        likeness = self.calibration.likenesses(vectors, vectors)
        density = np.array([each.worth / (each.chars + CHARS_PER_LINE) for each in entries])
        harm = np.array([each.chance * each.is_hard_limit for each in entries])
        texts = np.array([each.stated.text.casefold()[:WHOLE_CHARS] for each in entries])
        (novelty, variety), is_left = np.ones((2, len(entries))), np.ones(len(entries), bool)
        while is_left.any():
            is_urgent = (harm * novelty > 0.5) & (variety > MIN_VARIETY)
            claim = is_urgent * 1e3 + density * novelty * variety
            best = int(np.where(is_left, claim, -1).argmax())
            is_left[best] = False
            yield entries[best]
            is_alike = (likeness[best] >= MIN_LIKENESS) | (texts == texts[best])
            for at in np.flatnonzero(is_left & is_alike).tolist():
                chance = _repeat_chance(entries[best], entries[at], float(likeness[best, at]))
                is_limit = entries[at].is_hard_limit
                variety[at] *= 1 - redundancy(float(likeness[best, at])) * bool(chance)
                compounded = (1 - chance) * (novelty[at] if chance >= COMPOUNDS_FROM else 1)
                novelty[at] = min(novelty[at], compounded)
                least = MIN_NOVELTY_OF_LIMIT if is_limit else MIN_NOVELTY
                is_left[at] = novelty[at] >= least


def _repeat_chance(chosen: ProfileEntry, other: ProfileEntry, likeness: float) -> float:
    """A pin is never left out, and nor is a safety limit for what does not read as one."""
    is_apart = (
        other.is_pin
        or chosen.is_retired
        or chosen.memory.speaker != other.memory.speaker
        or (other.is_hard_limit and not (chosen.is_hard_limit or chosen.is_pin))
        or (other.is_hard_limit and chosen.is_someone_elses != other.is_someone_elses)
        or other.memory.id in chosen.changed_by
        or chosen.memory.id in other.changed_by
    )
    return 0 if is_apart else LinkScorer.load().repeat_chance(chosen.stated, other.stated, likeness)
