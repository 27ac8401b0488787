"""The schema's root fields. Each translates its arguments, and calls one service."""
