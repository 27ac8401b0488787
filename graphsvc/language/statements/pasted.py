"""Finds, by their marks, where pasted text begins and ends, and what is not prose."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence

from graphsvc.language.text.secrets import secrets_in
from graphsvc.language.text.segments import Span

# Only a text's opening can introduce a document, and only so many places there are tried.
OPENING_CHARS = 600
MAX_LEAD_INS = 3

_MAIL = re.compile(
    r"^(?:(?:from|subject): \S[^\n]*\n(?:to|sent|date|subject|from):"
    r"|-+ ?(?:forwarded|original) message|begin forwarded message|on [^\n]{6,80} wrote:)",
    re.IGNORECASE | re.MULTILINE,
)
_LEAD_IN_END = re.compile(r":(?!\d|//)|：|(?=[ \t\r]*\n)")
_DELIMITED = re.compile(r'"""[\s\S]*?(?:"""|\Z)|-{3,}\n[\s\S]*?\n-{3,}')
_QUOTATION = re.compile(
    r'(?<!\w)"[^"]{1,4000}"|“[^“”]{1,4000}”|«[^«»]{1,4000}»|「[^「」]{1,4000}」'
)
_BLOCKQUOTE = re.compile(r"(?:^[ \t]*>[^\n]*\n?)+", re.MULTILINE)
_SPACE = re.compile(r"\s*")
_NOT_PROSE = re.compile(
    r"(`{3,}|~{3,})[\s\S]*?(?:\1|\Z)|^(?: {4}|\t)[^\n]*[;{}()=][^\n]*|^[ \t]*#{1,6} [^\n]*"
    r"|^[ \t]*(?:[-*+] |\d+[.)] )?\*\*[^*\n]{1,80}(?::\*\*|\*\*:|\*\*[ \t]*$)|\[secret\]"
    r"|\b(?:SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER|DROP)\b[^\n;]{0,400}"
    r"\b(?:FROM|INTO|SET|TABLE|INDEX)\b[^\n;]*"
    r"|^Traceback \(most[^\n]*\n(?:[ \t][^\n]*\n)*\w+(?:Error|Exception)\b[^\n]*",
    re.MULTILINE,
)


def lead_ins(text: str, statements: Sequence[Span]) -> list[Span]:
    """The words before a colon or a line break, which may introduce pasted text."""
    found = []
    for start, end in statements:
        mark = _LEAD_IN_END.search(text, start, min(end + 4, OPENING_CHARS))
        if mark and start < mark.end() <= end and text[mark.end() :].strip()[:3] not in ("", "```"):
            found.append((start, mark.end()))
    return found[:MAX_LEAD_INS]


def pasted_spans(text: str, statements: Sequence[Span], introduced_at: int | None) -> list[Span]:
    """A title in quotes is the speaker's own use of it, and a quotation of a sentence is not."""
    edges = sorted(start for start, _ in statements)
    found = [
        (start, end)
        for start, end in (each.span() for each in _QUOTATION.finditer(text))
        if bisect_left(edges, start + 1) < bisect_left(edges, end) or (start, end) in statements
    ]
    if mail := _MAIL.search(text[:OPENING_CHARS]):
        found.append((mail.start(), len(text)))
    if introduced_at is not None and (space := _SPACE.match(text, introduced_at)):
        forms = _DELIMITED, _QUOTATION, _BLOCKQUOTE
        closed = next(filter(None, (each.match(text, space.end()) for each in forms)), None)
        found.append((space.end(), closed.end() if closed else len(text)))
    return found


def prose_of(text: str, without: Iterable[Span] = ()) -> str:
    """The text with code, headings, secrets and those spans blanked. The rest keeps its place."""
    letters = list(text)
    for start, end in (*(e.span() for e in _NOT_PROSE.finditer(text)), *secrets_in(text), *without):
        letters[start:end] = "\n" * len(letters[start:end])
    return "".join(letters)
