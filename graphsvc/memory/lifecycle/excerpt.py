"""Cuts a text down to its most informative clauses.

An excerpt keeps its source's words in order and marks each cut. Whatever it keeps of a sentence, it
keeps that sentence's negations too.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

import regex
from propcache import cached_property

from graphsvc.language.text import segments
from graphsvc.language.text.dates import relative_dates
from graphsvc.language.text.lexicon import FILLER, STOP_WORDS
from graphsvc.language.text.segments import Span
from graphsvc.language.text.terms import terms, words
from graphsvc.memory.lifecycle.clause_scoring import ClauseScorer, Part

CUT = "…"
# In a run-on sentence, a negation further away than this is taken to be about something else.
NEGATION_REACH = 240

# Added to every length, so that a whole clause outscores a fragment that has one good word.
LENGTH_BIAS = 30

_NAME_AT_END = regex.compile(r"\b\p{Lu}\p{Ll}+\W*$")
# A summary's dates were resolved when it was made.
_NOTE = regex.compile(r" \([\w ]{0,24}\d{4}\)")
_GREETING = frozenset("bye congrats dear hello hey hi thank thanks wow".split())
_PERSONAL = frozenset("i me my we our he she they".split())


@dataclass(frozen=True, slots=True)
class _Clause:
    span: Span
    sentence: int
    negations: list[Span]


class ClauseCutter:
    def __init__(
        self,
        text: str,
        scorer: ClauseScorer,
        said_on: date,
        *,
        chat: bool,
        without: Sequence[Span] = (),
    ) -> None:
        """`chat` drops greetings and filler. `without` are spans that must not be shown."""
        self._text = text
        self._scorer = scorer
        self._first, self._last = len(text) - len(text.lstrip()), len(text.rstrip())
        self._notes = {
            mention.end: f" ({'' if mention.exact else 'about '}{mention.period})"
            for mention in relative_dates(text, said_on)
            if (mention.period.first, mention.period.last) != (said_on, said_on)
            and not _NOTE.match(text, mention.end)
        }
        clauses = [
            _Clause(span, number, segments.negations(text, span))
            for number, sentence in enumerate(
                segments.split(text, (0, len(text)), segments.SENTENCE_BREAK)
            )
            for kept in segments.outside(sentence, without)
            for span in segments.split(text, kept, segments.CLAUSE_BREAK)
            if not without or terms(text[span[0] : span[1]])
        ]
        self._clauses = (chat and self._without_filler(clauses)) or clauses

    @cached_property
    def whole(self) -> str:
        return self._render([clause.span for clause in self._clauses])

    def cut_to(self, limit: int) -> str:
        """One line of at most `limit` characters, or "" if no faithful excerpt is that short."""
        if len(self.whole) <= limit:
            return self.whole
        room = limit - 2 * len(CUT)
        if room < 1:
            return ""
        return self._choose(limit, room, strict=True) or self._choose(
            limit, room // 3 + 1, strict=False
        )

    def _choose(self, limit: int, size: int, *, strict: bool) -> str:
        """Take the parts that score best for their length, whole or else their first phrases."""
        parts = self.parts(size)
        signals = self._scorer.signals([part for _, part in parts])
        odds = map(self._scorer.odds, signals)
        densities = [
            each / (len(part.text) + LENGTH_BIAS)
            for each, (_, part) in zip(odds, parts, strict=True)
        ]
        best = sorted(range(len(parts)), key=densities.__getitem__, reverse=True)
        # Where one part alone has the question's words, the excerpt makes no sense without it.
        matching = [at for at, each in enumerate(signals) if each["match"]]
        best = matching + best if len(matching) == 1 else best
        chosen: list[Span] = []
        result = ""
        for span, part in (parts[index] for index in best[: 12 + limit // 8]):
            if limit - len(result) < min(12, limit):
                break
            for attempt in self._attempts(span, part.sentence, limit - len(result), strict):
                if len(rendered := self._render(chosen + attempt)) <= limit:
                    chosen, result = chosen + attempt, rendered
                    break
        return result

    def _attempts(self, span: Span, sentence: int, room: int, strict: bool) -> Iterator[list[Span]]:
        """Ways to show a span with the negations that bear on it, the fullest first."""
        near = (span[0] - NEGATION_REACH, span[1] + NEGATION_REACH)
        bound = [
            (negation, other.span)
            for other in self._clauses
            if other.sentence == sentence
            for negation in other.negations
            if near[0] < negation[1] and negation[0] < near[1]
        ]
        negations = [negation for negation, _ in bound]
        if span[1] - span[0] <= room + 3:
            yield [span, *(whole for _, whole in bound)]
            yield [span, *negations]
        if not strict:
            # Too many to keep: those within the span, and the last before it, which may govern it.
            before = [each for each in negations if each[1] <= span[0]]
            yield [span, *before[-1:], *(n for n in negations if n[0] < span[1] and n[1] > span[0])]
        for _, end in reversed(segments.split(self._text, span, segments.PHRASE_BREAK)[:-1]):
            if end - span[0] < room and len(terms(self._text[span[0] : end])) >= 2:
                yield [(span[0], end), *negations]

    def parts(self, size: int) -> list[tuple[Span, Part]]:
        """The clauses, with any that is longer than `size` broken up."""
        found = []
        for clause in self._clauses:
            most = size if self._width(clause.span) <= size else size * 2 // 3 + 1
            for start, end in segments.wrap(self._text, clause.span, most):
                has_date = any(start < at <= end for at in self._notes)
                found.append(((start, end), Part(self._text[start:end], clause.sentence, has_date)))
        return found

    def _width(self, span: Span) -> int:
        notes = (note for end, note in self._notes.items() if span[0] < end <= span[1])
        return span[1] - span[0] + sum(map(len, notes))

    def _without_filler(self, clauses: list[_Clause]) -> list[_Clause]:
        kept = []
        dropped_in = None
        for clause in clauses:
            part = self._text[clause.span[0] : clause.span[1]]
            if not clause.negations and _is_filler(
                part, follows_filler=dropped_in == clause.sentence
            ):
                dropped_in = clause.sentence
            else:
                kept.append(clause)
                dropped_in = None
        return kept

    def _render(self, spans: Sequence[Span]) -> str:
        runs: list[Span] = []
        for start, end in sorted(spans):
            if runs and not self._text[runs[-1][1] : start].strip():
                runs[-1] = runs[-1][0], max(end, runs[-1][1])
            else:
                runs.append((start, end))
        parts = []
        for start, end in runs:
            part = " ".join(self.with_notes(start, end).split())
            if start > self._first:
                part = part.removeprefix("- ").lstrip("–—,; ")
            parts.append(part.rstrip(",;.! ") + CUT if end < self._last else part)
        return CUT * bool(runs and runs[0][0] > self._first) + " ".join(parts)

    def with_notes(self, start: int, end: int) -> str:
        pieces = []
        for at, note in self._notes.items():
            if start < at <= end:
                pieces += [self._text[start:at], note]
                start = at
        return "".join(pieces) + self._text[start:end]


def _is_filler(clause: str, *, follows_filler: bool) -> bool:
    """ "Wow", "that's great", "Hey Robin", and the name in "Thanks, Robin!"."""
    if len(clause) > 48:
        return False
    said = words(clause)
    rest = [word for word in said if word not in FILLER and word not in STOP_WORDS]
    if len(rest) == 1 and rest[0] == said[-1] and _NAME_AT_END.search(clause):
        return said[0] in _GREETING or (follows_filler and len(said) == 1 and clause[-1] in "!,")
    has_filler = not FILLER.isdisjoint(said)
    return not rest and _PERSONAL.isdisjoint(said) and (has_filler or clause.endswith("?"))
