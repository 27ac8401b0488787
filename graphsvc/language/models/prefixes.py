"""What each family of embedding models expects before a question and before a passage."""

import re
from collections.abc import Mapping
from typing import NamedTuple


class Prefixes(NamedTuple):
    query: str = ""
    passage: str = ""


_INSTRUCTION = "Instruct: Given a question, retrieve memories that answer the question\nQuery: "
_REPRESENT = "Represent this sentence for searching relevant passages: "

# The first match holds. These families publish their prefixes in prose, not in their files.
_FAMILIES = [
    (r"e5-mistral|e5-.*instruct|gte-qwen|qwen3-embedding|sfr-embedding", Prefixes(_INSTRUCTION)),
    (r"(?<![a-z0-9])e5[-_]", Prefixes("query: ", "passage: ")),
    (r"nomic-embed-text", Prefixes("search_query: ", "search_document: ")),
    (r"bge-(small|base|large)-en|mxbai-embed|arctic-embed-(xs|s|m|l)$", Prefixes(_REPRESENT)),
]


def prefixes_for(name: str, prompts: Mapping[str, str]) -> Prefixes:
    """Those in the model's own configuration, else its family's, else none."""
    passage = prompts.get("document") or prompts.get("passage", "")
    if "query" in prompts or passage:
        return Prefixes(prompts.get("query", ""), passage)
    matches = (found for family, found in _FAMILIES if re.search(family, name.lower()))
    return next(matches, Prefixes())
