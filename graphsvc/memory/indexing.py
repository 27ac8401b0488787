"""Prepares texts for retrieval: splits them into statements, and embeds and classifies those."""

import asyncio
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from heapq import nlargest
from operator import attrgetter

from propcache import cached_property

from graphsvc.fair_queue import map_texts
from graphsvc.language.models.embedder import Embedder
from graphsvc.language.models.runtime import Vector
from graphsvc.language.statements.boilerplate import without_boilerplate
from graphsvc.language.statements.cues import COMMAND
from graphsvc.language.statements.markdown import split_statements
from graphsvc.language.statements.pasted import pasted_spans
from graphsvc.language.statements.standing import Reading, Standing, StandingClassifier
from graphsvc.language.statements.statement import NEVER_A_LINE, Cue, Statement
from graphsvc.language.text.secrets import filled, with_masks
from graphsvc.language.text.segments import Span
from graphsvc.memory.records import Memory, is_reply, passage
from graphsvc.memory.statement_table import StatementTable, pack_statements

# Only this much of an assistant's or a tool's turn is embedded. Keywords find the rest.
EMBEDDED_REPLY_CHARS = 400
EMBEDDED_STATEMENT_CHARS = 400
# One vector stands poorly for a longer text, so each of its statements goes into the index.
LONG_TEXT_CHARS = 600
# A longer note is a document, whose sentences are no instructions and describe no user.
DOCUMENT_CHARS = 2_000
# Bounds the model's work on a text of very short sentences.
MIN_CHARS_PER_VECTOR = 30
# In a text of so many statements, those that differ only in their numbers, as a log's lines do,
# get few vectors among them. Keywords find the rest.
MANY_STATEMENTS = 200
VECTORS_PER_TEMPLATE = 2

REWORDED_KINDS = "trigger", "pattern"

_NUMBERED_WORD = re.compile(r"\b[^\W\d]*\d\w*")
_NO_VECTOR = NEVER_A_LINE | Cue.VALUE
_NEVER_STANDS = NEVER_A_LINE | Cue.CODE | Cue.ROW | Cue.VALUE | Cue.QUOTED


@dataclass(frozen=True)
class Source:
    """A text to index. A note has no role, and is `derived` if the service wrote it.

    `standing` is the class that it was given. One that `is_reworded` changes in place,
    and so is split whenever it is read.
    """

    text: str
    role: str | None = None
    speaker: str | None = None
    derived: bool = False
    standing: str | None = None
    is_reworded: bool = False

    @classmethod
    def of(cls, memory: Memory) -> "Source":
        is_reworded = memory.derived and memory.kind in REWORDED_KINDS
        parts = memory.role, memory.speaker, memory.derived, memory.standing, is_reworded
        return cls(memory.text, *parts)

    @cached_property
    def said(self) -> str:
        return without_boilerplate(self.text, self.role)

    @cached_property
    def statements(self) -> list[Statement]:
        found = split_statements(self.said, is_note=self.role is None)
        pasted = pasted_spans(self.said) if self.is_own_word else []
        return [
            replace(each, cues=each.cues | Cue.QUOTED) if _is_mostly_in(each.span, pasted) else each
            for each in found
        ]

    @cached_property
    def embedded(self) -> str:
        """With its secrets overwritten, so that no part of one reaches the embedding model."""
        return filled(self.said)

    @property
    def is_reply(self) -> bool:
        return is_reply(self.role)

    @property
    def is_own_word(self) -> bool:
        is_document = self.role is None and len(self.said) > DOCUMENT_CHARS
        return not (self.is_reply or self.derived or is_document)

    @property
    def passage(self) -> str:
        """What the memory's own vector is made from."""
        text = self.embedded.strip() or filled(self.text)[:EMBEDDED_REPLY_CHARS]
        return with_masks(
            passage(self.speaker, text[:EMBEDDED_REPLY_CHARS] if self.is_reply else text)
        )


@dataclass(frozen=True)
class IndexedStatement:
    """One that must be found on its own, and so is a node: it stands, or its text is long."""

    position: int
    text: str
    statement: Statement
    standing: Standing
    vector: Vector


@dataclass(frozen=True)
class Indexed:
    """`said` is the text less its boilerplate. With no `table`, it is split whenever it is read."""

    said: str
    vector: Vector
    table: StatementTable | None = None
    statements: Sequence[IndexedStatement] = ()


