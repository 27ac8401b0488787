"""Reads chat logs, as people and programs save them, into turns."""
