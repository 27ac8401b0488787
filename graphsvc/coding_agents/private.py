"""Keeps what is within <private> tags out of memory, even where a later message repeats it."""

import re
from collections.abc import Iterator, Set

from graphsvc.coding_agents.hashing import short_hash

MARK = "[private]"
# So many words in a row are a repeat. So is one word that has a digit or an @, and this length.
RUN_WORDS = 3
MIN_CODE_CHARS = 4
MAX_WORDS = 2_000

_WORD = r"\w+(?:[-.@/+]\w+)*"


def split_private(text: str) -> tuple[str, list[str]]:
    """The rest, and the private parts. Tags may nest, and one that is left open ends the rest."""
    rest, parts, depth, at = list[str](), list[str](), 0, 0
    for tag in re.finditer(r"(?i)<(/?)private(?:\s[^<>]{0,200})?>", text):
        (parts if depth else rest).append(text[at : tag.start()])
        depth, at = max(0, depth + (-1 if tag[1] else 1)), tag.end()
    (parts if depth else rest).append(text[at:])
    return "".join(rest), parts


def hashes_of(part: str) -> set[str]:
    """What `without_repeats` looks for, so that the words themselves need not be kept."""
    words = re.findall(_WORD, part)[:MAX_WORDS]
    codes = (e for e in words if len(e) >= MIN_CODE_CHARS and re.search(r"[\d@]", e))
    runs = _runs(words, min(RUN_WORDS, len(words))) if words else ()
    return {*runs, *(_hash([each]) for each in codes)}


def without_repeats(text: str, hashes: Set[str]) -> str:
    found = list(re.finditer(_WORD, text)) if hashes else []
    words, hidden = [each[0] for each in found], set[int]()
    for size in range(1, RUN_WORDS + 1):
        for at, each in enumerate(_runs(words, size)):
            hidden.update(range(at, at + size) if each in hashes else ())
    pieces, end = [], 0
    for at in sorted(hidden):
        pieces += [] if at - 1 in hidden else [text[end : found[at].start()], MARK]
        end = found[at].end()
    return "".join(pieces) + text[end:]


def _runs(words: list[str], size: int) -> Iterator[str]:
    return (_hash(words[at : at + size]) for at in range(len(words) - size + 1))


def _hash(words: list[str]) -> str:
    return short_hash(" ".join(words).casefold(), 5)
