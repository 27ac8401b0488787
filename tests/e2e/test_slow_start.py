"""Start-up against a managed Neo4j that listens but does not answer, as on a busy machine."""

import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from unittest.mock import Mock

import psutil
import pytest
from neo4j.exceptions import DriverError, Neo4jError

from graphsvc.settings import Settings
from graphsvc.shared.errors import SetupError
from graphsvc.store import database
from graphsvc.store.managed import server
from graphsvc.store.managed.folder import DataFolder
from tests.support.api import eventually, start_only


@pytest.fixture
def stalled(empty, monkeypatch, caplog):
    """Gives the suspended Neo4j, and a start-up that has outlasted its time limit on it."""
    settings = Settings(data_dir=empty[0].data_dir)
    (neo4j,) = DataFolder(settings.data_dir).neo4j_processes()
    monkeypatch.setattr(server, "PROGRESS_SECONDS", 1)
    caplog.set_level(logging.DEBUG, "graphsvc.store")
    with ThreadPoolExecutor() as pool:
        neo4j.suspend()
        try:
            with monkeypatch.context() as patch:
                patch.setattr(database, "READ_SECONDS", 1)
                starting = pool.submit(start_only, settings, join=True)
                eventually(lambda: starting.done() or caplog.text.count("did not answer") >= 2)
            yield neo4j, starting
        finally:
            with suppress(psutil.NoSuchProcess):
                neo4j.resume()


def test_it_waits_and_shows_progress_for_as_long_as_neo4j_lives(stalled, caplog):
    neo4j, starting = stalled
    assert not starting.done()
    logged = [record.getMessage() for record in caplog.get_records("setup")]
    assert any("Still waiting for Neo4j's first answer after 1 s" in line for line in logged)
    neo4j.resume()
    assert starting.exception() is None


def test_it_quotes_the_log_if_neo4j_dies_meanwhile(stalled, second_server, monkeypatch):
    neo4j, starting = stalled
    monkeypatch.setattr(server, "RESTART_SECONDS", 0)
    with monkeypatch.context() as patch:
        # Otherwise its owner may start another before the waiting start-up sees that it has gone.
        patch.setattr(server, "_launch", Mock(side_effect=OSError("Not yet")))
        neo4j.kill()
        with pytest.raises(SetupError, match=r"stopped before it answered.*neo4j\.log") as failure:
            starting.result()
    assert "GRAPHSVC_NEO4J_URI" not in str(failure.value)
    # The spare server's owner starts it again, and the next test needs it.
    eventually(lambda: answers(second_server[1]))


def answers(cypher):
    with suppress(DriverError, Neo4jError):
        return cypher("RETURN 1")
