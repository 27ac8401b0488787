"""The cross-encoder behind `rerank: true`, loaded on first use."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import psutil

from graphsvc.language.models.revisions import revision_of
from graphsvc.language.models.runtime import (
    Manifest,
    OnnxModel,
    exported,
    has_gpu,
    silence_dependencies,
)
from graphsvc.settings import Settings

MAX_CHARS = 2_000

Scorer = Callable[[str, Sequence[str]], list[float]]


class Reranker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._scorer: Scorer | None = None
        self._thread = ThreadPoolExecutor(1, "rerank")

    async def scores(self, question: str, passages: Sequence[str]) -> list[float]:
        """A logit for each passage: higher where it answers the question better."""
        return await asyncio.wrap_future(self._thread.submit(self._score, question, passages))

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _score(self, question: str, passages: Sequence[str]) -> list[float]:
        self._scorer = self._scorer or _load(self._settings)
        return self._scorer(question[:MAX_CHARS], [passage[:MAX_CHARS] for passage in passages])


def _load(settings: Settings) -> Scorer:
    name = settings.rerank_model
    revision = revision_of(name, settings.rerank_revision)
    if not has_gpu():
        folder = exported("reranker", name, settings.cache_dir, revision)
        if Manifest.load(folder).weights:
            model = OnnxModel(folder, threads=min(psutil.cpu_count() or 1, 4))
            return lambda question, texts: [float(model.run(question, text)[0]) for text in texts]
    silence_dependencies()
    import torch
    from sentence_transformers import CrossEncoder

    encoder = CrossEncoder(name, revision=revision, activation_fn=torch.nn.Identity())
    return lambda question, texts: encoder.predict([(question, text) for text in texts]).tolist()
