"""Finds a model's ONNX form in the cache, exporting it the first time, and runs it."""

import hashlib
import logging
import os
import re
import shutil
import subprocess
import sys
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from graphsvc.language.models.revisions import revision_of
from graphsvc.runtime.downloads import cached_folder
from graphsvc.shared.errors import SetupError

log = logging.getLogger(__name__)

Task = Literal["embedder", "reranker"]
Vector = NDArray[np.float32]

MODEL_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"
# How far behind questions the models work on short writes, and on long ones.
SHORT_NICENESS = 3
LONG_NICENESS = 12


class Manifest(BaseModel):
    """What an export found. `weights` is None where the model has no faithful ONNX form."""

    weights: str | None = None
    prompts: dict[str, str]

    def save(self, folder: Path) -> None:
        (folder / "manifest.json").write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        return cls.model_validate_json((folder / "manifest.json").read_bytes())


class OnnxModel:
    """Runs one text at a time, so that its vector never depends on what shared its batch."""

    def __init__(self, folder: Path, threads: int = 1, file: str = MODEL_FILE) -> None:
        silence_dependencies()
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Threads that spin on after a run would take the cores that Neo4j needs next.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(
            folder / file,
            options,
            providers=["CPUExecutionProvider"],
            # That fused operator takes three times as long as the two that it replaces.
            disabled_optimizers=["SkipLayerNormFusion"],
        )
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._tokenizer = tokenizer_of(folder)

    def run(self, text: str, second: str | None = None) -> Vector:
        tokens = self._tokenizer.encode(text, second)
        known = {"ids": tokens.ids, "segments": tokens.type_ids}
        feed = {name: np.array([known[name]], dtype=np.int64) for name in self._inputs}
        output: Vector = self._session.run(None, feed)[0]
        return output.reshape(-1)


@lru_cache(maxsize=1)
def tokenizer_of(folder: Path) -> Any:
    """A large one takes a second to load, and a folder's models share it."""
    from tokenizers import Tokenizer

    return Tokenizer.from_file(str(folder / TOKENIZER_FILE))


def exported(task: Task, name: str, cache: Path, revision: str | None = None) -> Path:
    """The folder that holds the model's manifest and, if it has one, its ONNX form."""
    revision = revision_of(name, revision)

    def export(folder: Path) -> None:
        log.info("Fetching %s and converting it to ONNX, once", name)
        silence_dependencies()
        command = [
            sys.executable,
            "-m",
            "graphsvc.language.models.onnx_export",
            task,
            name,
            str(folder),
            revision or "",
        ]
        result = subprocess.run(
            command, env=os.environ, capture_output=True, text=True, errors="replace"
        )
        if result.returncode:
            cause = "\n".join(result.stderr.strip().rpartition("\n  ")[2].splitlines()[1:4])
            kind = "EMBEDDING" if task == "embedder" else "RERANK"
            raise SetupError(
                f"Could not load the model {name!r}. Check GRAPHSVC_{kind}_MODEL, "
                f"GRAPHSVC_{kind}_REVISION and the network.\n{cause}"
            )

    # A folder's model can be trained again in place, so its files' times are part of its name.
    files = sorted(Path(name).rglob("*")) if Path(name).is_dir() else []
    stamp = repr([task, name, revision, *(file.stat().st_mtime_ns for file in files)])
    slug = re.sub(r"[^\w-]+", "-", name).strip("-")[-60:]
    digest = hashlib.sha256(stamp.encode()).hexdigest()[:12]
    return cached_folder(cache / "onnx-2" / f"{slug}-{digest}", export)


def lower_priority(by: int) -> None:
    """Run this thread behind those that serve questions. Only Linux has per-thread priorities."""
    if sys.platform == "linux":
        os.nice(by)


def has_gpu() -> bool:
    """Whether PyTorch sees a CUDA device. It is slow to import, so ask only given a driver."""
    if not shutil.which("nvidia-smi"):
        return False
    import torch

    return bool(torch.cuda.is_available())


def silence_dependencies() -> None:
    """Turn off the usage reports of ONNX Runtime and the model hub, here and in child processes.

    Call it before either is imported.
    """
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
