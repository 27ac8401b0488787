"""A memory's identity, and what being superseded or restored changes on it."""

from dataclasses import replace
from datetime import datetime

from graphsvc.memory.hashes import digest, fingerprint
from graphsvc.memory.records import Memory
from graphsvc.memory.scope import Scope


def identity_of(scope: Scope, kind: str, text: str, *, derived: bool) -> str:
    """A caller's memory never merges with an extracted one, which could vanish with its turn."""
    return digest("derived" if derived else "stored", scope.key, kind, fingerprint(text))


def superseded(memory: Memory, at: datetime) -> Memory:
    """It loses its identity, so that the same text can be stored again. A turn keeps its own."""
    return replace(memory, superseded_at=at, identity=memory.identity if memory.is_turn else None)


def restored(memory: Memory, identity: str | None) -> Memory:
    """Current again, since its successor has been erased."""
    return replace(
        memory, superseded_at=None, identity=memory.identity if memory.is_turn else identity
    )
