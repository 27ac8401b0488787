"""The encoders that turn texts into vectors locally, with ONNX Runtime or with PyTorch."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Protocol

import psutil
from more_itertools import chunked, flatten

from graphsvc.language.models.revisions import revision_of
from graphsvc.language.models.runtime import (
    LONG_NICENESS,
    MODEL_FILE,
    SHORT_NICENESS,
    OnnxModel,
    Vector,
    lower_priority,
    silence_dependencies,
)
from graphsvc.runtime.fair_queue import SHORT_CHARS, FairExecutor


class Encoder(Protocol):
    async def one(self, text: str) -> Vector:
        """Encode a question, which someone is waiting for."""

    async def many(self, texts: Sequence[str]) -> Sequence[Vector]: ...

    async def close(self) -> None: ...


class OnnxEncoder:
    """Questions, short writes and long writes each have their own queue. A passage gets one core.

    A question is spread over cores only where there are plenty: on two, the threads wait for each
    other for longer than they save.
    """

    def __init__(self, folder: Path, file: str = MODEL_FILE) -> None:
        cores = psutil.cpu_count() or 1
        self._bulk = OnnxModel(folder, 1, file)
        self._quick = OnnxModel(folder, min(cores // 2, 4), file) if cores >= 4 else self._bulk
        self._questions = ThreadPoolExecutor(max(1, cores // 4), "embed-question")
        self._short, self._long = (
            FairExecutor(min(cores, 16), "embed-passage", partial(lower_priority, niceness))
            for niceness in (SHORT_NICENESS, LONG_NICENESS)
        )

    async def one(self, text: str) -> Vector:
        return await asyncio.wrap_future(self._questions.submit(self._quick.run, text))

    async def many(self, texts: Sequence[str]) -> Sequence[Vector]:
        queue = self._short if sum(map(len, texts)) <= SHORT_CHARS else self._long
        vectors: dict[str, Vector] = {}
        # The longest go first, so that the cores finish together. Queueing thousands of jobs at
        # once would block the event loop.
        for batch in chunked(sorted(dict.fromkeys(texts), key=len, reverse=True), 64):
            vectors |= zip(batch, await queue.map(self._bulk.run, batch), strict=True)
        return [vectors[text] for text in texts]

    async def close(self) -> None:
        self._questions.shutdown(wait=False, cancel_futures=True)
        self._short.close()
        self._long.close()


class TorchEncoder:
    """For a GPU, which sentence-transformers picks by itself, and for models with no ONNX form."""

    def __init__(self, name: str, revision: str | None) -> None:
        silence_dependencies()
        from sentence_transformers import SentenceTransformer

        self._model = SentenceTransformer(name, revision=revision_of(name, revision))
        self._thread = FairExecutor(1, "embed")
        self.prompts: dict[str, str] = {k: text for k, text in self._model.prompts.items() if text}

    async def one(self, text: str) -> Vector:
        return (await self.many([text]))[0]

    async def many(self, texts: Sequence[str]) -> Sequence[Vector]:
        encode = partial(self._model.encode, prompt="", show_progress_bar=False)
        return list(flatten(await self._thread.map(encode, chunked(texts, 32))))

    async def close(self) -> None:
        self._thread.close()
