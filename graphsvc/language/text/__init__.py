"""Text processing that needs no model: terms, sentences, clauses and dates."""
