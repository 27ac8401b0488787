"""Workflows, their runs, hooks and actions, and what runs learn."""
