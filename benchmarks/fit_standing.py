"""Fits the classifier of what stands, on the sentences in `data/`. `benchmarks.fit` runs it.

Statements from the data sets have no labels. They teach that ordinary talk does not belong in
every block, and mostly does not stand at all.
"""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import softmax

from benchmarks.chats import Conversation
from benchmarks.results import table
from benchmarks.sentences import MESSAGE, read_sentences, variants
from graphsvc.language.models.embedder import Embedder
from graphsvc.language.statements.standing import (
    BUCKETS,
    IN_EVERY_BLOCK,
    Standing,
    StandingClassifier,
    wording_features,
)
from graphsvc.language.statements.statement import NEVER_A_LINE, Cue
from graphsvc.memory.indexing import Source
from graphsvc.memory.records import passage
from graphsvc.memory.retrieval.network import Matrix

FOLDS = 4
# The fit sees a sample of the unlabelled statements, and any that a first fit gets wrong.
UNLABELLED = 2_400
UNLABELLED_WEIGHT = 0.4
MISTAKEN_ABOVE = 0.15
# e5's vectors differ little, and this brings them to the scale of the wording's features.
VECTOR_SCALE = 4.0
PENALTY = 0.02

# A statement from the data sets that has one of these might rightly be in every block.
_MAY_BE_A_LIMIT = re.compile(r"allerg|intoleran|c(?:o?e)liac|diabet|asthma|pregnan|gluten", re.I)
# One that has none of these is taken not to stand.
_MAY_STAND = re.compile(
    r"\b(?:prefer|avoid|love|hate|like|dislike|enjoy|favou?rite|fan|stand|refuse|rather|into|tend"
    r"|always|never|only|usually|strictly|stick|budget|live|work|years?|my (?:wife|husband|son"
    r"|daughter|partner|name|job|dog|cat)|(?:i['’]?m|i am|as) an?|i have an?)",
    re.IGNORECASE,
)
# One that has this stands, in one of these classes.
_STATES_TASTE = re.compile(r"\bi (?:\w+ly )?(?:prefer|dislike|avoid)\b", re.IGNORECASE)
_TASTES = Standing.PREFERENCE, Standing.LIMIT, Standing.TOPIC_INSTRUCTION


@dataclass(frozen=True)
class _Example:
    """`classes` are those that it may have. Variants of one sentence share a fold."""

    text: str
    classes: Sequence[Standing]
    fold: int
    speaker: str | None = None
    is_labelled: bool = True


async def fit_standing(embedder: Embedder, conversations: Sequence[Conversation]) -> str:
    """Rewrites the classifier that ships, and returns its cross-validated figures."""

    async def embedded(some: Sequence[_Example]) -> Matrix:
        return np.array(await embedder.passages([passage(e.speaker, e.text) for e in some]))

    unlabelled = list(_unlabelled(conversations))
    random.Random(0).shuffle(unlabelled)
    examples, rest = [*_labelled(), *unlabelled[:UNLABELLED]], unlabelled[UNLABELLED:]
    first = _fit(examples, await embedded(examples), embedder.name)
    for each, vector in zip(rest, await embedded(rest), strict=True):
        chances = first.read(each.text, vector, embedder.name).chances
        examples += [each] * bool(chances[list(IN_EVERY_BLOCK)].sum() > MISTAKEN_ABOVE)
    vectors = await embedded(examples)
    folds = np.array([each.fold for each in examples])
    pairs: dict[str, list[tuple[Standing, Standing]]] = {"Words and vector": [], "Words alone": []}
    for fold in range(FOLDS):
        kept = [each for each in examples if each.fold != fold]
        classifier = _fit(kept, vectors[folds != fold], embedder.name)
        for each, vector in zip(examples, vectors, strict=True):
            if each.fold == fold and each.is_labelled:
                for found, model in zip(pairs.values(), (embedder.name, None), strict=True):
                    found.append((each.classes[0], classifier.read(each.text, vector, model)[0]))
    _fit(examples, vectors, embedder.name).save()
    StandingClassifier.load.cache_clear()
    rows = ([kind.name, *(_figures(kind, each) for each in pairs.values())] for kind in Standing)
    return table(["Precision / recall, %", *pairs], rows)


