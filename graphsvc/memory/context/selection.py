"""Chooses a block's lines: what stands first, then the matches, each brought up to date."""

import heapq
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, zip_longest

from graphsvc.language.statements.standing import IN_EVERY_BLOCK, Standing
from graphsvc.memory.context.block import Block, Item, Outcome, Reason
from graphsvc.memory.context.changes import Updater, newer_first
from graphsvc.memory.context.packing import Entry, Packer
from graphsvc.memory.context.relevance import RelevanceFilter
from graphsvc.memory.inputs import Budget
from graphsvc.memory.records import MIN_CHANCE_LIKELY
from graphsvc.memory.retrieval.loaded import Loaded
from graphsvc.memory.retrieval.ranking import Ranked, Ranking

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
        matches = RelevanceFilter(ranking).matches(size, budget.longest_line)
        return cls(matches, [*ranking.pinned(most), *mixed[:most]])

    @property
    def ids(self) -> list[str]:
        return [each.candidate.id for each in (*self.matches, *self.standing)]


@dataclass(frozen=True)
class Selection:
    """`with_history` and `masks` are as for `Updater` and `Excerpter`."""

    shortlist: Shortlist
    loaded: Mapping[str, Loaded]
    budget: Budget
    with_history: bool
    masks: bool = True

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
            alone = self._match_items(Packer(self.budget), matches[:1])
            items, reserved = alone, [] if alone else reserved
            packer.refused |= {each.candidate.id: Outcome.NO_ROOM for each in standing}
        shown = {item.memory.id for item in (*items, *reserved)} & self.loaded.keys()
        successors = {
            id: {each.successor.memory.id for each in self.loaded[id].changes if each.successor}
            for id in shown
        }
        return Block(newer_first([*items, *reserved], successors), packer.refused)

    def _is_usable(self, ranked: Ranked) -> bool:
        """An outdated summary cannot be corrected in part, and its sources remain."""
        return ranked.candidate.id in self.loaded and not self.loaded[ranked.candidate.id].is_stale

    def _updater(self, ranked: Ranked) -> Updater:
        return Updater(ranked, self.loaded[ranked.candidate.id], self.with_history, self.masks)

    def _standing_items(self, packer: Packer, standing: Sequence[Ranked], quota: int) -> list[Item]:
        """A limit that may have changed stays, and what may have changed it is beyond the quota."""
        items: list[Item] = []
        for ranked in standing:
            updater, is_pinned = self._updater(ranked), bool(ranked.candidate.pinned)
            left = quota - sum(item.reason is Reason.STANDING for item in items)
            entry = updater.standing_entry(ranked.statements)
            items += (added := packer.add(entry, left, entire=is_pinned) if entry else [])
            # A line has its first statement, and of the others only those that have not changed.
            first = (entry.statements if entry else ranked.statements)[0]
            changes = updater.changes_to(first) if not is_pinned else updater.loaded.changes
            for change in changes:
                newer = change.successor and updater.replacement(change.successor)
                if newer and added and not change.certain:
                    items += packer.add(newer, packer.free_items - 1)
                elif newer and change.certain and (is_pinned or not entry):
                    items += packer.add(replace(newer, reason=Reason.STANDING), left - len(added))
        return items

    def _match_items(self, packer: Packer, matches: Sequence[Ranked]) -> list[Item]:
        """The best line each time. What a line leaves of its memory competes for another."""
        items: list[Item] = []
        outdated: list[Entry] = []
        order, least = count(), min((each.score for each in matches), default=0)
        queue = [(-_worth(each), next(order), each) for each in matches]
        heapq.heapify(queue)
        while queue and packer.free_items:
            ranked = heapq.heappop(queue)[2]
            is_best = not items or ranked.score >= matches[0].score - NEARLY_BEST
            items += self._line_items(packer, ranked, is_best, outdated)
            id, best = ranked.candidate.id, ranked.statements[0]
            rest = ranked.only(
                s is not best and not packer.has_shown(id, s) for s in ranked.statements
            )
            if rest and packer.has_shown(id, best):
                rest = rest.adjusted("echo", -SECOND_LINE_PENALTY)
            if rest and rest.score >= min(least, matches[0].score - SECOND_LINE_PENALTY):
                heapq.heappush(queue, (-_worth(rest), next(order), rest))
        return items + [item for each in outdated for item in packer.add(each, packer.free_items)]

    def _line_items(
        self, packer: Packer, ranked: Ranked, is_best: bool, outdated: list[Entry]
    ) -> list[Item]:
        """What may have changed a statement comes before it.

        One that has surely changed is added to `outdated`, to have what room is left in the end.
        """
        updater, items = self._updater(ranked), list[Item]()
        memory = updater.loaded.memory
        is_short = memory.is_turn and len(memory.text) <= self.budget.max_item_chars
        least = -math.inf if is_short else ranked.scores[0] - SHARED_LINE_MARGIN
        pairs = zip(ranked.statements, ranked.scores, strict=True)
        good = [each for each, score in pairs if score >= least]
        good = [each for each in good if each.section == good[0].section]
        entry, changes = updater.entry(good, Reason.MATCH), updater.changes_to(good[0])
        is_limit = ranked.ranking.rows["standing"][ranked.indexes[0]] == Standing.HARD_LIMIT
        for change in changes:
            if change.successor and (newer := updater.replacement(change.successor)).statements:
                # With room for only one of the two, the one that is likelier to hold has it.
                keeps_room = is_limit or change.chance < MIN_CHANCE_LIKELY or bool(items)
                items += packer.add(newer, packer.free_items - keeps_room, entire=is_best)
        if not entry or (any(e.certain and e.is_guess for e in changes) and not self.with_history):
            packer.refused[memory.id] = Outcome.SUPERSEDED
            outdated += [entry] if entry else []
            return items
        if changes and not packer.free_items:
            packer.refused[memory.id] = Outcome.NO_ROOM
        return items + packer.add(entry, packer.free_items, entire=is_best)


def _worth(ranked: Ranked) -> float:
    """A line that takes several items must be likelier than the lines that it would displace."""
    start, end = ranked.statements[0].unit
    return ranked.score - LENGTH_PENALTY * math.log(
        math.ceil((end - start) / Budget.max_item_chars)
    )
