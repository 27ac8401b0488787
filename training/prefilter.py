"""Fits the prefilter, which chooses the sentences of a reply that the reader is given."""

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from sklearn.linear_model import LogisticRegression
from tokenizers import Tokenizer

from graphsvc.language.reader.adapter import BASE_MODEL, BASE_REVISION, TOKENS_FILE
from training.corpus import read_lines, read_stores
from training.statements import statements_of

TOKEN_TABLE = "embeddings.tok_embeddings.weight"


def fit_prefilter() -> None:
    weights, vocabulary = (
        hf_hub_download(BASE_MODEL, name, revision=BASE_REVISION)
        for name in ("model.safetensors", "tokenizer.json")
    )
    table, tokenizer = (
        load_file(weights)[TOKEN_TABLE].float().numpy(),
        Tokenizer.from_file(vocabulary),
    )
    table /= np.linalg.norm(table, axis=1, keepdims=True) + 1e-9
    tokenizer.no_padding()

    replies = (e for store in read_stores("encoder") for e in statements_of(store) if e.is_reply)
    labelled = {each.text: bool(each.touched) for each in replies}
    for _, finding, _, _, *others in read_lines("pairs/findings-*", 6):
        labelled |= {finding: True, **dict.fromkeys(others, False)}
    means = [table[tokenizer.encode(text).ids].mean(axis=0) for text in labelled]
    model = LogisticRegression(C=30, max_iter=1_000, class_weight="balanced")
    model.fit(np.array(means), list(labelled.values()))

    by_token = table @ model.coef_[0] + model.intercept_[0]
    scale = np.float32(np.abs(by_token).max() / 127)
    np.savez_compressed(
        TOKENS_FILE, weights=np.round(by_token / scale).astype(np.int8), scale=scale
    )
