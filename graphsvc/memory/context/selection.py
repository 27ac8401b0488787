"""Chooses a block's lines: what stands, and the matches, each brought up to date."""

import heapq
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from more_itertools import roundrobin, unique_everseen

from graphsvc.language.reader.labels import Flag
from graphsvc.language.statements.standing import Standing
from graphsvc.language.statements.statement import Cue
from graphsvc.memory.context.block import Block, Item, Outcome, Reason
from graphsvc.memory.context.changes import Updater, newer_first
from graphsvc.memory.context.known import NOTHING_KNOWN, Known
from graphsvc.memory.context.packing import Packer
from graphsvc.memory.context.relevance import RelevanceFilter
from graphsvc.memory.context.wordings import Entry, Extent, sentence_or_unit
from graphsvc.memory.inputs import Budget
from graphsvc.memory.records import MIN_CHANCE_LIKELY
from graphsvc.memory.retrieval.loaded import Loaded
from graphsvc.memory.retrieval.ranking import Ranked, Ranking

# What stands has one item in so many, and any that the matches leave free.
STANDING_SHARE = 3
# A long history has some statements that only seem to stand. Those get only the free items.
MIN_CHANCE_RESERVED = 0.8
# A further statement shares a line if it scores within this of the line's best.
SHARED_LINE_MARGIN = 4.5
# What a memory's second line is marked down by: another memory is more likely to add something.
# It must then be within the margin of the best line, or as good as the last match.
SECOND_LINE_PENALTY = 3.0
SECOND_LINE_MARGIN = 7.0
LENGTH_PENALTY = 1.0
# Within this of the best score, a short list, explained code or a report is shown entire.
NEARLY_BEST = 0.7
# A whole sentence, or a whole turn, takes a further item if it is this far ahead of the line that
# would have had that item.
LEAD_FOR_SENTENCE = 2.0
LEAD_FOR_TURN = 3.0
# A safety limit bears on the message if it scores within this of the best match. One within the
# second margin may, and has the first claim to the reserved items.
LIMIT_MARGIN = 2.0
RESERVED_LIMIT_MARGIN = 5.0


@dataclass(frozen=True)
class Shortlist:
    """The memories that a block may draw on, each list in the order of their claim to a line.

    `further` are the ids of those that stand, and are too far down to get one.
    """

    matches: Sequence[Ranked]
    standing: Sequence[Ranked]
    further: Sequence[str]
    is_list: bool

    @classmethod
    def of(
        cls, ranking: Ranking, size: int, budget: Budget, known: Known = NOTHING_KNOWN
    ) -> "Shortlist":
        """Limits, pins and instructions take turns, so that none crowds the others out."""
        kinds = (
            ranking.standing(Standing.HARD_LIMIT),
            ranking.pinned(),
            ranking.standing(Standing.GENERAL_INSTRUCTION),
        )
        left = ([e for e in some if e.candidate.id not in known.considered] for some in kinds)
        standing = list(unique_everseen(roundrobin(*left), lambda each: each.indexes[0]))
        # The caller may have any of the best already.
        spare = min(known.size, size)
        most = budget.max_items + spare
        return cls(
            RelevanceFilter(ranking).matches(size + spare, budget.longest_line),
            standing[:most],
            [each.candidate.id for each in standing[most:]],
            ranking.pool.reading.has(Flag.LIST),
        )

    @property
    def ids(self) -> list[str]:
        return [each.candidate.id for each in (*self.matches, *self.standing)]