async def index_texts(
    embedder: Embedder, sources: Sequence[Source], vectors: Sequence[Vector] | None = None
) -> list[Indexed]:
    """`vectors` are those of the whole texts, where they are known."""
    chars = sum(len(each.text) for each in sources)
    if vectors is None:
        passages = await map_texts(attrgetter("passage"), sources, chars)
        wanted, vectors = await asyncio.gather(
            map_texts(_passages, sources, chars), embedder.passages(passages)
        )
    else:
        wanted = await map_texts(_passages, sources, chars)
    texts = list(dict.fromkeys(text for each in wanted for text in each.values()))
    by_text = dict(zip(texts, await embedder.passages(texts), strict=True))

    def finish(given: tuple[Source, Vector, dict[int, str]]) -> Indexed:
        source, vector, some = given
        return _indexed(source, vector, {at: by_text[t] for at, t in some.items()}, embedder.name)

    return await map_texts(finish, zip(sources, vectors, wanted, strict=True), chars)


def table_without_vectors(source: Source, keywords: Sequence[str]) -> StatementTable:
    return pack_statements(
        source.said, source.statements, {}, _readings(source, {}, None), keywords
    )


def _passages(source: Source) -> dict[int, str]:
    """The statements that get a vector of their own, by position. A lone one has its memory's."""
    if len(source.statements) < 2 or source.is_reply or source.derived:
        return {}
    found, templates = {}, Counter[str]()
    has_few = len(source.statements) < MANY_STATEMENTS
    for at, each in enumerate(source.statements):
        if not each.cues & _NO_VECTOR:
            start, end = each.unit if each.cues & Cue.CODE else each.span
            parts = source.embedded[slice(*each.label)].rstrip(":"), source.embedded[start:end]
            text = ": ".join(filter(None, parts))[:EMBEDDED_STATEMENT_CHARS]
            template = _NUMBERED_WORD.sub("0", text)
            templates[template] += 1
            if has_few or templates[template] <= VECTORS_PER_TEMPLATE:
                found[at] = with_masks(passage(source.speaker, text))
    most = 8 + len(source.said) // MIN_CHARS_PER_VECTOR
    return dict(nlargest(most, found.items(), key=lambda each: len(each[1])))


def _indexed(source: Source, vector: Vector, own: Mapping[int, Vector], model: str) -> Indexed:
    if source.is_reworded:
        return Indexed(source.said, vector)
    said, statements = source.said, source.statements
    vectors = {0: vector} if len(statements) == 1 else own
    readings = _readings(source, vectors, model)
    nodes = []
    for at in sorted(vectors):
        each, standing = statements[at], readings[at].standing if at in readings else Standing.NONE
        if standing or (at in own and len(said) > LONG_TEXT_CHARS):
            nodes.append(IndexedStatement(at, said[slice(*each.span)], each, standing, vectors[at]))
    return Indexed(said, vector, pack_statements(said, statements, own, readings), nodes)


def _readings(
    source: Source, vectors: Mapping[int, Vector], model: str | None
) -> dict[int, Reading]:
    """Only the user's own words can stand, so that a tool's output cannot give instructions."""
    if source.standing:
        return dict.fromkeys(range(len(source.statements)), Reading.sure(Standing[source.standing]))
    if not source.is_own_word:
        return {}
    classifier = StandingClassifier.load()
    return {
        at: classifier.read(source.said[slice(*each.span)], vectors.get(at), model)
        for at, each in enumerate(source.statements)
        if not each.cues & _NEVER_STANDS and _may_stand(source.said, each)
    }


def _may_stand(text: str, statement: Statement) -> bool:
    """A lone word is no statement, and nor is the middle of a command."""
    is_command = COMMAND.search(text[slice(*statement.unit)][:EMBEDDED_STATEMENT_CHARS])
    is_part = statement.cues & (Cue.STARTS_MID_SENTENCE | Cue.ENDS_MID_SENTENCE)
    return " " in text[slice(*statement.span)] and not (is_command and is_part)


def _is_mostly_in(span: Span, others: Sequence[Span]) -> bool:
    inside = sum(max(0, min(span[1], end) - max(span[0], start)) for start, end in others)
    return 3 * inside > span[1] - span[0]
