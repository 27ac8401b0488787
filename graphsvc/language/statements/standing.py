"""Recognises statements that stay true and matter later: instructions, limits, tastes, attributes.

It is a linear classifier on hashed words and letter groups, so case, punctuation and most typos do
not matter. With the embedding model that it was fitted for, it reads the statement's vector too.
`benchmarks/fit_standing.py` fits it.
"""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from itertools import combinations, pairwise
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from graphsvc.language.models.runtime import Vector
from graphsvc.language.text.terms import fold

CLASSIFIER_FILE = Path(__file__).with_name("standing.npz")
BUCKETS = 2**14

_WORD = re.compile(r"\w+|\?")
# Words of one kind share a feature, so that a rare one counts as the common ones do.
_KINDS = {
    kind: re.compile(rf"\b(?:{stems})")
    for kind, stems in {
        "allergy": "all?erg|anaphyl|epi ?pen|intoleran|c[oe]+liac|hives|rash|swell|reaction",
        "harm": r"hospital|throat|danger|breath|(?:must|can) (?:not|never)|mustnt|makes? \w+ "
        r"(?:\w+ )?(?:ill|sick)|forbid|doctor|medica",
        "condition": "diabet|epilep|seizure|pregnan|pacemaker|asthma|wheelchair|warfarin|insulin"
        "|sober|alcoholic|thinner|chemo|kidney|heart|dementia|ulcer|ha?emophil|surge(?:on|ry)",
        "reply": "answer|repl[iy]|respon|emoji|bullet|markdown|spelling|tone|concise|brief|jargon"
        "|english|spanish|french|german|formal|units|call me|address me",
        "lasting": "always|never|ever\\b|from now|from here|going forward|in future"
        "|every|stop|quit",
        "condition word": "when(?:ever)? (?:i|you)|if (?:i|you)",
        "taste": "prefer|love|hate|like|dislike|enjoy|favou?rite|fan of|cant stand"
        "|avoid|rather|into",
        "diet": "veg[ae]|kosher|halal|pescat|gluten|dairy|keto|(?:dont|cant) (?:eat|drink|have)",
        "self": r"(?:i|im|ive|my|we|our|user)\b",
    }.items()
}


class Standing(IntEnum):
    NONE = 0
    # About every answer, such as its language or length.
    GENERAL_INSTRUCTION = 1
    TOPIC_INSTRUCTION = 2
    # Its breach does harm, as with an allergy.
    HARD_LIMIT = 3
    LIMIT = 4
    PREFERENCE = 5
    ATTRIBUTE = 6


IN_EVERY_BLOCK = Standing.GENERAL_INSTRUCTION, Standing.HARD_LIMIT


# An item in every block is costly, so these classes need more than a majority.
MIN_CHANCE_FOR_EVERY_BLOCK = 0.6
# By its vector alone, any odd remark about food can pass for an allergy.
MIN_CHANCE_BY_WORDING = 0.1
# Missing an allergy is the worse mistake, so one that is named needs less.
MIN_CHANCE_IF_NAMED = 0.3
NARROWER = {
    Standing.GENERAL_INSTRUCTION: Standing.TOPIC_INSTRUCTION,
    Standing.HARD_LIMIT: Standing.LIMIT,
}


class Reading(NamedTuple):
    """A statement's class, and the probability of each class."""

    standing: Standing
    chances: NDArray[np.float32]

    @classmethod
    def sure(cls, standing: Standing) -> "Reading":
        return cls(standing, np.eye(len(Standing), dtype=np.float32)[standing])


@dataclass(frozen=True)
class StandingClassifier:
    """`by_wording` goes with `by_meaning`, and `by_wording_alone` is for no vector."""

    by_wording_alone: NDArray[np.float32]
    by_wording: NDArray[np.float32]
    by_meaning: NDArray[np.float32]
    embedding_model: str

    @staticmethod
    @cache
    def load() -> "StandingClassifier":
        with np.load(CLASSIFIER_FILE) as file:
            alone, wording = file["wording"].astype(np.float32)
            return StandingClassifier(alone, wording, file["meaning"], str(file["model"]))

    def save(self) -> None:
        np.savez_compressed(
            CLASSIFIER_FILE,
            wording=np.array([self.by_wording_alone, self.by_wording], np.float16),
            meaning=self.by_meaning,
            model=self.embedding_model,
        )

    def read(self, text: str, vector: Vector | None, model: str | None) -> Reading:
        """`model` is the one that made the vector."""
        buckets, values = wording_features(text)
        chances = by_wording = _softmax(values @ self.by_wording_alone[buckets])
        if vector is not None and model == self.embedding_model:
            by_meaning = np.append(vector, 1) @ self.by_meaning
            chances = _softmax(values @ self.by_wording[buckets] + by_meaning)
        best = Standing(1 + int(chances[1:].argmax()))
        if chances[Standing.HARD_LIMIT] >= MIN_CHANCE_IF_NAMED and _names_a_condition(text):
            best = Standing.HARD_LIMIT
        elif chances[Standing.NONE] > 0.5:
            best = Standing.NONE
        elif chances[best] < MIN_CHANCE_FOR_EVERY_BLOCK or by_wording[best] < MIN_CHANCE_BY_WORDING:
            best = NARROWER.get(best, best)
        return Reading(best, chances)


def _names_a_condition(text: str) -> bool:
    return any(_KINDS[kind].search(text.lower()) for kind in ("allergy", "condition"))


def _softmax(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    odds = np.exp(logits - logits.max())
    return np.asarray(odds / odds.sum())


def wording_features(text: str) -> tuple[list[int], NDArray[np.float32]]:
    """Bucket 0 is the bias. Words and letter groups are scaled apart, each to a length of 1."""
    plain = re.sub(r"\d+", "0", fold(text[:400]).replace("'", ""))
    said = _WORD.findall(plain)
    kinds = [f"={kind}" for kind, stems in _KINDS.items() if stems.search(plain)]
    kinds += map("".join, combinations(kinds, 2))
    phrases = {*said, *(f"{a} {b}" for a, b in pairwise(["^", *said]))}
    letters = {f"#{f'<{word}>'[at : at + 4]}" for word in said for at in range(len(word) - 1)}
    buckets, values = [0], [1.0]
    for group, value in (
        (phrases, max(len(phrases), 1) ** -0.5),
        (letters, max(len(letters), 1) ** -0.5),
        (kinds, 0.5),
    ):
        buckets += sorted(1 + crc32(each.encode()) % (BUCKETS - 1) for each in group)
        values += [value] * len(group)
    return buckets, np.array(values, np.float32)
