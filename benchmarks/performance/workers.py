"""`context` calls a second by the number of workers and of clients, with the CPU of each part.

uv run python -m benchmarks.performance.workers PATH/TO/locomo10.json
"""

import os
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, takewhile
from pathlib import Path

import typer
from more_itertools import flatten

from benchmarks.support import datasets, harness
from benchmarks.support.chats import Answer, Question
from benchmarks.support.results import milliseconds, table
from graphsvc.settings import Settings

CLIENTS = 1, 4, 16
SECONDS = 10


def main(data: Path) -> None:
    chats = datasets.read_locomo(data)[:2]
    questions = [question for each in chats for question in each.questions]
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for workers in sorted({1, os.cpu_count() or 1}):
            with harness.service(Settings(data_dir=folder), "--workers", str(workers)) as client:
                _wait_for_workers(folder / "service.log", workers)
                client.load(chats)
                # For Java to compile the queries.
                _measure(client, questions, 4, 4 * SECONDS)
                rows += [[str(workers), *_measure(client, questions, n, SECONDS)] for n in CLIENTS]
    parts = (f"{part}, ms a call" for part in ("Python's CPU", "Neo4j's", "The clients'"))
    print(table(["Workers", "Clients", "Calls a second", "p50, ms", *parts], rows))


def _wait_for_workers(log: Path, workers: int) -> None:
    harness.wait_for(lambda: log.read_text().count(" is ready") >= workers - 1, 300)


def _measure(
    served: harness.Client, questions: Sequence[Question], clients: int, seconds: float
) -> list[str]:
    """Each client has a connection of its own, and asks again as soon as it has its answer."""
    asked = cycle(questions)
    own = [harness.Client(served.port, served.process) for _ in range(clients)]
    before, ours, end = (
        harness.cpu_seconds(served.process),
        time.process_time(),
        time.time() + seconds,
    )

    def keep_asking(client: harness.Client) -> list[Answer]:
        with client.http:
            return [
                client.ask(q.user, q.text) for q in takewhile(lambda _: time.time() < end, asked)
            ]

    with ThreadPoolExecutor(clients) as pool:
        answers = list(flatten(pool.map(keep_asking, own)))
    spent = harness.cpu_seconds(served.process) - before
    cpu = spent["Python"], spent["Neo4j"], time.process_time() - ours
    figures = len(answers) / seconds, milliseconds(answers), *(1000 * e / len(answers) for e in cpu)
    return [str(clients), *(f"{each:.1f}" for each in figures)]


if __name__ == "__main__":
    typer.run(main)
