"""A memory's statements, packed into three byte strings that are stored on its node.

Ranking reads some thousands of statements for each question. As nodes, they would take longer to
fetch than all the rest of a request. The layout is stored, so a change to it needs a migration.
"""

import struct
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from graphsvc.language.models.quantized import dequantize, quantize
from graphsvc.language.models.runtime import Vector
from graphsvc.language.statements.standing import Reading, Standing
from graphsvc.language.statements.statement import NO_SPAN, Cue, Statement
from graphsvc.language.text.terms import index_terms, terms

_SPANS = "span", "unit", "group", "label"
# `terms` and `label_terms` count its hashes. `novelty` and `chances` are shares of 255.
ROW = np.dtype(
    [
        *((name, "<u4", 2) for name in _SPANS),
        *((name, "<u4") for name in ("cues", "section", "terms", "label_terms")),
        *((name, "u1") for name in ("has_vector", "novelty", "standing")),
        ("chances", "u1", len(Standing)),
    ]
)
HASH = np.dtype("<u4")

_ORDINALS = ["", *terms("first second third fourth fifth sixth seventh eighth ninth tenth")]
_NO_READING = Reading.sure(Standing.NONE)


class StatementTable(NamedTuple):
    """The rows, then each row's term hashes in turn, then the quantized vectors of some rows."""

    rows: bytes
    terms: bytes
    vectors: bytes


def pack_statements(
    text: str,
    statements: Sequence[Statement],
    vectors: Mapping[int, Vector],
    readings: Mapping[int, Reading],
    keywords: Sequence[str] = (),
) -> StatementTable:
    """The mappings are by position. Every statement is also found by the `keywords`."""
    own = [_distinct_terms(text[slice(*each.span)]) for each in statements]
    labels = {
        span: _distinct_terms(text[slice(*span)]) if span != NO_SPAN else []
        for span in {each.label for each in statements}
    }
    by_section = {
        (s.section, term) for s, some in zip(statements, own, strict=True) for term in some
    }
    sections = Counter(term for _, term in by_section)
    rows, hashed = [], []
    for at, (each, some) in enumerate(zip(statements, own, strict=True)):
        around = [*labels[each.label], *keywords]
        around += _ORDINALS[each.ordinal : each.ordinal + 1] if each.ordinal else []
        # A disclaimer that every section repeats has no novelty.
        novelty = sum(1 / sections[term] for term in some) / max(len(some), 1)
        standing, chances = readings.get(at, _NO_READING)
        spans = each.span, each.unit, each.group, each.label
        counts = each.cues, each.section, len(some), len(around)
        rows.append((*spans, *counts, at in vectors, 255 * novelty, standing, 255 * chances))
        hashed += [*some, *around]
    quantized = b"".join(quantize(vectors[at]) for at in sorted(vectors))
    return StatementTable(np.array(rows, ROW).tobytes(), hashes_of(hashed).tobytes(), quantized)


def rows_of(packed: bytes) -> NDArray[np.void]:
    return np.frombuffer(packed, ROW)


def vector_at(table: StatementTable, place: int, whole: Vector) -> Vector:
    """The vector of the statement at this place in the text, or else that of the whole."""
    rows = rows_of(table.rows)
    spans = rows["span"][rows["has_vector"] > 0]
    for at in np.flatnonzero((spans[:, 0] <= place) & (place < spans[:, 1])):
        vector: Vector = dequantize([table.vectors], len(whole))[at]
        return vector
    return whole


def statement_of(row: np.void) -> Statement:
    first = struct.unpack_from("<10I", row.tobytes())
    span, unit, group, label, (cues, section) = zip(first[::2], first[1::2], strict=True)
    return Statement(span, unit, Cue(cues), label, section, group=group)


def hashes_of(some: Iterable[str]) -> NDArray[np.uint32]:
    return np.array([crc32(term.encode()) for term in some], HASH)


def _distinct_terms(text: str) -> list[str]:
    return list(dict.fromkeys(index_terms(text)))
