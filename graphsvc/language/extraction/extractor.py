"""The extractor: runs spaCy in a process of its own, so that it never blocks the event loop."""

import asyncio
import importlib.util
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from more_itertools import constrained_batches

from graphsvc.downloads import CondaPin, cached_folder, unpack_conda
from graphsvc.errors import SetupError, UnavailableError
from graphsvc.language.extraction.results import Extraction
from graphsvc.language.models.runtime import lower_priority
from graphsvc.settings import Settings

if TYPE_CHECKING:
    from spacy.language import Language

BATCH = 64
BATCH_CHARS = 20_000

_DEFAULT = "en_core_web_sm"
_DEFAULT_PIN = CondaPin(
    "noarch/spacy-model-en_core_web_sm-3.8.0-pyhd8ed1ab_0.conda",
    "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121",
    12_000_000,
)


class Extractor:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._model: str | None = None
        self._pool = self._new_pool()

    async def extract(self, texts: Sequence[tuple[str, str | None]]) -> list[Extraction]:
        """For each (text, name of its "I"). With no such name, only entities are extracted."""
        self._model = self._model or await asyncio.to_thread(locate_model, self._settings)
        extractions: list[Extraction] = []
        for batch in constrained_batches(texts, BATCH_CHARS, BATCH, _length, strict=False):
            extractions += await self._extract_batch(self._model, batch)
        return extractions

    async def warm_up(self) -> None:
        await self.extract([("ready to start in lima", None)])

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    async def _extract_batch(
        self, model: str, texts: Sequence[tuple[str, str | None]]
    ) -> list[Extraction]:
        for _ in range(2):
            pool = self._pool
            try:
                return await asyncio.wrap_future(pool.submit(_extract, model, texts))
            except BrokenProcessPool:
                if pool is self._pool:
                    self._pool = self._new_pool()
        raise UnavailableError("The spaCy process stopped twice. Nothing was stored.")

    def _new_pool(self) -> ProcessPoolExecutor:
        context = multiprocessing.get_context("spawn")
        return ProcessPoolExecutor(1, context, _start_worker, (self._settings.spacy_model,))


def locate_model(settings: Settings) -> str:
    if settings.spacy_model != _DEFAULT or importlib.util.find_spec(_DEFAULT):
        return settings.spacy_model

    def fetch(folder: Path) -> None:
        unpack_conda(f"spaCy's {_DEFAULT}", [_DEFAULT_PIN], folder)

    folder = cached_folder(settings.cache_dir / f"{_DEFAULT}-3.8.0", fetch)
    return str(folder / "site-packages" / _DEFAULT / f"{_DEFAULT}-3.8.0")


def _length(item: tuple[str, str | None]) -> int:
    return len(item[0])


def _start_worker(model: str) -> None:
    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    threading.Thread(target=follow_parent, daemon=True).start()
    lower_priority()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if model == _DEFAULT:
        # spaCy imports PyTorch wherever it is installed: 500 MB that this model never uses.
        sys.modules["torch"] = None  # type: ignore[assignment]


@cache
def _pipeline(model: str) -> "Language":
    import spacy

    try:
        return spacy.load(model)
    except OSError as error:
        raise SetupError(
            f"Could not load the spaCy model {model!r}. Install it, or point "
            "GRAPHSVC_SPACY_MODEL at its folder."
        ) from error


def _extract(model: str, texts: Sequence[tuple[str, str | None]]) -> list[Extraction]:
    from graphsvc.language.extraction.reading import read_texts

    return read_texts(_pipeline(model), texts)
