"""One-step runs finished a second, and hook delay, before and after 100,000 ended runs.

uv run python -m benchmarks.runs
"""

import queue
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import typer

from benchmarks import harness
from benchmarks.harness import Client
from benchmarks.results import table

CALLERS = 8
RUNS = 2_000
EVENTS = 200
ENDED = 100_000

_HOOK = "mutation($h: HookInput!) { createHook(hook: $h) { id } }"
_START = "mutation($w: ID!) { startRun(workflowId: $w) { id } }"
_CLAIM = "mutation($w: ID!) { claimRun(workflowId: $w) { id } }"
_FINISH = "mutation($r: ID!) { finishRun(runId: $r) { id } }"
_COUNT = (
    "query($w: ID!, $s: RunStatus) { runs(workflowId: $w, status: $s, first: 1) { totalCount } }"
)

# Copies of a real ended run, with its step and delivery, and ids that sort before any real one.
_MULTIPLY = """
MATCH (w:Workflow {id: $workflow})<-[:RUN_OF]-(r {status: 'SUCCESS'})-[:TOOK]->(s)
MATCH (d:Delivery {status: 'DELIVERED'})-[:OF_HOOK]->(h)
WITH * LIMIT 1
UNWIND range($start, $start + 4999) AS number
WITH *, '-0' + toString(number) AS id
CREATE (w)<-[:RUN_OF]-(run:Run)-[:TOOK]->(step:StepResult),
  (run)-[:CAUSED]->(delivery:Delivery)-[:OF_HOOK]->(h)
SET run = r {.*, id: 'run' + id, once: id}, step = properties(s),
  delivery = d {.*, id: 'dlv' + id, runId: 'run' + id}
"""


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as name,
        harness.database(Path(name)) as settings,
        harness.service(settings, webhook_allow="127.0.0.1") as client,
        _receiver() as (url, arrivals),
    ):
        stepped, tracked = client.save_workflow(steps=1), client.save_workflow(steps=0)
        action = {"type": "WEBHOOK", "url": url, "secret": "benchmark"}
        client.call(_HOOK, h={"workflowId": tracked, "event": "ON_COMPLETE", "action": action})

        def measure() -> list[float]:
            delays = [_delay(client, tracked, arrivals) for _ in range(EVENTS)]
            return [_rate(client, stepped), *np.percentile(delays, [50, 95])]

        cold, warm = measure(), measure()
        with harness.driver(settings) as driver:
            for start in range(0, ENDED, 5000):
                driver.execute_query(_MULTIPLY, workflow=stepped, start=start)
        assert _count(client, stepped, "SUCCESS") == ENDED + 2 * RUNS
        full = measure()
    names = "One-step runs finished a second", "Hook delay p50, ms", "Hook delay p95, ms"
    rows = (
        [name, *(f"{each:.0f}" for each in values), f"{values[2] / values[1]:.2f}"]
        for name, *values in zip(names, cold, warm, full, strict=True)
    )
    print(table(["", "Just started", "Warm", f"With {ENDED:,} ended runs", "Over warm"], rows))


def _rate(client: Client, workflow: str) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor(CALLERS) as pool:
        list(pool.map(lambda _: client.call(_START, w=workflow), range(RUNS)))
    while _count(client, workflow, "PENDING") or _count(client, workflow, "RUNNING"):
        time.sleep(0.1)
    seconds = time.perf_counter() - start
    assert not _count(client, workflow, "ERROR")
    return RUNS / seconds


def _delay(client: Client, workflow: str, arrivals: queue.Queue[float]) -> float:
    """From before `finishRun` is sent, to the webhook's arrival."""
    client.call(_START, w=workflow)
    run = client.call(_CLAIM, w=workflow)["claimRun"]["id"]
    start = time.perf_counter()
    client.call(_FINISH, r=run)
    return 1000 * (arrivals.get(timeout=60) - start)


def _count(client: Client, workflow: str, status: str) -> int:
    return int(client.call(_COUNT, w=workflow, s=status)["runs"]["totalCount"])


@contextmanager
def _receiver() -> Iterator[tuple[str, queue.Queue[float]]]:
    arrivals: queue.Queue[float] = queue.Queue()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            arrivals.put(time.perf_counter())
            self.send_response_only(204)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", arrivals
        server.shutdown()


if __name__ == "__main__":
    typer.run(main)
