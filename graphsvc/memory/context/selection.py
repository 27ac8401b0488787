"""Chooses a block's lines: what stands first, then the matches, each brought up to date."""

import heapq
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, zip_longest

from graphsvc.language.statements.standing import IN_EVERY_BLOCK
from graphsvc.language.statements.statement import NEVER_A_LINE, Statement
from graphsvc.language.text.segments import outside, overlaps
from graphsvc.language.text.terms import terms
from graphsvc.memory.context.block import Block, Item, Reason
from graphsvc.memory.context.excerpts import Excerpter
from graphsvc.memory.context.packing import Entry, Packer
from graphsvc.memory.context.relevance import RelevanceFilter
from graphsvc.memory.indexing import Source
from graphsvc.memory.inputs import Budget
from graphsvc.memory.retrieval.question import Intent
from graphsvc.memory.retrieval.ranking import Ranked, Ranking
from graphsvc.memory.retrieval.retriever import Loaded

STANDING_ITEMS = 2
# A further statement shares a line if it scores within this of the line's best.
SHARED_LINE_MARGIN = 4.5
# What a memory's second line is marked down by: another memory is more likely to add something.
SECOND_LINE_PENALTY = 2.0
LENGTH_PENALTY = 2.0
# Within this of the best score, a short list or an explanation with its code is shown entire.
NEARLY_BEST = 0.7


@dataclass(frozen=True)
class Shortlist:
    """The memories that a block may draw on, each list in the order of their claim to a line."""

    matches: Sequence[Ranked]
    standing: Sequence[Ranked]

    @classmethod
    def of(cls, ranking: Ranking, size: int, budget: Budget) -> "Shortlist":
        """Limits and instructions take turns, so that neither crowds the other out."""
        most = 2 * STANDING_ITEMS
        instructions, limits = (ranking.standing(kind, most) for kind in IN_EVERY_BLOCK)
        mixed = [each for pair in zip_longest(limits, instructions) for each in pair if each]
        room = min(budget.max_chars, budget.max_items * budget.max_item_chars)
        matches = RelevanceFilter(ranking).matches(size, room)
        return cls(matches, [*ranking.pinned(most), *mixed[:most]])

    @property
    def ids(self) -> list[str]:
        return [each.candidate.id for each in (*self.matches, *self.standing)]


