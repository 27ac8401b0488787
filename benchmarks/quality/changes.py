"""How well changes are caught, on pairs of statements, and what a long history costs a write.

uv run python -m benchmarks.quality.changes
"""

import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

import typer

from benchmarks.quality.cases import DATA
from benchmarks.support import harness
from benchmarks.support.results import table
from graphsvc.memory.context.wordings import CHANGED

RECORD = """mutation($s: ScopeInput!, $t: [TurnInput!]!) {
  recordTurns(scope: $s, turns: $t) { id revises { kind certain } } }"""
CONTEXT = """query($s: ScopeInput!, $q: String!) {
  context(scope: $s, query: $q) { items { line memory { id } } } }"""
OUTCOMES = "Retired", "Shown with it", "Added to", "Nothing"
TIMED_WRITES = 30


class Pair(NamedTuple):
    label: str
    earlier: str
    later: str
    question: str


def main(verbose: bool = False) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        harness.database(Path(folder)) as settings,
        harness.service(settings) as client,
    ):
        rows = []
        for file in ("held_out", "tuned"):
            outcomes, good = Counter[tuple[str, str]](), Counter[str]()
            for number, pair in enumerate(read_pairs(file)):
                outcome, is_good = _try(client, f"{file}-{number}", pair)
                outcomes[pair.label, outcome] += 1
                good[pair.label] += is_good
                if verbose and not is_good:
                    print(outcome, *pair, sep=" | ")
            for label, count in good.items():
                counts = [outcomes[label, each] for each in OUTCOMES]
                rows.append([f"{file}, {label} ({sum(counts)})", *map(str, counts), str(count)])
        print(table(["", *OUTCOMES, "Good blocks"], rows))
        print(f"A write at 400 versions over one at 40: {_history_cost(client):.2f}")


def read_pairs(name: str) -> Iterator[Pair]:
    label = ""
    for line in (DATA / "changes" / f"{name}.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            label = line.strip("[]")
        elif line and not line.startswith("#"):
            yield Pair(label, *line.split(" | "))


def _try(client: harness.Client, user: str, pair: Pair) -> tuple[str, bool]:
    """A block is good if it puts a change first, or else does not call the earlier changed."""
    is_next = pair.later.startswith("^")
    turns = (
        ("a", pair.earlier, "2026-01-05"),
        ("ab"[not is_next], pair.later.lstrip("^"), "2026-03-09"),
    )
    earlier, later = (
        client.call(
            RECORD, s={"userId": user, "threadId": thread}, t=[{"text": text, "occurredAt": day}]
        )["recordTurns"][0]
        for thread, text, day in turns
    )
    found = {(each["kind"] == "ADDS", each["certain"]) for each in later["revises"]}
    ranks = [(False, True) in found, (False, False) in found, bool(found), True]
    items = client.call(CONTEXT, s={"userId": user}, q=pair.question)["context"]["items"]
    shown = [each["memory"]["id"] for each in items if CHANGED not in each["line"]]
    if pair.label == "changed":
        return OUTCOMES[ranks.index(True)], shown[:1] == [later["id"]]
    return OUTCOMES[ranks.index(True)], earlier["id"] in shown


def _history_cost(client: harness.Client) -> float:
    """The two users take turns, so that both meet the same machine."""

    def change(user: str, numbers: range) -> float:
        turns = [{"text": f"My step goal is now {5000 + n} steps."} for n in numbers]
        start = time.perf_counter()
        client.call(RECORD, s={"userId": user}, t=turns)
        return time.perf_counter() - start

    sizes = 400, 40
    for size in sizes:
        change(f"history-{size}", range(size))
    times = [
        [change(f"history-{s}", range(s + n, s + n + 1)) for s in sizes]
        for n in range(TIMED_WRITES)
    ]
    long, short = map(median, zip(*times, strict=True))
    return float(long / short)


if __name__ == "__main__":
    typer.run(main)
