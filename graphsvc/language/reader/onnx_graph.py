"""Builds the reader's ModernBERT as an int8 ONNX graph, straight from its weights.

The general exporter needs PyTorch and a minute, fuses none of this model's operators, and its
quantization ruins it. The graph takes the token ids of one text or pair, and gives the features
that the heads read.
"""

from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Weights = Mapping[str, NDArray[np.float32]]

MAX_TOKENS = 512
# Seven-bit weights cannot overflow the 16-bit sums of processors that lack VNNI.
_MAX_WEIGHT = 63
_MICROSOFT = "com.microsoft"


def build_graph(weights: Weights, config: Mapping[str, Any], *, of_pairs: bool) -> onnx.ModelProto:
    return _Builder(weights, config).model(of_pairs)


class _Builder:
    def __init__(self, weights: Weights, config: Mapping[str, Any]) -> None:
        self._weights = weights
        self._config = config
        self._names = (f"t{number}" for number in count())
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._heads: int = config["num_attention_heads"]
        self._width: int = config["hidden_size"]

    def model(self, of_pairs: bool) -> onnx.ModelProto:
        config, state = self._config, self._embeddings()
        window = self._window()
        rotary = {kind: self._rotary(config[f"{kind}_rope_theta"]) for kind in ("global", "local")}
        for layer in range(config["num_hidden_layers"]):
            name, is_local = f"layers.{layer}", layer % config["global_attn_every_n_layers"]
            normed = self._norm(state, f"{name}.attn_norm") if layer else state
            angles, mask = (rotary["local"], window) if is_local else (rotary["global"], "")
            state = self._op("Add", state, self._attention(normed, f"{name}.attn", angles, mask))
            normed = self._norm(state, f"{name}.mlp_norm")
            state = self._op("Add", state, self._mlp(normed, f"{name}.mlp"))
        state = self._norm(state, "final_norm")
        first = self._op("Gather", state, np.array(0), axis=1)
        rest = self._compared(state) if of_pairs else [self._mean(state)]
        features = self._op("Concat", first, *rest, axis=1)
        graph = helper.make_graph(
            self._nodes,
            "reader",
            [helper.make_tensor_value_info("ids", TensorProto.INT64, [1, "tokens"])],
            [helper.make_tensor_value_info(features, TensorProto.FLOAT, [1, None])],
            self._constants,
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_MICROSOFT, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=9)

    def _mean(self, state: str) -> str:
        return self._op("ReduceMean", state, axes=[1], keepdims=0)

    def _compared(self, state: str) -> list[str]:
        """The mean states of a pair's two texts, their product and their difference."""
        opens = self._op("Equal", "ids", np.array(self._config["cls_token_id"]))
        opens = self._op("Cast", self._op("Squeeze", opens, np.array([0])), to=TensorProto.INT32)
        second = self._op("ArgMax", opens, select_last_index=1)
        start, end, axis = np.array([0]), np.array([MAX_TOKENS]), np.array([1])
        one, other = (
            self._mean(self._op("Slice", state, *ends, axis))
            for ends in ((start, second), (second, end))
        )
        difference = self._op("Abs", self._op("Sub", one, other))
        return [one, other, self._op("Mul", one, other), difference]

    def _embeddings(self) -> str:
        table = self._weights["embeddings.tok_embeddings.weight"]
        scales = np.maximum(np.abs(table).max(axis=1, keepdims=True), 1e-9) / 127
        rows = self._op("Gather", np.round(table / scales).astype(np.int8), "ids")
        rows = self._op("Cast", rows, to=TensorProto.FLOAT)
        scaled = self._op("Mul", rows, self._op("Gather", scales, "ids"))
        return self._norm(scaled, "embeddings.norm")

    def _window(self) -> str:
        """The bias that keeps a local layer's attention near each token."""
        places = np.arange(MAX_TOKENS)
        is_far = np.abs(places - places[:, None]) > self._config["local_attention"] // 2
        length = self._op("Shape", "ids", start=1)
        ends = self._op("Concat", length, length, axis=0)
        bias = (-1e4 * is_far[None, None]).astype(np.float32)
        return self._op("Slice", bias, np.array([0, 0]), ends, np.array([2, 3]))

    def _rotary(self, theta: float) -> list[str]:
        size = self._width // self._heads
        angles = np.outer(np.arange(MAX_TOKENS), theta ** -(np.arange(0, size, 2) / size))
        tables = (each(angles).astype(np.float32) for each in (np.cos, np.sin))
        return [self._constant(each) for each in (np.array([0]), *tables)]

    def _attention(self, state: str, name: str, angles: list[str], mask: str) -> str:
        joined = self._linear(state, self._weights[f"{name}.Wqkv.weight"])
        query, key, value = self._split(joined, 3)
        query, key = (
            self._op("RotaryEmbedding", each, *angles, domain=_MICROSOFT) for each in (query, key)
        )
        inputs = query, key, value, "", "", mask
        mixed = self._op("MultiHeadAttention", *inputs, domain=_MICROSOFT, num_heads=self._heads)
        return self._linear(mixed, self._weights[f"{name}.Wo.weight"])

    def _mlp(self, state: str, name: str) -> str:
        values, gates = self._split(self._linear(state, self._weights[f"{name}.Wi.weight"]), 2)
        inner = self._op("Mul", self._op("QuickGelu", values, domain=_MICROSOFT, alpha=1.0), gates)
        # A few tokens have huge activations here, which on one scale would leave the others no
        # precision. So each token is quantized on a scale of its own.
        peak = self._op("ReduceMax", self._op("Abs", inner), axes=[2])
        down = self._linear(self._op("Div", inner, peak), self._weights[f"{name}.Wo.weight"])
        return self._op("Mul", down, peak)

    def _linear(self, state: str, weight: NDArray[np.float32]) -> str:
        scales = np.abs(weight).max(axis=1) / _MAX_WEIGHT
        quantized = np.round(weight.T / scales).astype(np.int8)
        return self._op("DynamicQuantizeMatMul", state, quantized, scales, domain=_MICROSOFT)

    def _norm(self, state: str, name: str) -> str:
        scale = self._weights[f"{name}.weight"]
        return self._op("LayerNormalization", state, scale, epsilon=self._config["norm_eps"])

    def _split(self, state: str, parts: int) -> list[str]:
        outputs = [next(self._names) for _ in range(parts)]
        self._nodes.append(helper.make_node("Split", [state], outputs, axis=2))
        return outputs

    def _op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(kind, names, [made := next(self._names)], **attributes))
        return made

    def _constant(self, values: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(values, name := next(self._names)))
        return name
