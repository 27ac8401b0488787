"""Decides which of the ranked memories bear on the message enough to get a line."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from propcache import cached_property

from graphsvc.language.statements.statement import NEVER_A_LINE, Cue
from graphsvc.memory.context.block import Outcome
from graphsvc.memory.retrieval.question import Intent
from graphsvc.memory.retrieval.ranking import Ranked, Ranking
from graphsvc.memory.retrieval.signals import EMPTY_TERMS
from graphsvc.memory.statement_table import hashes_of

# A line may score this far below the floor, once the block as a whole has passed it.
BELOW_FLOOR = 3.0
# One that is further behind the best than this must be related to the message in its own right.
CLOSE_TO_BEST = 2.0
MIN_RELATEDNESS = 0.6
# Any taste scores well for any request. One with neither the message's words nor its topic gets
# less of a margin, and must be more related if the message's topic is plain.
STANDING_MARGIN_CUT = 3.0
OTHER_TOPIC_RELATEDNESS = 1.3
SURE_TOPIC = 0.5
# From this value of `corrects`, the turn that it corrects is likely to be shown.
CORRECTS_A_MATCH = 0.8
# A message with several answers gets this much more margin.
LIST_MARGIN = 2.5
# A memory with all of the message's terms passes the floor, if no more than this many have them.
MAX_EXACT = 2
# A line with a smaller penalty only shares some words with a better one.
REPEAT_PENALTY = 1.0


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
        if Intent.SMALL_TALK in ranking.pool.question.intent or not can_be_shown.any():
            return []
        asked_for = ranking.scores[can_be_shown & self._is_asked_for()]
        floor = min(ranking.floor, asked_for.max()) if len(asked_for) else ranking.floor
        if np.logaddexp.reduce(ranking.scores[can_be_shown]) < floor:
            return []
        best = ranking.best(count + count // 2, can_be_shown)
        least = max(floor - BELOW_FLOOR, best[0].score - self._margin)
        earned = [each for each in best if self._earns_its_place(each, best[0].score, least)]
        found: list[tuple[Ranked, Outcome | None]] = [
            (each, Outcome.BELOW_FLOOR) for each in best if each not in earned
        ]
        for each in self._varied(earned, count):
            repeats = each.score < least and each.adjustments["echo"] <= -REPEAT_PENALTY
            found.append((each, Outcome.REPEATS if repeats else None))
        return found

    @cached_property
    def _few_are_exact(self) -> bool:
        is_exact = self.ranking.measures.signals["exact"] == 1
        return len(set(self.ranking.owner[is_exact].tolist())) <= MAX_EXACT

    @cached_property
    def _margin(self) -> float:
        intent = self.ranking.pool.question.intent
        wants_list = Intent.WANTS_ALL in intent and Intent.WANTS_ADVICE not in intent
        return self.ranking.weights.margin + LIST_MARGIN * wants_list

    def _is_asked_for(self) -> NDArray[np.bool_]:
        """The statements that pass the floor whatever their score."""
        measures = self.ranking.measures
        # "What did we discuss yesterday?" is similar to nothing that was said, and has an answer.
        names_day = any(period.unit != "year" for period in self.ranking.pool.question.periods)
        on_the_day = (measures.signals["date"] == 1) & names_day
        # "Tell me about Sabo" reads like general knowledge, unless a memory names Sabo.
        is_exact = measures.signals["exact"] == 1
        is_meant = (measures.signals["standalone"] == 1) | (measures.match.topics.chat < 0.2)
        return np.asarray(on_the_day | (is_exact & is_meant & self._few_are_exact))

    def _earns_its_place(self, ranked: Ranked, best_score: float, least: float) -> bool:
        """The next best can be about something else altogether, above all if it is a taste."""
        measures, at = self.ranking.measures, ranked.indexes[0]
        signals = measures.signals
        if signals["exact"][at] and (signals["standalone"][at] or self._few_are_exact):
            return True
        # What has been corrected would mislead without its correction.
        if signals["corrects"][at] >= CORRECTS_A_MATCH:
            return True
        meaning = max(signals["statement"][at], signals["semantic"][at])
        others = sum(signals[name][at] for name in ("nearby", "topic", "date"))
        behind = best_score - ranked.score
        support = min(max(2 * signals["keywords"][at], signals["topic"][at] / SURE_TOPIC), 1)
        doubt = signals["standing"][at] * (1 - support)
        margin = self._margin - STANDING_MARGIN_CUT * doubt
        needed = MIN_RELATEDNESS * (behind > CLOSE_TO_BEST)
        needed = max(needed, OTHER_TOPIC_RELATEDNESS * doubt * measures.match.topics.sureness)
        is_near = behind <= margin and ranked.score >= least
        return not behind or bool(is_near and meaning + others >= needed)

    def _varied(self, ranked: list[Ranked], count: int) -> list[Ranked]:
        """Choose one at a time, and penalise the rest by their overlap with each choice."""
        asked = set(hashes_of([*self.ranking.pool.question.terms, *EMPTY_TERMS]).tolist())
        news = [self._terms(each.indexes[0]) - asked for each in ranked]
        echoes, weight = dict.fromkeys(range(len(ranked)), 0.0), self.ranking.weights.echo
        chosen: list[Ranked] = []
        while echoes and len(chosen) < count:
            best = max(echoes, key=lambda index: ranked[index].score - echoes[index])
            chosen.append(ranked[best].adjusted("echo", -echoes.pop(best)))
            for index, echo in echoes.items():
                if shared := len(news[index] & news[best]):
                    # The high power spares a line that differs only in a value.
                    echoes[index] = echo + weight * (shared / len(news[index])) ** 6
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
