"""Fits the reader, the link scorer and the ranker, from the examples in `data/`."""
