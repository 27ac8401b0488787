"""`graphsvc serve --workers`."""

import re

import httpx
import psutil

from graphsvc.store.managed.folder import DataFolder
from tests.support.api import eventually
from tests.support.processes import serving

ASK = {"query": '{ context(scope: {userId: "ada"}, query: "Where is the kiln?") { text } }'}


def test_workers_share_a_port_a_database_and_their_metrics(tmp_path):
    log, folder = tmp_path / "log", DataFolder(tmp_path / "data")

    def workers():
        return [int(each) for each in re.findall(r"Worker (\d+) is ready", log.read_text())]

    with (
        log.open("w") as stderr,
        serving(folder.path, stderr, ["--workers", 2]) as (process, api),
    ):
        api.remember({"userId": "ada"}, "The kiln is in the barn.")
        first, second = psutil.Process(process.pid), psutil.Process(*eventually(workers))
        # Each answers on a new connection while the other cannot.
        for count, paused in enumerate((first, second), 1):
            paused.suspend()
            try:
                with httpx.Client(base_url=api.url, timeout=120, trust_env=False) as http:
                    assert "in the barn" in http.post("/graphql", json=ASK).text
                    metrics = http.get("/metrics").text
            finally:
                paused.resume()
            assert f'graphsvc_operations_total{{code="OK",field="context"}} {count}.0' in metrics
            assert "graphsvc_memories 1.0" in metrics
        assert len(folder.neo4j_processes()) == 1

        second.kill()
        eventually(lambda: len(workers()) == 2)
        children = first.children(recursive=True)
    assert process.returncode == 0 and "Traceback" not in log.read_text()
    eventually(lambda: not any(e.is_running() and e.status() != "zombie" for e in children))
