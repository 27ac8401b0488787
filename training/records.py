"""Generated stores of records that differ only in a number or a name, as logs and stock lists do.

Chats have nothing like them, and a ranker that has never seen one picks a neighbour by its meaning.
"""

import random
from collections.abc import Iterator
from datetime import UTC, datetime

from benchmarks.quality.cases import Case, Said, Sitting, Store

QUESTIONS_PER_STORE = 12
ABSENT_PER_STORE = 12

_NAMES = """Abara Bellamy Castell Dunmore Eklund Farrow Galvin Hartog Imrie Jessop Kovac Lindo
Marchetti Nakano Orlov Pardo Quill Rennick Sabo Thorne Ulrich Varga Wexler Yates Zeller""".split()
# A record, and two ways to ask for it.
_FORMS = [
    ("Shelf {key} has {value} jars.", "How many jars are on shelf {key}?", "shelf {key}"),
    (
        "Invoice {key} came to {value} euros.",
        "What was the total of invoice {key}?",
        "invoice {key}",
    ),
    ("Bus {key} leaves from bay {value}", "where does bus {key} leave from", "Bay for bus {key}?"),
    ("Build {key} took {value} seconds.", "How long did build {key} take?", "build {key} time"),
    ("{name} has locker {value}.", "Which locker does {name} have?", "Tell me about {name}"),
    ("I lent {name} {value} pounds.", "How much did I lend {name}?", "what does {name} owe"),
    ("{name}'s extension is {value}", "call {name}", "What is the extension for {name}?"),
    ("We sent {value} boxes to {name}.", "What went to {name}?", "{name} boxes"),
    ("Job OPS-7{key} has {value} rows left.", "How far along is OPS-7{key}?", "job OPS-7{key}"),
    ("Parcel RX4{key}B weighs {value} g", "weight of RX4{key}B", "How heavy is parcel RX4{key}B?"),
    ("Fault E9{key} needs part {value}.", "What does fault E9{key} need?", "getting E9{key} again"),
]
_FIRST_WITH_CODES = 8


def generate_stores() -> Iterator[Store]:
    chance = random.Random(0)
    for number, (record, *questions) in enumerate(_FORMS):
        keys = chance.sample(range(10, 400), chance.choice([20, 90]))
        keys = keys[: len(_NAMES)] if "{name}" in record else keys
        rows = [
            {"key": key, "name": _NAMES[at % len(_NAMES)], "value": chance.randrange(400, 999)}
            for at, key in enumerate(keys)
        ]
        texts = [record.format(**row) for row in rows]
        cases = [
            Case(kind="record", text=chance.choice(questions).format(**row), must=[text])
            for row, text in chance.sample(list(zip(rows, texts, strict=True)), QUESTIONS_PER_STORE)
        ]
        # The code of a record that was never stored names nothing.
        absent = chance.sample(range(400, 999), ABSENT_PER_STORE * (number >= _FIRST_WITH_CODES))
        cases += [
            Case(kind="absent", text=chance.choice(questions).format(key=key), empty=True)
            for key in absent
        ]
        turns = [Said(role="user", text=text) for text in texts]
        sitting = Sitting(date=datetime(2026, 3, 1, 12, tzinfo=UTC), turns=turns)
        as_notes = number % 3 == 2
        yield Store(
            name=f"records-{number}",
            notes=texts * as_notes,
            sessions=[sitting] * (not as_notes),
            queries=cases,
        )
