"""Bytes a memory on disk, and a round trip of LoCoMo through export and restore.

uv run python -m benchmarks.performance.size PATH/TO/locomo10.json
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import typer

from benchmarks.support import harness
from benchmarks.support.chats import Conversation
from benchmarks.support.datasets import read_locomo
from benchmarks.support.results import table
from graphsvc.settings import Settings

_COUNT = "query($u: String!) { memories(scope: {userId: $u}) { totalCount } }"
# Counting accesses would change the graph between one question and the next.
_BLOCK = """query($u: String!, $q: String!) {
  context(scope: {userId: $u}, query: $q, countAccess: false) { text } }"""


def main(data: Path) -> None:
    conversations = read_locomo(data)
    with tempfile.TemporaryDirectory() as name:
        first, second, file = (Path(name, each) for each in ("first", "second", "export.jsonl"))
        first.mkdir()
        second.mkdir()
        with harness.service(Settings(data_dir=first)):
            pass
        empty = _sizes(first)
        with harness.service(Settings(data_dir=first)) as client:
            client.load(conversations)
            count = sum(
                client.call(_COUNT, u=c.user)["memories"]["totalCount"] for c in conversations
            )
            exporting = _timed("export", file, "--data-dir", first)
            before = _blocks(client, conversations)
        sizes = {part: (size - empty[part]) / count for part, size in _sizes(first).items()}
        sizes["An export"] = file.stat().st_size / count
        with harness.service(Settings(data_dir=second)) as client:
            restoring = _timed("restore", file, "--data-dir", second)
            after = _blocks(client, conversations)
    print(
        table(
            [f"Of {count:,} memories", "Bytes each"], ([k, f"{v:,.0f}"] for k, v in sizes.items())
        )
    )
    same = sum(a == b for a, b in zip(before, after, strict=True))
    print(f"Export: {count / exporting:.0f} memories a second. Restore: {count / restoring:.0f}.")
    print(f"The same block after the round trip: {same} of {len(before)}.")


def _sizes(folder: Path) -> dict[str, float]:
    sizes = dict.fromkeys(
        ("The graph and its other indexes", "The vector and keyword indexes"), 0.0
    )
    for file in (folder / "neo4j/data/databases/neo4j").rglob("*"):
        is_search = any(part.startswith(("vector", "fulltext")) for part in file.parent.parts[-5:])
        sizes[list(sizes)[is_search]] += file.stat().st_size * file.is_file()
    return sizes


def _timed(*arguments: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "graphsvc", *arguments], check=True)
    return time.perf_counter() - start


def _blocks(client: harness.Client, conversations: list[Conversation]) -> list[str]:
    asked = [(c.user, q.text) for c in conversations for q in c.questions]
    return [client.call(_BLOCK, u=user, q=text)["context"]["text"] for user, text in asked]


if __name__ == "__main__":
    typer.run(main)