@dataclass(frozen=True)
class Selection:
    """`with_history` and `masks` are as for `Updater`."""

    shortlist: Shortlist
    loaded: Mapping[str, Loaded]
    budget: Budget
    with_history: bool
    masks: bool = True
    known: Known = NOTHING_KNOWN

    def block(self) -> Block:
        matches, standing = (
            [each for each in some if self._is_usable(each)]
            for some in (self.shortlist.matches, self.shortlist.standing)
        )
        packer = self._packer()
        items = self._items(packer, matches, standing)
        best_refused = packer.refused.get(matches[0].candidate.id) if matches else None
        if best_refused is Outcome.NO_ROOM and all(e.reason is Reason.STANDING for e in items):
            # Too few characters for both, or what stands has displaced a long command.
            alone = self._packer()
            if found := self._items(alone, matches[:1], []):
                packer, items = alone, found + self._standing_items(alone, standing, 0)
        shown = {item.memory.id for item in items}
        successors = {
            id: {each.successor.memory.id for each in self.loaded[id].changes if each.successor}
            for id in shown & self.loaded.keys()
        }
        unmatched, unstood = (self._without_room(packer, e) - shown for e in (matches, standing))
        return Block(
            newer_first(items, successors),
            packer.refused,
            len({*unmatched, *unstood, *self.shortlist.further} - shown),
            packer.may_say_more and bool(unmatched),
        )

    def _packer(self) -> Packer:
        return Packer(self.budget, self.known, is_list=self.shortlist.is_list)

    def _items(
        self, packer: Packer, matches: Sequence[Ranked], standing: Sequence[Ranked]
    ) -> list[Item]:
        """A safety limit that bears on the message is placed before all else."""
        most, outdated = self.budget.max_items, list[Entry]()
        # With very few items, the best match still gets one.
        quota = min(max(most // STANDING_SHARE, 1), most - bool(matches))
        near = [each for each in matches if each.score >= matches[0].score - LIMIT_MARGIN]
        leading = {each.indexes[0] for each in near[: most - quota]}
        stands = {each.indexes[0] for each in standing}
        early: list[Item] = []
        for each in matches:
            # What stands and is among the best matches is shown as one, and needs no reserved item.
            margin = RESERVED_LIMIT_MARGIN if quota > 0 else LIMIT_MARGIN
            bears = each.is_hard_limit and each.score >= matches[0].score - margin
            if bears or each.indexes[0] in leading & stands:
                early += (added := self._line_items(packer, each, Extent.SENTENCE, outdated))
                quota -= len(added) * (each.indexes[0] not in leading)
        sure = [e for e in standing if e.candidate.pinned or e.certainty >= MIN_CHANCE_RESERVED]
        reserved = self._standing_items(packer, sure, packer.free_items - max(quota, 0))
        items = self._match_items(packer, matches, outdated)
        reserved += self._standing_items(packer, standing, 0)
        items += [item for each in outdated for item in packer.add(each, packer.free_items)]
        return [*heapq.merge(early, items, key=lambda each: -each.score), *reserved]

    def _without_room(self, packer: Packer, some: Sequence[Ranked]) -> set[str]:
        return {
            id
            for each in some
            if packer.refused.get(id := each.candidate.id, Outcome.NO_ROOM) is Outcome.NO_ROOM
            and not packer.has_shown(self.loaded[id].memory, each.statements[0])
        }

    def _is_usable(self, ranked: Ranked) -> bool:
        """An outdated summary cannot be corrected in part, and its sources remain."""
        return ranked.candidate.id in self.loaded and not self.loaded[ranked.candidate.id].is_stale

    def _updater(self, ranked: Ranked) -> Updater:
        loaded = self.loaded[ranked.candidate.id]
        return Updater(loaded, self.masks, self.with_history, ranked.score, ranked.signals)

    def _standing_items(self, packer: Packer, standing: Sequence[Ranked], kept: int) -> list[Item]:
        """It leaves `kept` items free, except for what may have changed a line that it shows."""
        items: list[Item] = []
        for ranked in standing:
            memory = self.loaded[ranked.candidate.id].memory
            if packer.free_items <= kept or packer.has_shown(memory, ranked.statements[0]):
                continue
            entry, newer = self._updater(ranked).standing_entries(ranked.statements)
            extent = Extent.GROUP if memory.pinned else Extent.SENTENCE
            items += (added := packer.add(entry, packer.free_items - kept, extent) if entry else [])
            if not entry:
                packer.refused[memory.id] = Outcome.SUPERSEDED
            for each in newer if added or not entry else ():
                items += packer.add(each, packer.free_items - (min(kept, 1) if added else kept))
        return items

    def _match_items(
        self, packer: Packer, matches: Sequence[Ranked], outdated: list[Entry]
    ) -> list[Item]:
        """The best line each time. What a line leaves of its memory competes for another."""
        items: list[Item] = []
        order, least = count(), min((each.score for each in matches), default=0)
        queue = [(-_worth(each), next(order), each) for each in matches]
        heapq.heapify(queue)
        while queue and packer.free_items:
            ranked = heapq.heappop(queue)[2]
            waiting = [each for *_, each in heapq.nsmallest(packer.free_items - 1, queue)]
            is_last_free = len(waiting) < packer.free_items - 1
            lead = math.inf if is_last_free or not waiting else ranked.score - waiting[-1].score
            is_best = ranked.score >= matches[0].score - NEARLY_BEST
            items += self._line_items(packer, ranked, self._extent(ranked, lead, is_best), outdated)
            memory, best = self.loaded[ranked.candidate.id].memory, ranked.statements[0]
            rest = ranked.only(
                s is not best and not packer.has_shown(memory, s) for s in ranked.statements
            )
            if rest and packer.has_shown(memory, best):
                rest = rest.adjusted("echo", -SECOND_LINE_PENALTY)
            if rest and rest.score >= min(least, matches[0].score - SECOND_LINE_MARGIN):
                heapq.heappush(queue, (-_worth(rest), next(order), rest))
        return items

    def _extent(self, ranked: Ranked, lead: float, is_best: bool) -> Extent:
        """Each answer of a list gets a short line, so that there is room for the others."""
        if is_best and any(each.cues & Cue.FINDING for each in ranked.statements):
            return Extent.REPORT
        if lead < (LEAD_FOR_TURN if self.shortlist.is_list else LEAD_FOR_SENTENCE):
            return Extent.CLAUSE
        if lead < LEAD_FOR_TURN:
            return Extent.SENTENCE
        return Extent.GROUP if is_best else Extent.TURN

    def _line_items(
        self, packer: Packer, ranked: Ranked, extent: Extent, outdated: list[Entry]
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
        for change in changes:
            if newer := updater.replacement(change, Reason.REPLACEMENT):
                # With room for only one of the two, the one that is likelier to hold has it.
                keeps_room = (
                    ranked.is_hard_limit or change.chance < MIN_CHANCE_LIKELY or bool(items)
                )
                items += packer.add(newer, packer.free_items - keeps_room, extent)
        if not entry or (any(e.certain and e.is_guess for e in changes) and not self.with_history):
            packer.refused[memory.id] = Outcome.SUPERSEDED
            outdated += [entry] if entry else []
            return items
        if changes and not packer.free_items:
            packer.refused[memory.id] = Outcome.NO_ROOM
        return items + packer.add(entry, packer.free_items, extent)


def _worth(ranked: Ranked) -> float:
    """A line that takes several items must be likelier than the lines that it would displace."""
    start, end = sentence_or_unit(ranked.statements[0])
    items = math.ceil((end - start) / Budget.max_item_chars)
    return ranked.score - LENGTH_PENALTY * math.log(items)
