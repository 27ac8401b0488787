"""Matches the candidates' statements to the question, by meaning and by keyword."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from propcache import cached_property

from graphsvc.language.models.quantized import dequantize
from graphsvc.language.statements.statement import NEVER_A_LINE
from graphsvc.language.text.terms import index_terms
from graphsvc.memory.retrieval.network import Matrix, weighted_sum
from graphsvc.memory.retrieval.pool import CandidatePool
from graphsvc.memory.statement_table import HASH, ROW, hashes_of, rows_of, sentence_spans

Values = NDArray[np.floating[Any]]
Indexes = NDArray[np.intp]

# A long text's other statements are not scored.
STATEMENTS_PER_MEMORY = 12
# What a synonym, or a term of the thread's last turns, counts beside one of the message itself.
BORROWED_SHARE = 0.5
# Another embedder can give a closeness far beyond any that the network was fitted on.
MAX_CLOSENESS = 3.5


@dataclass(frozen=True)
class MemoryMatch:
    """By candidate. `holds` has a column for each term, and `share` is each term's worth."""

    vectors: Matrix
    closeness: Values
    holds: Values
    share: Values
    covered: Values
    names_speaker: NDArray[np.bool_]
    lacks_identifier: NDArray[np.bool_]
    statement_count: Indexes
    term_count: Indexes


@dataclass(frozen=True)
class StatementMatch:
    """By statement. `owner` is the index of its candidate, and `place` its position there.

    `vector` is its row in `Match.vectors`.
    """

    rows: NDArray[np.void]
    sentences: NDArray[np.uint32]
    owner: Indexes
    place: Indexes
    term_start: Indexes
    closeness: Values
    vector: Indexes
    own_keywords: Values
    keywords: Values
    section_keywords: Values
    section_closeness: Values

    @cached_property
    def first(self) -> Indexes:
        """The index of each candidate's first statement."""
        return np.searchsorted(self.owner, np.arange(self.owner[-1] + 1))

    def best(self, values: NDArray[Any]) -> Values:
        """For each candidate, the highest of these values among its statements."""
        return np.asarray(np.maximum.reduceat(values, self.first), np.float32)


@dataclass(frozen=True)
class Match:
    """`hashes` has the terms of all statements, each from its `term_start`."""

    memories: MemoryMatch
    statements: StatementMatch
    hashes: NDArray[np.uint32]
    vectors: Matrix


