"""Links each new statement to the earlier ones that it may change.

The reader scores pairs, so this runs before the write takes its lock.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from more_itertools import chunked, flatten, map_reduce
from numpy.typing import NDArray
from propcache import cached_property

from graphsvc.language.embedder import Embedder
from graphsvc.language.models.quantized import dequantize
from graphsvc.language.models.runtime import Vector
from graphsvc.language.reader.labels import Relation
from graphsvc.language.statements.standing import Standing
from graphsvc.language.statements.statement import NEVER_A_LINE, NOT_OWN_WORD, Cue
from graphsvc.language.text.roles import REPLY_ROLE
from graphsvc.language.text.secrets import filled, with_masks
from graphsvc.language.text.segments import Span
from graphsvc.memory.indexing import Indexed, Source, may_link
from graphsvc.memory.records import MIN_CHANCE_SHOWN, Memory, RevisionKind
from graphsvc.memory.statement_table import StatementTable, labels_of, rows_of, vectors_of
from graphsvc.memory.write.link_scorer import NEAREST, LinkScorer, Pair, Stated, redundancy
from graphsvc.runtime import clock
from graphsvc.runtime.fair_queue import map_texts
from graphsvc.store.database import Database, Row
from graphsvc.store.read_retry import require_whole, retry_torn_reads, whole
from graphsvc.store.values import native_time

# Only so much of a new text is read for changes, and no longer a text is changed by another.
READ_CHARS = 8_000
VECTORS_PER_QUERY = 16
STATEMENTS_READ_TOGETHER = 8
# A correction can reach back this many of its speaker's texts, and outside a thread, this long.
PREVIOUS_TEXTS = 2
PREVIOUS_TIME = timedelta(minutes=10)
# A weaker link than a block shows still tells the ranker something.
MIN_CHANCE_STORED = 0.1
MIN_CHANCE_OF_ADDITION = 0.7
# Shared terms raise a link's score, so a restatement in the very same terms is given no link.
MIN_CHANCE_OF_RESTATEMENT = 0.98
# A statement that is this likely to be a safety limit is never retired.
MIN_CHANCE_OF_HARM = 0.2


class Revision(NamedTuple):
    """`chance` is the link's score. One that is `certain` and no addition retires the older."""

    newer: str
    newer_span: Span
    older: str
    older_span: Span
    kind: RevisionKind
    chance: float
    certain: bool
    at: datetime

    @property
    def retires(self) -> bool:
        return self.certain and self.kind is not RevisionKind.ADDS


@dataclass(frozen=True)
class Comparison:
    """A text's links, and for each statement the chance that it repeats one that was there."""

    revisions: list[Revision] = field(default_factory=list)
    repeats: dict[Span, float] = field(default_factory=dict)


@dataclass(eq=False)
class _Entry:
    """A statement of a note or a user's turn. `retired_at` is when a sure link ended it."""

    memory: Memory
    span: Span
    cues: Cue
    stated: Stated
    retired_at: datetime | None = None

    @cached_property
    def order(self) -> tuple[datetime, str]:
        return self.memory.occurred_at, self.memory.id

    @cached_property
    def is_linked(self) -> bool:
        return may_link(self.stated.labels)


# The older statement, the newer, and the two as the scorer sees them.
_Compared = tuple[_Entry, _Entry, Pair]
# What the reader makes of each pair of texts.
_Relations = dict[tuple[str, str], NDArray[np.float32]]


