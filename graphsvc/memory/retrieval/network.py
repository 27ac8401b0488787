"""The ranking network: it reads a statement's inputs, and says how much each signal counts for it.

So a taste can count for a request and not for a quiz, while a score stays a sum of named signals.
`training/ranker.py` fits it.
"""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from graphsvc.shared.errors import SetupError

Matrix = NDArray[np.float32]

# No signal can be turned off, so a plain match still counts in text unlike any that the fit saw.
MIN_GATE = 0.3


@dataclass(frozen=True)
class Network:
    """One hidden layer. The last row of each matrix is its bias.

    `output` has a column for each of `signals`, and a last one for what the inputs are worth by
    themselves. `floor` gives the score of "nothing here bears on it", from the message's inputs.
    """

    inputs: NDArray[np.str_]
    signals: NDArray[np.str_]
    hidden: Matrix
    output: Matrix
    floor: Matrix

    @classmethod
    def load(cls, path: Path) -> "Network":
        try:
            with np.load(path) as file:
                return cls(*(file[each.name] for each in fields(cls)))
        except (OSError, ValueError, KeyError, TypeError, BadZipFile) as error:
            raise SetupError(f"{path} does not hold a ranking network: {error}") from None

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **vars(self))

    def gates(self, inputs: Matrix) -> tuple[Matrix, Matrix]:
        """For each row of inputs, a positive factor for each signal, and a score of its own."""
        hidden = np.maximum(_bounded(inputs) @ self.hidden[:-1] + self.hidden[-1], 0)
        output = hidden @ self.output[:-1] + self.output[-1]
        return MIN_GATE + np.logaddexp(0, output[:, :-1]), output[:, -1]

    def floor_for(self, message_inputs: Matrix) -> float:
        return float(_bounded(message_inputs) @ self.floor[:-1] + self.floor[-1])


def _bounded(inputs: Matrix) -> Matrix:
    """The network is erratic on values beyond those that it was fitted on."""
    return np.clip(inputs, -4, 4)


def weighted_sum(rows: NDArray[Any], weights: NDArray[Any]) -> Matrix:
    """`rows @ weights`. For short rows, BLAS can warn of invalid values that are not there."""
    return np.asarray(np.einsum("ij,j->i", rows, weights), np.float32)
