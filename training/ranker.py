"""Fits the ranking network and its floor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from numpy.typing import NDArray

from benchmarks.quality.cases import Case, plain
from benchmarks.support.chats import Answer, answer_words_in_block
from graphsvc.language.text.segments import Span
from graphsvc.memory.context.relevance import showable
from graphsvc.memory.inputs import Budget
from graphsvc.memory.retrieval.network import MIN_GATE, Matrix, Network
from graphsvc.memory.retrieval.ranking import settings_floor
from graphsvc.memory.retrieval.signals import Measures, measure
from graphsvc.memory.retrieval.weights import Weights
from graphsvc.memory.statement_table import statement_of
from training.examples import FOLDS, NEVER_FITTED, Example

MEMBERS = 4
HIDDEN = 48
EPOCHS = 24
BATCH = 32
LEARNING_RATE = 0.006
WEIGHT_DECAY = 0.3
DROPOUT = 0.2
# Of a message's statements, the fit sees the likeliest, and a sample that stands for the rest.
LIKELIEST = 128
SAMPLED = 48
MAX_TARGETS = 8
# What a statement of an evidence turn counts if it has none of the answer's words.
WITHOUT_ANSWER_WORDS = 0.03
# So that the largest set does not decide all. Our stores have the only code and follow-ups.
SOURCE_WEIGHTS = {
    "BEAM": 8.0,
    "PrefEval": 2.0,
    "LoCoMo": 1.5,
    "Our stores": 5.0,
    "Marked stores": 2.0,
    "Short notes": 2.0,
    "Records": 1.0,
}
PUBLIC_SETS = "BEAM", "PrefEval", "LoCoMo"
NEW_USER_SHARE = 0.4
OFF_TOPIC_WEIGHT = 1.0
# No signal can find some of the evidence, and this bounds the pull of those examples.
NOISE = 0.003
# The gate of a network that has learned nothing is 1.
_NEUTRAL_GATE = float(np.log(np.expm1(1 - MIN_GATE)))
_ROOM = Budget.max_items * Budget.max_item_chars

DataFolder = Annotated[
    Path,
    typer.Argument(exists=True, file_okay=False, help="With the three sets and requests.txt."),
]
OutFolder = Annotated[Path, typer.Option(help="For the cache and the report.")]
OUT = Path("benchmarks/out")


@dataclass(frozen=True)
class TrainingSet:
    """By message, and then by statement, with padding.

    `targets` has a row for each piece of evidence, with how well each statement shows it. Its last
    column is for "nothing bears on the message".
    """

    input_names: list[str]
    folds: NDArray[np.int64]
    inputs: Matrix
    signals: Matrix
    offsets: Matrix
    message: Matrix
    floor: Matrix
    targets: Matrix
    target_weights: Matrix

    @classmethod
    def of(
        cls, examples: Sequence[Example], weights: Weights, *, public_sets: bool
    ) -> "TrainingSet":
        rows, names, random = [], [], np.random.default_rng(0)
        for each in examples:
            is_ranked = not (each.pool.is_small_talk or each.profile)
            is_used = each.fold != NEVER_FITTED and (public_sets or each.source not in PUBLIC_SETS)
            if is_used and is_ranked and each.pool.candidates:
                measures = measure(each.pool)
                names = measures.input_names
                rows += _row(each, measures, weights, random)
                if isinstance(each.label, Case) and random.random() < NEW_USER_SHARE:
                    small = _as_new_user(each, measures, random)
                    rows += _row(small, measure(small.pool), weights, random)
        return cls(names, *(np.array(column) for column in zip(*rows, strict=True)))


def fit(training: TrainingSet, weights: Weights, without_fold: int | None = None) -> Network:
    """The mean of several networks, as one wide one. It varies less with the seed."""
    hidden, output, floor = zip(
        *(_fit_one(training, without_fold, seed) for seed in range(MEMBERS)), strict=True
    )
    bias = np.sum([each[-1] for each in output], axis=0)
    mean_output = np.vstack([*(each[:-1] for each in output), bias]) / MEMBERS
    names = np.array(training.input_names), np.array(_gated(weights))
    return Network(*names, np.hstack(hidden), mean_output, np.mean(floor, axis=0))


def _fit_one(
    training: TrainingSet, without_fold: int | None, seed: int
) -> tuple[Matrix, Matrix, Matrix]:
    """Maximises the likelihood of the evidence, under a softmax over statements and the floor."""
    torch.manual_seed(seed)
    kept = torch.tensor(np.flatnonzero(training.folds != without_fold))
    arrays = list(vars(training).values())[2:]
    inputs, signals, offsets, message, floor, targets, importance = map(torch.from_numpy, arrays)
    hidden = torch.nn.Linear(inputs.shape[2], HIDDEN)
    output = torch.nn.Linear(HIDDEN, signals.shape[2] + 1)
    nothing = torch.nn.Linear(message.shape[1], 1)
    for layer in (output, nothing):
        torch.nn.init.zeros_(layer.weight)
    torch.nn.init.constant_(output.bias, _NEUTRAL_GATE)
    torch.nn.init.constant_(nothing.bias, 6)
    groups = [
        {"params": [hidden.weight, output.weight], "weight_decay": WEIGHT_DECAY},
        {"params": [hidden.bias, output.bias, *nothing.parameters()], "weight_decay": 0},
    ]
    optimiser = torch.optim.AdamW(groups)
    steps = EPOCHS * -(-len(kept) // BATCH)
    rates = [LEARNING_RATE, 4 * LEARNING_RATE]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rates, total_steps=steps)
    for _ in range(EPOCHS):
        for batch in kept[torch.randperm(len(kept))].split(BATCH):
            # All statements of a message lose the same units, so that their scores still compare.
            mask = (torch.rand(len(batch), 1, HIDDEN) > DROPOUT) / (1 - DROPOUT)
            found = output(hidden(inputs[batch]).relu() * mask)
            gated = (MIN_GATE + torch.nn.functional.softplus(found[..., :-1])) * signals[batch]
            scores = gated.sum(2) + found[..., -1] + offsets[batch]
            chances = torch.cat([scores, nothing(message[batch]) + floor[batch]], 1).softmax(1)
            shown = (targets[batch] @ chances[..., None])[..., 0]
            loss = -(importance[batch] * (shown + NOISE).log()).sum() / BATCH
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()

    def matrix(layer: torch.nn.Linear) -> Matrix:
        return np.vstack([layer.weight.detach().numpy().T, layer.bias.detach().numpy()])

    return matrix(hidden), matrix(output), matrix(nothing)[:, 0]


def held_out(examples: Sequence[Example], out: Path, *, public_sets: bool) -> dict[int, Weights]:
    """For each fold, weights whose network was fitted on the others. Each is also a file."""
    usual = Weights.load()
    training = TrainingSet.of(examples, usual, public_sets=public_sets)
    found = {NEVER_FITTED: usual}
    for fold in range(FOLDS):
        fit(training, usual, fold).save(file := (out / f"network-{fold}.npz").resolve())
        found[fold] = Weights(**usual.model_dump() | {"network_file": file})
        (out / f"weights-{fold}.json").write_text(found[fold].model_dump_json(indent=2))
    return found


def _as_new_user(example: Example, measures: Measures, random: np.random.Generator) -> Example:
    """With only its evidence and a few other memories, as on someone's first day."""
    pool, owner = example.pool, measures.match.statements.owner
    evidence = {int(owner[each.argmax()]) for each in _targets(example, measures)}
    others = random.choice(len(pool.candidates), random.integers(0 if evidence else 1, 6)).tolist()
    kept = sorted({*evidence, *others})
    candidates, facts = [pool.candidates[at] for at in kept], pool.fact_closeness[kept]
    return replace(example, pool=replace(pool, candidates=candidates, fact_closeness=facts))


