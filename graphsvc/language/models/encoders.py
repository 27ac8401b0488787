"""The encoders that turn texts into vectors locally, with ONNX Runtime or with PyTorch."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Protocol

import psutil
from more_itertools import chunked

from graphsvc.language.models.runtime import OnnxModel, Vector, lower_priority, silence_dependencies


class Encoder(Protocol):
    async def one(self, text: str) -> Vector:
        """Encode a question, which someone is waiting for."""

    async def many(self, texts: Sequence[str]) -> Sequence[Vector]: ...

    async def close(self) -> None: ...


class OnnxEncoder:
    """Questions have their own queue. Passages get a core each.

    A question is spread over cores only where there are plenty: on two, the threads wait for each
    other for longer than they save.
    """

    def __init__(self, folder: Path) -> None:
        cores = psutil.cpu_count() or 1
        self._bulk = OnnxModel(folder)
        self._quick = OnnxModel(folder, min(cores // 2, 4)) if cores >= 4 else self._bulk
        self._questions = ThreadPoolExecutor(max(1, cores // 4), "embed-question")
        self._passages = ThreadPoolExecutor(min(cores, 16), "embed-passage", lower_priority)

    async def one(self, text: str) -> Vector:
        return await asyncio.wrap_future(self._questions.submit(self._quick.run, text))

    async def many(self, texts: Sequence[str]) -> Sequence[Vector]:
        # A slice at a time, so that a small write need not wait for the end of a large one.
        vectors: list[Vector] = []
        for batch in chunked(texts, 64):
            jobs = [self._passages.submit(self._bulk.run, text) for text in batch]
            vectors += await asyncio.gather(*map(asyncio.wrap_future, jobs))
        return vectors

    async def close(self) -> None:
        for pool in (self._questions, self._passages):
            pool.shutdown(wait=False, cancel_futures=True)


class TorchEncoder:
    """For a GPU, which sentence-transformers picks by itself, and for models with no ONNX form."""

    def __init__(self, name: str) -> None:
        silence_dependencies()
        from sentence_transformers import SentenceTransformer

        self._model = SentenceTransformer(name)
        self._thread = ThreadPoolExecutor(1, "embed")
        self.prompts: dict[str, str] = {k: text for k, text in self._model.prompts.items() if text}

    async def one(self, text: str) -> Vector:
        return (await self.many([text]))[0]

    async def many(self, texts: Sequence[str]) -> Sequence[Vector]:
        vectors: list[Vector] = []
        for batch in chunked(texts, 32):
            job = self._thread.submit(self._model.encode, batch, prompt="", show_progress_bar=False)
            vectors.extend(await asyncio.wrap_future(job))
        return vectors

    async def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
