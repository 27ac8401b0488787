"""Tests that start `graphsvc` processes, or a browser."""
