"""Decides which of the ranked memories bear on the message enough to get a line."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graphsvc.language.reader.labels import Flag
from graphsvc.language.statements.statement import NEVER_A_LINE, Cue
from graphsvc.memory.context.block import Outcome
from graphsvc.memory.retrieval.ranking import Ranked, Ranking
from graphsvc.memory.retrieval.signals import EMPTY_TERMS
from graphsvc.memory.statement_table import hashes_of

# For a question about what was said, an empty block is a worse mistake than a needless line.
RECALL_LENIENCY = 2.5
# A line may score this far below the floor, once the block as a whole has passed it.
BELOW_FLOOR = 2.5
# A line with a smaller penalty only shares some words with a better one.
REPEAT_PENALTY = 1.0
# From this value of `hop`, a memory shares a rare name with one of the best matches.
MIN_HOP = 0.7

_EMPTY_HASHES = frozenset(hashes_of(EMPTY_TERMS).tolist())


@dataclass(frozen=True)
class RelevanceFilter:
    ranking: Ranking

    def matches(self, count: int, max_chars: int) -> list[Ranked]:
        """The best that bear on the message, with near-duplicates penalised. There may be none."""
        return [each for each, outcome in self.verdicts(count, max_chars) if not outcome]

    def verdicts(self, count: int, max_chars: int) -> list[tuple[Ranked, Outcome | None]]:
        """The best few, each with the reason why it is no match, if it is none."""
        ranking = self.ranking
        can_be_shown = showable(ranking.rows, max_chars)
        if ranking.pool.is_small_talk or not can_be_shown.any():
            return []
        floor = ranking.floor - RECALL_LENIENCY * ranking.pool.chance(Flag.RECALL)
        if np.logaddexp.reduce(ranking.scores[can_be_shown]) < floor:
            return []
        best = ranking.best(count + count // 2, can_be_shown)
        least = max(floor - BELOW_FLOOR, best[0].score - ranking.weights.margin)
        earned = [best[0], *(e for e in best[1:] if e.score >= least or self._is_hop(e))]
        found: list[tuple[Ranked, Outcome | None]] = [
            (each, Outcome.BELOW_FLOOR) for each in best if each not in earned
        ]
        for each in self._varied(earned, count):
            repeats = each.score < least and each.adjustments["echo"] <= -REPEAT_PENALTY
            found.append((each, Outcome.REPEATS if repeats else None))
        return found

    def _is_hop(self, ranked: Ranked) -> bool:
        """If the message gives only a role, all that was said under that name may be wanted."""
        tie = self.ranking.measures.signals["hop"][ranked.indexes[0]]
        return self.ranking.pool.gives_role and bool(tie >= MIN_HOP)

    def _varied(self, ranked: list[Ranked], count: int) -> list[Ranked]:
        """Choose one at a time, and penalise the rest by their overlap with each choice."""
        asked = set(hashes_of(self.ranking.pool.question.terms).tolist())
        said = [self._terms(each.indexes[0]) - _EMPTY_HASHES for each in ranked]
        echoes, weight = dict.fromkeys(range(len(ranked)), 0.0), self.ranking.weights.echo
        chosen: list[Ranked] = []
        while echoes and len(chosen) < count:
            best = max(echoes, key=lambda index: ranked[index].score - echoes[index])
            chosen.append(ranked[best].adjusted("echo", -echoes.pop(best)))
            for index, echo in echoes.items():
                # All matches share the message's words, but one that the choice lacks is news.
                own = said[index] - (asked & said[best])
                if shared := len(own & said[best]):
                    # The high power spares a line that differs only in a value.
                    echoes[index] = echo + weight * (shared / len(own)) ** 6
        return chosen

    def _terms(self, index: int) -> set[int]:
        match = self.ranking.measures.match
        start = match.statements.term_start[index]
        return set(match.hashes[start : start + self.ranking.rows["terms"][index]].tolist())


def showable(rows: NDArray[np.void], max_chars: int) -> NDArray[np.bool_]:
    """Which statements can be a line, in a block with room for that many characters."""
    # Rendering drops indentation and marks, so a somewhat longer source may still fit.
    is_too_long = rows["unit"][:, 1] - rows["unit"][:, 0] > 1.5 * max_chars
    is_whole = (rows["cues"] & Cue.INDIVISIBLE.value) > 0
    return np.asarray(((rows["cues"] & NEVER_A_LINE.value) == 0) & ~(is_too_long & is_whole))
