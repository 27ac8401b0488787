"""Runs the reader: one pass gives a text's vector and all of its labels."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from graphsvc.language.models.encoders import Encoder, OnnxEncoder
from graphsvc.language.models.runtime import (
    MODEL_FILE,
    TOKENIZER_FILE,
    Vector,
    silence_dependencies,
)
from graphsvc.language.reader.adapter import (
    BASE_MODEL,
    BASE_REVISION,
    PAIR_ADAPTER,
    TEXT_ADAPTER,
    adapter_version,
    load_heads,
    merged,
)
from graphsvc.language.reader.labels import Reading
from graphsvc.language.reader.prefilter import Prefilter
from graphsvc.runtime.downloads import cached_folder
from graphsvc.shared.errors import SetupError

log = logging.getLogger(__name__)

# What the tokenizer puts between the two texts of a pair.
_SEPARATOR = "<|return|><|startoftext|>"
# So that the first text leaves room for the second, even at four tokens a character.
_PAIRED_CHARS = 120
_PAIR_FILE = "pairs.onnx"


class Reader:
    """It is also an `Encoder` of vectors. `features` and `pair_features` feed its heads."""

    def __init__(self, features: Encoder, pair_features: Encoder, prefilter: Prefilter) -> None:
        self.features = features
        self.pair_features = pair_features
        self.prefilter = prefilter
        self._heads = load_heads()

    @classmethod
    def open(cls, cache: Path) -> "Reader":
        folder = cached_folder(cache / "reader-1" / adapter_version(), _convert)
        return cls(OnnxEncoder(folder), OnnxEncoder(folder, _PAIR_FILE), Prefilter.open(folder))

    async def read_message(self, text: str) -> Reading:
        """Ahead of other work, since someone is waiting for it."""
        return self._reading(await self.features.one(_escaped(text)))

    async def read(self, texts: Sequence[str]) -> list[Reading]:
        return list(map(self._reading, await self.features.many(list(map(_escaped, texts)))))

    async def relations(self, pairs: Sequence[tuple[str, str]]) -> list[NDArray[np.float32]]:
        """For each earlier and later statement, the probability of each `Relation`."""
        joined = [_SEPARATOR.join(_escaped(e[:_PAIRED_CHARS]) for e in pair) for pair in pairs]
        found = await self.pair_features.many(joined)
        return [_softmax(self._logits("relations", each)) for each in found]

    async def reach(self, texts: Sequence[str]) -> list[float]:
        """For each sentence, the probability that it holds for all of its speaker's work."""
        found = await self.features.many(list(map(_escaped, texts)))
        return [float(_softmax(self._logits("reach", each))[1]) for each in found]

    async def one(self, text: str) -> Vector:
        return (await self.read_message(text)).vector

    async def many(self, texts: Sequence[str]) -> Sequence[Vector]:
        return [each.vector for each in await self.read(texts)]

    async def close(self) -> None:
        await self.features.close()
        await self.pair_features.close()

    def _reading(self, features: Vector) -> Reading:
        vector = features[: len(features) // 2]
        kinds, flags = (self._logits(name, features) for name in ("kinds", "flags"))
        return Reading(
            vector / np.linalg.norm(vector), _softmax(kinds), (np.tanh(flags / 2) + 1) / 2
        )

    def _logits(self, head: str, features: Vector) -> NDArray[np.float32]:
        weights = self._heads[head]
        return np.asarray(np.einsum("i,ij->j", features, weights[:-1]) + weights[-1])


def _escaped(text: str) -> str:
    """So that no text can spell one of the tokenizer's special tokens."""
    return text.replace("<|", "< |")


def _softmax(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    odds = np.exp(logits - logits.max())
    return np.asarray(odds / odds.sum())


def _convert(folder: Path) -> None:
    log.info("Fetching %s and converting it to ONNX, once", BASE_MODEL)
    silence_dependencies()
    # Importing onnx also gives NumPy the bfloat16 of these weights.
    import onnx
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    from graphsvc.language.reader.onnx_graph import MAX_TOKENS, build_graph

    try:
        config, weights, vocabulary = (
            Path(hf_hub_download(BASE_MODEL, name, revision=BASE_REVISION))
            for name in ("config.json", "model.safetensors", TOKENIZER_FILE)
        )
    except Exception as error:  # the hub's errors and those of its HTTP library share no base class
        raise SetupError(
            f"Could not download {BASE_MODEL}: {error}. Check the network and start again."
        ) from error
    tokenizer = Tokenizer.from_file(str(vocabulary))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    tokenizer.save(str(folder / TOKENIZER_FILE), pretty=False)
    public = {name: each.astype(np.float32) for name, each in load_file(weights).items()}
    for adapter, file in ((TEXT_ADAPTER, MODEL_FILE), (PAIR_ADAPTER, _PAIR_FILE)):
        shape = json.loads(config.read_bytes())
        graph = build_graph(merged(public, adapter), shape, of_pairs=adapter == PAIR_ADAPTER)
        # In a file of their own, only those rows of the token table that are used take memory.
        onnx.save(graph, folder / file, save_as_external_data=True, location=f"{file}.data")
