"""Splits a text into statements by its structure: headings, paragraphs, lists, tables and code."""

import re
from dataclasses import dataclass, replace
from itertools import accumulate, takewhile, zip_longest

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from more_itertools import chunked

from graphsvc.language.statements.cues import COMMAND, cues_of
from graphsvc.language.statements.json_values import split_json
from graphsvc.language.statements.prose import bound, governs, split_prose
from graphsvc.language.statements.statement import NO_CUES, NO_SPAN, Cue, Statement, sentences_of
from graphsvc.language.text.segments import Span, negations, trimmed
from graphsvc.runtime.fair_queue import paced

# A short list, or a short paragraph of a note, is shown entire where there is room.
SHORT_LIST_CHARS = 340
SHORT_PARAGRAPH_CHARS = 240
# No default block has room for longer code, so it is not tied to its lead-in.
SHOWN_CODE_CHARS = 600
EXPLAINED_CODE_CHARS = 400
MAX_LABEL_CHARS = 100
MAX_STATEMENTS = 2_000

_PARSER = MarkdownIt("commonmark").enable("table").disable(["inline", "html_block", "reference"])
# Only a table's lines are used, and the parser would pad each row to the width of the header.
_WIDE_ROW = re.compile(r"^([ \t>]*+\|?+(?:(?:\\.|[^|\\\r\n])*+\|){2})[^\r\n]+", re.MULTILINE)
_LINES = re.compile(r"[^\r\n]*(?:\r\n?|\n|\Z)")
_MARKERS = re.compile(r"(?:\s*(?:>|[-*+](?=\s)|#{1,6}(?=\s)))*\s*")
_BOLD_TITLE = re.compile(r"(?:\d+[.)] )?\*\*[^*\n]{1,80}\*\*:?")
_CODE_LINE = re.compile(r"[;{}\\]\s*$|^\s*(?:\$ |sudo |cd |export |import |def )|\w\(.*\)$| = ")


