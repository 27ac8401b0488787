"""Measures how each statement bears on the changes of the others."""

import numpy as np

from graphsvc.memory.retrieval.matching import StatementMatch, Values
from graphsvc.memory.retrieval.pool import CandidatePool

# How far behind the best statement, in closeness, one can be and still lend to what changes it.
LENDING_RANGE = 1.0
# The best statements are also compared with all the later ones, linked or not.
COMPARED = 6


def link_signals(pool: CandidatePool, statements: StatementMatch) -> dict[str, Values]:
    """`changesAMatch` is how well the statements that it may change match, by up to two links."""
    rows, owner = statements.rows, statements.owner
    fit = statements.closeness + statements.keywords / 2
    is_own = ~pool.is_reply[owner]
    strength = np.clip(1 + (fit - fit[is_own].max(initial=0)) / LENDING_RANGE, 0, 1)
    ids = [each.id for each in pool.candidates]
    starts = zip(owner.tolist(), rows["span"][:, 0].tolist(), strict=True)
    places = {(ids[at], start): place for place, (at, start) in enumerate(starts)}
    links = [
        (places[each.id, start], places.get((newer, newer_start)), chance)
        for each in pool.candidates
        for start, newer, newer_start, chance in each.links
        if (each.id, start) in places
    ]
    changes, changed = np.zeros((2, len(rows)), np.float32)
    for older, newer, chance in 2 * links:
        changed[older] = max(changed[older], chance)
        if newer is not None:
            lent = max(strength[older], changes[older])
            changes[newer] = max(changes[newer], np.sqrt(chance) * lent)

    best = np.argsort(-fit - 100 * is_own)[:COMPARED]
    seconds = np.array([each.seconds for each in pool.candidates])[owner]
    likeness = pool.calibration.likenesses(statements.vectors[best], statements.vectors)
    lent = likeness * strength[best, None] * (seconds[best, None] < seconds)
    return {
        "changesAMatch": changes,
        "mayHaveChanged": changed,
        "likeAnEarlierMatch": 3 * lent.max(axis=0) * is_own * rows["change"] / 255,
        "statementStrength": strength,
    }
