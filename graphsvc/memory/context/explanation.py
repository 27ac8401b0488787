"""Says why a memory is, or is not, in the block for a message, by making that very block."""

from dataclasses import dataclass, replace

import numpy as np

from graphsvc.language.statements.standing import IN_EVERY_BLOCK
from graphsvc.language.statements.statement import NEVER_A_LINE
from graphsvc.language.text.segments import overlaps
from graphsvc.memory.context.block import Block, Outcome, Reason
from graphsvc.memory.context.known import Known
from graphsvc.memory.context.recall import SPARE, Recall
from graphsvc.memory.context.relevance import RelevanceFilter, showable
from graphsvc.memory.hashes import fingerprint
from graphsvc.memory.inputs import NOTHING_HELD, Budget, Held
from graphsvc.memory.records import Memory
from graphsvc.memory.retrieval.ranking import Ranked, Ranking
from graphsvc.memory.retrieval.request import SearchRequest
from graphsvc.shared.limits import check_id, check_text
from graphsvc.store.database import Database
from graphsvc.store.read_retry import retry_torn_reads

_WHY_SHOWN = {
    Reason.STANDING: "It is a pin, an instruction or a limit, so it is in every block.",
    Reason.MATCH: "It bears on the message.",
    Reason.REPLACEMENT: "It may change an earlier statement that was chosen for the block.",
}
_WHY_NOT = {
    Outcome.BELOW_FLOOR: "It does not bear on the message enough to earn a line.",
    Outcome.OUTRANKED: "It bears on the message, but better matches took all the items.",
    Outcome.REPEATS: "It says what another line of the block already does.",
    Outcome.NO_ROOM: "The budget has too few characters or items left to show it faithfully.",
    Outcome.SUPERSEDED: "What it says of this has been replaced by a later statement.",
}


@dataclass(frozen=True)
class Explanation:
    """`rank` is its place among the candidates, from 1."""

    outcome: Outcome
    detail: str
    rank: int | None = None
    score: float | None = None
    signals: dict[str, float] | None = None


@dataclass(frozen=True)
class Explainer:
    database: Database
    recall: Recall

    @retry_torn_reads
    async def explain(
        self, request: SearchRequest, budget: Budget, id: str, held: Held = NOTHING_HELD
    ) -> Explanation | None:
        """None if there is no such memory, or the key cannot read it."""
        check_id(id, "memoryId")
        check_text(request.text, "query")
        rows = await self.database.read("read.with_sources", id=id, keyScope=request.key_scope.ids)
        if not rows:
            return None
        memory, sources = Memory.of(rows[0]["memory"]), rows[0]["sources"]
        if memory.scope.key not in request.key_scope.visible_keys(request.scope):
            ids = ", ".join(f"{name} {id!r}" for name, id in memory.scope.named.items())
            return Explanation(
                Outcome.OUT_OF_SCOPE, f"It has {ids}, which this scope does not see."
            )
        if memory.expires_at and memory.expires_at <= request.now:
            return Explanation(Outcome.EXPIRED, f"It expired at {memory.expires_at.isoformat()}.")

        block, ranking = await self.recall.ranked_block(request, budget, held)
        rank, ranked = _place(ranking, [id, *sources]) if ranking else (None, None)
        explanation = _of_block(memory, sources, block) or _of_held(memory, sources, block, held)
        if not explanation and block.items and not ranking:
            explanation = await self._of_profile(request, memory, block)
        elif not explanation and ranked:
            explanation = await self._of_candidate(request, budget, ranked, block)
        explanation = explanation or _not_found(request, memory)
        if ranked and explanation.score is None:
            explanation = replace(explanation, score=ranked.score, signals=ranked.signals)
        return replace(explanation, rank=rank)

    async def _of_profile(
        self, request: SearchRequest, memory: Memory, block: Block
    ) -> Explanation:
        if memory.id in (await self.recall.profiles.reader.profile(request)).read:
            outcome = block.refused.get(memory.id, Outcome.OUTRANKED)
            return Explanation(
                outcome, "The message asks for the profile, and other entries came first."
            )
        detail = "The message asks for the profile, and this memory has no lasting statement."
        return Explanation(Outcome.NOT_A_CANDIDATE, detail)

    async def _of_candidate(
        self, request: SearchRequest, budget: Budget, ranked: Ranked, block: Block
    ) -> Explanation:
        ranking, id = ranked.ranking, ranked.candidate.id
        loaded = (await self.recall.retriever.load(request, [id])).get(id)
        if loaded and loaded.is_stale:
            return Explanation(
                Outcome.SUPERSEDED, "It summarises something that has since changed."
            )
        if outcome := block.refused.get(id):
            return Explanation(outcome, _WHY_NOT[outcome])
        if loaded and overlaps(ranked.statements[0].span, loaded.outdated):
            return Explanation(Outcome.SUPERSEDED, _WHY_NOT[Outcome.SUPERSEDED])
        rows = ranking.rows[list(ranked.indexes)]
        if ranked.candidate.pinned or np.isin(rows["standing"], IN_EVERY_BLOCK).any():
            detail = "It is meant for every block, but other lines took all the items."
            return Explanation(Outcome.OUTRANKED, detail)
        if (rows["cues"] & NEVER_A_LINE.value).all():
            detail = "It is only a pleasantry or a question, which is never a line."
            return Explanation(Outcome.BELOW_FLOOR, detail)
        if not showable(rows, budget.longest_line).any():
            return Explanation(Outcome.NO_ROOM, "It must be shown whole, and no line is that long.")
        outcome = _by_relevance(ranked, budget)
        return Explanation(outcome, _WHY_NOT[outcome])


