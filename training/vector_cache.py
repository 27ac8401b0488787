"""Keeps all that the reader has computed, so that the next run needs no model time."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from graphsvc.language.embedder import Embedder
from graphsvc.language.models.encoders import Encoder
from graphsvc.language.models.runtime import Vector
from graphsvc.language.reader.adapter import PAIR_ADAPTER, TEXT_ADAPTER
from graphsvc.language.reader.reader import Reader
from graphsvc.memory.hashes import digest
from graphsvc.runtime.downloads import file_hash


def with_cache(embedder: Embedder, folder: Path) -> Embedder:
    folder.mkdir(parents=True, exist_ok=True)
    reader = Reader(
        _CachingEncoder(embedder.reader.features, _file(folder, "texts", TEXT_ADAPTER)),
        _CachingEncoder(embedder.reader.pair_features, _file(folder, "pairs", PAIR_ADAPTER)),
        embedder.reader.prefilter,
    )
    is_own = embedder.encoder is embedder.reader
    return replace(embedder, reader=reader, encoder=reader if is_own else embedder.encoder)


def _file(folder: Path, name: str, adapter: Path) -> Path:
    file = folder / f"{name}-{file_hash(adapter)[:8]}.sqlite"
    for outdated in set(folder.glob(f"{name}-*.sqlite")) - {file}:
        outdated.unlink()
    return file


class _CachingEncoder:
    def __init__(self, encoder: Encoder, file: Path) -> None:
        self._encoder = encoder
        self._store = sqlite3.connect(file, timeout=60)
        self._store.execute("PRAGMA synchronous = OFF")
        self._store.execute(
            "CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)"
        )

    async def one(self, text: str) -> Vector:
        return (await self.many([text]))[0]

    async def many(self, texts: Sequence[str]) -> Sequence[Vector]:
        found = {text: self._read(text) for text in texts}
        if new := [text for text, vector in found.items() if vector is None]:
            found |= zip(new, map(bytes, await self._encoder.many(new)), strict=True)
            with self._store:
                rows = ((digest(text), found[text]) for text in new)
                self._store.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
        return [np.frombuffer(found[text] or b"", np.float32) for text in texts]

    async def close(self) -> None:
        self._store.close()
        await self._encoder.close()

    def _read(self, text: str) -> bytes | None:
        rows = self._store.execute("SELECT vector FROM vectors WHERE key = ?", (digest(text),))
        return next((bytes(vector) for (vector,) in rows), None)
