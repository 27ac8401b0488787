"""Drafts of memories, and change sets, made without a model."""

from datetime import UTC, datetime

import numpy as np

from graphsvc.language.extraction.results import Extraction
from graphsvc.memory.indexing import Indexed
from graphsvc.memory.records import NewMemory, NewTurn
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.changeset import ChangeSet
from graphsvc.memory.write.drafts import draft_of, new_note, new_turn
from graphsvc.memory.write.entity_resolver import EntityResolver
from graphsvc.memory.write.rows import Related

NOW = datetime(2027, 3, 10, tzinfo=UTC)
SCOPE = Scope("u")
VECTOR = np.ones(4, np.float32)


def note(text, **fields):
    memory = new_note(SCOPE, NewMemory(text=text, **fields), NOW)
    return draft_of(memory, "user", Indexed(text, VECTOR), Extraction([], []), {})


def turn(text, at, **fields):
    memory = new_turn(SCOPE, NewTurn(text=text, occurred_at=at, **fields), NOW)
    return draft_of(memory, "user", Indexed(text, VECTOR), Extraction([], []), {})


def over(*memories, successor=None):
    related = [Related(each, each.occurred_at, {}, successor) for each in memories]
    return ChangeSet(SCOPE, related, NOW, EntityResolver(SCOPE.key, []))