@dataclass(frozen=True)
class RevisionFinder:
    database: Database
    embedder: Embedder

    async def find(self, texts: Sequence[tuple[Memory, Indexed]]) -> dict[str, Comparison]:
        """By memory: what it revises, and what has revised it already if it arrives out of order.

        Each is compared with the stored memories of its scope, and with those before it here.
        """
        own = [each for each in texts if Source.of(each[0]).is_own_word and not each[0].expires_at]
        found = {memory.id: Comparison() for memory, _ in texts}
        for some in map_reduce(own, lambda each: each[0].scope.key).values():
            chars = sum(len(memory.text) for memory, _ in some)
            new = [*flatten(await map_texts(_new_entries, some, chars))]
            if asking := [each for each in new if each.is_linked]:
                entries = [*await self._stored(asking, [m.id for m, _ in some]), *new]
                await self._compare(asking, entries, found, chars)
        return found

    async def _compare(
        self,
        asking: Sequence[_Entry],
        entries: Sequence[_Entry],
        found: dict[str, Comparison],
        chars: int,
    ) -> None:
        """A sure link changes the candidates of later statements, so they are taken in turn.

        Such links are rare, so several statements' pairs are read together first, on all cores.
        """
        vectors = np.array([each.stated.vector for each in entries])
        firsts = {e.memory.id: at for at, e in reversed(list(enumerate(entries)))}

        def nearest_to(new: _Entry) -> list[_Compared]:
            end = firsts[new.memory.id]
            return self._candidates(new, entries[:end], vectors[:end])

        for some in chunked(asking, STATEMENTS_READ_TOGETHER):
            guessed, has_retired = await map_texts(nearest_to, some, chars), False
            read = await self._with_relations({}, [*flatten(map(_worth_reading, guessed))])
            for each, guess in zip(some, guessed, strict=True):
                nearest = nearest_to(each) if has_retired else guess
                chosen = _worth_reading(nearest)
                made = _revisions(chosen, read := await self._with_relations(read, chosen))
                has_retired |= any(link.retires for link in made)
                found[each.memory.id].revisions.extend(made)
                found[each.memory.id].repeats[each.span] = _repeat_chance(nearest)

    async def _with_relations(self, read: _Relations, chosen: Sequence[_Compared]) -> _Relations:
        unread = [pair.texts for *_, pair in chosen if pair.texts not in read]
        return read | dict(zip(unread, await self.embedder.reader.relations(unread), strict=True))

    @retry_torn_reads
    async def _stored(self, asking: Sequence[_Entry], skipped: Sequence[str]) -> list[_Entry]:
        rows: dict[str, Row] = {}
        corrections = [each.memory.occurred_at for each in asking if each.stated.corrects]
        for some in chunked(asking, VECTORS_PER_QUERY):
            found = await self.database.read(
                "revisions.candidates",
                replyRole=REPLY_ROLE,
                vectors=[each.stated.vector.tolist() for each in some],
                scopeKey=some[0].memory.scope.key,
                at=min(each.memory.occurred_at for each in some),
                corrections=corrections[:1],
                skipped=skipped,
                nearest=NEAREST,
                chars=READ_CHARS,
                nowMs=clock.now_ms(),
                readBy=self.database.read_by,
            )
            rows |= {row["memory"]["id"]: row for row in found}
        return [each for row in rows.values() for each in self._of_row(row)]

    def _of_row(self, row: Row) -> Iterator[_Entry]:
        memory = Memory.of(row["memory"])
        require_whole(row["rows"], row["vectors"], row["sketch"])
        if Source.of(memory).is_own_word:
            (vector,) = dequantize([row["sketch"]], self.embedder.dimensions)
            retired = {start: native_time(at) for start, at in whole(row["retired"])}
            for each in _entries(memory, StatementTable(row["rows"], b"", row["vectors"]), vector):
                each.retired_at = retired.get(each.span[0])
                yield each

    def _candidates(
        self, new: _Entry, others: Sequence[_Entry], vectors: Vector
    ) -> list[_Compared]:
        """Of equally near ones, the latest are taken."""
        (likeness,) = self.embedder.calibration.likenesses(
            new.stated.vector[None], vectors
        ).tolist()
        previous = _previous(new, others) if new.stated.corrects else set()

        def ordered(other: _Entry) -> tuple[_Entry, _Entry]:
            return (other, new) if other.order < new.order else (new, other)

        usable = [
            at
            for at, each in enumerate(others)
            if (each.is_linked or each.memory.id in previous)
            and _may_compare(each, new)
            and (each.retired_at is new.retired_at is None or _is_current(*ordered(each)))
        ]
        usable.sort(key=lambda at: (round(likeness[at], 2), others[at].order), reverse=True)
        found = []
        for rank, at in enumerate(usable if previous else usable[:NEAREST]):
            older, newer = ordered(others[at])
            if (is_previous := older.memory.id in previous) or rank < NEAREST:
                nearness = likeness[at], likeness[usable[0]] - likeness[at]
                found.append(
                    (older, newer, Pair(older.stated, newer.stated, *nearness, is_previous))
                )
        return found


