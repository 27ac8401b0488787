"""Fits the ranking weights, and rewrites the file that ships.

uv run --group bench python -m benchmarks.fit PATH/TO/locomo10.json
"""

import asyncio
import tempfile
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
import typer
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks import harness, locomo
from benchmarks.examples import FOLDS, Example, collect
from graphsvc.memory.retrieval.ranking import WEIGHTS_FILE, Weights
from graphsvc.memory.retrieval.signals import Values

TOP = 6
# How many needless blocks it is worth to save one good one, as rates.
LOSS_COST = {"chat": 15, "store": 3, "mixed": 2}
# The share of the evidence that the margin behind the best hit may cost.
MARGIN_LOSS = 0.001


def fit(examples: Sequence[Example], without: str | None = None) -> Weights:
    """Maximise the likelihood of the evidence under a softmax over each question's candidates."""
    usual = Weights.load()
    names = [name for name in examples[0].signals if name not in usual.priors and name != without]
    answered = [each for each in examples if each.labels.any()]
    features = [np.array([each.signals[name] for name in names]).T for each in answered]
    offsets = [_sum(each, usual.priors) for each in answered]
    fitted = _softmax_fit(features, offsets, [each.labels for each in answered])
    weights = usual.model_copy(update={"fitted": dict(zip(names, fitted, strict=True))})
    if without is None:
        weights.floor, weights.floor_impersonal, turns, standalone = _floor(
            # A block that would have missed its evidence is no loss.
            [each for each in examples if not each.on_topic or evidence_in_top(each, weights)]
        )
        weights.floor_growth = {"turns": turns, "standalone": standalone}
        weights.margin = _margin(answered, weights)
        weights.clause = _clause_weights(examples)
        weights.rerank = _rerank_weight(answered, weights)
    return weights


def held_out(examples: Sequence[Example], without: str | None = None) -> list[Weights]:
    """For each fold, weights fitted on the others."""
    return [fit([e for e in examples if e.fold != fold], without) for fold in range(FOLDS)]


def scores(example: Example, weights: Weights) -> Values:
    return _sum(example, weights.fitted | weights.priors)


def gets_block(example: Example, weights: Weights) -> bool:
    return bool(
        weights.relevant(example.relevance, example.signals["standalone"], example.personal).any()
    )


def evidence_in_top(example: Example, weights: Weights, top: int = TOP) -> float:
    return float(example.labels[np.argsort(-scores(example, weights))[:top]].sum())


def _sum(example: Example, weights: dict[str, float]) -> Values:
    return np.asarray(sum(weight * example.signals[name] for name, weight in weights.items()))


def _softmax_fit(
    features: list[Values], offsets: list[Values], labels: list[Values]
) -> list[float]:
    sizes = [len(each) for each in labels]
    starts, owner = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)
    x, offset, y = np.vstack(features), np.concatenate(offsets), np.concatenate(labels)
    mass = np.add.reduceat(y, starts)[owner]

    def loss(weights: Values) -> tuple[float, Values]:
        score = x @ weights + offset
        score -= np.maximum.reduceat(score, starts)[owner]
        log_chance = score - np.log(np.add.reduceat(np.exp(score), starts))[owner]
        penalty = 0.25 * weights
        return float(penalty @ weights - y @ log_chance), 2 * penalty + (
            mass * np.exp(log_chance) - y
        ) @ x

    # Every signal is made so that more is better, and a negative weight would only fit noise.
    count = x.shape[1]
    found = minimize(loss, np.ones(count), jac=True, method="L-BFGS-B", bounds=[(0, None)] * count)
    return [round(float(weight), 2) for weight in found.x]


def _floor(examples: Sequence[Example]) -> tuple[float, ...]:
    """The floor, its rise for an impersonal question, and its growth among each sort of memory."""
    groups = []
    for setting, on_topic in {(each.setting, each.on_topic) for each in examples}:
        group = [each for each in examples if (each.setting, each.on_topic) == (setting, on_topic)]
        best, size = np.array([_best_of_each_sort(each) for each in group]).transpose(2, 0, 1)
        impersonal = np.array([not each.personal for each in group])
        groups.append((setting, on_topic, best, np.log(np.maximum(size, 1)), impersonal))

    def cost(line: tuple[float, ...]) -> float:
        total = 0.0
        for setting, on_topic, best, size, impersonal in groups:
            above = (best - line[2:] * size).max(axis=1) - line[0] - line[1] * impersonal
            # A soft step, so that the line does not hug single examples.
            shown = np.mean(expit(above / 0.08))
            total += LOSS_COST[setting] * (1 - shown) if on_topic else shown
        return total

    levels, growths = [step / 20 for step in range(14)], [step / 100 for step in range(0, 22, 3)]
    return min(product(levels, levels, growths, growths), key=cost)


def _best_of_each_sort(example: Example) -> list[tuple[float, int]]:
    """The highest relevance, and the count, of its turns and of its standalone memories."""
    sorts = (example.relevance[example.signals["standalone"] == flag] for flag in (0, 1))
    return [(each.max(initial=-100), len(each)) for each in sorts]


def _margin(examples: Sequence[Example], weights: Weights) -> float:
    gaps, shares = [], []
    for example in examples:
        score = scores(example, weights)
        top = np.argsort(-score)[:TOP]
        gaps.append(score.max() - score[top])
        shares.append(example.labels[top])
    gap, share = np.concatenate(gaps), np.concatenate(shares)
    allowed = MARGIN_LOSS * len(examples)
    return next(step / 2 for step in range(2, 200) if share[gap > step / 2].sum() <= allowed)


def _clause_weights(examples: Sequence[Example]) -> dict[str, float]:
    turns = [turn for each in examples for turn in each.clauses if turn[1].any()]
    features = [np.array([list(clause.values()) for clause in signals]) for signals, _ in turns]
    labels = [shares for _, shares in turns]
    fitted = _softmax_fit(features, [np.zeros(len(each)) for each in labels], labels)
    return dict(zip(turns[0][0][0], fitted, strict=True))


def _rerank_weight(examples: Sequence[Example], weights: Weights) -> float:
    """The cross-encoder's weight beside the score, when both are free to scale."""
    features, labels = [], []
    for example in examples:
        if example.logits is not None:
            read = ~np.isnan(example.logits)
            features.append(np.array([scores(example, weights), example.logits]).T[read])
            labels.append(example.labels[read])
    own, added = _softmax_fit(features, [np.zeros(len(each)) for each in labels], labels)
    return round(added / own, 2)


def main(data: Path) -> None:
    conversations = locomo.read(data)
    with tempfile.TemporaryDirectory() as folder, harness.database(Path(folder)) as settings:
        with harness.service(settings) as client:
            client.load(conversations)
        weights = fit(asyncio.run(collect(settings, conversations)))
    WEIGHTS_FILE.write_text(weights.model_dump_json(indent=2) + "\n")
    print(WEIGHTS_FILE.read_text())


if __name__ == "__main__":
    typer.run(main)
