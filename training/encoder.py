"""Fits the reader's two adapters: one for single texts, and from that one, another for pairs."""

import math
import random
from collections.abc import Sequence
from itertools import islice

import torch
from more_itertools import divide
from torch.nn import functional

from graphsvc.language.reader.adapter import PAIR_ADAPTER, TEXT_ADAPTER
from graphsvc.language.reader.labels import Flag, Kind, Relation
from training.batches import STEPS, Batch, Pair, batches, plain_pairs
from training.lora import AdaptedEncoder, Tensor, allowed_mask, new_heads, one_of

# What cosines are multiplied by, in the contrastive loss.
SCALE = 30
FLAGS_WEIGHT = 6.0
# Most flags seldom hold, and a bias would take most of the fit to learn that.
FLAGS_BIAS = -5.0
ANCHOR_WEIGHT = 3.0
PAIRS_PER_STEP = 48
MIXED_IN = 6
FINISHING_RATE = 0.4


def fit_reader(requests: Sequence[str]) -> None:
    torch.manual_seed(0)
    encoder = AdaptedEncoder()
    fit_pairs(encoder, fit_texts(encoder, requests))


def finish_pairs(requests: Sequence[str]) -> None:
    """Goes on from the saved adapter, which its first pass leaves unsure of the plainest pairs.

    Some of that pass's examples are mixed in, so that it does not forget them.
    """
    torch.manual_seed(0)
    encoder, pairs = AdaptedEncoder(), plain_pairs()
    encoder.load(TEXT_ADAPTER)
    with torch.no_grad():
        for batch in islice(batches(requests), 0, None, MIXED_IN):
            vectors = _vectors(encoder.features([each.text for each in batch.texts]))
            pairs += [*batch.pairs, *_hard_negatives(batch, vectors)]
    encoder.load(PAIR_ADAPTER)
    fit_pairs(encoder, pairs, FINISHING_RATE)


def fit_texts(encoder: AdaptedEncoder, requests: Sequence[str]) -> list[Pair]:
    """Returns the examples of pairs, with the hard negatives that it met.

    Its heads only shape the encoder. `training.heads` fits those that ship.
    """
    heads = new_heads(2 * encoder.width, kinds=len(Kind), flags=len(Flag))
    torch.nn.init.constant_(heads["flags"][-1].bias, FLAGS_BIAS)
    pairs: list[Pair] = []

    def losses(batch: Batch) -> dict[str, Tensor]:
        texts = batch.texts
        features = encoder.features([each.text for each in texts])
        vectors = _vectors(features)
        pairs.extend([*batch.pairs, *_hard_negatives(batch, vectors.detach())])
        known = torch.tensor([[each.flags.get(flag, -1.0) for flag in Flag] for each in texts])
        flags = heads["flags"](features)[known >= 0], known[known >= 0]
        anchored = [at for at, each in enumerate(texts) if each.anchored]
        originals = _vectors(encoder.original_features([texts[at].text for at in anchored]))
        return {
            "matches": _contrastive(batch, vectors),
            "kinds": one_of(
                heads["kinds"](features), allowed_mask([e.kinds for e in texts], len(Kind))
            ),
            "flags": FLAGS_WEIGHT * functional.binary_cross_entropy_with_logits(*flags),
            "anchors": ANCHOR_WEIGHT * _drift(vectors[anchored], originals),
        }

    encoder.fit(heads, batches(requests), STEPS, losses)
    encoder.save({}, TEXT_ADAPTER)
    return pairs


def fit_pairs(encoder: AdaptedEncoder, pairs: Sequence[Pair], rate: float = 1) -> None:
    heads = new_heads(5 * encoder.width, relations=len(Relation))
    shuffled = random.Random(0).sample(pairs, len(pairs))
    steps = [list(each) for each in divide(len(pairs) // PAIRS_PER_STEP, shuffled)]

    def losses(some: Sequence[Pair]) -> dict[str, Tensor]:
        features = encoder.pair_features([(each.earlier, each.later) for each in some])
        allowed = allowed_mask([each.relations for each in some], len(Relation))
        return {"relations": one_of(heads["relations"](features), allowed)}

    encoder.fit(heads, steps, len(steps), losses, rate)
    encoder.save(heads, PAIR_ADAPTER)


def _vectors(features: Tensor) -> Tensor:
    return functional.normalize(features[:, : features.shape[1] // 2])


def _hard_negatives(batch: Batch, vectors: Tensor) -> list[Pair]:
    found = []
    for later, earlier, count in batch.unrelated:
        for at in (vectors[list(earlier)] @ vectors[later]).argsort(descending=True)[:count]:
            texts = batch.texts[earlier[at]].text, batch.texts[later].text
            found.append(Pair(*texts, (Relation.KEEPS, Relation.ADDS)))
    return found


def _contrastive(batch: Batch, vectors: Tensor) -> Tensor:
    """Each passage that a query should find competes with those that it should not."""
    passages = batch.passages
    wanted = torch.tensor([[at in each.finds for at in passages] for each in batch.matches])
    ignored = torch.tensor(
        [[at in each.ignores or at == each.query for at in passages] for each in batch.matches]
    )
    scores = SCALE * vectors[[each.query for each in batch.matches]] @ vectors[passages].T
    rivals = scores.masked_fill(wanted | ignored, -math.inf).logsumexp(1, keepdim=True)
    return ((functional.softplus(rivals - scores) * wanted).sum(1) / wanted.sum(1)).mean()


def _drift(vectors: Tensor, originals: Tensor) -> Tensor:
    """Keeps what the public model knows of texts that our rows say little about."""
    centred = (each - each.mean(0) for each in (vectors, originals))
    return 1 - functional.cosine_similarity(*centred).mean()
