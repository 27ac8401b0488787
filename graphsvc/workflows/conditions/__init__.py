"""The `when` of a step, in CEL."""
