"""Exports a sentence-transformers model to ONNX.

Run as a process of its own, so that the service never holds PyTorch in memory:

    python -m graphsvc.language.models.onnx_export embedder|reranker NAME FOLDER REVISION
"""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from graphsvc.language.models.calibration import PASSAGES, QUESTIONS
from graphsvc.language.models.runtime import MODEL_FILE, TOKENIZER_FILE, Manifest, OnnxModel, Task

log = logging.getLogger(__name__)

MIN_COSINE = 0.99
MAX_LOGIT_ERROR = 0.5
MAX_TOKENS = 2048
# In these every token attends to every other, so a text with no padding needs no mask.
FULL_ATTENTION = ("bert", "distilbert", "roberta", "xlm-roberta")


def export(task: Task, name: str, folder: Path, revision: str | None) -> None:
    """Keep the smallest form that agrees with the original: int8, or else 32-bit floats.

    A model with neither gets a manifest that says so, and runs through PyTorch.
    """
    from sentence_transformers import CrossEncoder, SentenceTransformer

    load = SentenceTransformer if task == "embedder" else CrossEncoder
    model = load(name, device="cpu", revision=revision).eval()
    manifest = Manifest(prompts={key: text for key, text in model.prompts.items() if text})
    try:
        manifest.weights = _export_checked(task, model, folder)
    except Exception:  # the exporter raises anything for an architecture that it cannot trace
        log.exception("%s cannot be exported", name)
    for leftover in folder.glob("*.onnx"):
        if leftover.name != MODEL_FILE or not manifest.weights:
            leftover.unlink()
    manifest.save(folder)


def _export_checked(task: Task, model: Any, folder: Path) -> str | None:
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    tokenizer = model.tokenizer.backend_tokenizer
    tokenizer.no_padding()
    tokenizer.enable_truncation(min(model.max_seq_length, MAX_TOKENS))
    tokenizer.save(str(folder / TOKENIZER_FILE))

    forms = {"int8": folder / "int8.onnx", "float32": folder / "float32.onnx"}
    with _fused_attention(model):
        _trace(task, model, tokenizer.encode(QUESTIONS[0], PASSAGES[0]), forms["float32"])
    # Seven-bit weights cannot overflow the 16-bit sums of processors that lack VNNI.
    quantize_dynamic(
        forms["float32"],
        forms["int8"],
        per_channel=True,
        reduce_range=True,
        op_types_to_quantize=["MatMul"],
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )
    for weights, path in forms.items():
        path.replace(folder / MODEL_FILE)
        if _agrees(task, model, OnnxModel(folder)):
            return weights
    return None


@contextmanager
def _fused_attention(model: Any) -> Iterator[None]:
    """Trace attention as ONNX Runtime's one operator, in place of the twenty that PyTorch gives."""
    import torch
    from transformers import AttentionInterface

    def attend(_: Any, query: Any, key: Any, value: Any, *__: Any, **options: Any) -> Any:
        _, heads, length, width = query.shape
        joined = torch.onnx.ops.symbolic(
            "com.microsoft::MultiHeadAttention",
            [each.transpose(1, 2).reshape(1, -1, heads * width) for each in (query, key, value)],
            {"num_heads": heads, "scale": float(options.get("scaling") or width**-0.5)},
            dtype=query.dtype,
            shape=(1, length, heads * width),
            version=1,
        )
        return joined, None

    AttentionInterface.register("fused", attend)
    config = model.transformers_model.config
    usual = config._attn_implementation
    if config.model_type in FULL_ATTENTION and not getattr(config, "is_decoder", False):
        config._attn_implementation = "fused"
    try:
        yield
    finally:
        config._attn_implementation = usual


def _trace(task: Task, model: Any, sample: Any, path: Path) -> None:
    import torch

    class Whole(torch.nn.Module):  # type: ignore[misc]
        """The model with its pooling, for one text at a time: no padding, so no mask to pass."""

        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, ids: Any, segments: Any) -> Any:
            features = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
            if "token_type_ids" in model.tokenizer.model_input_names:
                features["token_type_ids"] = segments
            return self.model(features)["sentence_embedding" if task == "embedder" else "scores"]

    length = {1: torch.export.Dim.DYNAMIC}
    torch.onnx.export(
        Whole().eval(),
        (torch.tensor([sample.ids]), torch.tensor([sample.type_ids])),
        path,
        input_names=["ids", "segments"],
        dynamic_shapes=(length, length),
        external_data=False,
        verbose=False,
    )


def _agrees(task: Task, model: Any, exported: OnnxModel) -> bool:
    import torch

    texts = [*PASSAGES, " ".join(PASSAGES * 4)]
    if task == "reranker":
        pairs = list(zip(QUESTIONS, reversed(texts), strict=False))
        expected = model.predict(pairs, activation_fn=torch.nn.Identity())
        found = np.concatenate([exported.run(*pair) for pair in pairs])
        return bool(np.abs(found - expected).mean() <= MAX_LOGIT_ERROR)
    expected = model.encode(texts, prompt="", normalize_embeddings=True)
    found = np.stack([exported.run(text) for text in texts])
    cosines = (found * expected).sum(axis=1) / np.linalg.norm(found, axis=1)
    return bool(cosines.mean() >= MIN_COSINE and cosines.min() >= MIN_COSINE - 0.02)


if __name__ == "__main__":
    _, task, name, folder, revision = sys.argv
    export("embedder" if task == "embedder" else "reranker", name, Path(folder), revision or None)
