"""Statements: the parts of a text that are ranked and shown, such as a sentence or a table row."""
