"""Labelled questions with the signals of their candidates, taken from a loaded database."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np

from benchmarks import stores
from benchmarks.locomo import Answer, Conversation, Question, answer_words_in_block
from graphsvc.bootstrap import open_service
from graphsvc.language.models.reranker import Reranker
from graphsvc.memory.context.clause_scoring import ClauseScorer
from graphsvc.memory.context.excerpt import Excerpter
from graphsvc.memory.inputs import Budget, Filter
from graphsvc.memory.records import Memory, NewMemory
from graphsvc.memory.retrieval.candidates import SearchRequest
from graphsvc.memory.retrieval.ranking import Ranking
from graphsvc.memory.retrieval.retriever import RERANKED
from graphsvc.memory.retrieval.signals import Values
from graphsvc.memory.scope import Scope
from graphsvc.service import Service
from graphsvc.settings import Settings

FOLDS = 2
# Reading two dozen candidates with the cross-encoder is slow, and one weight needs few examples.
RERANK_EVERY = 3


@dataclass(frozen=True)
class Example:
    """`labels` gives each candidate's share of the question's evidence.

    `setting` is "chat", "store" (short memories alone) or "mixed" (the same beside a chat).
    `clauses` has, for each evidence turn, its clauses' signals and their shares of the answer.
    """

    fold: int
    setting: str
    on_topic: bool
    personal: bool
    signals: dict[str, Values]
    relevance: Values
    labels: Values
    logits: Values | None = None
    clauses: Sequence[tuple[list[dict[str, float]], Values]] = ()


def fold_of(index: int) -> int:
    return index % FOLDS


async def collect(settings: Settings, conversations: Sequence[Conversation]) -> list[Example]:
    """The conversations must be loaded. The stores are added here, and forgotten again."""
    others = stores.read()
    examples = []
    evidence: dict[Question, set[str]] = {}
    reranker = Reranker(settings)
    async with open_service(settings, join=True) as service:
        for index, conversation in enumerate(conversations):
            fold, scope = fold_of(index), Scope(conversation.user)
            page = await service.memories.memories(scope, Filter(kinds=["turn"]), 1000, None)
            turns = {memory.id: memory for memory in page.nodes}
            for number, question in enumerate(conversation.questions):
                ranking = await _rank(service, scope, question.text)
                wanted = {id for id, turn in turns.items() if turn.external_id in question.evidence}
                evidence[question] = wanted
                logits = None if number % RERANK_EVERY else await _logits(reranker, ranking, turns)
                clauses = [_clauses(question, turns[id], ranking) for id in sorted(wanted)]
                example = _example(fold, "chat", ranking, wanted)
                examples.append(replace(example, logits=logits, clauses=clauses))
            for text in others.off_topic[fold::FOLDS]:
                examples.append(_example(fold, "chat", await _rank(service, scope, text), set()))

        for index, (name, pairs) in enumerate(others.stores.items()):
            fold = fold_of(index)
            # Under an agent id, a store stands beside its host's chat without joining it.
            host = conversations[index % len(conversations)]
            for setting, user in (("store", "no-chat"), ("mixed", host.user)):
                scope = Scope(user, f"store-{name}")
                stored = await service.writer.remember(scope, [NewMemory(text=t) for t, _ in pairs])
                asked = [
                    (text, {memory.id}) for memory, (_, text) in zip(stored, pairs, strict=True)
                ]
                if setting == "store":
                    asked += [(text, set()) for text in others.off_topic[fold::FOLDS]]
                else:
                    # As many about the chat, or the fit would learn that a note always wins.
                    asked += [(q.text, evidence[q]) for q in host.questions[: len(pairs)]]
                for text, wanted in asked:
                    examples.append(
                        _example(fold, setting, await _rank(service, scope, text), wanted)
                    )
            await service.erasure.forget(None, Scope(agent_id=f"store-{name}"))
    reranker.close()
    return examples


async def _rank(service: Service, scope: Scope, text: str) -> Ranking:
    ranking = await service.retriever.rank(SearchRequest(scope, text, datetime.now(UTC), Filter()))
    if ranking is None:
        raise RuntimeError(f"{scope} holds no memories.")
    return ranking


async def _logits(reranker: Reranker, ranking: Ranking, turns: dict[str, Memory]) -> Values:
    """The cross-encoder's score for the best candidates, and NaN for the rest."""
    best = [each.candidate.id for each in ranking.best(RERANKED) if each.candidate.id in turns]
    scores = await reranker.scores(ranking.pool.question.text, [turns[id].passage for id in best])
    by_id = dict(zip(best, scores, strict=True))
    return np.array([by_id.get(each.id, np.nan) for each in ranking.pool.candidates])


def _clauses(
    question: Question, turn: Memory, ranking: Ranking
) -> tuple[list[dict[str, float]], Values]:
    scorer = ClauseScorer.of(ranking)
    excerpter = Excerpter(turn.text, scorer, turn.local_time.date(), chat=True)
    parts = excerpter.parts(Budget.max_item_chars)
    # The label's date is shown whichever clause is.
    label = turn.local_time.date().isoformat()
    texts = ["", *(excerpter.with_notes(*span) for span, _ in parts)]
    shares = [
        answer_words_in_block(question, Answer(f"{label} {text}", [], 0)) or 0 for text in texts
    ]
    return scorer.signals([part for _, part in parts]), np.array(shares[1:]) - shares[0]


def _example(fold: int, setting: str, ranking: Ranking, wanted: set[str]) -> Example:
    found = np.array([each.id in wanted for each in ranking.pool.candidates])
    measures, labels = ranking.measures, found / max(len(wanted), 1)
    return Example(
        fold,
        setting,
        bool(wanted),
        ranking.pool.question.personal,
        measures.signals,
        measures.relevance,
        labels,
    )
