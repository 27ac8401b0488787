"""The ranking weights: the file that ships, or the one that GRAPHSVC_RANKING_WEIGHTS names."""

import math
from functools import cached_property  # noqa: TID251 (pydantic knows no other)
from pathlib import Path

from pydantic import BaseModel, FiniteFloat, ValidationError, with_config
from typing_extensions import TypedDict

from graphsvc.memory.retrieval.network import Network
from graphsvc.shared.errors import SetupError

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

# The floor's settings are in units of closeness, and this many points of score make one.
_POINTS_PER_CLOSENESS = 4


@with_config(extra="forbid")
class FloorGrowth(TypedDict):
    turns: FiniteFloat
    standalone: FiniteFloat


class Weights(BaseModel):
    """A score is the log of the odds that a memory bears on the message, less a constant.

    The network scales each of the `fitted` weights for each statement. The `priors` are set by
    hand, and are small enough to decide only close cases.
    """

    fitted: dict[str, FiniteFloat]
    priors: dict[str, FiniteFloat]
    echo: FiniteFloat
    rerank: FiniteFloat
    floor: float
    floor_growth: FloorGrowth
    floor_impersonal: float
    margin: float
    network_file: Path = WEIGHTS_FILE.with_name("network.npz")

    @cached_property
    def network(self) -> Network:
        return Network.load(self.network_file)

    @classmethod
    def load(cls, path: Path | None = None) -> "Weights":
        """The weights that ship, or those of a file. A signal that it leaves out is off."""
        usual = cls.model_validate_json(WEIGHTS_FILE.read_bytes())
        if path is None:
            return usual
        try:
            weights = cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            faults = (
                f"{'.'.join(map(str, e['loc'])) or 'file'}: {e['msg']}" for e in error.errors()
            )
            raise SetupError(
                f"{path} does not hold ranking weights. {'; '.join(faults)}."
            ) from None
        given = (weights.fitted | weights.priors).keys()
        if unknown := given - usual.fitted.keys() - usual.priors.keys():
            raise SetupError(
                f"{path} weighs signals that do not exist: {', '.join(sorted(unknown))}."
            )
        weights.network_file = path.parent / weights.network_file
        names = [(*each.network.inputs, *each.network.signals) for each in (weights, usual)]
        if names[0] != names[1]:
            raise SetupError(
                f"{weights.network_file} was fitted for another release. Fit it again."
            )
        return weights

    def floor_for(self, turns: int, standalone: int, impersonal: float) -> float:
        """What these settings add to the network's floor.

        The best of many unrelated memories looks better than the best of three, so it rises with
        their number. It is also higher by the chance that the message is about no one.
        """
        growth = self.floor_growth
        rise = growth["turns"] * math.log1p(turns) + growth["standalone"] * math.log1p(standalone)
        return _POINTS_PER_CLOSENESS * (self.floor + rise + self.floor_impersonal * impersonal)
