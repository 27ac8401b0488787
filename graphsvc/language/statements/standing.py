"""Whether a statement stays true and matters later, as an instruction, limit, taste or fact."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphsvc.language.reader.labels import Flag, Kind, Reading


class Standing(IntEnum):
    NONE = 0
    # About every answer, such as its language or length.
    GENERAL_INSTRUCTION = 1
    TOPIC_INSTRUCTION = 2
    # Its breach does harm, as with an allergy.
    HARD_LIMIT = 3
    LIMIT = 4
    PREFERENCE = 5
    ATTRIBUTE = 6


IN_EVERY_BLOCK = Standing.GENERAL_INSTRUCTION, Standing.HARD_LIMIT
NARROWER = {
    Standing.GENERAL_INSTRUCTION: Standing.TOPIC_INSTRUCTION,
    Standing.HARD_LIMIT: Standing.LIMIT,
}
# An item in every block is costly, but to miss an allergy is the worse mistake.
MIN_CHANCE_OF_INSTRUCTION = 0.5
MIN_CHANCE_OF_HARD_LIMIT = 0.35

_KINDS = (
    [Kind.STYLE],
    [Kind.RULE],
    [Kind.SAFETY, Kind.OTHERS],
    [Kind.LIMIT],
    [Kind.TASTE],
    [Kind.FACT],
)


class Labels(NamedTuple):
    """A statement's class, and the probabilities of each class, of a change and of an event.

    An assistant's event is a finding.
    """

    standing: Standing
    chances: NDArray[np.float32]
    change: float = 0
    event: float = 0

    @classmethod
    def sure(cls, standing: Standing) -> "Labels":
        return cls(standing, np.eye(len(Standing), dtype=np.float32)[standing])

    @classmethod
    def of(cls, reading: Reading) -> "Labels":
        lasting = [reading.chance(*kinds) for kinds in _KINDS]
        chances = np.clip([1 - sum(lasting), *lasting], 0, 1).astype(np.float32)
        best = Standing(1 + int(np.argmax(lasting)))
        if chances[Standing.HARD_LIMIT] >= MIN_CHANCE_OF_HARD_LIMIT:
            best = Standing.HARD_LIMIT
        elif chances[Standing.NONE] > 0.5:
            best = Standing.NONE
        elif chances[best] < MIN_CHANCE_OF_INSTRUCTION:
            best = NARROWER.get(best, best)
        return cls(best, chances, float(reading.flags[Flag.CHANGE]), reading.chance(Kind.EVENT))
