"""Times storing and asking, for graphsvc through HTTP and for mem0 in process, in one run."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks import harness
from benchmarks.chats import Conversation
from benchmarks.peers import Mem0
from benchmarks.results import milliseconds, table

# Of each set, the first chat is stored, and its questions are asked in turn this many times in all.
QUESTIONS = 100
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
        mem0 = Mem0(Path(name, "mem0"), [each.user for each in chats.values()])
        rates = {title: (client.load([c]), mem0.load([c])) for title, c in chats.items()}
        every = [question for each in chats.values() for question in each.questions]
        for question in (WARM_UP_QUESTIONS * every)[:WARM_UP_QUESTIONS]:
            client.ask(question.user, question.text)
        for title, chat in chats.items():
            asked = (QUESTIONS * chat.questions)[:QUESTIONS]
            answers = [[each.ask(q.user, q.text) for q in asked] for each in (client, mem0)]
            pairs = [[milliseconds(some, at) for some in answers] for at in (50, 95)]
            cells = (f"{a:.1f} / {b:.1f} = {a / b:.2f}" for a, b in (*pairs, rates[title]))
            rows.append([title, *cells])
    return table(["graphsvc / mem0", "p50, ms", "p95, ms", "Turns stored a second"], rows)
