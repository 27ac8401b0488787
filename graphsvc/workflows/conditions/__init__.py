"""Expressions in CEL: a step's `when` and `forEach`, and a trigger's `userFrom`."""