def _gated(weights: Weights) -> list[str]:
    return [name for name in weights.fitted if name != "wording"]


def _row(
    example: Example, measures: Measures, weights: Weights, random: np.random.Generator
) -> list[tuple[object, ...]]:
    """One row of the training set, or none if no evidence is among the candidates."""
    targets = _targets(example, measures)
    is_empty = isinstance(example.label, Case) and example.label.empty
    if not (targets or is_empty):
        return []
    signals = np.array([weights.fitted[n] * measures.signals[n] for n in _gated(weights)]).T
    priors = (w * measures.signals[n] for n, w in weights.priors.items() if n in measures.signals)
    offsets = np.sum(list(priors), axis=0)

    promise = signals.sum(axis=1) + offsets + 100 * np.any([*targets, 0 * offsets], axis=0)
    order = np.argsort(-promise)
    order = order[showable(measures.match.statements.rows, _ROOM)[order]]
    rest = random.permutation(order[LIKELIEST:])
    offsets[rest] += np.log(max(len(rest) / SAMPLED, 1))
    chosen = np.concatenate([order[:LIKELIEST], rest[:SAMPLED]])

    def padded(values: NDArray[np.floating], fill: float = 0) -> Matrix:
        whole = np.full((LIKELIEST + SAMPLED, *values.shape[1:]), fill, np.float32)
        whole[: len(chosen)] = values[chosen]
        return whole

    wanted = np.zeros((MAX_TARGETS, LIKELIEST + SAMPLED + 1), np.float32)
    importance = np.zeros(MAX_TARGETS, np.float32)
    for at, target in enumerate(targets := targets[:MAX_TARGETS]):
        wanted[at, :-1], importance[at] = padded(target), 1 / len(targets)
    if is_empty:
        wanted[0, -1], importance[0] = 1, 1
    is_off_topic = isinstance(example.label, Case) and example.label.kind == "off-topic"
    importance *= OFF_TOPIC_WEIGHT if is_off_topic else SOURCE_WEIGHTS[example.source]
    floor = np.array([settings_floor(example.pool, weights)], np.float32)
    by_statement = padded(measures.inputs), padded(signals), padded(offsets, -1e4)
    return [(example.fold, *by_statement, measures.message, floor, wanted, importance)]


