"""What follows from a model's name or URL."""

import pytest

from graphsvc.language.models.endpoints import route
from graphsvc.language.models.prefixes import prefixes_for


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_an_endpoint_is_found_however_it_is_given(path):
    assert route(f"http://llm{path}", "chat/completions") == "http://llm/v1/chat/completions"


@pytest.mark.parametrize(
    ("name", "prompts", "expected"),
    [
        ("intfloat/multilingual-e5-base", {}, ("query: ", "passage: ")),
        ("/models/e5-small-v2", {}, ("query: ", "passage: ")),
        ("nomic-ai/nomic-embed-text-v1.5", {}, ("search_query: ", "search_document: ")),
        ("/tmp/ab3e5-f0/minilm", {}, ("", "")),
        ("own/e5-tuned", {"query": "Q: ", "document": "D: "}, ("Q: ", "D: ")),
    ],
)
def test_each_model_gets_its_own_prefixes(name, prompts, expected):
    assert prefixes_for(name, prompts) == expected
