"""A line of the suite's report, and the turns that its writers send."""

import random
from dataclasses import dataclass
from typing import Any

_TOWNS = "Lisbon Denver Oslo Madrid Boston Berlin".split()
_THINGS = "kiln cello ledger bicycle telescope greenhouse sailboat loom".split()


@dataclass(frozen=True)
class Check:
    what: str
    figure: str
    passed: bool = True


def none_of(what: str, count: int, total: int) -> Check:
    """It also fails if there was nothing to count."""
    return Check(what, f"{count} of {total:,}", count == 0 < total)


def errors_in(reply: Any) -> list[tuple[str, str]]:
    return [(each["extensions"]["code"], each["message"]) for each in reply.get("errors", ())]


def sentence(chance: random.Random) -> str:
    """Some state facts that supersede each other, so that writers meet on the same nodes."""
    town, thing = chance.choice(_TOWNS), chance.choice(_THINGS)
    forms = f"I moved to {town}.", f"The {thing} from {town} cost {chance.randrange(999)} euros."
    return chance.choice(forms)