def _targets(example: Example, measures: Measures) -> list[NDArray[np.floating]]:
    """For each piece of evidence among the candidates, how well each statement shows it."""
    label, statements = example.label, measures.match.statements
    memories = [example.loaded[each.id].memory for each in example.pool.candidates]
    can_be_shown = showable(statements.rows, _ROOM)

    def text(at: int, span: Span) -> str:
        return str(memories[statements.owner[at]].text[slice(*span)])

    def shown(at: int) -> str:
        """A line has the whole of a sentence, unless that is long."""
        statement = statement_of(statements.rows[at], statements.sentences[at])
        whole = text(at, statement.whole)
        return whole if len(whole) <= Budget.max_item_chars else text(at, statement.unit)

    found = []
    if isinstance(label, Case):
        units = [plain(shown(at)) for at in range(len(can_be_shown))] if label.must else []
        # Rule: the user's word outranks the assistant's echo of it.
        is_reply = example.pool.is_reply[statements.owner]
        for choices in label.wanted:
            has = can_be_shown & [any(words in unit for words in choices) for unit in units]
            own = has & (is_reply == (label.kind in ("assistant-said", "said")))
            found.append(1.0 * (own if own.any() else has))
    else:
        for owner in (at for at, m in enumerate(memories) if m.external_id in label.evidence):
            shares = np.zeros(len(can_be_shown))
            for at in np.flatnonzero(can_be_shown & (statements.owner == owner)).tolist():
                share = answer_words_in_block(label, Answer(shown(at), [], 0)) or 0
                shares[at] = WITHOUT_ANSWER_WORDS + share
            found.append(shares / max(shares.max(), 1e-9))
    return [each for each in found if each.any()]
