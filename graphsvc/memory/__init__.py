"""Memories and their scopes: how they are written, retrieved, shown and erased."""
