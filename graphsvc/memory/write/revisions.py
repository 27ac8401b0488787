"""Finds the earlier statements that a new memory replaces, corrects or adds to."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from more_itertools import unique_everseen
from propcache import cached_property

from graphsvc.language.changes.assertions import Assertion, read_assertions
from graphsvc.language.changes.clauses import Referent
from graphsvc.language.changes.comparison import (
    compare,
    compare_with_previous,
    may_be_changed_by,
)
from graphsvc.language.changes.cues import Mood
from graphsvc.language.changes.verdict import Verdict, doubt
from graphsvc.language.changes.vocabulary import canonical
from graphsvc.language.models.calibration import Calibration
from graphsvc.language.models.runtime import Vector
from graphsvc.language.statements.boilerplate import without_boilerplate
from graphsvc.language.statements.pasted import own_prose
from graphsvc.language.statements.standing import Standing
from graphsvc.language.text.segments import Span, overlaps
from graphsvc.memory.hashes import digest
from graphsvc.memory.records import Memory, is_reply
from graphsvc.memory.statement_table import StatementTable, rows_of, vector_at

# Only so much of a long text is read for changes.
READ_CHARS = 8_000
# For each assertion: the latest that share a subject with it, and of those, how many to compare.
LATEST_PER_SUBJECT = 32
COMPARED = 24
MAX_UNCERTAIN = 2
# "Make that Tuesday" can reach back this many of its speaker's turns.
PREVIOUS_TURNS = 2
# Outside a thread, it can reach back this long.
PREVIOUS_TIME = timedelta(minutes=10)
# Of two statements with no word in common, on the scale of `Calibration.likeness`.
MIN_LIKENESS = 0.34


class Revision(NamedTuple):
    """`older_at` and `newer_span[0]` are where the two assertions begin, and so identify them.

    Of those that retire one assertion, only the first is `in_chain`, so that chains never fork.
    """

    newer: str
    newer_span: Span
    older: str
    older_at: int
    verdict: Verdict
    at: datetime
    in_chain: bool = False

    @property
    def retires(self) -> bool:
        return self.verdict.retires


@dataclass(eq=False)
class Stated:
    """A note or a speaker's turn. `revisions` are those that have retired a part of it."""

    memory: Memory
    referents: Mapping[str, Referent]
    vector: Vector
    table: StatementTable | None
    revisions: list[Revision] = field(default_factory=list)

    @cached_property
    def assertions(self) -> list[Assertion]:
        """A prohibition that the classifier takes for a hard limit is guarded as an allergy is."""
        rows = rows_of(self.table.rows if self.table else b"")
        limits = rows["span"][rows["standing"] == Standing.HARD_LIMIT].tolist()
        return [
            replace(each, mood=each.mood | Mood.LIMIT)
            if Mood.NEGATED in each.mood and not each.ended and overlaps(each.span, limits)
            else each
            for each in assertions_of(self.memory, self.referents)
        ]

    @property
    def order(self) -> tuple[datetime, str]:
        return self.memory.occurred_at, self.memory.id


class _Entry(NamedTuple):
    stated: Stated
    assertion: Assertion


def assertions_of(memory: Memory, referents: Mapping[str, Referent]) -> list[Assertion]:
    said = without_boilerplate(memory.text, memory.role)[:READ_CHARS]
    return read_assertions(own_prose(said), referents, is_note=not memory.is_turn)


def subjects_of(assertion: Assertion) -> set[str]:
    """What it can be found by. Two assertions that share none are compared only by meaning."""
    terms = {
        *assertion.topic,
        *assertion.subject,
        *(term for each in assertion.ended for term in each.terms),
    }
    terms |= {term for each in assertion.settings for term in each.name}
    terms |= {term for name in assertion.members for term in canonical(name)}
    kinds = {each.value.kind for each in assertion.amounts} & {"phone", "email"}
    return terms | {f"#{each}" for each in (*kinds, assertion.verb) if each}


def subject_tokens(memory: Memory, assertions: Sequence[Assertion], *, looks: bool) -> list[str]:
    """What the index of subjects holds for it, or what it `looks` for there.

    Each token has the scope in it. A note has no thread, so one that points back looks for any
    note.
    """
    subjects = {subject for each in assertions for subject in subjects_of(each)}
    if not memory.is_turn and any(not looks or each.may_point_back for each in assertions):
        subjects.add("#note")
    return [digest(memory.scope.key, subject)[:10] for subject in sorted(subjects)]


