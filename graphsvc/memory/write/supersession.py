"""When one memory takes another's place, and what that changes on the older one."""

from datetime import datetime
from typing import Any

from graphsvc.language.extraction.results import Statement
from graphsvc.language.text.terms import fold, index_terms
from graphsvc.memory.hashes import digest, fingerprint
from graphsvc.memory.records import optional_time
from graphsvc.memory.scope import Scope
from graphsvc.store.database import Row

_NEVER = 2**52


def valid_until(*ends: Any) -> int:
    """The first of these times, in milliseconds, for the vector index's filter."""
    times = filter(None, map(optional_time, ends))
    return min((int(time.timestamp() * 1000) for time in times), default=_NEVER)


def identity_of(scope: Scope, kind: str, text: str, *, derived: bool) -> str:
    """A caller's memory never merges with an extracted one, which could vanish with its turn."""
    return digest("derived" if derived else "stored", scope.key, kind, fingerprint(text))


def claim_properties(scope: Scope, stated: Statement) -> dict[str, Any]:
    """Statements that could replace each other share a slot: one subject's home, say."""
    if stated.topic is None:
        return {}
    value = " ".join(index_terms(stated.object.text))
    # Each liked thing has a slot of its own, since one liking does not displace another.
    about = value if stated.topic == "liking" else None
    return {
        "slot": digest(scope.key, fold(stated.subject.text), stated.topic, about),
        "slotValue": value,
        "holds": stated.holds,
        "replaces": stated.replaces,
    }


def overrides(later: Row, earlier: Row) -> bool:
    """Whether the later of two memories in one slot plainly ends the earlier."""
    new, old = set(later["slotValue"].split()), set(earlier["slotValue"].split())
    # "Acme" and "Acme Corp" are one employer.
    if new <= old or old <= new:
        return bool(later["holds"] != earlier["holds"])
    return bool(later["replaces"] and later["holds"] and earlier["holds"])


def superseded(memory: Row, at: datetime) -> dict[str, Any]:
    """Giving up its identity lets the same text be stored afresh. A turn's is its external id."""
    return {
        "supersededAt": at,
        "validUntil": valid_until(at, memory.get("expiresAt")),
        "identity": memory.get("identity") if memory.get("threadKey") else None,
    }


def restored(memory: Row, identity: str | None) -> dict[str, Any]:
    return {
        "supersededAt": None,
        "validUntil": valid_until(memory.get("expiresAt")),
        "identity": memory.get("identity") if memory.get("threadKey") else identity,
    }
