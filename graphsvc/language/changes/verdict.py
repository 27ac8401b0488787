"""What a later assertion does to an earlier one."""

from dataclasses import dataclass
from enum import Enum

from graphsvc.language.text.segments import Span


class Kind(Enum):
    REPLACES = "REPLACES"
    CORRECTS = "CORRECTS"
    ADDS = "ADDS"


@dataclass(frozen=True)
class Verdict:
    """`span` is of the earlier text. If it is `partial`, that still tells what the later omits.

    One that `is_vague` would fit other earlier assertions as well, if there were any.
    """

    kind: Kind
    certain: bool
    span: Span
    partial: bool = False
    is_vague: bool = False

    @property
    def retires(self) -> bool:
        return self.certain and self.kind is not Kind.ADDS


def doubt(span: Span) -> Verdict:
    return Verdict(Kind.REPLACES, False, span)
