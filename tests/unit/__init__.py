"""Tests that need no Neo4j and no model."""
