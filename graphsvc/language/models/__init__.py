"""The embedder, the reranker and the chat model."""
