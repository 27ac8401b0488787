"""Natural language: the models, extraction of entities and facts, and text processing."""