class RevisionFinder:
    def __init__(self, stored: Sequence[Stated], calibration: Calibration | None) -> None:
        """With no `calibration`, nothing is found by meaning."""
        self._calibration = calibration
        self._all: list[Stated] = []
        self._by_subject: dict[str, list[_Entry]] = defaultdict(list)
        self._vectors: list[Vector] = []
        for each in sorted(stored, key=lambda each: each.order):
            self._index(each)

    def add(self, new: Stated) -> list[Revision]:
        """What it revises, and what has already revised it if it arrives out of order."""
        found: list[Revision] = []
        for assertion in new.assertions:
            entry = _Entry(new, assertion)
            others = self._sharing_a_subject(entry)
            earlier = [each for each in others if each.stated.order < new.order]
            verdicts = (
                self._of_previous(entry) or _chosen(entry, earlier) or self._by_meaning(entry)
            )
            for old, verdict in verdicts:
                found += _record(old, entry, verdict)
            later = sorted((e for e in others if e not in earlier), key=lambda e: e.stated.order)
            for each in later:
                for _, verdict in _chosen(each, [entry]):
                    found += _record(entry, each, verdict)
        self._index(new)
        found.sort(key=lambda each: not each.in_chain)
        return list(
            unique_everseen(found, lambda each: (each.newer, each.older, each.verdict.span))
        )

    def _index(self, stated: Stated) -> None:
        self._all.append(stated)
        self._vectors.append(stated.vector)
        for assertion in stated.assertions:
            for subject in subjects_of(assertion):
                self._by_subject[subject].append(_Entry(stated, assertion))

    def _sharing_a_subject(self, new: _Entry) -> list[_Entry]:
        weights: Counter[tuple[Stated, int]] = Counter()
        entries = {}
        for subject in subjects_of(new.assertion):
            sharing = self._by_subject.get(subject, [])
            for each in reversed(sharing[-LATEST_PER_SUBJECT:]):
                entries[key := (each.stated, each.assertion.span[1])] = each
                weights[key] += round(100 / math.sqrt(len(sharing)))
        best = sorted(weights, key=lambda key: (weights[key], key[0].order), reverse=True)
        return [entries[key] for key in best[:COMPARED] if _may_compare(entries[key], new)]

    def _of_previous(self, new: _Entry) -> list[tuple[_Entry, Verdict]]:
        if not new.assertion.may_point_back:
            return []
        memory = new.stated.memory
        before = [
            each
            for each in self._all
            if each.order < new.stated.order
            and each.memory.speaker == memory.speaker
            and each.memory.thread_key == memory.thread_key
            and (memory.is_turn or memory.occurred_at - each.memory.occurred_at < PREVIOUS_TIME)
        ]
        for stated in sorted(before, key=lambda each: each.order, reverse=True)[:PREVIOUS_TURNS]:
            for old in (_Entry(stated, each) for each in reversed(stated.assertions)):
                verdict = _is_current(old, new) and compare_with_previous(
                    old.assertion, new.assertion
                )
                if verdict:
                    # One that names its subject stands alone, and may need no more of the old.
                    plain = compare(old.assertion, new.assertion)
                    return [(old, plain if plain and plain.certain else verdict)]
        return []

    def _by_meaning(self, new: _Entry) -> list[tuple[_Entry, Verdict]]:
        if not (self._calibration and self._all and new.assertion.is_news):
            return []
        likeness, vector = self._calibration.likeness, _vector(new)
        nearest = np.argsort(-likeness(vector, np.array(self._vectors)), kind="stable")[:4]
        entries = (_Entry(self._all[at], a) for at in nearest for a in self._all[at].assertions)
        scored = [
            (float(likeness(vector, _vector(old)[None])[0]), old)
            for old in entries
            if old.stated.order < new.stated.order
            and _may_compare(old, new)
            and _is_current(old, new)
            and may_be_changed_by(old.assertion, new.assertion)
            and not any(each.is_single for each in old.assertion.settings)
        ]
        score, old = max(scored, key=lambda pair: pair[0], default=(0, new))
        return [(old, doubt(old.assertion.span))] if score >= MIN_LIKENESS else []


def _chosen(new: _Entry, earlier: Sequence[_Entry]) -> list[tuple[_Entry, Verdict]]:
    """All that it certainly retires, and the latest few of the rest."""
    current = sorted((e for e in earlier if _is_current(e, new)), key=lambda e: e.stated.order)
    found = [(old, v) for old in reversed(current) if (v := compare(old.assertion, new.assertion))]
    # "The deadline has moved" retires none of several deadlines.
    things = {old.assertion.topic for old, v in found if v.retires}
    if len(things) > 1:
        found = [(old, replace(v, certain=False) if v.is_vague else v) for old, v in found]
    certain = [(old, v) for old, v in found if v.retires]
    return certain + [pair for pair in found if pair not in certain][:MAX_UNCERTAIN]


def _record(old: _Entry, new: _Entry, verdict: Verdict) -> Iterator[Revision]:
    newer, older, older_at = new.stated.memory, old.stated.memory, old.assertion.span[0]
    earlier = [each for each in old.stated.revisions if each.older_at == older_at]
    same = [e for e in earlier if e.verdict.span == verdict.span and e.at <= newer.occurred_at]
    if any(each.newer == newer.id or not each.verdict.partial for each in same):
        return
    parts = new.assertion.span, older.id, older_at, verdict, newer.occurred_at
    yield (revision := Revision(newer.id, *parts, in_chain=verdict.retires and not earlier))
    if verdict.retires:
        old.stated.revisions.append(revision)
        # An earlier "I meant Tuesday" names no subject, and goes with what it corrected.
        for each in same[-1:]:
            whole = replace(verdict, span=each.newer_span, partial=False)
            yield Revision(newer.id, parts[0], each.newer, each.newer_span[0], whole, parts[-1])


def _is_current(old: _Entry, new: _Entry) -> bool:
    """One that has been revised in part still says what the thing is."""
    memory = old.stated.memory
    retired = [
        each.verdict.span
        for each in old.stated.revisions
        if each.at <= new.stated.memory.occurred_at and not each.verdict.partial
    ]
    start, end = old.assertion.span
    is_whole = overlaps((start, start + 1), retired) and overlaps((end - 2, end - 1), retired)
    return not (is_whole or memory.superseded_at or memory.expires_at)


def _may_compare(one: _Entry, other: _Entry) -> bool:
    """What people say of themselves, only they can change."""
    memories = one.stated.memory, other.stated.memory
    if memories[0].speaker == memories[1].speaker:
        return True
    are_people = not any(is_reply(each.role) for each in memories)
    is_impersonal = Mood.FIRST_PERSON not in one.assertion.mood | other.assertion.mood
    return bool(are_people and is_impersonal and one.assertion.amounts and other.assertion.amounts)


def _vector(entry: _Entry) -> Vector:
    table, whole = entry.stated.table, entry.stated.vector
    return vector_at(table, entry.assertion.span[1] - 1, whole) if table else whole