@dataclass(frozen=True)
class Selection:
    """`with_history` shows outdated statements with a label, where they are otherwise left out."""

    shortlist: Shortlist
    loaded: Mapping[str, Loaded]
    budget: Budget
    with_history: bool

    def block(self) -> Block:
        matches, standing = (
            [each for each in some if self._is_usable(each)]
            for some in (self.shortlist.matches, self.shortlist.standing)
        )
        # With very few items, the best match still gets one.
        quota = min(STANDING_ITEMS, self.budget.max_items - bool(matches))
        # What stands and also matches needs no reserved item, unless the matches leave it out.
        leading = {each.indexes[0] for each in matches[: self.budget.max_items - quota]}
        matching = [each for each in standing if each.indexes[0] in leading]
        for exempt in (matching, []):
            packer = Packer(self.budget)
            reserved = self._standing_items(packer, [s for s in standing if s not in exempt], quota)
            items = self._match_items(packer, matches)
            if all(packer.has_shown(each.candidate.id, each.statements[0]) for each in exempt):
                break
        if matches and reserved and not items:
            # Too few characters for both, or what stands has displaced a long command.
            return Block(self._match_items(Packer(self.budget), matches[:1]) or reserved)
        return Block([*items, *reserved])

    def _is_usable(self, ranked: Ranked) -> bool:
        """An outdated summary cannot be corrected in part, and its sources remain."""
        return ranked.candidate.id in self.loaded and not self.loaded[ranked.candidate.id].is_stale

    def _standing_items(self, packer: Packer, standing: Sequence[Ranked], quota: int) -> list[Item]:
        items: list[Item] = []
        for ranked in standing:
            outdated = [each.span for each in self.loaded[ranked.candidate.id].outdated]
            if current := ranked.only(not overlaps(s.span, outdated) for s in ranked.statements):
                entry = self._entry(current, current.statements, Reason.STANDING)
                items += packer.add(entry, quota - len(items), entire=bool(ranked.candidate.pinned))
        return items

    def _match_items(self, packer: Packer, matches: Sequence[Ranked]) -> list[Item]:
        """The best line each time. What a line leaves of its memory competes for another."""
        items: list[Item] = []
        order, least = count(), min((each.score for each in matches), default=0)
        queue = [(-_worth(each), next(order), each) for each in matches]
        heapq.heapify(queue)
        while queue and packer.free_items:
            ranked = heapq.heappop(queue)[2]
            is_best = not items or ranked.score >= matches[0].score - NEARLY_BEST
            for entry in self._entries(ranked):
                items += packer.add(entry, packer.free_items, entire=is_best)
            id, best = ranked.candidate.id, ranked.statements[0]
            rest = ranked.only(
                s is not best and not packer.has_shown(id, s) for s in ranked.statements
            )
            if rest and packer.has_shown(id, best):
                rest = rest.adjusted("echo", -SECOND_LINE_PENALTY)
            if rest and rest.score >= min(least, matches[0].score - SECOND_LINE_PENALTY):
                heapq.heappush(queue, (-_worth(rest), next(order), rest))
        return items

    def _entries(self, ranked: Ranked) -> Iterator[Entry]:
        """What is true now comes before an outdated statement, or in its place."""
        loaded = self.loaded[ranked.candidate.id]
        pairs = zip(ranked.statements, ranked.scores, strict=True)
        good = [each for each, score in pairs if score >= ranked.scores[0] - SHARED_LINE_MARGIN]
        good = [each for each in good if each.section == good[0].section]
        outdated = [each for each in loaded.outdated if overlaps(good[0].unit, [each.span])]
        for _, memory, span in outdated:
            if memory:
                statements = [
                    each
                    for each in Source(memory.text, memory.role).statements
                    if not each.cues & NEVER_A_LINE and (not span or overlaps(each.span, [span]))
                ]
                signals = ranked.signals
                yield Entry(
                    Excerpter(memory), statements, ranked.score, signals, Reason.REPLACEMENT
                )
        if self.with_history or not outdated or self._rest_bears_on_message(ranked, good[0]):
            yield self._entry(ranked, good, Reason.MATCH)

    def _entry(self, ranked: Ranked, statements: Sequence[Statement], reason: Reason) -> Entry:
        loaded = self.loaded[ranked.candidate.id]
        outdated = [each.span for each in loaded.outdated]
        hidden, changed = ([], outdated) if self.with_history else (outdated, [])
        excerpter = Excerpter(loaded.memory, hidden, loaded.surroundings)
        return Entry(excerpter, statements, ranked.score, ranked.signals, reason, changed)

    def _rest_bears_on_message(self, ranked: Ranked, statement: Statement) -> bool:
        loaded, asked = self.loaded[ranked.candidate.id], ranked.ranking.pool.question.terms
        text, holes = loaded.memory.text, [each.span for each in loaded.outdated]
        rest = {
            term for span in outside(statement.unit, holes) for term in terms(text[slice(*span)])
        }
        # With no word in common, it was found for its meaning, and that may lie in the rest.
        by_meaning = set(asked).isdisjoint(terms(text[slice(*statement.unit)]))
        return not rest.isdisjoint(asked) or (len(rest) >= 3 and by_meaning)


def _worth(ranked: Ranked) -> float:
    """A line that takes several items must be likelier than the lines that it would displace."""
    start, end = ranked.statements[0].unit
    return ranked.score - LENGTH_PENALTY * math.log(
        math.ceil((end - start) / Budget.max_item_chars)
    )


def wants_history(ranking: Ranking) -> bool:
    return Intent.WANTS_HISTORY in ranking.pool.question.intent
