"""Measurements. docs/benchmarks.md gives their methods and current figures."""
