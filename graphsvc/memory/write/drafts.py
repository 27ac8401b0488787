"""Drafts: memories that have been through the models, and are ready to be stored."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from operator import attrgetter
from typing import Any

from graphsvc.language.embedder import Embedder
from graphsvc.language.extraction.extractor import Extractor
from graphsvc.language.extraction.results import Claim, Extraction
from graphsvc.language.extraction.traits import Trait, traits_of
from graphsvc.language.models.runtime import Vector
from graphsvc.language.statements.pasted import prose_of
from graphsvc.language.text.roles import is_host, is_reply
from graphsvc.language.text.terms import index_terms
from graphsvc.memory.entities import lookup_terms
from graphsvc.memory.hashes import digest, fingerprint, speaker_term
from graphsvc.memory.indexing import Indexed, Source, read_texts
from graphsvc.memory.records import Memory, NewMemory, NewTurn
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.pretence import follow_pretences, pretences_before
from graphsvc.memory.write.revisions import Revision, RevisionFinder
from graphsvc.memory.write.secret_answers import with_secret_answers
from graphsvc.memory.write.supersession import identity_of, superseded
from graphsvc.runtime import clock
from graphsvc.runtime.fair_queue import map_texts, working_for
from graphsvc.shared.limits import checked_time, in_utc
from graphsvc.store.database import Database
from graphsvc.store.values import new_id

# A fact that is extracted from a turn is less certain than the turn's own words.
EXTRACTED_CONFIDENCE = 0.8
NOTHING = Extraction([], [])

_STORED_FIELDS = {each.name for each in fields(Memory)}


@dataclass(frozen=True)
class SearchData:
    """What retrieval needs to find and rank a memory, and a write to find what it bears on."""

    indexed: Indexed
    terms: str
    traits: Trait
    fingerprint: str
    standalone: bool
    entity_terms: frozenset[str]


@dataclass(frozen=True)
class Draft:
    """`speaker` is who "I" is in it, if anyone. `facts` are those extracted from a turn."""

    memory: Memory
    search: SearchData
    extraction: Extraction
    speaker: str | None
    created_at: datetime
    facts: Sequence["Draft"] = ()
    revisions: Sequence[Revision] = ()
    pretence_left: int = 0


@dataclass(frozen=True)
class Drafter:
    database: Database
    embedder: Embedder
    extractor: Extractor

    async def draft(
        self, memories: Sequence[Memory], speakers: Sequence[str | None] | None = None
    ) -> list[Draft]:
        """`speakers` take the place of those that follow from the memories."""
        with working_for(memories[0].scope.owner if memories else ""):
            memories = await with_secret_answers(self.database, memories)
            return await self._draft(memories, speakers or [*map(first_person, memories)])

    async def _draft(
        self, memories: Sequence[Memory], speakers: Sequence[str | None]
    ) -> list[Draft]:
        places, chars = range(len(memories)), sum(len(each.text) for each in memories)
        read, before = await asyncio.gather(
            read_texts(self.embedder, list(map(Source.of, memories))),
            pretences_before(self.database, memories),
        )
        opens = await map_texts(attrgetter("opens_pretence"), read, chars)
        pretences = follow_pretences(before, memories, opens)
        indexed = await map_texts(
            lambda at: read[at].indexed(in_pretence=pretences[at].begins_within), places, chars
        )
        finder = RevisionFinder(self.database, self.embedder)
        (extractions, fact_vectors), compared = await asyncio.gather(
            self._extract(memories, speakers, indexed, chars),
            finder.find(list(zip(memories, indexed, strict=True))),
        )

        def finish(at: int) -> Draft:
            memory, found = memories[at], extractions.get(at)
            marked = indexed[at].with_repeats(compared[memory.id].repeats)
            return replace(
                draft_of(memory, speakers[at], marked, found, fact_vectors),
                revisions=compared[memory.id].revisions,
                pretence_left=pretences[at].turns_left,
            )

        return await map_texts(finish, places, chars)

    async def _extract(
        self,
        memories: Sequence[Memory],
        speakers: Sequence[str | None],
        indexed: Sequence[Indexed],
        chars: int,
    ) -> tuple[dict[int, Extraction], dict[str, Vector]]:
        """What is found in each text that is parsed, and the vectors of its facts."""
        # A reply's names are mostly headings and examples, so it is only matched to known ones.
        parsed = [at for at, each in enumerate(memories) if speakers[at] or not each.is_turn]
        # An English pipeline takes any foreign words for names.
        only_english = bool(parsed) and await self.extractor.reads_english()

        def prose(at: int) -> tuple[str, str | None]:
            each = indexed[at]
            skipped = [*each.unmeant, *(each.foreign if only_english else ())]
            return prose_of(each.said, skipped), speakers[at]

        found = await self.extractor.extract(await map_texts(prose, parsed, chars))
        extractions = dict(zip(parsed, found, strict=True))
        texts = list(
            {c.text for at in parsed if memories[at].is_turn for c in extractions[at].claims}
        )
        return extractions, dict(zip(texts, await self.embedder.passages(texts), strict=True))


def first_person(memory: Memory) -> str | None:
    """Who "I" is. What a tool or a nameless assistant says is no fact about anyone."""
    if not memory.is_turn:
        owner = memory.speaker or ("user" if memory.scope.user_id else "agent")
        return None if memory.derived else owner
    if is_host(memory.role):
        return None
    return memory.speaker or (None if is_reply(memory.role) else "user")


def turn_identity(scope: Scope, turn: NewTurn) -> str | None:
    return turn.external_id and digest("turn", scope.thread_key, turn.external_id)


def new_note(scope: Scope, given: NewMemory, now: datetime, *, derived: bool = False) -> Memory:
    note = replace(_memory(scope, given, now), derived=derived)
    if given.shared:
        note = replace(note, scope=scope.for_group, speaker=scope.user_id, shared_by=scope.user_id)
    note = replace(note, identity=identity_of(note))
    return superseded(note, note.superseded_at) if note.superseded_at else note


def new_turn(scope: Scope, turn: NewTurn, now: datetime) -> Memory:
    memory, identity = _memory(scope.for_turns, turn, now), turn_identity(scope, turn)
    return replace(memory, thread_key=scope.thread_key, live=True, identity=identity)


def new_fact(turn: Memory, text: str) -> Memory:
    fact = NewMemory(text=text, occurred_at=turn.local_time, confidence=EXTRACTED_CONFIDENCE)
    return new_note(turn.scope, fact, turn.occurred_at, derived=True)


def draft_of(
    memory: Memory,
    speaker: str | None,
    indexed: Indexed,
    extraction: Extraction | None,
    fact_vectors: Mapping[str, Vector],
) -> Draft:
    """`extraction` is None for a text that was not parsed."""
    if not (memory.is_turn and extraction):
        return _draft(memory, speaker, indexed, extraction, standalone=not memory.is_turn)
    facts = [_fact(memory, speaker, each, extraction, fact_vectors) for each in extraction.claims]
    # The relations of its claims are stored with its facts.
    names_only = Extraction(extraction.names, [])
    return replace(_draft(memory, speaker, indexed, names_only, standalone=False), facts=facts)


def draft_fact(fact: Memory, speaker: str | None, indexed: Indexed, found: Extraction) -> Draft:
    return _draft(fact, speaker, indexed, found, standalone=False)


def keywords(said: str, speaker: str | None) -> str:
    """What the keyword index holds for a memory."""
    return " ".join(
        [*dict.fromkeys(index_terms(said)), *([speaker_term(speaker)] if speaker else [])]
    )


def _fact(
    turn: Memory,
    speaker: str | None,
    claim: Claim,
    of_turn: Extraction,
    vectors: Mapping[str, Vector],
) -> Draft:
    """The turn's names have the roles that tell two people of one name apart."""
    names = [each for each in of_turn.names if each.text in (claim.subject.text, claim.object.text)]
    indexed = Indexed(claim.text, vectors[claim.text])
    return draft_fact(new_fact(turn, claim.text), speaker, indexed, Extraction(names, [claim]))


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
    memory: Memory,
    speaker: str | None,
    indexed: Indexed,
    extraction: Extraction | None,
    *,
    standalone: bool,
) -> Draft:
    said, found = indexed.said, extraction or NOTHING
    search = SearchData(
        indexed,
        keywords(said, memory.speaker),
        traits_of(said, found.names),
        fingerprint(said),
        standalone,
        frozenset(
            lookup_terms(said, found.every_name, memory.speaker, is_own=extraction is not None)
        ),
    )
    return Draft(memory, search, found, speaker, clock.now())
