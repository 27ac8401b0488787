"""Prepares texts for retrieval: splits them into statements, and embeds and labels those."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from heapq import nlargest

from more_itertools import flatten
from propcache import cached_property

from graphsvc.language.embedder import Embedder
from graphsvc.language.models.runtime import Vector
from graphsvc.language.reader.labels import Flag, Reading
from graphsvc.language.reader.prefilter import Prefilter
from graphsvc.language.statements import labelling
from graphsvc.language.statements.boilerplate import without_boilerplate
from graphsvc.language.statements.cues import COMMAND
from graphsvc.language.statements.markdown import split_statements
from graphsvc.language.statements.pasted import lead_ins
from graphsvc.language.statements.standing import Labels, Standing
from graphsvc.language.statements.statement import (
    NEVER_A_LINE,
    NOT_OWN_WORD,
    NOT_PROSE,
    Cue,
    Statement,
    sentences_of,
)
from graphsvc.language.text.roles import is_host, is_reply
from graphsvc.language.text.secrets import filled, with_masks
from graphsvc.language.text.segments import Span
from graphsvc.memory.records import Memory
from graphsvc.memory.statement_table import StatementTable, pack_statements
from graphsvc.runtime.fair_queue import map_texts, paced

# Only this much of an assistant's or a tool's turn is embedded, and of an assistant's sentences,
# the few that the prefilter takes for findings. Keywords find the rest.
EMBEDDED_REPLY_CHARS = 300
FINDINGS_PER_REPLY = 3
PREFILTERED_SENTENCES = 200
MIN_LOG_ODDS_TO_READ = -1.0
EMBEDDED_STATEMENT_CHARS = 400
# One vector stands poorly for a longer text, so each of its statements goes into the index.
LONG_TEXT_CHARS = 600
# A longer note is a document, as a named one is: it gives no instructions and describes no user.
DOCUMENT_CHARS = 2_000
# Bounds the model's work on a text of very short sentences.
MIN_CHARS_PER_VECTOR = 30
# In a text of so many statements, those that differ only in their numbers, as a log's lines do,
# get no vector if there are more than a few of them. Keywords find those.
MANY_STATEMENTS = 200
MAX_ALIKE = 2
# A statement that is this likely to last, or to tell of a change, can be linked to another.
MIN_CHANCE_TO_LINK = 0.25

REWORDED_KINDS = "trigger", "pattern"

_YEAR_SECONDS = 365 * 86_400
_NUMBERED_WORD = re.compile(r"\b[^\W\d]*\d\w*")
_NEVER_STANDS = NEVER_A_LINE | NOT_OWN_WORD | NOT_PROSE


@dataclass(frozen=True)
class Source:
    """A text to index. A note has no role, and is `derived` if the service wrote it.

    `standing` is the class that it was given. One that `is_reworded` changes in place,
    and so is split whenever it is read.
    """

    text: str
    role: str | None = None
    derived: bool = False
    standing: str | None = None
    is_reworded: bool = False
    is_named: bool = False

    @classmethod
    def of(cls, memory: Memory) -> "Source":
        is_reworded = memory.derived and memory.kind in REWORDED_KINDS
        parts = memory.role, memory.derived, memory.standing, is_reworded, bool(memory.name)
        return cls(memory.safe_text, *parts)

    @cached_property
    def said(self) -> str:
        return without_boilerplate(self.text, self.role)

    @cached_property
    def statements(self) -> list[Statement]:
        return split_statements(self.said, is_note=self.role is None)

    @cached_property
    def embedded(self) -> str:
        """With its secrets overwritten, so that no part of one reaches the embedding model."""
        return filled(self.said)

    @property
    def is_reply(self) -> bool:
        return is_reply(self.role)

    @property
    def is_assistants(self) -> bool:
        return self.is_reply and not is_host(self.role)

    @property
    def is_own_word(self) -> bool:
        is_document = self.is_named or (self.role is None and len(self.said) > DOCUMENT_CHARS)
        return not (self.is_reply or self.derived or is_document)

    @property
    def passage(self) -> str:
        """What the memory's own vector is made from. A speaker's name would drown a short text."""
        text = self.embedded.strip() or filled(self.text)[:EMBEDDED_REPLY_CHARS]
        return with_masks(text[:EMBEDDED_REPLY_CHARS] if self.is_reply else text)

    @cached_property
    def parts(self) -> dict[int, str]:
        """The statements that are read apart, by position. A lone one is read as the whole."""
        if len(self.statements) < 2 or self.is_reply or self.derived:
            return {}
        found, templates = {}, Counter[str]()
        has_few = len(self.statements) < MANY_STATEMENTS
        for at, each in enumerate(paced(self.statements)):
            if not each.cues & Cue.VALUE:
                start, end = each.unit if each.cues & Cue.CODE else each.span
                parts = self.embedded[slice(*each.label)].rstrip(":"), self.embedded[start:end]
                text = ": ".join(filter(None, parts))[:EMBEDDED_STATEMENT_CHARS]
                template = _NUMBERED_WORD.sub("0", text)
                templates[template] += 1
                found[at] = with_masks(text), template
        kept = {
            at: text
            for at, (text, form) in found.items()
            if has_few or templates[form] <= MAX_ALIKE
        }
        most = 8 + len(self.said) // MIN_CHARS_PER_VECTOR
        return dict(nlargest(most, kept.items(), key=lambda each: len(each[1])))

    def likely_findings(self, prefilter: Prefilter) -> dict[int, str]:
        """Of an assistant's turn, by position. The statements of a sentence are read as one."""
        if len(self.statements) < 2 or not self.is_assistants:
            return {}
        prose = [
            (with_masks(self.embedded[slice(*span)][:EMBEDDED_STATEMENT_CHARS]), places)
            for span, places in sentences_of(self.statements).items()
            if not self.statements[places[0]].cues & (NOT_PROSE | Cue.LEAD_IN)
        ]
        # An agent reports what it found at the end of a long turn.
        scored = [(prefilter.log_odds(text), text, e) for text, e in prose[-PREFILTERED_SENTENCES:]]
        return {
            at: text
            for log_odds, text, places in nlargest(FINDINGS_PER_REPLY, scored)
            for at in places
            if log_odds >= MIN_LOG_ODDS_TO_READ
        }

    @cached_property
    def lead_ins(self) -> dict[Span, str]:
        """The words that may introduce pasted text."""
        spans = [each.span for each in self.statements]
        found = lead_ins(self.said, spans) if self.is_own_word else []
        return {span: with_masks(self.embedded[slice(*span)]) for span in found}


