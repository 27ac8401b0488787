"""The extractor: runs spaCy in a process of its own, so that it never blocks the event loop."""

import asyncio
import importlib.util
import multiprocessing
import signal
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from more_itertools import constrained_batches, flatten

from graphsvc.language.extraction.pieces import Parsed, Piece, joined, piece_chars, pieces_of
from graphsvc.language.extraction.results import Extraction
from graphsvc.language.models.runtime import SHORT_NICENESS, lower_priority
from graphsvc.runtime.downloads import CondaPin, cached_folder, unpack_conda
from graphsvc.runtime.fair_queue import FairExecutor, map_texts
from graphsvc.runtime.processes import exit_with_parent
from graphsvc.settings import Settings
from graphsvc.shared.errors import SetupError, UnavailableError

if TYPE_CHECKING:
    from spacy.language import Language

T = TypeVar("T")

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
        self._language: str | None = None
        self._pool = self._new_pool()
        self._queue = FairExecutor(1, "extract")

    async def extract(self, texts: Sequence[tuple[str, str | None]]) -> list[Extraction]:
        """For each (text, name of its "I"). With no such name, only entities are extracted."""
        if not texts:
            return []
        model = await self._located()
        chars = sum(len(text) for text, _ in texts)
        pieces = await map_texts(lambda each: pieces_of(*each), texts, chars)
        wanted = {each: None for each in flatten(pieces) if each.text.strip()}
        most = piece_chars(max(len(text) for text, _ in texts))
        batches = constrained_batches(wanted, most, get_len=lambda e: len(e.text), strict=False)
        parsed = await self._queue.map(partial(self._in_worker, _parse, model), batches)
        found = dict(zip(wanted, flatten(parsed), strict=True))

        def join(at: int) -> Extraction:
            some = [found.get(each) or Parsed(each.text, [], []) for each in pieces[at]]
            return joined(some, texts[at][1])

        return await map_texts(join, range(len(texts)), chars)

    async def reads_english(self) -> bool:
        if not self._language:
            ask = partial(self._in_worker, _language)
            (self._language,) = await self._queue.map(ask, [await self._located()])
        return self._language == "en"

    async def warm_up(self) -> None:
        await self.extract([("ready to start in lima", None)])

    def close(self) -> None:
        self._queue.close()
        self._pool.shutdown(cancel_futures=True)

    async def _located(self) -> str:
        self._model = self._model or await asyncio.to_thread(locate_model, self._settings)
        return self._model

    def _in_worker(self, work: Callable[..., T], /, *arguments: object) -> T:
        for _ in range(2):
            try:
                return self._pool.submit(work, *arguments).result()
            except BrokenProcessPool:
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


def _start_worker(model: str) -> None:
    exit_with_parent()
    lower_priority(SHORT_NICENESS)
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


def _language(model: str) -> str | None:
    return _pipeline(model).lang


def _parse(model: str, pieces: Sequence[Piece]) -> list[Parsed]:
    from graphsvc.language.extraction.reading import parse

    return parse(_pipeline(model), pieces)
