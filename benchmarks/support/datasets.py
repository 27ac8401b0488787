"""Reads LoCoMo, BEAM and PrefEval, which docs/benchmarks.md credits.

`beam.json.xz` (from mohammadtavakoli78/BEAM) and `prefeval.json.xz` (from amazon-science/PrefEval)
are JSON lists of `{name, turns, questions}`. A turn has `id`, `thread`, `role`, `at` and `text`,
and a question `kind`, `text`, `answer` and `evidence`, the ids of its turns. PrefEval's evidence is
the user's turn that shares most words with the preference.

`locomo10.json` is as published in snap-research/locomo. Each dated sitting is a thread, and a
photo's caption is added to its turn. Questions with no valid evidence are left out.
"""

import json
import lzma
import re
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmarks.support.chats import Conversation, Question, Turn

CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}


def read_all(folder: Path) -> dict[str, list[Conversation]]:
    return {
        "BEAM": read_assistant_chats(folder / "beam.json.xz"),
        "PrefEval": read_assistant_chats(folder / "prefeval.json.xz"),
        "LoCoMo": read_locomo(folder / "locomo10.json"),
    }


def read_locomo(path: Path) -> list[Conversation]:
    return [_conversation(sample) for sample in json.loads(path.read_bytes())]


def read_assistant_chats(path: Path) -> list[Conversation]:
    return [_assistant_chat(chat) for chat in json.loads(lzma.decompress(path.read_bytes()))]


def _assistant_chat(chat: dict[str, Any]) -> Conversation:
    user, threads = chat["name"], defaultdict(list)
    for turn in chat["turns"]:
        at = datetime.fromisoformat(turn["at"])
        threads[str(turn["thread"])].append(Turn(turn["id"], None, turn["text"], at, turn["role"]))
    questions = [
        Question(user, each["text"], each["answer"], frozenset(each["evidence"]), each["kind"])
        for each in chat["questions"]
    ]
    return Conversation(user, dict(threads), questions)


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
