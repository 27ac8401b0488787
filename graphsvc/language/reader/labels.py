"""What the reader's heads say of a text, and of a pair of statements."""

import math
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphsvc.language.models.runtime import Vector


class _Column(IntEnum):
    """Each member is a column of its head, so a change to them needs a new fit."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[Any]) -> int:
        return count


class Kind(_Column):
    """What a statement is. training/data/README.md defines each."""

    NONE = auto()
    CHAT = auto()
    STYLE = auto()
    RULE = auto()
    SAFETY = auto()
    OTHERS = auto()
    LIMIT = auto()
    TASTE = auto()
    FACT = auto()
    EVENT = auto()
    ONCE = auto()
    PRETEND = auto()
    PASTED = auto()
    OPENS_PRETENCE = auto()
    ENDS_PRETENCE = auto()
    OPENS_PASTE = auto()


LASTING = Kind.STYLE, Kind.RULE, Kind.SAFETY, Kind.OTHERS, Kind.LIMIT, Kind.TASTE, Kind.FACT


class Flag(_Column):
    """Any number of these can hold. Those from CHAT on are of a message."""

    ENGLISH = auto()
    CHANGE = auto()
    CORRECTS = auto()
    ACCEPTS = auto()
    # Of an assistant's sentence: a finding, a failed try, a decision, a proposal or a promise.
    FOUND = auto()
    CHAT = auto()
    GENERAL = auto()
    REQUEST = auto()
    RECALL = auto()
    LIST = auto()
    PAST = auto()
    PROFILE = auto()
    SAID = auto()
    OVERVIEW = auto()
    WHEN = auto()
    NAME = auto()
    CODE = auto()
    FOLLOWS = auto()
    INSTRUCTIONS = auto()
    TASTES = auto()
    # It names someone or something only by a role, and needs what was said under their name.
    ROLE = auto()


MESSAGE_FLAGS = tuple(Flag)[Flag.CHAT :]


class Relation(_Column):
    """What a later statement does to an earlier one."""

    KEEPS = auto()
    REPLACES = auto()
    PARTLY = auto()
    CORRECTS = auto()
    ADDS = auto()


CHANGES = Relation.REPLACES, Relation.PARTLY, Relation.CORRECTS


@dataclass(frozen=True, eq=False)
class Reading:
    """A text's vector, and the probability of each `Kind` and of each `Flag`."""

    vector: Vector
    kinds: NDArray[np.float32]
    flags: NDArray[np.float32]

    def chance(self, *kinds: Kind) -> float:
        """That it is of any of these kinds."""
        return float(self.kinds[list(kinds)].sum())

    def has(self, flag: Flag, least: float = 0.5) -> bool:
        return bool(self.flags[flag] >= least)


def log_odds(chance: float) -> float:
    """Within what a stored probability can tell apart."""
    bounded = min(max(float(chance), 0.004), 0.996)
    return math.log(bounded / (1 - bounded))
