"""Measures how each statement bears on the changes of the others."""

from itertools import takewhile

import numpy as np

from graphsvc.memory.retrieval.matching import Match, Values
from graphsvc.memory.retrieval.pool import CandidatePool

# How far behind the best statement, in closeness, one can be and still lend to what changes it.
LENDING_RANGE = 1.0
# The best statements are also compared with all the later ones, linked or not.
COMPARED = 6


def link_signals(pool: CandidatePool, matched: Match) -> dict[str, Values]:
    """`changesAMatch` is how well the statements that it may change match, by up to two links."""
    statements = matched.statements
    rows, owner, vectors = statements.rows, statements.owner, matched.vectors
    fit = statements.closeness + statements.keywords / 2
    is_own = ~pool.is_reply[owner]
    strength = np.clip(1 + (fit - fit[is_own].max(initial=0)) / LENDING_RANGE, 0, 1)
    first = dict(zip((each.id for each in pool.candidates), statements.first.tolist(), strict=True))
    owners, starts = owner.tolist(), rows["span"][:, 0].tolist()

    def place(id: str, start: int) -> int | None:
        own = takewhile(lambda at: owners[at] == owners[first[id]], range(first[id], len(owners)))
        return next((at for at in own if starts[at] == start), None)

    links = [
        (older, place(newer, newer_start) if newer in first else None, chance)
        for each in pool.candidates
        for start, newer, newer_start, chance in each.links
        if (older := place(each.id, start)) is not None
    ]
    changes, changed = np.zeros((2, len(rows)), np.float32)
    for older, newer, chance in 2 * links:
        changed[older] = max(changed[older], chance)
        if newer is not None:
            lent = max(strength[older], changes[older])
            changes[newer] = max(changes[newer], chance**0.5 * lent)

    best = np.argsort(-fit - 100 * is_own)[:COMPARED]
    seconds = np.array([each.seconds for each in pool.candidates])[owner]
    likeness = pool.calibration.likenesses(vectors[statements.vector[best]], vectors)
    lent = likeness[:, statements.vector] * strength[best, None] * (seconds[best, None] < seconds)
    return {
        "changesAMatch": changes,
        "mayHaveChanged": changed,
        "likeAnEarlierMatch": 3 * lent.max(axis=0) * is_own * rows["change"] / 255,
        "statementStrength": strength,
    }
