"""Extraction of entities, facts and traits from a text, with spaCy."""
