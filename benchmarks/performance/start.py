"""CPU and time from launch to the first block, and each first call over its usual time.

uv run python -m benchmarks.performance.start [--against COMMIT]
"""

import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path
from statistics import median
from typing import Annotated

import typer

from benchmarks.faults.checks import sentence
from benchmarks.support import harness
from benchmarks.support.results import table
from graphsvc.settings import Settings

REPEATS = 15

_REMEMBER = (
    "mutation($s: ScopeInput!, $m: [MemoryInput!]!) { remember(scope: $s, memories: $m) { id } }"
)
_SEARCH = "query($s: ScopeInput!, $q: String!) { search(scope: $s, query: $q) { score } }"
_WIPE = "mutation($s: ScopeInput!) { safeWipe(scope: $s, contextWindow: 99999) { wiped } }"
_SCOPE = {"userId": "ada", "threadId": "first"}


def main(
    against: Annotated[list[str] | None, typer.Option(help="A commit to compare with.")] = None,
) -> None:
    """The downloads must be cached, and Neo4j must have been run and stopped once."""
    # Otherwise every start would compile all of its imports.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    rows, firsts = [], []
    for commit in [*(against or ()), None]:
        with (
            tempfile.TemporaryDirectory() as name,
            chdir(harness.checkout(commit, Path(name, "code"))),
        ):
            settings, title = Settings(data_dir=Path(name, "data")), commit or "This checkout"
            for state in ("a new folder", "again"):
                figures, ratios = _serve(settings)
                rows.append([f"{title}: `serve`, {state}", *figures])
            firsts.append([title, *(f"{each:.1f}" for each in ratios.values())])
            rows.append([f"{title}: `ask`", *_ask(settings)])
    columns = ["To the first block", "Seconds", "CPU seconds", "Java's share of those"]
    print(table(columns, rows))
    print(table(["The first call over the usual", *ratios], firsts))


def _serve(settings: Settings) -> tuple[list[str], dict[str, float]]:
    start = time.perf_counter()
    with harness.service(settings) as client:
        calls = dict(_calls(client))
        first = {name: harness.timed(calls[name]) for name in list(calls)[:2]}
        seconds, cpu = time.perf_counter() - start, harness.cpu_seconds(client.process)
        first |= {name: harness.timed(calls[name]) for name in list(calls)[2:]}
        usual = {name: median(harness.timed(calls[name]) for _ in range(REPEATS)) for name in calls}
    figures = [f"{seconds:.1f}", f"{cpu.total():.1f}", f"{cpu['Neo4j']:.1f}"]
    return figures, {name: first[name] / usual[name] for name in calls}


def _calls(client: harness.Client) -> Iterator[tuple[str, Callable[[], object]]]:
    chance = random.Random(time.time_ns())

    def record() -> None:
        reply = {"text": f"Thank you. {sentence(chance)}", "role": "assistant"}
        said = {"text": f"I work at Acme. {sentence(chance)}"}
        client.call(harness.RECORD, s=_SCOPE, t=[said, reply])

    def ask() -> None:
        assert "Acme" in client.ask(_SCOPE["userId"], "Where do I work?").block

    yield "`recordTurns`", record
    yield "`context`", ask
    yield "`remember`", lambda: client.call(_REMEMBER, s=_SCOPE, m=[{"text": sentence(chance)}])
    yield "`search`", lambda: client.call(_SEARCH, s=_SCOPE, q=sentence(chance))
    yield "`safeWipe`", lambda: client.call(_WIPE, s=_SCOPE)


def _ask(settings: Settings) -> list[str]:
    """With no server running. It is timed until it has stopped Neo4j again."""
    options = "--user", _SCOPE["userId"], "--data-dir", str(settings.data_dir)
    command = [sys.executable, "-m", "graphsvc", "ask", "Where do I work?", *options]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds = harness.timed(lambda: subprocess.run(command, check=True, capture_output=True))
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return [f"{seconds:.1f}", f"{cpu:.1f}", ""]


if __name__ == "__main__":
    typer.run(main)
