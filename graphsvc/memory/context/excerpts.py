"""Renders statements as one line that says nothing that its source does not.

Blocks, the profile and summaries all use it. Only a cut within a sentence and a gap are marked.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from propcache import cached_property

from graphsvc.language.statements.boilerplate import without_boilerplate
from graphsvc.language.statements.cues import COMMAND
from graphsvc.language.statements.prose import ATOM, governs
from graphsvc.language.statements.statement import NO_SPAN, NOT_PROSE, Cue, Statement
from graphsvc.language.text import segments
from graphsvc.language.text.dates import relative_dates
from graphsvc.language.text.secrets import filled, with_masks
from graphsvc.language.text.segments import Span
from graphsvc.language.text.terms import terms, words
from graphsvc.memory.hashes import digest
from graphsvc.memory.records import Memory

CUT = "…"
LINE_BREAK = " ⏎ "

_FIELDS = Cue.ROW | Cue.VALUE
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

# The hashes of texts that were found to have no secret and no boilerplate. Looking for those is the
# slowest part of making a line, and a profile's lines are made again on every turn.
_plain_texts: set[str] = set()
_MAX_PLAIN_TEXTS = 50_000

# A statement, and the span to show for it.
Part = tuple[Statement, Span]


@dataclass(frozen=True)
class Excerpter:
    """`text` was said on `day`. Its `hidden` spans are no longer true."""

    text: str
    day: date
    is_turn: bool = True
    hidden: Sequence[Span] = ()
    _bodies: dict[tuple[Span, Span], str] = field(default_factory=dict)

    @classmethod
    def of(cls, memory: Memory, masks: bool, hidden: Sequence[Span] = ()) -> "Excerpter":
        """If it `masks`, no line shows a secret."""
        said = _masked_words(memory) if masks else without_boilerplate(memory.text, memory.role)
        return cls(said, memory.local_time.date(), memory.is_turn, hidden)

    @cached_property
    def whole(self) -> Span:
        return segments.trimmed(self.text, 0, len(self.text))

    def line(self, parts: Sequence[Part], *, labels: bool = False) -> str:
        """In the order of the text. `labels` adds those that are not required."""
        sentences, shown = [each.sentence for each, _ in parts], [span for _, span in parts]
        line, last = "", 0
        for statement, (start, end) in self._runs(parts):
            body, label = self._body(statement, (start, end)), statement.label
            is_new = label != NO_SPAN and not any(a <= label[0] < b for a, b in shown)
            needs_label = statement.cues & Cue.NEEDS_LABEL or not self.is_turn
            if statement.cues & Cue.ROW:
                body = _row(self.text[slice(*label)], self.text[start:end])
            elif is_new and (labels or needs_label):
                is_name = self.text[label[1] - 1] != ":" and statement.cues & Cue.VALUE
                body = (
                    _plain(self.text[slice(*label)]).rstrip(":") + ":,"[bool(is_name)] + f" {body}"
                )
                shown.append(label)
            elif not line and self._is_cut(start, sentences):
                body = CUT + body
            if statement.cues & _FIELDS:
                line += "; " * bool(line)
            elif line:
                has_gap = not line.endswith(CUT) and words(self.text[last:start][:200])
                line += f" {CUT} " if has_gap else " "
            line += _marked(body) if self._is_cut(end, sentences) else body
            last = end
        return with_masks(line)

    def shortened(self, statement: Statement, limit: int) -> str:
        """The most of its beginning that fits and keeps its meaning, which may be nothing."""
        start, end = statement.unit
        if statement.cues & Cue.INDIVISIBLE:
            return ""
        atoms = [match.span() for match in ATOM.finditer(self.text, start, end)]
        cuts = [each.start() for each in _WORD_END.finditer(self.text, start, start + limit)]
        for cut in reversed(cuts):
            if governs(self.text, (cut, end)):
                break
            last_word = self.text[start:cut].rsplit(maxsplit=1)[-1]
            if not segments.is_inside(cut, atoms) and terms(last_word):
                line = self.line([(statement, (start, cut))]).removesuffix(CUT) + CUT
                if len(line) <= limit:
                    return line
        return ""

    def _is_cut(self, at: int, sentences: Sequence[Span]) -> bool:
        """Whether words of one of the sentences lie on both sides."""
        return any(
            words(self.text[start:at][-200:]) and words(self.text[at:end][:200])
            for start, end in sentences
            if start < at < end
        )

    def _runs(self, parts: Sequence[Part]) -> list[Part]:
        """Neighbouring spans of prose are joined, and what is hidden is taken out."""
        runs: list[Part] = []
        for statement, (start, end) in sorted(parts, key=lambda part: part[1]):
            earlier, (first, last) = runs[-1] if runs else (statement, NO_SPAN)
            apart = (earlier.cues | statement.cues) & NOT_PROSE
            if runs and (start < last or not (apart or self.text[last:start].strip())):
                runs[-1] = earlier, (first, max(last, end))
            else:
                runs.append((statement, (start, end)))
        return [
            (statement, segments.trimmed(self.text, *kept))
            for statement, span in runs
            for kept in segments.outside(span, self.hidden)
            if kept == span or terms(self.text[slice(*kept)])
        ]

    def _body(self, statement: Statement, span: Span) -> str:
        """Packing tries many lines that have the same parts."""
        if (key := (statement.span, span)) not in self._bodies:
            self._bodies[key] = self._rendered(statement, span)
        return self._bodies[key]

    def _rendered(self, statement: Statement, span: Span) -> str:
        start, end = span
        parts = []
        for fenced in _FENCED.finditer(self.text, start, end):
            parts += [self._prose(start, fenced.start()), _code(fenced["code"], fenced["language"])]
            start = fenced.end()
        if statement.cues & Cue.CODE and not parts:
            code = max(start, statement.span[0])
            parts = [self._prose(start, code), _code(self.text[code:end], "")]
        elif statement.cues & Cue.VALUE:
            spaced = _JSON_COMMA.sub(lambda found: found[1] or ", ", self.text[start:end])
            parts = [" ".join(spaced.split())]
        else:
            # "This year" in a policy is whichever year it is read in.
            is_rule = statement.cues & Cue.INDIVISIBLE and not self.is_turn
            keeps_dates = bool(is_rule or COMMAND.search(self.text, start, end))
            parts.append(self._prose(start, end, keeps_dates=keeps_dates))
        body = " ".join(filter(None, parts))
        is_later = span[0] > self.whole[0] and not statement.cues & Cue.INDIVISIBLE
        return body.removeprefix("- ").lstrip("–—,; ") if is_later else body

    def _prose(self, start: int, end: int, *, keeps_dates: bool = False) -> str:
        """With the date that "yesterday" was, unless that would change an address."""
        text = self.text[start:end]
        for each in reversed([] if keeps_dates else list(relative_dates(text, self.day))):
            is_today = (each.period.first, each.period.last) == (self.day, self.day)
            is_word = text[each.start - 1 : each.start] not in ("/", "=", "_", ".", "`")
            is_word = is_word and not re.match(r"[/_=`-]|\.\w", text[each.end : each.end + 2])
            if is_word and not is_today and not _DATE_NOTE.match(text, each.end):
                about = f"about {str(each.period).removeprefix('of ')}"
                note = f" ({each.period if each.exact else about})"
                text = text[: each.end] + note + text[each.end :]
        return _plain(text)


def _marked(body: str) -> str:
    """A mark that touched a command or an address would look like a part of it."""
    bare = body.rstrip(",;.!，、； ")
    return f"{body} {CUT}" if _ENDS_IN_TOKEN.search(bare[-200:]) else bare + CUT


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


def _masked_words(memory: Memory) -> str:
    text = memory.safe_text
    if (key := digest(memory.role, text)) in _plain_texts:
        return text
    if (said := filled(without_boilerplate(text, memory.role))) == text:
        if len(_plain_texts) >= _MAX_PLAIN_TEXTS:
            _plain_texts.clear()
        _plain_texts.add(key)
    return said


def _row(header: str, row: str) -> str:
    names, cells = (map(_plain, _CELL_BREAK.split(each.strip("|"))) for each in (header, row))
    pairs = zip(names, cells, strict=False)
    return ", ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)
