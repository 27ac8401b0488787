"""The public encoder with a LoRA adapter, and the loop that fits the adapter with some heads."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from peft import LoraConfig
from sentence_transformers import SentenceTransformer

from graphsvc.language.reader.adapter import BASE_MODEL, BASE_REVISION

T = TypeVar("T")
Tensor = Any

RANK = 16
LORA_SCALE = 2
# The second matrix of each layer starts at zero, and learns best at a higher rate than the first.
DOWN_LEARNING_RATE = 8e-4
UP_LEARNING_RATE = 3e-3
HEAD_LEARNING_RATE = 2e-3
WARM_UP_SHARE = 0.06
ROW_TOKENS = 96
ROWS_PER_PASS = 8
REPORT_STEPS = 20


class AdaptedEncoder:
    def __init__(self) -> None:
        options = {"dtype": _precision(), "attn_implementation": "eager"}
        self._model = SentenceTransformer(
            BASE_MODEL, revision=BASE_REVISION, device="cpu", model_kwargs=options
        )
        layers = ["Wqkv", "Wi", "Wo"]
        self._model.add_adapter(
            LoraConfig(r=RANK, lora_alpha=LORA_SCALE * RANK, target_modules=layers)
        )
        named = self._model.transformers_model.named_modules()
        self._layers = {name: each for name, each in named if hasattr(each, "lora_A")}
        self.adapter = [each for each in self._model.parameters() if each.requires_grad]
        for each in self.adapter:
            each.data = each.data.float()
        self.width: int = self._model.get_embedding_dimension()

    def features(self, texts: Sequence[str]) -> Tensor:
        """As the ONNX graph gives them: the first token's state, and the mean of all states."""
        states, owners, places, _ = self._states(texts)
        return torch.cat([_means(states, owners, places == 0), _means(states, owners)], 1)

    def pair_features(self, pairs: Sequence[tuple[str, str]]) -> Tensor:
        """The first token's state, the mean states of the two texts, and how those compare."""
        states, owners, places, is_second = self._states(pairs)
        first, one, other = (
            _means(states, owners, each) for each in (places == 0, is_second == 0, is_second == 1)
        )
        return torch.cat([first, one, other, one * other, (one - other).abs()], 1)

    def original_features(self, texts: Sequence[str]) -> Tensor:
        for each in self._layers.values():
            each.enable_adapters(False)
        with torch.no_grad():
            found = self.features(texts)
        for each in self._layers.values():
            each.enable_adapters(True)
        return found

    def fit(
        self,
        heads: Any,
        batches: Iterable[T],
        steps: int,
        losses_of: Callable[[T], Mapping[str, Tensor]],
        rate: float = 1,
    ) -> None:
        """Minimises the sum of the losses. `rate` scales the learning rates."""
        layers = self._layers.values()
        groups = [
            {"params": [e.lora_A["default"].weight for e in layers], "lr": DOWN_LEARNING_RATE},
            {"params": [e.lora_B["default"].weight for e in layers], "lr": UP_LEARNING_RATE},
            {"params": heads.parameters(), "lr": HEAD_LEARNING_RATE},
        ]
        optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98))
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser,
            lambda step: rate * min((step + 1) / (WARM_UP_SHARE * steps), 1 - step / steps),
        )
        totals, start = Counter[str](), time.monotonic()
        for step, batch in enumerate(batches, 1):
            losses = losses_of(batch)
            optimiser.zero_grad()
            torch.stack(list(losses.values())).sum().backward()
            torch.nn.utils.clip_grad_norm_(self.adapter, 1)
            optimiser.step()
            schedule.step()
            totals.update({name: each.item() / REPORT_STEPS for name, each in losses.items()})
            if not step % REPORT_STEPS:
                means = ", ".join(f"{name} {total:.3f}" for name, total in totals.items())
                print(f"Step {step}/{steps}, {time.monotonic() - start:.0f} s: {means}", flush=True)
                totals.clear()

    def save(self, heads: Any, file: Path) -> None:
        arrays = {name: _folded(*each) for name, each in heads.items()}
        for name, layer in self._layers.items():
            arrays[f"{name}.down"] = layer.lora_A["default"].weight.half()
            arrays[f"{name}.up"] = LORA_SCALE * layer.lora_B["default"].weight.half()
        np.savez(file, **{name: each.detach().numpy() for name, each in arrays.items()})

    def load(self, file: Path) -> None:
        """Takes an adapter that `save` wrote, without its heads."""
        with np.load(file) as arrays, torch.no_grad():
            for name, layer in self._layers.items():
                down, up = (torch.tensor(arrays[f"{name}.{part}"]) for part in ("down", "up"))
                layer.lora_A["default"].weight.copy_(down)
                layer.lora_B["default"].weight.copy_(up / LORA_SCALE)

    def _states(self, texts: Sequence[str | tuple[str, str]]) -> list[Tensor]:
        """For each token: its state, its text's number, its place, and its part of a pair."""
        tokenizer = self._model.tokenizer
        encoded = tokenizer(list(texts), truncation=True, max_length=ROW_TOKENS).encodings
        tokens, owners, places, parts = _packed(encoded)
        passes = zip(*(each.split(ROWS_PER_PASS) for each in (tokens, places, owners)), strict=True)
        states = torch.cat([self._run(*each) for each in passes])
        return [each[owners >= 0] for each in (states, owners, places, parts)]

    def _run(self, tokens: Tensor, places: Tensor, owners: Tensor) -> Tensor:
        """Each token attends only to those of its own text."""
        model = self._model.transformers_model
        is_other = owners[:, None, :, None] != owners[:, None, None, :]
        distance = (torch.arange(ROW_TOKENS) - torch.arange(ROW_TOKENS)[:, None]).abs()
        is_far = distance > model.config.local_attention // 2
        masks = {"full_attention": is_other, "sliding_attention": is_other | is_far}
        biases = {name: (-1e4 * each).to(_precision()) for name, each in masks.items()}
        with torch.autocast("cpu", enabled=_precision() == torch.bfloat16):
            output = model(input_ids=tokens, position_ids=places, attention_mask=biases)
        return output.last_hidden_state.float()


