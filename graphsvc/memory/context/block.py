"""A block, the profile block, and their items."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from enum import Enum

from graphsvc.memory.inputs import Budget
from graphsvc.memory.records import Memory
from graphsvc.shared.injected import BLOCK_HEADER, MORE


class Reason(Enum):
    STANDING = "STANDING"
    MATCH = "MATCH"
    REPLACEMENT = "REPLACEMENT"


class Outcome(Enum):
    SHOWN = "SHOWN"
    OUTRANKED = "OUTRANKED"
    BELOW_FLOOR = "BELOW_FLOOR"
    REPEATS = "REPEATS"
    SUPERSEDED = "SUPERSEDED"
    EXPIRED = "EXPIRED"
    OUT_OF_SCOPE = "OUT_OF_SCOPE"
    NOT_A_CANDIDATE = "NOT_A_CANDIDATE"
    NO_ROOM = "NO_ROOM"


@dataclass(frozen=True)
class Item:
    """One that is `continued` has no label, and follows the one before it with nothing between."""

    text: str
    score: float
    memory: Memory
    line: str
    signals: Mapping[str, float]
    reason: Reason
    key: str
    continued: bool = False


@dataclass(frozen=True)
class ProfileBlock:
    """`omitted` counts the memories that stand and had no room.

    The memories that it `considered` need no item of a block. They are those that stood when it was
    made, less any pin or safety limit that had no room.
    """

    text: str = ""
    items: Sequence[Item] = ()
    omitted: int = 0
    considered: Set[str] = frozenset()


NO_PROFILE = ProfileBlock()


@dataclass(frozen=True)
class Block:
    """`refused` has, by memory, why a line that was tried is not there.

    `omitted` counts the memories that earned a line and had no room. If it `has_more`, its last
    line says so.
    """

    items: Sequence[Item] = ()
    refused: Mapping[str, Outcome] = field(default_factory=dict)
    omitted: int = 0
    has_more: bool = False
    profile: ProfileBlock = NO_PROFILE

    @property
    def text(self) -> str:
        lines = "".join("\n" * (not item.continued) + item.line for item in self.items)
        return BLOCK_HEADER + lines + f"\n{MORE}" * self.has_more if self.items else ""

    def within(self, budget: Budget) -> "Block":
        """Less its last lines, each with all of its items, until it fits."""
        block = self
        while len(block.items) > budget.max_items or len(block.text) > budget.max_chars:
            starts = [at for at, item in enumerate(block.items) if not item.continued]
            block = replace(block, items=block.items[: starts[-1]], omitted=block.omitted + 1)
        return block
