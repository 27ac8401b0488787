"""Marks on a text that ranking reads. They are stored with each memory, as bits."""

from collections.abc import Sequence
from enum import IntFlag

import regex

from graphsvc.language.extraction.results import Name
from graphsvc.language.text.dates import SAYS_WHEN

# "Thanks, Robin!", "Hey Robin, ...", "Robin, ..."
_ADDRESS = regex.compile(
    r"(?:^|, |\b(?i:hey|hi|hello|thanks|wow|yeah|oh|congrats|bye|you) )"
    r"(\p{Lu}\p{Ll}+)(?= ?[,.!?-]|$)"
)
_CAPITALISED = regex.compile(r"(?<=[\p{L},] )\p{Lu}\p{L}+")
# A question mark that no more than a bracketed note or a few symbols follow.
_CLOSING_QUESTION = regex.compile(r"[?？؟][^\p{L}\p{N}\[]{0,12}(?:\[[^\]]*\])?\s*$")


class Trait(IntFlag):
    ASKS = 1
    ENDS_ASKING = 2
    SAYS_WHEN = 4
    SAYS_NAME = 8
    ADDRESSES = 16


def traits_of(text: str, names: Sequence[Name]) -> Trait:
    """Any word with a capital counts as a name here, since a reply is not parsed."""
    addressed = _ADDRESS.findall(text)
    said = [*_CAPITALISED.findall(text), *(each.text for each in names if not each.is_unnamed)]
    found = {
        Trait.ASKS: any(mark in text for mark in "?？؟"),
        Trait.ENDS_ASKING: _CLOSING_QUESTION.search(text[-400:]),
        Trait.SAYS_WHEN: SAYS_WHEN.search(text),
        Trait.SAYS_NAME: any(name not in addressed for name in said),
        Trait.ADDRESSES: any(name in addressed for name in said),
    }
    return Trait(sum(trait for trait, present in found.items() if present))
