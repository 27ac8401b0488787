"""Drafts: memories that have been through the models, and are ready to be stored."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Any

from graphsvc.language.extraction.results import Claim, Extraction
from graphsvc.language.extraction.traits import Trait, traits_of
from graphsvc.language.models.runtime import Vector
from graphsvc.language.text.terms import index_terms, terms
from graphsvc.limits import checked_time, in_utc
from graphsvc.memory.hashes import digest, fingerprint, speaker_term
from graphsvc.memory.indexing import Indexed
from graphsvc.memory.records import USER_ROLES, Memory, NewMemory, NewTurn
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.supersession import identity_of, with_slot
from graphsvc.store.values import new_id

# A fact that is extracted from a turn is less certain than the turn's own words.
EXTRACTED_CONFIDENCE = 0.8

_STORED_FIELDS = {each.name for each in fields(Memory)}


@dataclass(frozen=True)
class SearchData:
    """What retrieval needs to find and rank a memory."""

    indexed: Indexed
    terms: str
    traits: Trait
    fingerprint: str
    standalone: bool


@dataclass(frozen=True)
class Draft:
    """`facts` are those extracted from a turn."""

    memory: Memory
    search: SearchData
    extraction: Extraction
    created_at: datetime
    facts: Sequence["Draft"] = ()


def first_person(turn: NewTurn) -> str | None:
    """Who "I" is in the turn. What a tool or a nameless assistant says is no fact about anyone."""
    role = turn.role.lower()
    if role in ("tool", "function", "system", "developer"):
        return None
    return turn.speaker or ("user" if role in USER_ROLES else None)


def turn_identity(scope: Scope, turn: NewTurn) -> str | None:
    return turn.external_id and digest("turn", scope.thread_key, turn.external_id)


def draft_memory(
    scope: Scope, given: NewMemory, extraction: Extraction, indexed: Indexed, now: datetime
) -> Draft:
    identity = identity_of(scope, given.kind, given.text, derived=False)
    memory = replace(_memory(scope, given, now), identity=identity)
    # Superseding a memory for one of its claims would lose the others. A memory that expires
    # states something temporary, which supersedes nothing.
    if not memory.expires_at and (sole := _sole_claim(given.text, extraction)):
        memory = with_slot(memory, sole)
    return _draft(memory, extraction, indexed, now, standalone=True)


def draft_derived(
    scope: Scope,
    given: NewMemory,
    extraction: Extraction,
    indexed: Indexed,
    now: datetime,
    *,
    deduplicate: bool,
) -> Draft:
    identity = identity_of(scope, given.kind, given.text, derived=True) if deduplicate else None
    memory = replace(_memory(scope, given, now), derived=True, identity=identity)
    return _draft(memory, extraction, indexed, now, standalone=True)


def draft_turn(
    scope: Scope,
    turn: NewTurn,
    extraction: Extraction,
    indexed: Indexed,
    fact_vectors: dict[str, Vector],
    now: datetime,
) -> Draft:
    """`fact_vectors` has a vector for the text of each claim in the turn."""
    memory = replace(
        _memory(scope.for_turns, turn, now),
        thread_key=scope.thread_key,
        live=True,
        identity=turn_identity(scope, turn),
    )
    facts = [
        _draft_fact(scope.for_turns, turn, stated, fact_vectors[stated.text], now)
        for stated in extraction.claims
    ]
    # The relations of its claims are stored with its facts.
    names_only = Extraction(extraction.names, [])
    return replace(_draft(memory, names_only, indexed, now, standalone=False), facts=facts)


def _draft_fact(scope: Scope, turn: NewTurn, stated: Claim, vector: Vector, now: datetime) -> Draft:
    fact = NewMemory(
        text=stated.text, occurred_at=turn.occurred_at, confidence=EXTRACTED_CONFIDENCE
    )
    identity = identity_of(scope, fact.kind, fact.text, derived=True)
    memory = with_slot(replace(_memory(scope, fact, now), derived=True, identity=identity), stated)
    extraction = Extraction([stated.object] if stated.object.type != "THING" else [], [stated])
    return _draft(memory, extraction, Indexed(fact.text, vector), now, standalone=False)


def _sole_claim(text: str, extraction: Extraction) -> Claim | None:
    """The claim that is all of the text, if there is one. "At X as Y" counts as "at X"."""
    claims = [each for each in extraction.claims if each.topic]
    if not claims or sum(each.topic == claims[0].topic for each in claims) > 1:
        return None
    claim = claims[0]
    return None if terms(text[: claim.start] + " " + text[claim.end :]) else claim


def _memory(scope: Scope, given: NewMemory | NewTurn, now: datetime) -> Memory:
    occurred_at = checked_time(given.occurred_at, "occurredAt") or now
    offset = occurred_at.utcoffset()
    values: dict[str, Any] = {
        name: in_utc(value, name) if isinstance(value, datetime) else value
        for name, value in (vars(given) | {"occurred_at": occurred_at}).items()
        if name in _STORED_FIELDS and value is not None
    }
    seconds = int(offset.total_seconds()) if offset else 0
    return Memory(id=new_id("mem"), scope=scope, utc_offset=seconds, **values)


def _draft(
    memory: Memory, extraction: Extraction, indexed: Indexed, now: datetime, *, standalone: bool
) -> Draft:
    words, traits = (
        keywords(indexed.said, memory.speaker),
        traits_of(indexed.said, extraction.names),
    )
    search = SearchData(indexed, words, traits, fingerprint(indexed.said), standalone)
    return Draft(memory, search, extraction, now)


def keywords(said: str, speaker: str | None) -> str:
    """What the keyword index holds for a memory."""
    return " ".join(
        [*dict.fromkeys(index_terms(said)), *([speaker_term(speaker)] if speaker else [])]
    )