def _place(ranking: Ranking, ids: list[str]) -> tuple[int | None, Ranked | None]:
    """A fact is ranked as the turn that it was read from."""
    places = (
        (at, each) for at, each in enumerate(ranking.in_order(), 1) if each.candidate.id in ids
    )
    return next(places, (None, None))


def _of_block(memory: Memory, sources: list[str], block: Block) -> Explanation | None:
    for item in block.items:
        if item.memory.id == memory.id:
            detail = _WHY_SHOWN[item.reason]
            return Explanation(Outcome.SHOWN, detail, None, item.score, dict(item.signals))
    if memory.superseded_at:
        return Explanation(Outcome.SUPERSEDED, "A later memory has taken its place.")
    for item in block.items:
        if item.memory.id in sources:
            return Explanation(Outcome.REPEATS, "The turn that it was read from is shown instead.")
        if fingerprint(item.memory.text) == fingerprint(memory.text):
            return Explanation(
                Outcome.REPEATS, f"{item.memory.id} is shown, and has the same words."
            )
    return None


def _of_held(memory: Memory, sources: list[str], block: Block, held: Held) -> Explanation | None:
    in_profile = {item.memory.id for item in block.profile.items}
    if memory.id in in_profile:
        return Explanation(Outcome.SHOWN, "It is in the profile block, so the block leaves it out.")
    if in_profile.intersection(sources):
        return Explanation(Outcome.REPEATS, "The profile block has the turn that it was read from.")
    if Known.of(held.known).spans_of(memory):
        return Explanation(Outcome.REPEATS, "The caller has it already, by a key in `known`.")
    return None


def _by_relevance(ranked: Ranked, budget: Budget) -> Outcome:
    """One that is past the block's shortlist is judged as a longer shortlist would judge it."""
    relevance, count = RelevanceFilter(ranked.ranking), len(ranked.ranking.pool.candidates)
    for size in (budget.max_items + SPARE, count):
        for each, outcome in relevance.verdicts(size, budget.longest_line):
            if each.candidate.fingerprint == ranked.candidate.fingerprint:
                return outcome or Outcome.OUTRANKED
    return Outcome.BELOW_FLOOR


def _not_found(request: SearchRequest, memory: Memory) -> Explanation:
    is_message = fingerprint(memory.text) == fingerprint(request.text)
    if is_message and memory.thread_key == request.scope.thread_key:
        return Explanation(Outcome.REPEATS, "It is the message itself.")
    detail = "Neither its words nor its meaning put it among the candidates for this message."
    return Explanation(Outcome.NOT_A_CANDIDATE, detail)
