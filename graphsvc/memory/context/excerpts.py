"""Renders statements as one line that says nothing that its source does not."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from propcache import cached_property

from graphsvc.language.statements.boilerplate import without_boilerplate
from graphsvc.language.statements.cues import COMMAND
from graphsvc.language.statements.prose import ATOM, governs
from graphsvc.language.statements.statement import NO_SPAN, Cue, Statement
from graphsvc.language.text import segments
from graphsvc.language.text.dates import relative_dates
from graphsvc.language.text.secrets import filled, masked, with_masks
from graphsvc.language.text.segments import Span
from graphsvc.language.text.terms import terms, words
from graphsvc.memory.context.references import lead_for, opens_with_pronoun
from graphsvc.memory.records import Memory
from graphsvc.memory.retrieval.loaded import NO_SURROUNDINGS, Surroundings

CUT = "…"
LINE_BREAK = " ⏎ "

_FIELDS = Cue.ROW | Cue.VALUE
_NOT_PROSE = _FIELDS | Cue.CODE
_FENCED = re.compile(
    r"(?P<fence>`{3,}|~{3,})(?P<language>[\w+#-]*)[ \t]*\r?\n(?P<code>.*?)(?:\s(?P=fence)|\Z)", re.S
)
# In these, a line break is only white space, unless it ends a comment.
_FREE_FORM = "sql", "json", "css", "html", "xml", "graphql", "cypher"
_COMMENT = re.compile(r"--|//|#")
_CONTINUED_LINE = re.compile(r"[ \t]+\\\r?\n\s*")
_CODE_SPAN = re.compile(r"(`[^`]+`)")
_BOLD = re.compile(r"(?<![\w*/])\*\*(?=[\w\"“`$£€])([^*\n]+)\*\*(?![\w*/])")
_BULLET = re.compile(r"(?<=[^\s.:;!?])[ \t\r]*\n\s*(?:[-*+] |(?=\d{1,3}[.)] ))")
_MARKER = re.compile(r"\n\s*(?:>\s?|[-*+] )+")
_JSON_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+")|,')
_CELL_BREAK = re.compile(r"(?<!\\)\|")
_DATE_NOTE = re.compile(r" \([\w ]{0,24}\d{4}\)")
_ENDS_IN_TOKEN = re.compile(r"(?:[/=@`]\S*|\S[_.-]\w\S*)$")
_WORD_END = re.compile(r"(?<=\S)\s")


@dataclass(frozen=True)
class Excerpter:
    """`hidden` are spans that are no longer true. If it `masks`, no line shows a secret."""

    memory: Memory
    masks: bool
    hidden: Sequence[Span] = ()
    surroundings: Surroundings = NO_SURROUNDINGS
    _bodies: dict[tuple[Span, Span], str] = field(default_factory=dict)

    @cached_property
    def _text(self) -> str:
        said = without_boilerplate(self.memory.text, self.memory.role)
        return filled(said) if self.masks else said

    @cached_property
    def _ends(self) -> Span:
        return segments.trimmed(self._text, 0, len(self._text))

    def line(self, statements: Sequence[Statement], spans: Sequence[Span], *, labels: bool) -> str:
        """These spans of the statements, in order. `labels` adds those that are not required."""
        parts: list[str] = []
        shown: list[Span] = []
        end = 0
        for statement, span in self._runs(statements, spans):
            label = statement.label
            is_new = label != NO_SPAN and not any(a <= label[0] < b for a, b in (*shown, *spans))
            if statement.cues & Cue.ROW:
                body = _row(self._text[slice(*label)], self._text[slice(*span)])
            elif is_new and (labels or self._needs_label(statement)):
                joint = (
                    ", " if self._text[label[1] - 1] != ":" and statement.cues & Cue.VALUE else ": "
                )
                body = (
                    _plain(self._text[slice(*label)]).rstrip(":")
                    + joint
                    + self._body(statement, span)
                )
                shown.append(label)
            else:
                begins = not parts and span[0] > self._ends[0] and not statement.cues & Cue.VALUE
                body = CUT * (begins and not statement.cues & Cue.ENTRY) + self._body(
                    statement, span
                )
            joint = "; " if statement.cues & _FIELDS else " "
            if joint == " " and parts and not parts[-1].endswith(CUT):
                joint = f" {CUT} " if words(self._text[end : span[0]][:200]) else joint
            end = span[1]
            parts += [joint * bool(parts), self._marked(body, statement, span)]
        return with_masks("".join(parts))

    def with_reference(self, statement: Statement, line: str) -> str:
        if not self.memory.is_turn:
            return line
        around = Surroundings(*(masked(e) if e and self.masks else e for e in self.surroundings))
        return lead_for(self._text, statement, line, around) + line

    def from_start(self, statement: Statement) -> Span | None:
        """The turn up to the end of a statement such as "He is coeliac", which needs the rest."""
        is_later = self.memory.is_turn and statement.unit[0] > self._ends[0]
        needs_more = is_later and opens_with_pronoun(self._text[slice(*statement.unit)])
        return (self._ends[0], statement.unit[1]) if needs_more else None

    def shortened(self, statement: Statement, limit: int) -> str:
        """The most of its beginning that fits and keeps its meaning, which may be nothing."""
        start, end = statement.unit
        if statement.cues & Cue.INDIVISIBLE:
            return ""
        atoms = [match.span() for match in ATOM.finditer(self._text, start, end)]
        cuts = [each.start() for each in _WORD_END.finditer(self._text, start, start + limit)]
        for cut in reversed(cuts):
            if governs(self._text, (cut, end)):
                break
            if not segments.is_inside(cut, atoms) and terms(self._text[start:cut]):
                line = self.line([statement], [(start, cut)], labels=False)
                if len(line := line.removesuffix(CUT) + CUT) <= limit:
                    return line
        return ""

    def _runs(
        self, statements: Sequence[Statement], spans: Sequence[Span]
    ) -> list[tuple[Statement, Span]]:
        """Neighbouring spans of prose are joined, and what is hidden is taken out."""
        runs: list[tuple[Statement, Span]] = []
        for statement, (start, end) in sorted(
            zip(statements, spans, strict=True), key=lambda p: p[1]
        ):
            earlier, (first, last) = runs[-1] if runs else (statement, NO_SPAN)
            apart = (earlier.cues | statement.cues) & _NOT_PROSE
            if runs and (start < last or not (apart or self._text[last:start].strip())):
                runs[-1] = earlier, (first, max(last, end))
            else:
                runs.append((statement, (start, end)))
        return [
            (statement, segments.trimmed(self._text, *kept))
            for statement, span in runs
            for kept in segments.outside(span, self.hidden)
            if kept == span or terms(self._text[slice(*kept)])
        ]

    def _needs_label(self, statement: Statement) -> bool:
        return bool(statement.cues & Cue.NEEDS_LABEL) or not self.memory.is_turn

    def _body(self, statement: Statement, span: Span) -> str:
        """Packing tries many lines that have the same parts."""
        if (key := (statement.span, span)) not in self._bodies:
            self._bodies[key] = self._rendered(statement, span)
        return self._bodies[key]

    def _rendered(self, statement: Statement, span: Span) -> str:
        start, end = span
        parts = []
        for fenced in _FENCED.finditer(self._text, start, end):
            parts += [self._prose(start, fenced.start()), _code(fenced["code"], fenced["language"])]
            start = fenced.end()
        if statement.cues & Cue.CODE and not parts:
            code = max(start, statement.span[0])
            parts = [self._prose(start, code), _code(self._text[code:end], "")]
        elif statement.cues & Cue.VALUE:
            spaced = _JSON_COMMA.sub(lambda found: found[1] or ", ", self._text[start:end])
            parts = [" ".join(spaced.split())]
        else:
            # "This year" in a policy is whichever year it is read in.
            is_rule = statement.cues & Cue.INDIVISIBLE and not self.memory.is_turn
            keeps_dates = bool(is_rule or COMMAND.search(self._text, start, end))
            parts.append(self._prose(start, end, keeps_dates=keeps_dates))
        body = " ".join(filter(None, parts))
        is_cut = span[0] > self._ends[0] and not statement.cues & Cue.INDIVISIBLE
        return body.removeprefix("- ").lstrip("–—,; ") if is_cut else body

    def _prose(self, start: int, end: int, *, keeps_dates: bool = False) -> str:
        """With the date that "yesterday" was, unless that would change an address."""
        text, day = self._text[start:end], self.memory.local_time.date()
        mentions = [] if keeps_dates else list(relative_dates(text, day))
        for each in reversed(mentions):
            is_today = (each.period.first, each.period.last) == (day, day)
            is_word = text[each.start - 1 : each.start] not in ("/", "=", "_", ".", "`")
            is_word = is_word and not re.match(r"[/_=`-]|\.\w", text[each.end : each.end + 2])
            if is_word and not is_today and not _DATE_NOTE.match(text, each.end):
                about = f"about {str(each.period).removeprefix('of ')}"
                note = f" ({each.period if each.exact else about})"
                text = text[: each.end] + note + text[each.end :]
        return _plain(text)

    def _marked(self, body: str, statement: Statement, span: Span) -> str:
        """A mark that touched a command or an address would look like a part of it."""
        if statement.cues & _NOT_PROSE:
            return body
        if span[1] >= self._ends[1] or statement.cues & Cue.INDIVISIBLE:
            return body
        bare = body.rstrip(",;.! ")
        if not _ENDS_IN_TOKEN.search(bare[-200:]):
            return bare + CUT
        return f"{body} {CUT}" if body.endswith(",") else body


def _plain(markdown: str) -> str:
    """On one line, less bold marks and bullets. Code spans stay as they are."""
    parts = _CODE_SPAN.split(_CONTINUED_LINE.sub(" ", markdown))
    parts[::2] = [
        _MARKER.sub(" ", _BULLET.sub("; ", _BOLD.sub(r"\1", each))) for each in parts[::2]
    ]
    return " ".join("".join(parts).split())


def _code(code: str, language: str) -> str:
    """Where line breaks and indentation have a meaning, they stay visible."""
    if language.lower() in _FREE_FORM and not _COMMENT.search(code):
        return " ".join(code.split())
    lines = [each.rstrip() for each in _CONTINUED_LINE.sub(" ", code).splitlines() if each.strip()]
    margin = min((len(each) - len(each.lstrip()) for each in lines), default=0)
    return LINE_BREAK.join(each[margin:] for each in lines)


def _row(header: str, row: str) -> str:
    names, cells = (map(_plain, _CELL_BREAK.split(each.strip("|"))) for each in (header, row))
    pairs = zip(names, cells, strict=False)
    return ", ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)
