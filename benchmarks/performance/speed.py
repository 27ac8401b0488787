"""Times storing and asking, for graphsvc through HTTP and for mem0 in process, in one run.

uv run --group bench python -m benchmarks.performance.speed PATH/TO/DATA [--against COMMIT]
"""

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import chdir
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Annotated

import typer
from more_itertools import chunked, take

from benchmarks.support import datasets, harness
from benchmarks.support.chats import Conversation
from benchmarks.support.peers import Mem0
from benchmarks.support.results import milliseconds, table

# Of each set, the first chat is stored, and its questions are asked in turn this many times in all.
QUESTIONS = 100
# Of its second chat.
EXCHANGES = 40
# Java compiles a query only once it has run some hundreds of times.
WARM_UP_QUESTIONS = 300


def measure_speed(sets: Mapping[str, Sequence[Conversation]], commit: str | None = None) -> str:
    """The two take turns by set, so that a change in the machine's speed falls on both."""
    chats = {name: some[0] for name, some in sets.items()}
    rows = []
    with (
        tempfile.TemporaryDirectory() as name,
        chdir(harness.checkout(commit, Path(name, "code"))),
        harness.database(Path(name, "data")) as settings,
        harness.service(settings) as client,
    ):
        mem0 = Mem0(Path(name, "mem0"), [c.user for some in sets.values() for c in some[:2]])
        rates = {title: (client.load([c]), mem0.load([c])) for title, c in chats.items()}
        every = [question for each in chats.values() for question in each.questions]
        for question in (WARM_UP_QUESTIONS * every)[:WARM_UP_QUESTIONS]:
            client.ask(question.user, question.text)
        for title, chat in chats.items():
            asked = (QUESTIONS * chat.questions)[:QUESTIONS]
            answers = [[each.ask(q.user, q.text) for q in asked] for each in (client, mem0)]
            pairs = [[milliseconds(some, at) for some in answers] for at in (50, 95)]
            writes = [_exchange_ms(each, sets[title][1]) for each in (client, mem0)]
            figures = *pairs, rates[title], writes
            cells = (f"{a:.1f} / {b:.1f} = {a / b:.2f}" for a, b in figures)
            rows.append([title, *cells])
    columns = "p50, ms", "p95, ms", "Turns stored a second", "A write of one exchange, ms"
    return table([f"{commit or 'graphsvc'} / mem0", *columns], rows)


def _exchange_ms(system: harness.Client | Mem0, chat: Conversation) -> float:
    """The median, for the chat's first turns stored two at a time."""
    pairs = take(EXCHANGES, chunked(chat.turns, 2))
    writes = (partial(system.load, [replace(chat, threads={"t": each})]) for each in pairs)
    return 1000 * median(map(harness.timed, writes))


def main(
    data: Path,
    against: Annotated[list[str] | None, typer.Option(help="A commit to compare with.")] = None,
) -> None:
    sets = datasets.read_all(data)
    for commit in [*(against or ()), None]:
        print(measure_speed(sets, commit), flush=True)


if __name__ == "__main__":
    typer.run(main)
