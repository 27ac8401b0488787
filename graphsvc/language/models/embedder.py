"""The embedding model that the settings name, with its prefixes and its calibration."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from graphsvc.errors import UnavailableError
from graphsvc.language.models.calibration import PASSAGES, QUESTIONS, Calibration
from graphsvc.language.models.encoders import Encoder, OnnxEncoder, TorchEncoder
from graphsvc.language.models.endpoints import RemoteEncoder
from graphsvc.language.models.prefixes import Prefixes, prefixes_for
from graphsvc.language.models.runtime import Manifest, Vector, exported, has_gpu
from graphsvc.language.text.secrets import masked
from graphsvc.settings import Settings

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
    probe: Vector

    @classmethod
    async def load(cls, settings: Settings) -> "Embedder":
        encoder, prompts = await asyncio.to_thread(_open_encoder, settings)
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
            await encoder.close()
            raise
        calibration = Calibration.measure(vectors[: len(QUESTIONS)], vectors[len(QUESTIONS) : -1])
        name = settings.embedding_model
        return cls(name, dimensions, prefixes, calibration, encoder, vectors[-1])

    async def question(self, text: str) -> Vector:
        vector = await self.encoder.one(self.prefixes.query + masked(text[:MAX_CHARS]))
        return _unit(vector, self.dimensions)

    async def passages(self, texts: Sequence[str]) -> list[Vector]:
        prefixed = [self.prefixes.passage + text[:MAX_CHARS] for text in texts]
        return [_unit(vector, self.dimensions) for vector in await self.encoder.many(prefixed)]

    async def close(self) -> None:
        await self.encoder.close()


def _open_encoder(settings: Settings) -> tuple[Encoder, Mapping[str, str]]:
    name = settings.embedding_model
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