def _figures(kind: Standing, pairs: Sequence[tuple[Standing, Standing]]) -> str:
    wanted, given = (np.array(pairs) == kind).T
    right = 100 * (wanted & given).sum()
    return f"{right / max(given.sum(), 1):.0f} / {right / wanted.sum():.0f}"


def _labelled() -> Iterator[_Example]:
    for number, each in enumerate([*read_sentences("standing.txt"), *read_sentences("topics.txt")]):
        kind = Standing.NONE if each.kind == MESSAGE else Standing[each.kind]
        texts = variants(each.text)[: 2 if each.kind == MESSAGE else None]
        yield from (_Example(text, [kind], number % FOLDS) for text in texts)


def _unlabelled(conversations: Sequence[Conversation]) -> Iterator[_Example]:
    classes = [each for each in Standing if each not in IN_EVERY_BLOCK]
    chance = random.Random(0)
    for turn in (turn for each in conversations for turn in each.turns if turn.role == "user"):
        for each in Source(turn.text, turn.role).statements:
            text = turn.text[slice(*each.span)]
            if not (each.cues & (NEVER_A_LINE | Cue.CODE) or _MAY_BE_A_LIMIT.search(text)):
                possible: Sequence[Standing] = (
                    classes if _MAY_STAND.search(text) else [Standing.NONE]
                )
                possible = _TASTES if _STATES_TASTE.search(text) else possible
                # So that lower case is no sign of standing.
                text = text if chance.random() < 0.85 else text.lower().rstrip(".!")
                yield _Example(text, possible, chance.randrange(FOLDS), turn.speaker, False)


def _fit(examples: Sequence[_Example], vectors: Matrix, model: str) -> StandingClassifier:
    centre = vectors.mean(axis=0)
    alone, _ = _logistic(examples, vectors[:, :0])
    wording, meaning = _logistic(examples, VECTOR_SCALE * (vectors - centre))
    scaled = VECTOR_SCALE * meaning
    return StandingClassifier(alone, wording, np.vstack([scaled, -centre @ scaled]), model)


def _logistic(examples: Sequence[_Example], vectors: Matrix) -> tuple[Matrix, Matrix]:
    """The weights that make each example's possible classes likely, for wording and vectors."""
    features = [wording_features(each.text) for each in examples]
    values = np.concatenate([some for _, some in features])
    buckets = np.concatenate([some for some, _ in features])
    starts = np.cumsum([0, *(len(some) for some, _ in features)])
    words = csr_array((values, buckets, starts), (len(examples), BUCKETS))
    possible = np.array([[kind in each.classes for kind in Standing] for each in examples])
    weight = np.array([[1 if each.is_labelled else UNLABELLED_WEIGHT] for each in examples])

    def loss(flat: Matrix) -> tuple[float, Matrix]:
        weights = flat.reshape(-1, len(Standing)).astype(np.float32)
        chances = softmax(words @ weights[:BUCKETS] + vectors @ weights[BUCKETS:], axis=1) + 1e-12
        right = (chances * possible).sum(axis=1, keepdims=True)
        slope = (weight * (chances - chances * possible / right)).astype(np.float32)
        gradient = np.vstack([words.T @ slope, vectors.T @ slope]).ravel() + 2 * PENALTY * flat
        return PENALTY * float(flat @ flat) - float((weight * np.log(right)).sum()), gradient

    start = np.zeros((BUCKETS + vectors.shape[1]) * len(Standing))
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 70})
    weights = found.x.reshape(-1, len(Standing)).astype(np.float32)
    return weights[:BUCKETS], weights[BUCKETS:]
