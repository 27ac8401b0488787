"""Text to search terms, in any script.

Terms are stored with each memory, so a change to what this module returns needs a migration.
"""

import re
import threading
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import regex
from Stemmer import Stemmer

from graphsvc.language.text.lexicon import IRREGULAR, STOP_WORDS

MAX_TERM_CHARS = 64

# Scripts that put no space between words, and Korean, which attaches its particles.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]"
_TOKEN = regex.compile(rf"(?V1)[{_UNSPACED}]+|{_LETTER}+(?:['’]{_LETTER}+)*(?:\+\+|#(?!\w))?")
# The same for ASCII, several times faster.
_ASCII_TOKEN = re.compile(r"[a-z0-9]+(?:'[a-z0-9]+)*(?:\+\+|#(?!\w))?")
_IS_UNSPACED = regex.compile(rf"[{_UNSPACED}]").match
_IS_HAN = regex.compile(r"\p{Han}").match
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Hebrew}\p{Arabic}])\p{Mn}+")
_CAPITALISED = re.compile(r"(?<=[A-Za-z] )[A-Z][a-z]+\b|\b[A-Z]{2,}\b")
_CLITIC = regex.compile(r"'(?:s|m|d|ll|re|ve)$")

_stemmer = Stemmer("english")
_stemmer_lock = threading.Lock()


def fold(text: str) -> str:
    """The text without the differences of case, width and accent that a searcher ignores."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", bare).lower().replace("’", "'")


def words(text: str) -> list[str]:
    """Folded words in order, each less its clitic: "Robin's" is "robin"."""
    folded = fold(text)
    found: list[str] = (_ASCII_TOKEN if folded.isascii() else _TOKEN).findall(folded)
    return [_CLITIC.sub("", word) if "'" in word else word for word in found]


def terms(text: str) -> list[str]:
    """The terms of the text's content words, in order, with repeats."""
    return terms_of_words(words(text))


def terms_of_words(said: Iterable[str]) -> list[str]:
    content = [word for word in said if word not in STOP_WORDS]
    return [
        term
        for word in content
        for term in (_terms_of(word) if len(word) <= MAX_TERM_CHARS else _terms_of_long(word))
    ]


def index_terms(text: str) -> list[str]:
    """Content terms, and those stop words that are capitalised as names are: "The Who", "IT"."""
    named = _CAPITALISED.findall(text)
    kept = [word for word in words(" ".join(named)) if word in STOP_WORDS]
    return terms(text) + kept or words(text)


def _terms_of_long(word: str) -> list[str]:
    """A long word is cut short. A long run of an unspaced script is read in overlapping parts."""
    starts = range(0, len(word) - 1, MAX_TERM_CHARS - 1) if _IS_UNSPACED(word) else [0]
    return [term for start in starts for term in _terms_of(word[start : start + MAX_TERM_CHARS])]


@lru_cache(maxsize=50_000)
def _terms_of(word: str) -> tuple[str, ...]:
    if not _IS_UNSPACED(word):
        with _stemmer_lock:
            return (_stemmer.stemWord(IRREGULAR.get(word, word)),)
    pairs = [word[start : start + 2] for start in range(max(1, len(word) - 1))]
    # One Han character is often a whole word.
    return (*pairs, *filter(_IS_HAN, word)) if len(word) > 1 else (word,)
