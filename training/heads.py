"""Fits the heads for single texts again, on the finished encoder as it runs in int8.

Those that were fitted with the adapter chased a moving encoder, and saw few of the rare labels.
This takes minutes and leaves the vectors as they are, so it is also the quick way to mend a label.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from graphsvc.language.embedder import Embedder
from graphsvc.language.reader.adapter import HEADS_FILE, REACH_FILE
from graphsvc.language.reader.labels import Flag, Kind
from training.batches import labelled_texts
from training.corpus import read_lines
from training.lora import Tensor, allowed_mask, one_of

STEPS = 150
# The kinds gain from more decay, and the rare flags from less.
KINDS_DECAY = 1e-3
FLAGS_DECAY = 3e-4
# Chosen by fitting on two of its files and testing on the third.
REACH_DECAY = 0.2


async def fit_heads(embedder: Embedder, requests: Sequence[str]) -> None:
    texts = labelled_texts(requests)
    found = await embedder.reader.features.many([each.text for each in texts])
    features = torch.tensor(np.array(found))
    kinds = allowed_mask([each.kinds for each in texts], len(Kind))
    flags = torch.tensor([[each.flags.get(flag, -1.0) for flag in Flag] for each in texts])

    def flags_loss(logits: Tensor) -> Tensor:
        losses = functional.binary_cross_entropy_with_logits(logits, flags, reduction="none")
        return ((losses * (flags >= 0)).sum(0) / (flags >= 0).sum(0)).sum()

    np.savez(
        HEADS_FILE,
        kinds=_head(features, len(Kind), KINDS_DECAY, lambda logits: one_of(logits, kinds)),
        flags=_head(features, len(Flag), FLAGS_DECAY, flags_loss),
    )


async def fit_reach(embedder: Embedder) -> None:
    """Apart from the other heads, so that fitting it again has no graph read again."""
    lines = read_lines("labels/reach-*", 3)
    found = await embedder.reader.features.many([text for *_, text in lines])
    features = torch.tensor(np.array(found))
    truth = torch.tensor([int(label == "everywhere") for _, label, _ in lines])
    head = _head(features, 2, REACH_DECAY, lambda logits: functional.cross_entropy(logits, truth))
    np.savez(REACH_FILE, reach=head)


def _head(
    features: Tensor, size: int, decay: float, loss_of: Callable[[Tensor], Tensor]
) -> NDArray[np.float32]:
    """It is fitted on standardised features, and takes plain ones. Its last row is the bias."""
    mean, scale = features.mean(0), features.std(0)
    weight, bias = _minimised((features - mean) / scale, size, decay, loss_of)
    weight = weight / scale[:, None]
    return np.asarray(torch.cat([weight, (bias - mean @ weight)[None]]).numpy())


def _minimised(
    features: Tensor, size: int, decay: float, loss_of: Callable[[Tensor], Tensor]
) -> tuple[Tensor, Tensor]:
    weight = torch.zeros(features.shape[1], size, requires_grad=True)
    bias = torch.zeros(size, requires_grad=True)
    optimiser = torch.optim.LBFGS([weight, bias], max_iter=STEPS, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        total = loss_of(features @ weight + bias) + decay * weight.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return weight.detach(), bias.detach()
