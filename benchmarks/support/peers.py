"""mem0 and plain BM25 on the same turns. A peer's block is its first six hits, cut to 120."""

import os
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from benchmarks.support.chats import Answer, Conversation, Turn
from graphsvc.language.extraction.extractor import locate_model
from graphsvc.language.models.runtime import silence_dependencies
from graphsvc.settings import Settings

MEM0_EMBEDDER = "intfloat/e5-small-v2"
ITEMS = 6
ITEM_CHARS = 120


class Mem0:
    """mem0 as a library, with local Qdrant, no LLM and hybrid search.

    Each user gets a store of their own: local Qdrant scans all it holds on every search, so one
    store for all ten would make mem0 about three times slower.
    """

    def __init__(self, folder: Path, users: Sequence[str]) -> None:
        silence_dependencies()
        os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(folder)}
        # mem0 looks for spaCy's model as an installed package.
        sys.path.append(str(Path(locate_model(Settings())).parent.parent))
        from mem0.utils.spacy_models import get_nlp_full, get_nlp_lemma

        if not (get_nlp_full() and get_nlp_lemma()):
            raise RuntimeError("mem0 would run without spaCy, which would be unfair to it.")
        encoder = _bm25_encoder(folder / "bm25")
        self._stores = {user: _mem0_store(folder / user, encoder) for user in users}
        self._turns: dict[str, Turn] = {}

    def load(self, conversations: Sequence[Conversation]) -> float:
        start = time.perf_counter()
        for conversation in conversations:
            store = self._stores[conversation.user]
            for turns in conversation.threads.values():
                messages = [{"role": "user", "content": _line(turn)} for turn in turns]
                added = store.add(messages, user_id=conversation.user, infer=False)["results"]
                self._turns |= {each["id"]: turn for each, turn in zip(added, turns, strict=True)}
        return sum(len(each.turns) for each in conversations) / (time.perf_counter() - start)

    def ask(self, user: str, question: str) -> Answer:
        start = time.perf_counter()
        results = self._stores[user].search(question, filters={"user_id": user}, top_k=12)[
            "results"
        ]
        return _answer([self._turns[result["id"]] for result in results], start)


def mem0_answers(conversation: Conversation, cache: Path) -> list[Answer]:
    """Its answer to each question. They do not change with graphsvc, so they are kept in a file."""
    file, answers = cache / "mem0" / f"{conversation.user}.json", TypeAdapter(list[Answer])
    if not file.exists():
        with tempfile.TemporaryDirectory() as folder:
            peer = Mem0(Path(folder), [conversation.user])
            peer.load([conversation])
            found = [peer.ask(each.user, each.text) for each in conversation.questions]
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(answers.dump_json(found))
    return answers.validate_json(file.read_bytes())


class Bm25:
    """An index for each user, with English stems and stop words."""

    def load(self, conversations: Sequence[Conversation]) -> float:
        import bm25s

        start = time.perf_counter()
        self._indexes = {}
        for conversation in conversations:
            index = bm25s.BM25()
            index.index(_tokens([_line(turn) for turn in conversation.turns]), show_progress=False)
            self._indexes[conversation.user] = index, conversation.turns
        return sum(len(each.turns) for each in conversations) / (time.perf_counter() - start)

    def ask(self, user: str, question: str) -> Answer:
        start = time.perf_counter()
        index, turns = self._indexes[user]
        (found,), _ = index.retrieve(_tokens([question]), k=ITEMS, show_progress=False)
        return _answer([turns[position] for position in found], start)


def _mem0_store(folder: Path, bm25_encoder: Any) -> Any:
    from mem0 import Memory

    qdrant = {"path": str(folder), "embedding_model_dims": 384}
    store = Memory.from_config(
        {
            "vector_store": {"provider": "qdrant", "config": qdrant},
            "history_db_path": ":memory:",
            "embedder": {
                "provider": "huggingface",
                "config": {"model": MEM0_EMBEDDER},
            },
            # It builds a chat client, which infer=False never calls.
            "llm": {"config": {"api_key": "unused", "openai_base_url": "http://127.0.0.1"}},
        }
    )
    store.vector_store._bm25_encoder = bm25_encoder
    if not store.vector_store._has_bm25_slot:
        raise RuntimeError(
            "mem0 would run without its keyword search, which would be unfair to it."
        )
    return store


def _bm25_encoder(folder: Path) -> Any:
    """Qdrant/bm25 is no more than a stop list, so a local one spares the download."""
    from bm25s.stopwords import STOPWORDS_EN_PLUS
    from fastembed import SparseTextEmbedding

    folder.mkdir(parents=True)
    (folder / "english.txt").write_text("\n".join(STOPWORDS_EN_PLUS))
    return SparseTextEmbedding("Qdrant/bm25", specific_model_path=str(folder))


def _tokens(texts: list[str]) -> Any:
    import bm25s
    from Stemmer import Stemmer

    return bm25s.tokenize(
        texts, stopwords="en_plus", stemmer=Stemmer("english"), show_progress=False
    )


def _line(turn: Turn) -> str:
    return f"{turn.speaker or turn.role}: {turn.text}"


def _answer(turns: list[Turn], start: float) -> Answer:
    seconds = time.perf_counter() - start
    lines = [
        f"{turn.at.date()} {turn.speaker or turn.role}: {turn.text[:ITEM_CHARS]}"
        for turn in turns[:ITEMS]
    ]
    return Answer("\n".join(lines), [turn.id for turn in turns[:ITEMS]], seconds)
