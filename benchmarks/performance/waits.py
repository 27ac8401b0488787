"""Idle CPU with 10,000 waiting runs, and how soon others' runs start beside a flood.

uv run python -m benchmarks.performance.waits
"""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import neo4j
import numpy as np
import psutil
import typer

from benchmarks.support import harness
from benchmarks.support.harness import Client
from benchmarks.support.results import table
from graphsvc.store.managed.folder import DataFolder

WAITING = 10_000
FLOODS = 96, 10_000
PROBES = 40
SLOW_SECONDS = 7

_RUN = "query($id: ID!) { run(id: $id) { createdAt startedAt endedAt } }"
_DELETE = "mutation($id: ID!) { deleteWorkflow(id: $id, force: true) }"
# Copies of the latest queued run, with ids that sort before any real one.
_MULTIPLY = """
MATCH (w:Workflow {id: $workflow})<-[:RUN_OF]-(r {queue: ''})
WITH * ORDER BY r.id DESC LIMIT 1
UNWIND range(1, $count) AS number
CREATE (w)<-[:RUN_OF]-(copy:Run)
SET copy = r {.*, id: 'run-0' + toString(number), once: toString(number)}
"""


def main() -> None:
    def slowly(*_: object) -> bytes:
        time.sleep(SLOW_SECONDS)
        return b""

    with (
        tempfile.TemporaryDirectory() as name,
        harness.database(Path(name)) as settings,
        harness.driver(settings) as driver,
        harness.service(settings, webhook_allow="127.0.0.1") as client,
        harness.loopback(slowly) as url,
    ):
        (database,) = DataFolder(Path(name)).neo4j_processes()
        print(_waiting(client, database))
        rows = [["No flood", *_probe(client)]]
        rows += [_beside_a_flood(client, driver, url, size) for size in FLOODS]
    columns = (f"Another {who}, {at}" for who in ("agent", "user") for at in ("p50", "most"))
    print(table(["From queued to started, ms", *columns], rows))


def _save(client: Client, agent: str, **action: object) -> str:
    workflow = {"name": "Benchmark", "agentId": agent, "steps": [{"name": "s", "action": action}]}
    return str(client.call(harness.SAVE, w=workflow)["saveWorkflow"]["id"])


def _start(client: Client, workflows: list[str], user: str) -> None:
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda each: client.call(harness.START, w=each, u=user), workflows))


def _waiting(client: Client, database: psutil.Process) -> str:
    """Half wait for a time, and half for resumeRun."""
    workflows = [_save(client, "patient", type="WAIT", seconds=each) for each in (86_400, None)]
    _start(client, [_save(client, "patient", type="LOG", text="Warm")] * 2_000, "ada")
    before = harness.idle_cpu(client.process, database)
    _start(client, workflows * (WAITING // 2), "ada")
    harness.wait_for(lambda: sum(client.run_count(w, "WAITING") for w in workflows) == WAITING, 600)
    after = harness.idle_cpu(client.process, database)
    rows = (
        [name, f"{a:.1f}", f"{b:.1f}"]
        for name, a, b in zip(("The service", "Neo4j"), before, after, strict=True)
    )
    return table(["Idle CPU, % of a core", "No open runs", f"{WAITING:,} waiting"], rows)


def _beside_a_flood(client: Client, driver: neo4j.Driver, url: str, size: int) -> list[str]:
    slow = _save(client, "busy", type="WEBHOOK", url=url)
    _start(client, [slow] * FLOODS[0], "flood")
    driver.execute_query(_MULTIPLY, workflow=slow, count=size - FLOODS[0])
    delays = _probe(client)
    assert client.run_count(slow, "PENDING"), "The flood was over before the last probe."
    client.call(_DELETE, id=slow)
    return [f"One user's {size:,} runs of {SLOW_SECONDS} s", *delays]


def _probe(client: Client) -> list[str]:
    """For a run of another agent, and for one of another user of the flooded agent."""
    cells = []
    for agent in ("quiet", "busy"):
        workflow = _save(client, agent, type="LOG", text="Probe")
        delays = [_delay(client, workflow) for _ in range(PROBES)]
        cells += [f"{each:,.0f}" for each in np.percentile(delays, [50, 100])]
    return cells


def _delay(client: Client, workflow: str) -> float:
    id = client.call(harness.START, w=workflow, u="bob")["startRun"]["id"]
    while not (run := client.call(_RUN, id=id)["run"])["endedAt"]:
        time.sleep(0.1)
    queued, started = (datetime.fromisoformat(run[each]) for each in ("createdAt", "startedAt"))
    return 1000 * (started - queued).total_seconds()


if __name__ == "__main__":
    typer.run(main)
