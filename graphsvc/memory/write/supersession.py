"""The rules for when one memory supersedes another, and what that changes on the older one."""

from dataclasses import replace
from datetime import datetime

from graphsvc.language.extraction.results import Claim
from graphsvc.language.text.terms import fold, index_terms
from graphsvc.memory.hashes import digest, fingerprint
from graphsvc.memory.records import Memory
from graphsvc.memory.scope import Scope


def identity_of(scope: Scope, kind: str, text: str, *, derived: bool) -> str:
    """A caller's memory never merges with an extracted one, which could vanish with its turn."""
    return digest("derived" if derived else "stored", scope.key, kind, fingerprint(text))


def with_slot(memory: Memory, stated: Claim) -> Memory:
    """Claims that could replace each other share a slot, such as one subject's home."""
    if stated.topic is None:
        return memory
    value = " ".join(index_terms(stated.object.text))
    # Each liked thing has a slot of its own, since one liking does not displace another.
    about = value if stated.topic == "liking" else None
    slot = digest(memory.scope.key, fold(stated.subject.text), stated.topic, about)
    return replace(
        memory, slot=slot, slot_value=value, holds=stated.holds, replaces=stated.replaces
    )


def overrides(later: Memory, earlier: Memory) -> bool:
    """Whether the later of two memories in one slot clearly ends the earlier."""
    new, old = (set((each.slot_value or "").split()) for each in (later, earlier))
    # "Acme" and "Acme Corp" are one employer.
    if new <= old or old <= new:
        return later.holds != earlier.holds
    return bool(later.replaces and later.holds and earlier.holds)


def superseded(memory: Memory, at: datetime) -> Memory:
    """It loses its identity, so that the same text can be stored again. A turn keeps its own."""
    return replace(memory, superseded_at=at, identity=memory.identity if memory.is_turn else None)


def restored(memory: Memory, identity: str | None) -> Memory:
    """Current again, since its successor has been erased."""
    return replace(
        memory, superseded_at=None, identity=memory.identity if memory.is_turn else identity
    )
