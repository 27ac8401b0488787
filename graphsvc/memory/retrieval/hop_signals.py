"""Measures how each statement is tied to the best matches, by an entity or by rare terms."""

from collections import defaultdict

import numpy as np
from more_itertools import flatten

from graphsvc.language.reader.labels import Flag
from graphsvc.language.text.terms import terms
from graphsvc.memory.retrieval.matching import Indexes, Match, Values
from graphsvc.memory.retrieval.network import Matrix
from graphsvc.memory.retrieval.pool import CandidatePool
from graphsvc.memory.statement_table import hashes_of

# The terms of this many of the best statements are followed.
FOLLOWED = 4
# How fast a statement's share of what is lent falls with its distance from the best.
SHARPNESS = 4.0


def hop_signals(pool: CandidatePool, matched: Match, strength: Values) -> dict[str, Values]:
    """`strength` is by statement. A name that many candidates have ties each of them weakly."""
    statements = matched.statements
    owner, is_own = statements.owner, ~pool.is_reply[statements.owner]
    fit = statements.closeness + statements.own_keywords - 100 * ~is_own
    best = np.argsort(-fit, kind="stable")[:FOLLOWED]
    odds = np.exp(SHARPNESS * (fit[best] - fit[best[0]]))
    is_other = (owner[best, None] != owner) & is_own
    shares = (odds / odds.sum())[:, None] * is_other

    rarest, together, by_name = _shared_terms(pool, matched, best)
    alike = _alike_beyond_the_message(pool, matched, best)
    # The message gives a role, which one statement ties to a name, and the other has only the name.
    further_keywords = np.maximum(statements.own_keywords[best, None] - statements.own_keywords, 0)
    by_both = 8 * (shares * np.maximum(alike, 0) * np.maximum(rarest, by_name)).sum(axis=0)
    return {
        "hop": _by_entity(pool, statements.best(strength * is_own).tolist())[owner],
        "sharesRareTerm": (rarest * is_other * strength[best, None]).max(axis=0),
        "tiedByTerms": 2 * (shares * np.minimum(together, 2)).sum(axis=0),
        "tiedByName": 3 * (shares * by_name).sum(axis=0),
        "tiedToKeywords": 3 * (is_other * further_keywords * np.maximum(rarest, by_name)).max(0),
        "tiedByMeaning": 4 * (shares * alike).sum(axis=0),
        "tiedByBoth": by_both,
        "tiedForRole": 2 * pool.chance(Flag.ROLE) ** 0.5 * by_both,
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


def _shared_terms(pool: CandidatePool, matched: Match, best: Indexes) -> Matrix:
    """By best statement and statement: the rarest term that both have, all, and the rarest name.

    Terms serve names that are no entities, as in other languages than English.
    """
    statements = matched.statements
    counts = statements.rows["terms"].astype(np.intp) * ~pool.is_reply[statements.owner]
    holder = np.repeat(np.arange(len(counts)), counts)
    places = np.arange(len(holder)) + (statements.term_start - counts.cumsum() + counts)[holder]
    hashes, asked = matched.hashes[places], set(hashes_of(pool.question.terms).tolist())
    found = np.zeros((3, len(best), len(counts)), np.float32)
    for row, at in enumerate(best.tolist()):
        followed = [each for each in hashes[holder == at].tolist() if each not in asked]
        place, term = np.nonzero(hashes[:, None] == np.array(followed, hashes.dtype))
        rarity = 1 / np.maximum(np.bincount(term, minlength=len(followed)) - 1, 1)
        named = filter(None, pool.candidates[statements.owner[at]].entities)
        names = set(flatten(map(_hashes_of_name, named)))
        is_name = np.array([each in names for each in followed], bool)
        np.maximum.at(found[0, row], holder[place], rarity[term])
        np.add.at(found[1, row], holder[place], rarity[term] ** 2)
        np.maximum.at(found[2, row], holder[place], (is_name * rarity**0.3)[term])
    return found


def _alike_beyond_the_message(pool: CandidatePool, matched: Match, best: Indexes) -> Matrix:
    """Cosines with the best statements, less what all share and what each shares with it."""
    centred, row = matched.vectors - matched.vectors.mean(axis=0), matched.statements.vector
    asked = pool.plain_vector - pool.calibration.average_question
    asked = asked / (np.linalg.norm(asked) + 1e-6)
    followed = centred[row[best]]
    followed -= np.outer(followed @ asked, asked)
    lengths = np.outer(*(np.sqrt(np.einsum("ij,ij->i", e, e)) for e in (followed, centred)))
    return np.asarray(followed @ centred.T / (lengths + 1e-6), np.float32)[:, row]


def _hashes_of_name(name: str) -> list[int]:
    return [] if name == "user" else list(hashes_of(terms(name)).tolist())