def _new_entries(text: tuple[Memory, Indexed]) -> list[_Entry]:
    memory, indexed = text
    return list(_entries(memory, indexed.table, indexed.vector)) if indexed.table else []


def _entries(memory: Memory, table: StatementTable, vector: Vector) -> Iterator[_Entry]:
    text = filled(memory.safe_text[:READ_CHARS])
    for row, own in zip(rows_of(table.rows), vectors_of(table, vector), strict=True):
        (start, end), cues = row["span"].tolist(), Cue(int(row["cues"]))
        if end <= READ_CHARS and not cues & (NEVER_A_LINE | NOT_OWN_WORD):
            stated = Stated(with_masks(text[start:end]), own, labels_of(row), Cue.CORRECTS in cues)
            yield _Entry(memory, (start, end), cues, stated)


def _worth_reading(candidates: Sequence[_Compared]) -> list[_Compared]:
    """In the order of the newer statements, since the first change is the one that retires."""
    places = LinkScorer.load().shortlist([pair for *_, pair in candidates])
    return sorted((candidates[at] for at in places), key=lambda each: each[1].order)


def _revisions(chosen: Sequence[_Compared], read: _Relations) -> list[Revision]:
    found = []
    for older, newer, pair in chosen:
        if _is_current(older, newer) and (made := _revision(older, newer, pair, read[pair.texts])):
            older.retired_at = made.at if made.retires else older.retired_at
            found.append(made)
    return found


def _repeat_chance(nearest: Sequence[_Compared]) -> float:
    chances = (
        max(
            LinkScorer.load().repeat_chance(pair.earlier, pair.later, pair.likeness),
            redundancy(pair.likeness),
        )
        for older, newer, pair in nearest
        if older.memory.speaker == newer.memory.speaker
        and pair.earlier.labels.standing is pair.later.labels.standing
    )
    return max(chances, default=0)


def _is_current(older: _Entry, newer: _Entry) -> bool:
    return older.retired_at is None or older.retired_at > newer.memory.occurred_at


def _may_compare(one: _Entry, other: _Entry) -> bool:
    """Only a figure, such as a meeting's time, can be changed by someone who did not say it."""
    return one.memory.speaker == other.memory.speaker or Cue.NUMBER in one.cues & other.cues


def _previous(new: _Entry, others: Sequence[_Entry]) -> set[str]:
    """The ids of what its speaker said just before."""
    memory = new.memory
    before = {
        each.order
        for each in others
        if each.order < new.order
        and (each.memory.speaker, each.memory.thread_key) == (memory.speaker, memory.thread_key)
        and (memory.is_turn or memory.occurred_at - each.memory.occurred_at < PREVIOUS_TIME)
    }
    return {id for _, id in sorted(before)[-PREVIOUS_TEXTS:]}


def _revision(
    older: _Entry, newer: _Entry, pair: Pair, relations: NDArray[np.float32]
) -> Revision | None:
    scorer = LinkScorer.load()
    ends = newer.memory.id, newer.span, older.memory.id, older.span
    chance, at = scorer.chance(pair, relations), newer.memory.occurred_at
    if chance < MIN_CHANCE_SHOWN and (adds := relations[Relation.ADDS]) >= MIN_CHANCE_OF_ADDITION:
        return Revision(*ends, RevisionKind.ADDS, float(adds), True, at)
    is_restated = (
        pair.earlier.terms == pair.later.terms
        and scorer.restatement_chance(pair) >= MIN_CHANCE_OF_RESTATEMENT
    )
    if chance < MIN_CHANCE_STORED or is_restated:
        return None
    is_slip = relations.argmax() == Relation.CORRECTS
    is_certain = (
        scorer.sureness(pair, relations) >= scorer.sure
        and older.stated.labels.chances[Standing.HARD_LIMIT] < MIN_CHANCE_OF_HARM
        and older.memory.speaker == newer.memory.speaker
        and not (older.memory.pinned and newer.memory.pinned)
    )
    kind = RevisionKind.CORRECTS if is_slip else RevisionKind.REPLACES
    return Revision(*ends, kind, chance, bool(is_certain), at)
