"""Cuts a text into pieces for spaCy, and joins what was found in them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from graphsvc.language.extraction.people import with_roles
from graphsvc.language.extraction.results import Claim, Extraction, Name

PIECE_CHARS = 2_000
# A short write waits for the piece that spaCy has begun, so a long document has smaller ones.
DOCUMENT_CHARS = 10_000
DOCUMENT_PIECE_CHARS = 600
# Of one text.
MAX_NAMES = 200
MAX_CLAIMS = 50

_LINE = re.compile(r"[^\n]+")
_LOG_LEVEL = re.compile(r"(?:.{0,60}\d.{0,20})?\b(?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL)\b")
_PLAIN_WORD = re.compile(r"\W{0,2}[^\W\d_]+(?:['’-][^\W\d_]+)*\W{0,2}")


class Piece(NamedTuple):
    """`speaker` is the name of its "I". With none, only its entities are extracted."""

    text: str
    speaker: str | None


class Parsed(NamedTuple):
    """`text` is the piece with its names capitalised, at the same length."""

    text: str
    names: list[Name]
    claims: list[Claim]


def pieces_of(prose: str, speaker: str | None) -> list[Piece]:
    """They make up the whole text, in which any machine's output is blank."""
    if len(prose) > PIECE_CHARS:
        prose = _LINE.sub(lambda m: "\n" * len(m[0]) if _is_machine_output(m[0]) else m[0], prose)
    most = piece_chars(len(prose))
    # A piece ends with a sentence if it can, and else with a word.
    sentences = rf".{{{most // 4},{most - 1}}}(?<=[.!?\n])\s"
    piece = rf".{{1,{most}}}\Z|{sentences}|.{{1,{most - 1}}}\s|.{{1,{most}}}"
    return [Piece(each, speaker) for each in re.findall(piece, prose, re.DOTALL)]


def piece_chars(text_chars: int) -> int:
    return DOCUMENT_PIECE_CHARS if text_chars > DOCUMENT_CHARS else PIECE_CHARS


def joined(pieces: Sequence[Parsed], speaker: str | None) -> Extraction:
    found: dict[str, Name] = {}
    claims: list[Claim] = []
    start = 0
    for piece in pieces:
        found = {each.text.casefold(): each for each in piece.names} | found
        claims += [each.shifted(start) for each in piece.claims]
        start += len(piece.text)
    text, names = "".join(each.text for each in pieces), list(found.values())[:MAX_NAMES]
    if speaker:
        names, ties = with_roles(text, names, speaker)
        claims = [*ties, *claims]
    return Extraction(names, claims[:MAX_CLAIMS])


def _is_machine_output(line: str) -> bool:
    """A line of a log, of data or of code holds no fact, and is the slowest kind to parse."""
    tokens = line.split()
    words = sum(bool(_PLAIN_WORD.fullmatch(each)) for each in tokens)
    is_data = len(line) > 40 and line.isascii() and 2 * words < len(tokens)
    return is_data or bool(_LOG_LEVEL.match(line))