def split_statements(text: str, *, is_note: bool) -> list[Statement]:
    """In the order of the text."""
    whole = trimmed(text, 0, len(text))
    if whole[0] >= whole[1]:
        return []
    found = split_json(text, whole) or _Document(text, is_note).statements()
    found = found or [Statement(whole, whole)]
    if len(found) > MAX_STATEMENTS:
        found = list(map(_merged, paced(chunked(found, len(found) // MAX_STATEMENTS + 1))))
    sentences = paced(sentences_of(found).items())
    return [_finished(text, found[at], span) for span, places in sentences for at in places]


def _finished(text: str, statement: Statement, sentence: Span) -> Statement:
    cues = cues_of(text[statement.span[0] : statement.span[1]][:400])
    return replace(statement, cues=statement.cues | cues, sentence=sentence)


def _merged(run: list[Statement]) -> Statement:
    unit = min(each.unit[0] for each in run), max(each.unit[1] for each in run)
    cues = run[0].cues & ~(Cue.STARTS_MID_SENTENCE | Cue.ENDS_MID_SENTENCE)
    return bound(replace(run[0], span=(run[0].span[0], run[-1].span[1]), cues=cues), unit)


@dataclass(frozen=True)
class _Place:
    """What the statements of a block take from the blocks around it."""

    label: Span = NO_SPAN
    cues: Cue = NO_CUES
    ordinal: int = 0


class _Document:
    def __init__(self, text: str, is_note: bool) -> None:
        self._text = text
        self._is_note = is_note
        self._starts = [0, *accumulate(map(len, _LINES.findall(text)))]
        self._section = 0
        self._found: list[Statement] = []

    def statements(self) -> list[Statement]:
        self._add_blocks(SyntaxTreeNode(_PARSER.parse(_WIDE_ROW.sub(r"\1", self._text))), _Place())
        return self._found

    def _add_blocks(self, parent: SyntaxTreeNode, place: _Place) -> None:
        for node, following in paced(zip_longest(parent.children, parent.children[1:])):
            start, end = span = self._span(node)
            if start >= end:
                continue
            if following and self._is_title(node, span):
                self._section += parent.is_root
                title = start, start + len(self._text[start:end].splitlines()[0].rstrip())
                if following.type == "heading":
                    self._add(Statement(title, title, Cue.LEAD_IN), place)
                place = self._under(title, place)
            elif node.type in ("paragraph", "heading"):
                self._add_paragraph(span, self._introduced(place))
            elif node.type in ("fence", "code_block"):
                self._add_code(span, place)
            elif node.type == "blockquote":
                quoted = replace(place, cues=place.cues | Cue.QUOTED)
                self._add_blocks(node, self._introduced(quoted))
            elif node.type == "table":
                self._add_table(node, place)
            elif node.type.endswith("_list"):
                self._add_list(node, span, place)

    def _is_title(self, node: SyntaxTreeNode, span: Span) -> bool:
        if node.type == "paragraph":
            return bool(_BOLD_TITLE.fullmatch(self._text, *span))
        return node.type == "heading" and span[1] - span[0] <= MAX_LABEL_CHARS

    def _add_paragraph(self, span: Span, place: _Place) -> None:
        lines = self._text[span[0] : span[1]].splitlines()
        as_code = [bool(_CODE_LINE.search(line[:400]) or COMMAND.search(line)) for line in lines]
        if len(lines) > 1 and 2 * sum(as_code) > len(lines) and "`" not in "".join(lines):
            self._add_code(span, place)
            return
        is_short = span[1] - span[0] <= SHORT_PARAGRAPH_CHARS
        for each in split_prose(self._text, span, is_note=self._is_note):
            if is_short and self._is_note and any(as_code):
                each = bound(each, span)
            elif is_short and (self._is_note or place.ordinal):
                each = replace(each, group=span)
            self._add(each, place)

    def _add_code(self, span: Span, place: _Place) -> None:
        is_long = span[1] - span[0] > SHOWN_CODE_CHARS
        lead_in = self._lead_in()
        if is_long and (values := split_json(self._text, self._unfenced(span))):
            self._section += 1
            self._found += [replace(v, section=self._section + v.section) for v in values]
            self._section = max(each.section for each in self._found[-len(values) :]) + 1
            return
        code = Statement(span, span, Cue.CODE | Cue.INDIVISIBLE)
        if is_long:
            place = self._introduced(place)
        elif lead_in:
            unit = lead_in.unit[0], span[1]
            self._found[-1] = bound(lead_in, unit)
            code = bound(code, unit)
        if not (is_long or self._is_note):
            self._group_with_code(span[1])
        self._add(code, place)

    def _group_with_code(self, end: int) -> None:
        """The prose just before a short piece of code explains it, and the code is the answer."""
        explaining = list(
            takewhile(
                lambda each: (
                    each.section == self._section
                    and end - each.unit[0] <= EXPLAINED_CODE_CHARS
                    and not each.cues & (Cue.CODE | Cue.ROW | Cue.ENTRY)
                ),
                reversed(self._found),
            )
        )
        for back, each in enumerate(explaining, 1):
            self._found[-back] = replace(each, group=(each.unit[0], end))

    def _add_table(self, table: SyntaxTreeNode, place: _Place) -> None:
        header, *rows = (self._span(row) for part in table.children for row in part.children)
        self._introduced(place)
        cues = place.cues | Cue.ROW | Cue.INDIVISIBLE | Cue.NEEDS_LABEL
        for ordinal, row in enumerate(rows, 1):
            self._add(Statement(row, row), _Place(header, cues, ordinal))

    def _add_list(self, node: SyntaxTreeNode, span: Span, place: _Place) -> None:
        first, lead_in = len(self._found), self._lead_in()
        place = self._introduced(place)
        for ordinal, entry in enumerate(node.children, 1):
            inner = _Place(place.label, place.cues | Cue.ENTRY, place.ordinal or ordinal)
            self._add_blocks(entry, inner)
        if span[1] - span[0] <= SHORT_LIST_CHARS and not place.ordinal:
            group = lead_in.unit[0] if lead_in else span[0], span[1]
            # Some of a procedure's steps would pass for all of them.
            is_procedure = self._is_note and node.type == "ordered_list"
            self._found[first:] = [
                bound(each, group) if is_procedure else replace(each, group=group)
                for each in self._found[first:]
            ]
            if lead_in:
                self._found[first - 1] = bound(lead_in, group)

    def _introduced(self, place: _Place) -> _Place:
        """Any lead-in becomes the label of the block that follows, and is never shown alone."""
        if lead_in := self._lead_in():
            self._found[-1] = replace(lead_in, cues=lead_in.cues | Cue.LEAD_IN)
            return self._under(lead_in.unit, place)
        return place

    def _under(self, label: Span, place: _Place) -> _Place:
        """An entry under "Never feed her:" would say the opposite without those words."""
        is_short = label[1] - label[0] <= MAX_LABEL_CHARS
        is_binding = self._is_note or label[1] - label[0] <= MAX_LABEL_CHARS // 2
        if negations(self._text, label) or (is_binding and governs(self._text, label)):
            return replace(place, label=label, cues=place.cues | Cue.NEEDS_LABEL)
        if not is_short or (place.ordinal and place.cues & Cue.NEEDS_LABEL):
            return place
        return replace(place, label=label, cues=place.cues & ~Cue.NEEDS_LABEL)

    def _lead_in(self) -> Statement | None:
        """The last statement, if it ends in a colon and so introduces the next block."""
        last = self._found[-1] if self._found else None
        if last and last.section == self._section and not last.cues & (Cue.CODE | Cue.LEAD_IN):
            return last if self._text[last.span[0] : last.span[1]].rstrip("*")[-1:] == ":" else None
        return None

    def _add(self, statement: Statement, place: _Place) -> None:
        cues = statement.cues | place.cues
        placed = statement.span, statement.unit, cues, place.label, self._section, place.ordinal
        self._found.append(Statement(*placed, statement.group))

    def _span(self, node: SyntaxTreeNode) -> Span:
        """Its lines, less the marks of a heading, bullet or quotation. A number stays."""
        first, last = node.map or (0, 0)
        start, end = self._starts[first], self._starts[last]
        markers = None if node.type == "code_block" else _MARKERS.match(self._text, start, end)
        return trimmed(self._text, markers.end() if markers else start, end)

    def _unfenced(self, span: Span) -> Span:
        body = self._text[span[0] : span[1]]
        if not body.startswith("```") or "\n" not in body:
            return span
        start, end = trimmed(
            self._text, span[0] + body.index("\n"), span[0] + len(body.rstrip("`"))
        )
        return (start, end) if start < end else span
