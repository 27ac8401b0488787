"""Memories that are ready to store: read, embedded, and in the form of the graph's rows."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from uuid_utils import uuid7

from graphsvc.language.extraction.results import Name, Reading, Statement
from graphsvc.language.extraction.traits import traits_of
from graphsvc.language.models.quantized import sketch_of
from graphsvc.language.models.runtime import Vector
from graphsvc.language.text.terms import fold, index_terms, terms
from graphsvc.limits import checked_time
from graphsvc.memory.hashes import digest, fingerprint
from graphsvc.memory.inputs import NewMemory, NewTurn
from graphsvc.memory.metadata import tags
from graphsvc.memory.records import Layer
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.supersession import claim_properties, identity_of, valid_until
from graphsvc.store import models

# A fact read out of a turn is less sure than the turn's own words.
EXTRACTED_CONFIDENCE = 0.8
SPEAKER_MARK = "@"


@dataclass(frozen=True)
class Draft:
    row: dict[str, Any]
    vector: Vector
    reading: Reading
    facts: list["Draft"] = field(default_factory=list)


def first_person(turn: NewTurn) -> str | None:
    """Who "I" is in the turn. What a tool or a nameless assistant says is no fact about anyone."""
    role = turn.role.lower()
    if role in ("tool", "function", "system", "developer"):
        return None
    return turn.speaker or ("user" if role in ("user", "human") else None)


def passage(speaker: str | None, text: str) -> str:
    """A memory as a model reads it."""
    return f"{speaker}: {text}" if speaker else text


def speaker_term(speaker: str) -> str:
    """A term that no text can produce, so that a keyword search can favour a speaker's turns."""
    return SPEAKER_MARK + digest(fold(speaker))[:8]


def turn_identity(scope: Scope, turn: NewTurn) -> str | None:
    return turn.external_id and digest("turn", scope.thread_key, turn.external_id)


def draft_memory(
    scope: Scope, memory: NewMemory, reading: Reading, vector: Vector, now: datetime
) -> Draft:
    expires_at = checked_time(memory.expires_at, "expiresAt")
    row = _row(
        scope,
        memory,
        reading,
        vector,
        now,
        expires_at=expires_at and expires_at.astimezone(UTC),
        valid_until=valid_until(expires_at),
    )
    row["identity"] = identity_of(scope, memory.kind, memory.text, derived=False)
    # Retiring a memory for one of its parts would lose the rest, and a passing state ends nothing.
    if not expires_at and (sole := _sole_claim(memory.text, reading)):
        row |= claim_properties(scope, sole)
    return Draft(row, vector, reading)


def draft_derived(
    scope: Scope, memory: NewMemory, reading: Reading, vector: Vector, now: datetime
) -> Draft:
    identity = identity_of(scope, memory.kind, memory.text, derived=True)
    row = _row(scope, memory, reading, vector, now, derived=True, identity=identity)
    return Draft(row, vector, reading)


def draft_turn(
    scope: Scope, turn: NewTurn, reading: Reading, vector: Vector, now: datetime
) -> Draft:
    row = _row(
        scope.for_turns,
        turn,
        reading,
        vector,
        now,
        kind="turn",
        layer=Layer.VECTORS.value,
        confidence=1.0,
        role=turn.role,
        speaker=turn.speaker,
        tool_call_ids=turn.tool_call_ids,
        thread_key=scope.thread_key,
        live=True,
        identity=turn_identity(scope, turn),
    )
    if turn.speaker:
        row["terms"] += " " + speaker_term(turn.speaker)
    # Its statements belong to its facts.
    return Draft(row, vector, Reading(reading.names, []))


def draft_fact(
    scope: Scope, turn: NewTurn, stated: Statement, vector: Vector, now: datetime
) -> Draft:
    reading = Reading([stated.object] if stated.object.type != "THING" else [], [stated])
    row = _row(
        scope.for_turns,
        NewMemory(text=stated.text, occurred_at=turn.occurred_at),
        reading,
        vector,
        now,
        confidence=EXTRACTED_CONFIDENCE,
        derived=True,
        standalone=False,
        identity=identity_of(scope.for_turns, "fact", stated.text, derived=True),
    )
    return Draft(row | claim_properties(scope.for_turns, stated), vector, reading)


def entity_row(scope_key: str, name: Name) -> dict[str, Any]:
    """spaCy's label for one name varies from sentence to sentence, so it is no part of the key."""
    folded = " ".join(fold(name.text).split())
    return models.row(
        models.Entity,
        uid=f"ent-{uuid7().hex}",
        key=digest(scope_key, folded),
        scope_key=scope_key,
        name=name.text,
        folded=folded,
        first_word=next(iter(index_terms(name.text)), ""),
        type=name.type,
    )


def _sole_claim(text: str, reading: Reading) -> Statement | None:
    """The statement that is all of the text, if there is one. "At X as Y" counts as "at X"."""
    claims = [each for each in reading.statements if each.topic]
    if not claims or sum(each.topic == claims[0].topic for each in claims) > 1:
        return None
    claim = claims[0]
    return None if terms(text[: claim.start] + " " + text[claim.end :]) else claim


def _row(
    scope: Scope,
    item: NewMemory | NewTurn,
    reading: Reading,
    vector: Vector,
    now: datetime,
    **more: Any,
) -> dict[str, Any]:
    occurred_at = checked_time(item.occurred_at, "occurredAt") or now
    offset = occurred_at.utcoffset()
    values: dict[str, Any] = {
        "uid": f"mem-{uuid7().hex}",
        "text": item.text,
        "level": scope.level.value,
        "metadata": item.metadata,
        "tags": tags(item.metadata) or None,
        "external_id": item.external_id,
        "occurred_at": occurred_at.astimezone(UTC),
        "utc_offset": int(offset.total_seconds()) if offset else 0,
        "day": occurred_at.toordinal(),
        "created_at": now,
        "valid_until": valid_until(),
        "scope_key": scope.key,
        "standalone": isinstance(item, NewMemory),
        "sketch": sketch_of(vector),
        "fingerprint": fingerprint(item.text),
        "terms": " ".join(dict.fromkeys(index_terms(item.text))),
        "traits": int(traits_of(item.text, reading.names)),
    }
    if isinstance(item, NewMemory):
        values |= {"kind": item.kind, "layer": item.layer.value, "confidence": item.confidence}
    return models.row(models.Memory, **scope.ids, **values | more)