def new_heads(width: int, **sizes: int) -> Any:
    """Each standardises its inputs, since a few features are so large that they swamp the rest."""
    return torch.nn.ModuleDict(
        {
            name: torch.nn.Sequential(
                torch.nn.BatchNorm1d(width, momentum=0.05, affine=False),
                torch.nn.Linear(width, size),
            )
            for name, size in sizes.items()
        }
    )


def _folded(norm: Any, linear: Any) -> Tensor:
    """A head as one matrix, whose last row is its bias."""
    weight = linear.weight / (norm.running_var + norm.eps).sqrt()
    return torch.cat([weight.T, (linear.bias - weight @ norm.running_mean)[None]])


def allowed_mask(allowed: Sequence[Sequence[int]], size: int) -> Tensor:
    return torch.tensor([[at in each for at in range(size)] for each in allowed])


def one_of(logits: Tensor, mask: Tensor) -> Tensor:
    """Cross-entropy where a label may be any of several. A row with none is left out."""
    logits, mask = logits[mask.any(1)], mask[mask.any(1)]
    return (logits.logsumexp(1) - logits.masked_fill(~mask, -math.inf).logsumexp(1)).mean()


def _precision() -> Any:
    """bfloat16 is 2.5 times as fast where the processor has it, and far slower elsewhere."""
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def _means(states: Tensor, owners: Tensor, among: Any = slice(None)) -> Tensor:
    counts = owners[among].bincount()
    sums = torch.zeros(len(counts), states.shape[1]).index_add(0, owners[among], states[among])
    return sums / counts[:, None]


def _packed(encodings: Sequence[Any]) -> Tensor:
    """Rows of tokens, of their texts' numbers or -1, of their places, and of their type ids.

    Several texts share a row. That spares padding, and the kernels are compiled for few shapes.
    """
    rows: list[list[tuple[int, ...]]] = []
    for number, text in sorted(enumerate(encodings), key=lambda each: -len(each[1])):
        if not (row := next((e for e in rows if len(e) + len(text) <= ROW_TOKENS), None)):
            rows.append(row := [])
        row += [(token, number, at, text.type_ids[at]) for at, token in enumerate(text.ids)]
    padded = [row + [(0, -1, 0, 0)] * (ROW_TOKENS - len(row)) for row in rows]
    return torch.tensor(padded).unbind(2)
