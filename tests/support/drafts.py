"""Drafts of memories, made without a model."""

from datetime import UTC, datetime

import numpy as np

from graphsvc.language.extraction.results import Extraction
from graphsvc.memory.indexing import Indexed
from graphsvc.memory.records import NewMemory, NewTurn
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.drafts import draft_memory, draft_turn

NOW = datetime(2027, 3, 10, tzinfo=UTC)
SCOPE = Scope("u")
VECTOR = np.ones(4, np.float32)


def note(text, **fields):
    return draft_memory(
        SCOPE, NewMemory(text=text, **fields), Extraction([], []), Indexed(text, VECTOR), NOW
    )


def turn(text, at, *claims, **fields):
    given, vectors = (
        NewTurn(text=text, occurred_at=at, **fields),
        {s.text: VECTOR for s in claims},
    )
    return draft_turn(
        SCOPE, given, Extraction([], list(claims)), Indexed(text, VECTOR), vectors, NOW
    )
