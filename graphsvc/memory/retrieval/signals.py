"""Measures each candidate against the question. docs/ranking.md explains every signal."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from graphsvc.language.extraction.traits import Trait
from graphsvc.language.text.terms import fold, index_terms
from graphsvc.memory.retrieval.candidates import CandidatePool

Values = NDArray[np.float64]

LAYER_PRIORITY = {
    "WORKING": 1.15, "PATTERNS": 1.12, "GRAPH": 1.08, "VECTORS": 1.02,
    "SCENE": 0.96, "ARCHIVES": 0.88,
}  # fmt: skip
LEVEL_PRIORITY = {"USER": 0.0, "AGENT": -0.5, "RUN": -1.0}
HALF_LIFE_DAYS = 30
# On the scale of closeness: what holding all of the keywords is worth, and how far behind the best
# match a turn can be and still boost its neighbours.
KEYWORD_SHARE = 1.0
LENDING_RANGE = 1.4
# A turn with this many content words has something to say. Other memories are presumed to.
FULL_TURN_TERMS = 24


@dataclass(frozen=True)
class Measures:
    """`relevance` alone is absolute: it compares across questions, and decides the floor."""

    signals: dict[str, Values]
    relevance: Values
    terms: list[set[str]]
    frequency: Counter[str]


def measure(pool: CandidatePool) -> Measures:
    question, candidates = pool.question, pool.candidates
    terms = [set(each.terms.split()) for each in candidates]
    frequency = Counter(chain.from_iterable(terms))
    is_turn = np.array([each.thread is not None for each in candidates])
    traits = np.array([each.traits for each in candidates])
    wanted = traits & int(question.wants)
    days = np.array([each.day for each in candidates])

    # Rarity is taken from the candidates, so that no other user's words can shift it.
    holds = np.array([[term in each for term in question.terms] for each in terms], dtype=float)
    counts = holds.sum(axis=0)
    rarity = np.log((len(candidates) + 100) / (np.maximum(counts, 1) + 0.5))
    share = rarity * (counts > 0) / max(float(rarity[counts > 0].sum()), 1e-9)
    keywords = holds @ share

    # How much a candidate boosts its neighbours: 1 for the best match, 0 for one far behind.
    match = pool.closeness + KEYWORD_SHARE * keywords
    retells = np.array([bool(each.sources) and each.layer != "GRAPH" for each in candidates])
    best = (match if retells.all() else match[~retells]).max()
    strength = np.clip(1 + (match - best) / LENDING_RANGE, 0, 1)

    before, two_before, after = _neighbours(pool, -1, -2, 1)
    padded = np.vstack([holds, np.zeros(len(question.terms))])
    nearby = np.maximum.reduce([holds, padded[before], padded[two_before], padded[after]])
    asked = np.append(strength * ((traits & int(Trait.ASKS)) > 0), 0)
    sizes = np.minimum([len(each) for each in terms], FULL_TURN_TERMS)

    signals = {
        "semantic": pool.closeness,
        "keywords": keywords,
        "nearby": nearby @ share,
        "reply": asked[before],
        "thread": _best_in_thread(pool, strength),
        "speaker": _speaker(pool, terms),
        "date": _date(pool, days),
        "saysWhen": (wanted == int(Trait.SAYS_WHEN)) * 1.0,
        "saysName": (wanted == int(Trait.SAYS_NAME)) * 1.0,
        "substance": is_turn * np.log((1 + sizes) / (1 + FULL_TURN_TERMS)),
        "asks": is_turn * (traits & int(Trait.ENDS_ASKING) > 0) * -1.0,
        "standalone": ~is_turn * 1.0,
        "retells": retells * (-1.0 * (not question.wants_overview)),
        **_priors(pool, days),
    }
    covered = holds @ rarity / max(float(rarity.sum()), 1e-9)
    return Measures(signals, pool.closeness + KEYWORD_SHARE * covered, terms, frequency)


def _priors(pool: CandidatePool, days: NDArray[np.int64]) -> dict[str, Values]:
    candidates = pool.candidates
    layers = [
        "WORKING" if each.live and each.thread == pool.asking_thread else each.layer
        for each in candidates
    ]
    accesses = np.array([each.accesses for each in candidates])
    return {
        "layer": np.log([LAYER_PRIORITY[layer] for layer in layers]),
        "level": np.array([LEVEL_PRIORITY[each.level] for each in candidates]),
        "confidence": np.array([each.confidence for each in candidates]) - 1,
        "recency": 0.5 ** (np.maximum(0, pool.today - days) / HALF_LIFE_DAYS),
        "accessCount": accesses / (accesses + 10),
    }


def _neighbours(pool: CandidatePool, *steps: int) -> list[NDArray[np.int64]]:
    """For each step along the thread, the index of that neighbour, or -1 if it is not here."""
    places = [(each.thread, each.position or 0) for each in pool.candidates]
    index = {place: at for at, place in enumerate(places) if place[0]}
    return [
        np.array([index.get((thread, at + step), -1) for thread, at in places]) for step in steps
    ]


def _best_in_thread(pool: CandidatePool, strength: Values) -> Values:
    """The best strength in each one's thread on its day. Outside a thread, that is its own."""
    sittings = [(each.thread or each.id, each.day) for each in pool.candidates]
    best: dict[tuple[str, int], float] = {}
    for sitting, value in zip(sittings, strength.tolist(), strict=True):
        best[sitting] = max(value, best.get(sitting, 0))
    return np.array([best[sitting] for sitting in sittings])


def _speaker(pool: CandidatePool, terms: list[set[str]]) -> Values:
    """0 for what the person asked about said, or what is said of them; -1 for the rest."""
    question = pool.question
    if not question.speakers:
        known = ("user", "assistant") if question.role else ()
        return np.array(
            [-0.5 * (c.role in known and c.role != question.role) for c in pool.candidates]
        )
    # The first named is usually the subject: "What did Ann give Bo?"
    standing = {fold(name): -0.4 if at else 0.0 for at, name in enumerate(question.speakers)}
    names = {term for name in question.speakers for term in index_terms(name)[:1]}
    values = []
    for each, own in zip(pool.candidates, terms, strict=True):
        value = standing.get(fold(each.speaker or ""), -1.0)
        if not names.isdisjoint(own) and not each.traits & int(Trait.ADDRESSES):
            value = max(value, -0.4 if each.speaker else 0.0)
        values.append(value)
    return np.array(values)


def _date(pool: CandidatePool, days: NDArray[np.int64]) -> Values:
    """1 within a period that the question names, fading over the days after and, faster, before."""
    nearness = np.zeros(len(days))
    for period in pool.question.periods:
        gap = np.maximum(2 * (period.first.toordinal() - days), days - period.last.toordinal())
        nearness = np.maximum(nearness, np.exp(-np.maximum(gap, 0) / 5))
    return nearness
