import asyncio
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer

from graphsvc.language import embedder as embedder_module
from graphsvc.language.embedder import Embedder
from graphsvc.language.models.encoders import OnnxEncoder, TorchEncoder
from graphsvc.language.models.revisions import revision_of
from graphsvc.language.models.runtime import Manifest, exported
from graphsvc.language.reader.adapter import BASE_MODEL, BASE_REVISION, TEXT_ADAPTER, merged
from graphsvc.language.reader.onnx_graph import MAX_TOKENS
from graphsvc.settings import FORMER_EMBEDDER, Settings
from graphsvc.shared.errors import SetupError

TEXTS = ["The ferry leaves at nine.", "Größe 43, bitte", "tide " * 900]


def embed(settings):
    async def run():
        embedder = await Embedder.load(settings)
        try:
            return embedder, np.stack(
                [*await embedder.passages(TEXTS), await embedder.question("When?")]
            )
        finally:
            await embedder.close()

    return asyncio.run(run())


def test_the_reader_in_int8_agrees_with_its_weights_in_pytorch():
    model = SentenceTransformer(BASE_MODEL, revision=BASE_REVISION, device="cpu").float()
    public = {name: each.numpy() for name, each in model.transformers_model.state_dict().items()}
    adapted = {name: torch.tensor(each) for name, each in merged(public, TEXT_ADAPTER).items()}
    model.transformers_model.load_state_dict(adapted)
    model.max_seq_length = MAX_TOKENS
    embedder, ours = embed(Settings())
    assert embedder.encoder is embedder.reader
    assert (ours * model.encode([*TEXTS, "When?"])).sum(axis=1).min() > 0.97


def test_another_model_runs_as_int8_onnx_and_agrees_with_pytorch(monkeypatch):
    settings = Settings(embedding_model=FORMER_EMBEDDER)
    quick, ours = embed(settings)
    assert isinstance(quick.encoder, OnnxEncoder)
    assert Manifest.load(exported("embedder", quick.name, settings.cache_dir)).weights == "int8"

    # As on a machine with a GPU, where sentence-transformers runs the model itself.
    monkeypatch.setattr(embedder_module, "has_gpu", lambda: True)
    original, theirs = embed(settings)
    assert isinstance(original.encoder, TorchEncoder)
    assert quick.prefixes == original.prefixes == ("query: ", "passage: ")
    assert (ours * theirs).sum(axis=1).min() > 0.98


def test_another_model_needs_only_its_name():
    embedder, vectors = embed(Settings(embedding_model="sentence-transformers/all-MiniLM-L6-v2"))
    assert (embedder.prefixes, vectors.shape) == (("", ""), (4, 384))
    assert isinstance(embedder.encoder, OnnxEncoder)
    former, _ = embed(Settings(embedding_model=FORMER_EMBEDDER))
    assert embedder.calibration.gap > 3 * former.calibration.gap


def test_a_model_that_cannot_be_loaded_names_its_setting(tmp_path):
    with pytest.raises(SetupError, match="GRAPHSVC_EMBEDDING_MODEL"):
        embed(Settings(embedding_model=str(tmp_path)))


def test_a_revision_is_pinned_or_chosen():
    settings = Settings(embedding_model=FORMER_EMBEDDER)
    name, pinned = settings.embedding_model, revision_of(settings.embedding_model, None)
    folders = {exported("embedder", name, settings.cache_dir, each) for each in (None, pinned)}
    assert (len(folders), len(pinned), len(revision_of(settings.rerank_model, None))) == (1, 40, 40)
    with pytest.raises(SetupError, match="Could not load"):
        embed(Settings(embedding_revision="0" * 40))


def test_onnx_runtime_keeps_no_telemetry_and_pytorch_stays_unloaded(tmp_path):
    settings = Settings()
    embed(settings)
    script = """if True:
        import asyncio, sys
        from graphsvc.application.bootstrap import Embedder, Settings
        asyncio.run(Embedder.load(Settings()))
        assert "torch" not in sys.modules"""
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    environment |= {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    environment["GRAPHSVC_CACHE_DIR"] = str(settings.cache_dir)
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
    # With telemetry on, it writes a device id and a queue of events under the home folder.
    assert list(tmp_path.iterdir()) == []
