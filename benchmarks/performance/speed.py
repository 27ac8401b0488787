"""Times storing and asking, for graphsvc through HTTP and for mem0 in process, in one run.

uv run --group bench python -m benchmarks.performance.speed PATH/TO/DATA
"""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

import typer
from more_itertools import chunked, take

from benchmarks.support import datasets, harness
from benchmarks.support.chats import Conversation, Question
from benchmarks.support.peers import Mem0
from benchmarks.support.results import milliseconds, table

# Of each set, the first chat is stored, and its questions are asked in turn this many times in all.
QUESTIONS = 100
# Of its second chat.
EXCHANGES = 40
# Java compiles a query only once it has run some hundreds of times.
WARM_UP_QUESTIONS = 300


def measure_speed(sets: Mapping[str, Sequence[Conversation]]) -> str:
    """The two take turns by set, so that a change in the machine's speed falls on both."""
    chats = {name: some[0] for name, some in sets.items()}
    rows = []
    with (
        tempfile.TemporaryDirectory() as name,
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
            profiled = _with_profile_ms(client, asked), pairs[0][1]
            figures = *pairs, profiled, rates[title], writes
            cells = (f"{a:.1f} / {b:.1f} = {a / b:.2f}" for a, b in figures)
            rows.append([title, *cells])
    columns = ["p50, ms", "p95, ms", "p50 with a profile, ms"]
    columns += ["Turns stored a second", "A write of one exchange, ms"]
    return table(["graphsvc / mem0", *columns], rows)


def _with_profile_ms(client: harness.Client, asked: Sequence[Question]) -> float:
    """The median after the thread's first call, which makes the profile block."""
    scope = {"userId": asked[0].user, "threadId": "with a profile"}
    calls = (partial(client.call, harness.WITH_PROFILE, s=scope, q=each.text) for each in asked)
    return 1000 * median(list(map(harness.timed, calls))[1:])


def _exchange_ms(system: harness.Client | Mem0, chat: Conversation) -> float:
    """The median, for the chat's first turns stored two at a time."""
    pairs = take(EXCHANGES, chunked(chat.turns, 2))
    writes = (partial(system.load, [replace(chat, threads={"t": each})]) for each in pairs)
    return 1000 * median(map(harness.timed, writes))


def main(data: Path) -> None:
    print(measure_speed(datasets.read_all(data)))


if __name__ == "__main__":
    typer.run(main)
