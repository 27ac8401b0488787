"""Administration: API keys, erasure, health, export and restore, reembedding and the doctor."""
