"""Reads the labelled sentences in `data/`, and makes variants of them as people type and speak."""

import random
import re
from typing import NamedTuple

from benchmarks.cases import DATA

MESSAGE = "MESSAGE"

_OPENINGS = (
    "btw |oh and |also |fyi |just so you know |one thing, |heads up, |ok so |um so yeah |and |"
    "before I forget, |By the way, |honestly |I should mention that |hey, "
).split("|")
_CLOSINGS = " btw| thanks| lol| ok| just so you know| by the way|, cheers| you know".split("|")


class Sentence(NamedTuple):
    """`kind` is the name of a standing class, or MESSAGE."""

    text: str
    kind: str
    topic: str


def read_sentences(name: str) -> list[Sentence]:
    found, kind, topic = [], "", ""
    for line in (DATA / name).read_text("utf-8").splitlines():
        if line.startswith("["):
            kind, _, topic = line.strip("[]").partition(" ")
        elif line and not line.startswith("#"):
            found.append(Sentence(line, kind, topic))
    return found


def variants(text: str) -> list[str]:
    """As written, as spoken, with a typo, and in passing."""
    chance = random.Random(text)
    spoken = re.sub(r"[^\w\s]", "", text.lower())
    at = chance.randrange(len(spoken) - 1)
    mistyped = spoken[:at] + chance.choice(["", spoken[at + 1] + spoken[at]]) + spoken[at + 2 :]
    in_passing = chance.choice(_OPENINGS) + text[0].lower() + text[1:]
    return [
        text,
        chance.choice(_OPENINGS) + spoken,
        mistyped + chance.choice(["", *_CLOSINGS]),
        in_passing,
    ]
