"""Which commit of a hub's model to load."""

# Stored vectors may come from the first, and the weight of `rerank` was set with the second.
_PINNED = {
    "intfloat/e5-small-v2": "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
}


def revision_of(name: str, chosen: str | None) -> str | None:
    """None is the hub's latest."""
    return chosen or _PINNED.get(name)
