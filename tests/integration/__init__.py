"""Tests of the service in this process, on a real Neo4j and the real models."""
