"""Runs: their state machine, its storage, the step runner, and what runs learn."""
