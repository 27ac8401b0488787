"""One-step runs finished a second, and hook delay, before and after 100,000 ended runs.

uv run python -m benchmarks.performance.runs
"""

import queue
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import typer

from benchmarks.support import harness
from benchmarks.support.harness import Client
from benchmarks.support.results import table

CALLERS = 8
RUNS = 2_000
EVENTS = 200
ENDED = 100_000

_CLAIM = "mutation($w: ID!) { claimRun(workflowId: $w) { id } }"
_FINISH = "mutation($r: ID!) { finishRun(runId: $r) { id } }"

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
    arrivals: queue.Queue[float] = queue.Queue()

    def arrive(*_: object) -> bytes:
        arrivals.put(time.perf_counter())
        return b""

    with (
        tempfile.TemporaryDirectory() as name,
        harness.database(Path(name)) as settings,
        harness.service(settings, webhook_allow="127.0.0.1") as client,
        harness.loopback(arrive) as url,
    ):
        stepped, tracked = client.save_workflow(steps=1), client.save_workflow(steps=0)
        client.add_webhook(tracked, url)

        def measure() -> list[float]:
            delays = [_delay(client, tracked, arrivals) for _ in range(EVENTS)]
            return [_rate(client, stepped), *np.percentile(delays, [50, 95])]

        cold, warm = measure(), measure()
        with harness.driver(settings) as driver:
            for start in range(0, ENDED, 5000):
                driver.execute_query(_MULTIPLY, workflow=stepped, start=start)
        assert client.run_count(stepped, "SUCCESS") == ENDED + 2 * RUNS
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
        list(pool.map(lambda _: client.call(harness.START, w=workflow), range(RUNS)))
    while client.run_count(workflow, "PENDING") or client.run_count(workflow, "RUNNING"):
        time.sleep(0.1)
    seconds = time.perf_counter() - start
    assert not client.run_count(workflow, "ERROR")
    return RUNS / seconds


def _delay(client: Client, workflow: str, arrivals: queue.Queue[float]) -> float:
    """From before `finishRun` is sent, to the webhook's arrival."""
    client.call(harness.START, w=workflow)
    run = client.call(_CLAIM, w=workflow)["claimRun"]["id"]
    start = time.perf_counter()
    client.call(_FINISH, r=run)
    return 1000 * (arrivals.get(timeout=60) - start)


if __name__ == "__main__":
    typer.run(main)
