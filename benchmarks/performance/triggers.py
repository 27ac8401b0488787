"""Start-up time, idle CPU and lateness, with 10,000 enabled triggers.

uv run python -m benchmarks.performance.triggers
"""

import tempfile
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

import neo4j
import numpy as np
import typer

from benchmarks.support import harness
from benchmarks.support.harness import Client
from benchmarks.support.results import table
from graphsvc.store.managed.folder import DataFolder

TRIGGERS = 10_000
BURST = 200
LONE = 30

_CREATE = "mutation($t: TriggerInput!) { createTrigger(trigger: $t) { id } }"
_UPDATE = "mutation($id: ID!, $s: String!) { updateTrigger(id: $id, schedule: $s) { id } }"
_RUNS = """query($w: ID!) { runs(workflowId: $w, first: 1000) {
  nodes { status scheduledFor createdAt startedAt trigger { id } } } }"""

# Copies of a real trigger, which are due at other times in the same far-off day.
_MULTIPLY = """
MATCH (t:Trigger {id: $id})-[:STARTS]->(w)
UNWIND range(1, $count) AS number
CREATE (copy:Trigger)-[:STARTS]->(w)
SET copy = t {.*, id: 'trg-0' + toString(number), nextFireAt: t.nextFireAt + 1000 * number}
"""


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as name,
        harness.database(Path(name)) as settings,
        harness.driver(settings) as driver,
    ):
        (database,) = DataFolder(Path(name)).neo4j_processes()
        with harness.service(settings):
            pass
        start = time.perf_counter()
        with harness.service(settings) as client:
            empty = [time.perf_counter() - start, *harness.idle_cpu(client.process, database)]
            workflows = [client.save_workflow(steps=1) for _ in range(3)]
            bursts = [[_create(client, w, "0 0 29 2 *") for _ in range(BURST)] for w in workflows]
            _fill(client, driver)
        start = time.perf_counter()
        with harness.service(settings) as client:
            full = [time.perf_counter() - start, *harness.idle_cpu(client.process, database)]
            rows = [
                _burst(client, f"Burst {number + 1} of {BURST}", workflows[number], ids)
                for number, ids in enumerate(bursts)
            ]
            rows.append(_lone(client))
    names = "Start-up, s", "Idle CPU of the service, % of a core", "Idle CPU of Neo4j, % of a core"
    costs = ([name, f"{a:.1f}", f"{b:.1f}"] for name, a, b in zip(names, empty, full, strict=True))
    print(table(["", "No triggers", f"{TRIGGERS:,} triggers"], costs))
    header = ["Lateness, ms", "Lost", "Doubled", "Stored, p99", "Begun, p50", "Begun, p99"]
    print(table(header, rows))


def _create(client: Client, workflow: str, schedule: str) -> str:
    trigger = {"workflowId": workflow, "schedule": schedule}
    return str(client.call(_CREATE, t=trigger)["createTrigger"]["id"])


def _fill(client: Client, driver: neo4j.Driver) -> None:
    original = _create(client, client.save_workflow(steps=1), "0 0 29 2 *")
    driver.execute_query(_MULTIPLY, id=original, count=TRIGGERS - 3 * BURST - 1)
    count = client.call("{ triggers(enabled: true) { totalCount } }")["triggers"]["totalCount"]
    assert count == TRIGGERS


def _burst(client: Client, name: str, workflow: str, ids: list[str]) -> list[str]:
    due = datetime.now(UTC) + timedelta(seconds=30)
    for id in ids:
        client.call(_UPDATE, id=id, s=f"{due:%Y-%m-%dT%H:%M:%SZ}")
    time.sleep((due - datetime.now(UTC)).total_seconds() + 10)
    return _lateness(client, name, workflow, ids)


def _lone(client: Client) -> list[str]:
    workflow = client.save_workflow(steps=1)
    ids = [_create(client, workflow, f"in {10 + number * 2} seconds") for number in range(LONE)]
    time.sleep(12 + LONE * 2)
    return _lateness(client, f"{LONE} lone triggers", workflow, ids)


def _lateness(client: Client, name: str, workflow: str, ids: list[str]) -> list[str]:
    runs = client.call(_RUNS, w=workflow)["runs"]["nodes"]
    counts = Counter(run["trigger"]["id"] for run in runs if run["status"] == "SUCCESS")

    def late(field: str, percentile: int) -> str:
        spans = (
            datetime.fromisoformat(run[field]) - datetime.fromisoformat(run["scheduledFor"])
            for run in runs
        )
        return f"{np.percentile([1000 * span.total_seconds() for span in spans], percentile):,.0f}"

    lost, doubled = sum(counts[id] == 0 for id in ids), sum(counts[id] > 1 for id in ids)
    times = late("createdAt", 99), late("startedAt", 50), late("startedAt", 99)
    return [name, str(lost), str(doubled), *times]


if __name__ == "__main__":
    typer.run(main)