def match(pool: CandidatePool) -> Match:
    question, candidates = pool.question, pool.candidates
    rows = rows_of(b"".join(each.rows for each in candidates))
    hashes = np.frombuffer(b"".join(each.terms for each in candidates), HASH)
    counts = np.array([len(each.rows) // ROW.itemsize for each in candidates])
    first, owner = counts.cumsum() - counts, np.repeat(np.arange(len(counts)), counts)
    sizes = (rows["terms"] + rows["label_terms"]).astype(np.intp)
    term_start = sizes.cumsum() - sizes
    in_tail = np.array([each.id in pool.tail for each in candidates])

    names = [term for name in question.speakers for term in index_terms(name)[:1]]
    terms = [*question.terms, *question.borrowed]
    own, found = _holding([*terms, *names], hashes, term_start, rows["terms"])
    # The thread's last turns would match their own words.
    for each in (own, found):
        each[in_tail[owner], len(question.terms) : len(terms)] = False
    in_memory = np.logical_or.reduceat(found, first)
    own, found, holds = own[:, : len(terms)], found[:, : len(terms)], in_memory[:, : len(terms)]

    # Rarity is taken from the candidates, so that no other user's words can shift it.
    holders = holds.sum(axis=0)
    rarity = np.log((len(counts) + 100) / (np.maximum(holders, 1) + 0.5)).astype(np.float32)
    rarity[len(question.terms) :] *= BORROWED_SHARE
    share = rarity * (holders > 0) / max(float(rarity[holders > 0].sum()), 1e-9)
    identifiers = [at for at, term in enumerate(terms) if term in question.identifiers]

    # The memories' vectors come first. A statement that has none of its own takes its memory's.
    quantized = [each.quantized for each in candidates] + [each.vectors for each in candidates]
    vectors, has_vector = dequantize(quantized, len(pool.vector)), rows["has_vector"] > 0
    vector_of = np.where(has_vector, len(counts) + has_vector.cumsum() - 1, owner)
    of_vector = _closeness(pool, vectors, np.append(in_tail, in_tail[owner[has_vector]]))
    scale = MAX_CLOSENESS / max(of_vector.max(), MAX_CLOSENESS)
    closeness = scale * of_vector[vector_of]

    begins_section = (np.diff(owner, prepend=-1) != 0) | (np.diff(rows["section"], prepend=0) != 0)
    starts, section = np.flatnonzero(begins_section), begins_section.cumsum() - 1
    statements = StatementMatch(
        rows,
        sentence_spans(rows),
        owner,
        np.arange(len(rows)) - first[owner],
        term_start,
        closeness,
        vector_of,
        weighted_sum(own, share),
        weighted_sum(found, share),
        weighted_sum(np.logical_or.reduceat(found, starts), share)[section],
        np.maximum.reduceat(closeness, starts)[section],
    )
    memories = MemoryMatch(
        vectors[: len(counts)],
        scale * np.maximum(of_vector[: len(counts)], pool.fact_closeness),
        holds.astype(np.float32),
        share,
        np.minimum(weighted_sum(holds, rarity) / max(rarity[: len(question.terms)].sum(), 1), 1),
        np.asarray(in_memory[:, len(terms) :].any(axis=1)),
        np.asarray(~holds[:, identifiers].any(axis=1) & bool(identifiers)),
        counts,
        np.add.reduceat(rows["terms"], first).astype(np.intp),
    )
    return Match(memories, _shortlist(statements, first), hashes, vectors)


def _holding(
    terms: list[str], hashes: NDArray[np.uint32], start: Indexes, own_count: NDArray[np.uint32]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which statement has which term: in its own words, and in those or its label's."""
    asked = hashes_of(terms)
    # The low bits rule most hashes out in one pass.
    is_possible = np.zeros(2**16, bool)
    is_possible[asked & 0xFFFF] = True
    possible = np.flatnonzero(is_possible[hashes & 0xFFFF])
    hit, column = np.nonzero(hashes[possible, None] == asked)
    at = possible[hit]
    row = np.searchsorted(start, at, side="right") - 1
    is_own = at - start[row] < own_count[row]
    own, found = np.zeros((2, len(start), len(terms)), bool)
    own[row[is_own], column[is_own]] = True
    found[row, column] = True
    return own, found


def _closeness(pool: CandidatePool, vectors: Matrix, in_tail: NDArray[np.bool_]) -> Values:
    closeness = pool.calibration.closeness(pool.vector, vectors)
    closeness[in_tail] = pool.calibration.closeness(pool.plain_vector, vectors[in_tail])
    return closeness


def _shortlist(statements: StatementMatch, first: Indexes) -> StatementMatch:
    """Each memory's most promising statements, and those that stand, in their order."""
    rows = statements.rows
    promise = statements.closeness + statements.keywords + statements.section_keywords / 2
    promise += (statements.section_closeness + rows["novelty"] / 255) / 4
    is_line = (rows["cues"] & NEVER_A_LINE.value) == 0
    order = np.lexsort((-promise - is_line, statements.owner))
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order)) - first[statements.owner]
    # A search can return any memory, so each keeps a statement even if that is small talk.
    kept = (rows["standing"] > 0) | (rank < np.where(is_line, STATEMENTS_PER_MEMORY, 1))
    return StatementMatch(*(each[kept] for each in vars(statements).values()))
