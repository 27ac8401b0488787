"""A million memories among 2,000 users, against LoCoMo's ten users alone.

uv run python -m benchmarks.performance.scale PATH/TO/locomo10.json [--keep FOLDER]
"""

import shutil
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Annotated

import typer

from benchmarks.performance.scale.filling import fill
from benchmarks.performance.scale.growth import measure_growth
from benchmarks.support import datasets, harness
from benchmarks.support.chats import Conversation
from benchmarks.support.harness import Client
from benchmarks.support.results import Result, milliseconds, table
from graphsvc.settings import Settings

USERS = 2_000
WRITES = 60

_FORGET = "mutation($u: String!) { forget(scope: {userId: $u}) }"
_EXPLAIN = "Where to build the two stores, and to find them next time."


def main(
    data: Path,
    memories: Annotated[int, typer.Option(min=100_000)] = 1_000_000,
    keep: Annotated[Path | None, typer.Option(help=_EXPLAIN)] = None,
    erase: Annotated[
        bool, typer.Option(help="End by erasing two users of the large store.")
    ] = True,
) -> None:
    chats = datasets.read_locomo(data)
    with tempfile.TemporaryDirectory() as name:
        small, large = ((keep or Path(name)) / each for each in ("small", "large"))
        build(small, large, chats, memories)
        figures = []
        for folder in (small, large):
            start = time.perf_counter()
            with harness.service(Settings(data_dir=folder)) as client:
                figures.append({"Start, s": time.perf_counter() - start} | _figures(client, chats))
                figures[-1]["Disk, GB"] = _bytes(folder) / 1e9
                if folder == large:
                    print(_compared(*figures), flush=True)
                    asked = [each.text for chat in chats for each in chat.questions][::30]
                    print(measure_growth(client, ["medium", "large"], asked), flush=True)
                    for user in ("user-0", "large") if erase else ():
                        start, count = time.perf_counter(), client.call(_FORGET, u=user)["forget"]
                        print(f"Erasing {count:,} memories: {time.perf_counter() - start:.1f} s")


def build(small: Path, large: Path, chats: Sequence[Conversation], memories: int) -> None:
    """One user has a twentieth of the memories, and another a tenth of that."""
    if not small.exists():
        small.mkdir(parents=True)
        with harness.service(Settings(data_dir=small)) as client:
            client.load(chats)
    if not large.exists():
        shutil.copytree(small, large)
        sizes = {"large": memories // 20, "medium": memories // 200}
        others = USERS - len(chats) - len(sizes)
        left = memories - sum(sizes.values()) - sum(len(each.turns) for each in chats)
        sizes |= {f"user-{number}": -(-left // others) for number in range(others)}
        start = time.perf_counter()
        with harness.database(large) as settings:
            fill(settings, [each.user for each in chats], sizes)
        print(f"Filled and indexed in {time.perf_counter() - start:.0f} s\n", flush=True)


def _figures(client: Client, chats: Sequence[Conversation]) -> dict[str, float]:
    questions = [question for each in chats for question in each.questions]
    answers = [client.ask(each.user, each.text, counts=False) for each in questions]
    result = Result("", list(zip(questions, answers, strict=True)))
    evidence, words = map(float, result.figures().split(" / "))
    # The first half is for Java to compile the queries.
    warm, writer = answers[len(answers) // 2 :], f"writer-{time.time_ns()}"
    exchanges = (chats[0].turns[at : at + 2] for at in range(0, 2 * WRITES, 2))
    writes = [harness.timed(partial(client.record, writer, "t", each)) for each in exchanges]
    resident = {"Neo4j": 0.0, "Python": 0.0}
    for process in (client.process, *client.process.children(recursive=True)):
        resident[harness.part_of(process)] += process.memory_info().rss / 1e9
    return {
        "`context` p50, ms": milliseconds(warm),
        "`context` p95, ms": milliseconds(warm, 95),
        "Evidence in block, %": evidence,
        "Answer words in block, %": words,
        "A write of one exchange, ms": 1000 * median(writes),
        **{f"Resident memory of {name}, GB": size for name, size in resident.items()},
    }


def _compared(small: dict[str, float], large: dict[str, float]) -> str:
    rows = ([k, f"{v:.3g}", f"{large[k]:.3g}", f"{large[k] / v:.2f}"] for k, v in small.items())
    return table(["", "The ten users", "Among the rest", "Ratio"], rows)


def _bytes(folder: Path) -> int:
    return sum(each.stat().st_size for each in (folder / "neo4j/data").rglob("*") if each.is_file())


if __name__ == "__main__":
    typer.run(main)
