"""Guesses from its tokens alone whether a sentence is a finding, with no pass of the encoder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphsvc.language.models.runtime import tokenizer_of
from graphsvc.language.reader.adapter import TOKENS_FILE


@dataclass(frozen=True)
class Prefilter:
    """A linear model on the mean of the tokens' embeddings, worked out as a weight for each."""

    tokenizer: Any
    weights: NDArray[np.float32]

    @classmethod
    def open(cls, folder: Path) -> "Prefilter":
        with np.load(TOKENS_FILE) as file:
            return cls(tokenizer_of(folder), file["weights"] * file["scale"])

    def log_odds(self, text: str) -> float:
        return float(self.weights[self.tokenizer.encode(text).ids].mean())
