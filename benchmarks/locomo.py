"""Reads LoCoMo (Maharana et al., 2024; CC BY-NC 4.0), and scores a block against its labels."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from spacy.lang.en.stop_words import STOP_WORDS
from Stemmer import Stemmer

CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name: str(number) for number, name in enumerate(_MONTHS.split(), 1)}


@dataclass(frozen=True)
class Turn:
    id: str
    speaker: str
    text: str
    at: datetime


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


def read(path: Path) -> list[Conversation]:
    return [_conversation(sample) for sample in json.loads(path.read_bytes())]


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


def _conversation(sample: dict[str, Any]) -> Conversation:
    user, log = sample["sample_id"], sample["conversation"]
    threads = {
        name: [_turn(turn, log[f"{name}_date_time"]) for turn in turns]
        for name, turns in log.items()
        if re.fullmatch(r"session_\d+", name)
    }
    ids = {turn.id for turns in threads.values() for turn in turns}
    questions = []
    for each in sample["qa"]:
        evidence = frozenset(re.findall(r"D\d+:\d+", " ".join(each["evidence"]))) & ids
        if evidence and each["category"] in CATEGORIES:
            category = CATEGORIES[each["category"]]
            questions.append(
                Question(user, each["question"], str(each["answer"]), evidence, category)
            )
    return Conversation(user, threads, questions)


def _turn(turn: dict[str, Any], when: str) -> Turn:
    photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
    at = datetime.strptime(when, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
    return Turn(turn["dia_id"], turn["speaker"], turn["text"] + photo, at)
