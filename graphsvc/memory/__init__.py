"""Scopes, writing, search, ranking, packing and the prompt."""
