"""Keeps this tier from Neo4j and the models."""

import os

import pytest


@pytest.fixture(autouse=True)
def no_cache(monkeypatch):
    """Java, Neo4j and the models are all loaded from the cache folder, which this is not."""
    monkeypatch.setenv("GRAPHSVC_CACHE_DIR", os.devnull)


@pytest.fixture(scope="session")
def data_dir():
    pytest.fail("A test that needs the service belongs in tests/integration.")
