"""mem0 and plain BM25 on the same turns. A peer's block is its first six hits, cut to 120."""

import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.locomo import Answer, Conversation, Turn
from graphsvc.language.reader import locate_model
from graphsvc.settings import Settings
from graphsvc.telemetry import silence_dependencies

ITEMS = 6
ITEM_CHARS = 120


class Mem0:
    """mem0 in its own process's memory, as its users run it: local Qdrant, no LLM, hybrid search."""

    def __init__(self, folder: Path) -> None:
        silence_dependencies()
        os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(folder)}
        settings = Settings()
        # mem0 looks for spaCy's model as an installed package.
        sys.path.append(str(Path(locate_model(settings)).parent.parent))
        from mem0 import Memory
        from mem0.utils.spacy_models import get_nlp_full, get_nlp_lemma

        self._turns: dict[str, Turn] = {}
        store = {"path": str(folder / "qdrant"), "embedding_model_dims": 384}
        self._memory = Memory.from_config(
            {
                "vector_store": {"provider": "qdrant", "config": store},
                "embedder": {"provider": "huggingface", "config": {"model": settings.embedding_model}},
                # It builds a chat client, which infer=False never calls.
                "llm": {"config": {"api_key": "unused", "openai_base_url": "http://127.0.0.1"}},
            }
        )
        self._memory.vector_store._bm25_encoder = _bm25_encoder(folder / "bm25")
        if not (get_nlp_full() and get_nlp_lemma() and self._memory.vector_store._has_bm25_slot):
            raise RuntimeError("mem0 would run without its hybrid search, which would be unfair.")

    def load(self, conversations: Sequence[Conversation]) -> float:
        start = time.perf_counter()
        for conversation in conversations:
            for turns in conversation.threads.values():
                messages = [{"role": "user", "content": _line(turn)} for turn in turns]
                added = self._memory.add(messages, user_id=conversation.user, infer=False)
                pairs = zip(added["results"], turns, strict=True)
                self._turns |= {result["id"]: turn for result, turn in pairs}
        return sum(len(each.turns) for each in conversations) / (time.perf_counter() - start)

    def ask(self, user: str, question: str) -> Answer:
        start = time.perf_counter()
        results = self._memory.search(question, filters={"user_id": user}, top_k=12)["results"]
        return _answer([self._turns[result["id"]] for result in results], start)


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

    return bm25s.tokenize(texts, stopwords="en_plus", stemmer=Stemmer("english"), show_progress=False)


def _line(turn: Turn) -> str:
    return f"{turn.speaker}: {turn.text}"


def _answer(turns: list[Turn], start: float) -> Answer:
    seconds = time.perf_counter() - start
    lines = [f"{turn.at.date()} {turn.speaker}: {turn.text[:ITEM_CHARS]}" for turn in turns[:ITEMS]]
    return Answer("\n".join(lines), [turn.id for turn in turns[:ITEMS]], seconds)
