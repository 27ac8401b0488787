"""Measures how each statement is tied to the best matches, by an entity or by a rare term."""

from collections import defaultdict

import numpy as np

from graphsvc.memory.retrieval.matching import Match, Values
from graphsvc.memory.retrieval.pool import CandidatePool
from graphsvc.memory.statement_table import hashes_of

# The terms of this many of the best statements are followed.
FOLLOWED = 4


def hop_signals(pool: CandidatePool, matched: Match, strength: Values) -> dict[str, Values]:
    """`strength` is by statement. A name that many candidates have ties each of them weakly."""
    owner = matched.statements.owner
    strength = strength * ~pool.is_reply[owner]
    of_memory = np.maximum.reduceat(strength, np.flatnonzero(np.diff(owner, prepend=-1)))
    return {
        "hop": _by_entity(pool, of_memory.tolist())[owner],
        "sharesRareTerm": _by_term(pool, matched, strength),
    }


def _by_entity(pool: CandidatePool, strength: list[float]) -> Values:
    naming = defaultdict(list)
    for at, each in enumerate(pool.candidates):
        for name in set(each.entities) - {"user", None}:
            naming[name].append(at)
    lent = [0.0] * len(strength)
    for some in (each for each in naming.values() if len(each) > 1):
        best, second = sorted(some, key=strength.__getitem__, reverse=True)[:2]
        for at in some:
            value = strength[second if at == best else best] / (len(some) - 1) ** 0.3
            lent[at] = max(lent[at], value)
    return np.array(lent, np.float32)


def _by_term(pool: CandidatePool, matched: Match, strength: Values) -> Values:
    """It serves names that are no entities, as in other languages than English."""
    statements = matched.statements
    owner, counts = statements.owner, statements.rows["terms"].astype(np.intp)
    counts = counts * ~pool.is_reply[owner]
    holder = np.repeat(np.arange(len(counts)), counts)
    places = np.arange(len(holder)) + (statements.term_start - counts.cumsum() + counts)[holder]
    hashes, asked = matched.hashes[places], hashes_of(pool.question.terms)
    lent = np.zeros(len(counts), np.float32)
    for best in np.argsort(-strength, kind="stable")[:FOLLOWED].tolist():
        followed = np.setdiff1d(hashes[holder == best], asked)
        shares = np.isin(hashes, followed) & (owner[holder] != owner[best])
        _, term, uses = np.unique(hashes[shares], return_inverse=True, return_counts=True)
        np.maximum.at(lent, holder[shares], strength[best] / uses[term])
    return lent
