"""Time, CPU and disk."""
