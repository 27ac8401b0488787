"""The reader's pinned public model, and our adapters and heads for it."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from graphsvc.runtime.downloads import file_hash

BASE_MODEL = "ibm-granite/granite-embedding-97m-multilingual-r2"
BASE_REVISION = "d0638e6c9b1f30388df3fd3187951b547c422883"
# For each adapted layer these have `NAME.down` and `NAME.up`. The last row of a head is its bias.
TEXT_ADAPTER = Path(__file__).with_name("texts.npz")
PAIR_ADAPTER = Path(__file__).with_name("pairs.npz")
HEADS_FILE = Path(__file__).with_name("heads.npz")
REACH_FILE = Path(__file__).with_name("reach.npz")
TOKENS_FILE = Path(__file__).with_name("tokens.npz")

Weights = Mapping[str, NDArray[np.float32]]


@cache
def adapter_version() -> str:
    return "".join(file_hash(each)[:6] for each in (TEXT_ADAPTER, PAIR_ADAPTER))


def reader_version() -> str:
    """A graph is read again when this changes."""
    return adapter_version() + "".join(file_hash(each)[:6] for each in (HEADS_FILE, TOKENS_FILE))


def load_heads() -> Weights:
    with np.load(HEADS_FILE) as heads, np.load(REACH_FILE) as reach, np.load(PAIR_ADAPTER) as pairs:
        return {**heads, **reach, "relations": pairs["relations"]}


def merged(weights: Weights, adapter: Path) -> Weights:
    """The public model's weights, with the adapter added."""
    found = dict(weights)
    with np.load(adapter) as file:
        for layer in (name.removesuffix(".up") for name in file if name.endswith(".up")):
            up, down = (file[f"{layer}.{part}"].astype(np.float32) for part in ("up", "down"))
            found[f"{layer}.weight"] = found[f"{layer}.weight"] + up @ down
    return found
