"""Chats with labelled questions, and the two measures of a block against those labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from spacy.lang.en.stop_words import STOP_WORDS
from Stemmer import Stemmer

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name: str(number) for number, name in enumerate(_MONTHS.split(), 1)}


@dataclass(frozen=True)
class Turn:
    id: str
    speaker: str | None
    text: str
    at: datetime
    role: str = "user"


@dataclass(frozen=True)
class Question:
    user: str
    text: str
    answer: str
    evidence: frozenset[str]
    category: str


@dataclass(frozen=True)
class Conversation:
    user: str
    threads: dict[str, list[Turn]]
    questions: list[Question]

    @property
    def turns(self) -> list[Turn]:
        return [turn for thread in self.threads.values() for turn in thread]


@dataclass(frozen=True)
class Answer:
    """A system's block for a question, the turns that its items came from, and its time."""

    block: str
    turn_ids: Sequence[str | None]
    seconds: float


def evidence_in_block(question: Question, answer: Answer) -> float:
    return len(question.evidence.intersection(answer.turn_ids)) / len(question.evidence)


def answer_words_in_block(question: Question, answer: Answer) -> float | None:
    wanted = _stems(question.answer) - _stems(question.text)
    return len(wanted & _stems(answer.block)) / len(wanted) if wanted else None


def _stems(text: str) -> set[str]:
    """The measure has its own tokens and stop words, so that the product cannot tilt it."""
    found = [_MONTH_NUMBERS.get(word, word) for word in re.findall(r"[a-z]+|\d+", text.lower())]
    content = [
        word for word in found if word.isdigit() or (word not in STOP_WORDS and len(word) > 1)
    ]
    return set(Stemmer("english").stemWords([word.lstrip("0") or "0" for word in content]))