@dataclass(frozen=True)
class IndexedStatement:
    """One that must be found on its own, and so is a node.

    It may last, or is a finding, or its text is long.
    """

    position: int
    text: str
    statement: Statement
    labels: Labels
    vector: Vector
    repeat_chance: float = 0

    def priority(self, said_at: datetime) -> float:
        """Its place among those of its class: the log of its worth, which halves in a year.

        A safety limit never ages, and a repeat cannot push out what was said once.
        """
        standing = self.labels.standing
        worth = float(self.labels.chances[standing]) * (1 - self.repeat_chance)
        years = 0 if standing is Standing.HARD_LIMIT else said_at.timestamp() / _YEAR_SECONDS
        return math.log2(max(worth, 1e-3)) + years


@dataclass(frozen=True)
class Indexed:
    """`said` is the text less its boilerplate. With no `table`, it is split whenever it is read.

    No fact is drawn from the `unmeant` spans, and the `foreign` ones are not in English.
    """

    said: str
    vector: Vector
    table: StatementTable | None = None
    statements: Sequence[IndexedStatement] = ()
    unmeant: Sequence[Span] = ()
    foreign: Sequence[Span] = ()

    def with_repeats(self, chances: Mapping[Span, float]) -> "Indexed":
        marked = [
            replace(e, repeat_chance=chances.get(e.statement.span, 0)) for e in self.statements
        ]
        return replace(self, statements=marked)


