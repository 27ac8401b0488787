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
from graphsvc.language.statements.standing import Labels, Standing
from graphsvc.language.statements.statement import NO_SPAN, Cue, Statement
from graphsvc.language.text.terms import index_terms, terms
from graphsvc.runtime.fair_queue import paced

_SPANS = "span", "unit", "group", "label"
# `terms` and `label_terms` count its hashes. `novelty` and the probabilities are shares of 255.
# Format 4 has 0 for `change` and `event`.
ROW = np.dtype(
    [
        *((name, "<u4", 2) for name in _SPANS),
        *(("cues", "<u4"), ("section", "<u2"), ("change", "u1"), ("event", "u1")),
        *((name, "<u4") for name in ("terms", "label_terms")),
        *((name, "u1") for name in ("has_vector", "novelty", "standing")),
        ("chances", "u1", len(Standing)),
    ]
)
HASH = np.dtype("<u4")

# Every row of a table has its header's terms, however wide that is.
MAX_LABEL_TERMS = 40
_ORDINALS = ["", *terms("first second third fourth fifth sixth seventh eighth ninth tenth")]
_NO_LABELS = Labels.sure(Standing.NONE)


class StatementTable(NamedTuple):
    """The rows, then each row's term hashes in turn, then the quantized vectors of some rows."""

    rows: bytes
    terms: bytes
    vectors: bytes


def pack_statements(
    text: str,
    statements: Sequence[Statement],
    vectors: Mapping[int, Vector],
    labelled: Mapping[int, Labels],
    keywords: Sequence[str] = (),
) -> StatementTable:
    """The mappings are by position. Every statement is also found by the `keywords`."""
    own = [_distinct_terms(text[slice(*each.span)]) for each in paced(statements)]
    labels = {
        span: _distinct_terms(text[slice(*span)])[:MAX_LABEL_TERMS] if span != NO_SPAN else []
        for span in {each.label for each in statements}
    }
    by_section = {
        (s.section, term) for s, some in zip(statements, own, strict=True) for term in some
    }
    sections = Counter(term for _, term in by_section)
    rows, hashed = [], []
    for at, (each, some) in enumerate(zip(paced(statements), own, strict=True)):
        around = [*labels[each.label], *keywords]
        around += _ORDINALS[each.ordinal : each.ordinal + 1] if each.ordinal else []
        # A disclaimer that every section repeats has no novelty.
        novelty = sum(1 / sections[term] for term in some) / max(len(some), 1)
        standing, chances, change, event = labelled.get(at, _NO_LABELS)
        spans = each.span, each.unit, each.group, each.label
        counts = each.cues, each.section % 2**16, 255 * change, 255 * event, len(some), len(around)
        rows.append((*spans, *counts, at in vectors, 255 * novelty, standing, 255 * chances))
        hashed += [*some, *around]
    quantized = b"".join(quantize(vectors[at]) for at in sorted(vectors))
    return StatementTable(np.array(rows, ROW).tobytes(), hashes_of(hashed).tobytes(), quantized)


def rows_of(packed: bytes) -> NDArray[np.void]:
    return np.frombuffer(packed, ROW)


def vectors_of(table: StatementTable, whole: Vector) -> Vector:
    """A row for each statement. One that has no vector of its own takes that of the whole."""
    has_vector = rows_of(table.rows)["has_vector"] > 0
    found = np.tile(whole, (len(has_vector), 1))
    found[has_vector] = dequantize([table.vectors], len(whole))
    return found


def sentence_spans(rows: NDArray[np.void]) -> NDArray[np.uint32]:
    """For each row, the span of its sentence. The rows are all those of one or more memories."""
    begins = (rows["cues"] & Cue.STARTS_MID_SENTENCE.value) == 0
    begins[:1] = True
    first, number = np.flatnonzero(begins), begins.cumsum() - 1
    last = np.append(first[1:], len(rows))[: len(first)] - 1
    return np.stack([rows["span"][first[number], 0], rows["span"][last[number], 1]], axis=1)


def statements_in(rows: NDArray[np.void]) -> list[Statement]:
    return list(map(statement_of, rows, sentence_spans(rows)))


def statements_at(rows: NDArray[np.void], starts: Sequence[int]) -> list[Statement]:
    """Those that begin at one of these places in the text."""
    chosen = np.isin(rows["span"][:, 0], starts)
    return list(map(statement_of, rows[chosen], sentence_spans(rows)[chosen]))


def statement_of(row: np.void, sentence: NDArray[np.uint32]) -> Statement:
    first = struct.unpack_from("<9IH", row.tobytes())
    span, unit, group, label, (cues, section) = zip(first[::2], first[1::2], strict=True)
    start, end = sentence.tolist()
    return Statement(span, unit, Cue(cues), label, section, group=group, sentence=(start, end))


def labels_of(row: np.void) -> Labels:
    return Labels(Standing(row["standing"]), row["chances"] / 255, row["change"] / 255)


def hashes_of(some: Iterable[str]) -> NDArray[np.uint32]:
    return np.array([crc32(term.encode()) for term in some], HASH)


def _distinct_terms(text: str) -> list[str]:
    return list(dict.fromkeys(index_terms(text)))
