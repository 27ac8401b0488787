"""Keeping data: export, restore, moving to another embedding model, and checks of a store."""