@dataclass(frozen=True)
class ReadText:
    """A source with the readings of its `passage`, of its `parts` and of its `lead_ins`."""

    source: Source
    whole: Reading
    parts: Mapping[int, Reading]
    lead_ins: Mapping[Span, Reading]

    @property
    def opens_pretence(self) -> bool | None:
        """False if it ends one, and None if it says nothing of one."""
        return self._by_itself[1]

    def indexed(self, *, in_pretence: bool = False) -> Indexed:
        source, readings = self.source, self._own_readings
        said, vector = source.said, self.whole.vector
        if source.is_reworded:
            return Indexed(said, vector)
        statements = self._by_itself[0]
        if in_pretence:
            statements, _ = labelling.with_pretence(self._statements, readings, is_open=True)
        labels = _labels(source, statements, readings) | self._findings
        lines = {at: e for at, e in enumerate(statements) if not e.cues & NEVER_A_LINE}
        vectors = {at: each.vector for at, each in self.parts.items() if at in lines}
        nodes = [
            IndexedStatement(at, said[slice(*each.span)], each, label, reading.vector)
            for at, each in lines.items()
            if (reading := self._readings.get(at))
            for label in [labels.get(at) or Labels.sure(Standing.NONE)]
            if may_link(label) or (at in vectors and self._is_found_apart(each))
        ]
        unmeant = [
            each.span
            for at, each in enumerate(statements)
            if each.cues & NOT_OWN_WORD or (at in readings and not labelling.is_meant(readings[at]))
        ]
        table = pack_statements(said, statements, vectors, labels)
        return Indexed(said, vector, table, nodes, unmeant, self._foreign())

    def _is_found_apart(self, statement: Statement) -> bool:
        if not self.source.is_reply:
            return len(self.source.said) > LONG_TEXT_CHARS
        return Cue.FINDING in statement.cues and Cue.STARTS_MID_SENTENCE not in statement.cues

    @property
    def _findings(self) -> dict[int, Labels]:
        readings, nothing = (
            self._readings if self.source.is_assistants else {},
            Labels.sure(Standing.NONE),
        )
        return {
            at: nothing._replace(event=float(e.flags[Flag.FOUND])) for at, e in readings.items()
        }

    @cached_property
    def _readings(self) -> Mapping[int, Reading]:
        return {0: self.whole} if len(self.source.statements) == 1 else self.parts

    @property
    def _own_readings(self) -> Mapping[int, Reading]:
        """Only the user's own words can stand, so that a tool's output cannot give instructions."""
        return self._readings if self.source.is_own_word else {}

    @cached_property
    def _statements(self) -> list[Statement]:
        source, role = self.source, self.source.role
        pairs = [(each, self._readings.get(at)) for at, each in enumerate(source.statements)]
        if source.is_assistants:
            return [labelling.with_reply_cues(*each) for each in pairs]
        found = [labelling.with_own_cues(*each, is_note=role is None) for each in pairs]
        if not source.is_own_word:
            return found
        return labelling.with_pasted(source.said, found, self._readings, self.lead_ins)

    @cached_property
    def _by_itself(self) -> tuple[list[Statement], bool | None]:
        return labelling.with_pretence(self._statements, self._own_readings, is_open=False)

    def _foreign(self) -> list[Span]:
        """A few words do not show their language, so the whole text's counts too."""
        whole = self.whole.flags[Flag.ENGLISH]
        return [
            span
            for at, each in enumerate(self.source.statements)
            if whole + 2 * self._readings.get(at, self.whole).flags[Flag.ENGLISH] < 1.2
            for span in (each.span, each.label)
        ]


async def read_texts(embedder: Embedder, sources: Sequence[Source]) -> list[ReadText]:
    chars = sum(len(each.text) for each in sources)

    def to_read(source: Source) -> tuple[str, dict[int, str], dict[Span, str]]:
        parts = source.parts | source.likely_findings(embedder.reader.prefilter)
        return source.passage, parts, source.lead_ins

    wanted = await map_texts(to_read, sources, chars)
    every = ([whole, *parts.values(), *leads.values()] for whole, parts, leads in wanted)
    texts = list(dict.fromkeys(flatten(every)))
    found = dict(zip(texts, await embedder.read(texts), strict=True))
    return [
        ReadText(
            source,
            found[whole],
            {at: found[text] for at, text in parts.items()},
            {span: found[text] for span, text in leads.items()},
        )
        for source, (whole, parts, leads) in zip(sources, wanted, strict=True)
    ]


async def index_texts(embedder: Embedder, sources: Sequence[Source]) -> list[Indexed]:
    """Each by itself, with no regard to the turns before it."""
    chars = sum(len(each.text) for each in sources)
    return await map_texts(ReadText.indexed, await read_texts(embedder, sources), chars)


def table_without_vectors(source: Source, keywords: Sequence[str]) -> StatementTable:
    labels = _labels(source, source.statements, {})
    return pack_statements(source.said, source.statements, {}, labels, keywords)


def may_link(labels: Labels) -> bool:
    return bool(max(1 - labels.chances[Standing.NONE], labels.change) >= MIN_CHANCE_TO_LINK)


def _labels(
    source: Source, statements: Sequence[Statement], readings: Mapping[int, Reading]
) -> dict[int, Labels]:
    found = {
        at: Labels.of(reading)
        for at, reading in readings.items()
        if not statements[at].cues & _NEVER_STANDS and _may_stand(source.said, statements[at])
    }
    if not source.standing:
        return found
    given = Labels.sure(Standing[source.standing])
    return {at: given._replace(change=found.get(at, given).change) for at in range(len(statements))}


def _may_stand(text: str, statement: Statement) -> bool:
    """The middle of a command is no statement."""
    is_command = COMMAND.search(text[slice(*statement.unit)][:EMBEDDED_STATEMENT_CHARS])
    return not (is_command and statement.cues & (Cue.STARTS_MID_SENTENCE | Cue.ENDS_MID_SENTENCE))
