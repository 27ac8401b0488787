"""The embedding model that the settings name, with its prefixes, its calibration and the reader.

By default the reader's vectors are the embeddings, and one pass gives both.
"""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from graphsvc.language.models.calibration import COMMON_SHARE, PASSAGES, QUESTIONS, Calibration
from graphsvc.language.models.encoders import Encoder, OnnxEncoder, TorchEncoder
from graphsvc.language.models.endpoints import RemoteEncoder
from graphsvc.language.models.prefixes import Prefixes, prefixes_for
from graphsvc.language.models.runtime import Manifest, Vector, exported, has_gpu
from graphsvc.language.reader.labels import Reading
from graphsvc.language.reader.reader import Reader
from graphsvc.language.text.secrets import masked
from graphsvc.settings import OWN_EMBEDDER, Settings
from graphsvc.shared.errors import UnavailableError

# No model reads further than this, so there is no use in tokenising more.
MAX_CHARS = 16_000
# A graph keeps this text's vector, to notice a model that changes under its name. Never edit it.
PROBE = "On Tuesday I told my sister that the 9:40 train to the coast had been cancelled again."


@dataclass(frozen=True)
class Embedder:
    name: str
    dimensions: int
    prefixes: Prefixes
    calibration: Calibration
    encoder: Encoder
    reader: Reader
    probe: Vector

    @classmethod
    async def load(cls, settings: Settings) -> "Embedder":
        reader = await asyncio.to_thread(Reader.open, settings.cache_dir)
        encoder, prompts = await asyncio.to_thread(_open_encoder, settings, reader)
        usual = prefixes_for(settings.embedding_model, prompts)
        prefixes = Prefixes(
            settings.embedding_query_prefix or usual.query,
            settings.embedding_passage_prefix or usual.passage,
        )
        try:
            samples = await encoder.many(
                [prefixes.query + text for text in QUESTIONS]
                + [prefixes.passage + text for text in (*PASSAGES, PROBE)]
            )
            dimensions = len(samples[0])
            vectors = np.stack([_unit(sample, dimensions) for sample in samples])
        except UnavailableError:
            await asyncio.gather(encoder.close(), reader.close())
            raise
        # The reader has learned to keep bland texts away from questions.
        share = 0 if encoder is reader else COMMON_SHARE
        questions, passages = np.split(vectors[:-1], [len(QUESTIONS)])
        calibration = Calibration.measure(questions, passages, share)
        name = settings.embedding_model
        return cls(name, dimensions, prefixes, calibration, encoder, reader, vectors[-1])

    async def question(self, text: str) -> Vector:
        vector = await self.encoder.one(self.prefixes.query + masked(text[:MAX_CHARS]))
        return _unit(vector, self.dimensions)

    async def passages(self, texts: Sequence[str]) -> list[Vector]:
        prefixed = [self.prefixes.passage + text[:MAX_CHARS] for text in texts]
        return [_unit(vector, self.dimensions) for vector in await self.encoder.many(prefixed)]

    async def read_message(self, text: str) -> Reading:
        """The reader's labels, with this model's vector of it as a question."""
        reading = self.reader.read_message(masked(text[:MAX_CHARS]))
        if self.encoder is self.reader:
            return await reading
        found, vector = await asyncio.gather(reading, self.question(text))
        return replace(found, vector=vector)

    async def read(self, texts: Sequence[str]) -> list[Reading]:
        """The reader's labels, with this model's vectors of them as passages."""
        readings = self.reader.read([text[:MAX_CHARS] for text in texts])
        if self.encoder is self.reader:
            return await readings
        found, vectors = await asyncio.gather(readings, self.passages(texts))
        return [replace(each, vector=vector) for each, vector in zip(found, vectors, strict=True)]

    async def close(self) -> None:
        await asyncio.gather(self.encoder.close(), self.reader.close())


def _open_encoder(settings: Settings, reader: Reader) -> tuple[Encoder, Mapping[str, str]]:
    if (name := settings.embedding_model) == OWN_EMBEDDER:
        return reader, {}
    if settings.embedding_url:
        key = settings.embedding_key.get_secret_value() if settings.embedding_key else None
        seconds = settings.embedding_timeout_seconds
        return RemoteEncoder(str(settings.embedding_url), name, key, seconds), {}
    if not has_gpu():
        folder = exported("embedder", name, settings.cache_dir, settings.embedding_revision)
        if (manifest := Manifest.load(folder)).weights:
            return OnnxEncoder(folder), manifest.prompts
    encoder = TorchEncoder(name, settings.embedding_revision)
    return encoder, encoder.prompts


def _unit(vector: Vector, dimensions: int) -> Vector:
    """Neo4j would store a faulty vector and leave it out of the index without a word."""
    length = float(np.linalg.norm(vector))
    if len(vector) != dimensions or not 0 < length < np.inf:
        raise UnavailableError(
            f"The embedding model gave a vector that is zero, not finite or not {dimensions} long."
        )
    return (vector / length).astype(np.float32)
