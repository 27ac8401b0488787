"""Reads what a text asserts, and decides whether that changes what an earlier text did."""
