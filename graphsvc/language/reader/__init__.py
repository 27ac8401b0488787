"""The reader: one multilingual encoder, with heads that label what a text says."""
