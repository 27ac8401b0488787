"""A memory's identity, and what being superseded or restored changes on it."""

from dataclasses import replace
from datetime import datetime

from graphsvc.memory.hashes import digest, fingerprint
from graphsvc.memory.records import Memory


def identity_of(memory: Memory) -> str:
    """A caller's memory never merges with an extracted one, which could vanish with its turn.

    Nor does what one user has shared merge with another's. Any change to a document is a version.
    """
    if memory.name:
        return digest("document", memory.scope.key, memory.name, memory.kind, memory.text)
    origin, sharer = "derived" if memory.derived else "stored", filter(None, [memory.shared_by])
    return digest(origin, memory.scope.key, memory.kind, fingerprint(memory.text), *sharer)


def superseded(memory: Memory, at: datetime) -> Memory:
    """It loses its identity, so that the same text can be stored again. A turn keeps its own."""
    return replace(memory, superseded_at=at, identity=memory.identity if memory.is_turn else None)


def restored(memory: Memory, identity: str | None) -> Memory:
    """Current again, since its successor has been erased."""
    return replace(
        memory, superseded_at=None, identity=memory.identity if memory.is_turn else identity
    )
