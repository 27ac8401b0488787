"""Prints seeded samples of the entities, facts and retired statements in some chats, to label.

uv run python -m benchmarks.quality.graph PATH/TO/DATA --cases FILE
"""

import random
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import neo4j
import typer

from benchmarks.quality import cases
from benchmarks.support import datasets, harness
from benchmarks.support.chats import Conversation, Turn

SAMPLES = {
    "Entities": """MATCH (m:Memory WHERE m.userId IN $users AND NOT m.derived)-[:MENTIONS]->(e)
        WHERE m.role = 'user'
        WITH e, min(m.text) AS said
        WITH e, said, split(toLower(said), toLower(e.name))[0] AS before
        RETURN e.name + ' (' + e.type + ') | ' + right(before, 40) + '_' AS line""",
    "Facts": """MATCH (f:Memory WHERE f.userId IN $users)-[d:DERIVED_FROM]->(m)
        WITH f, min(substring(m.text, d.start, d.end - d.start)) AS said
        RETURN f.text + ' | ' + left(said, 120) AS line""",
    "Retired": """MATCH (new:Memory WHERE new.userId IN $users)-[r:REVISES {retires: true}]->(old)
        RETURN substring(old.text, r.start, r.end - r.start) + ' | '
          + substring(new.text, r.newerStart, r.newerEnd - r.newerStart) AS line""",
    # For recall: what a turn says, beside what was read from it.
    "Turns": """MATCH (m:Memory {role: 'user'} WHERE m.userId IN $users AND size(m.text) < 400)
        RETURN m.text + ' | ' + string.join([(m)-[:MENTIONS]->(e) | e.name], '; ') + ' | '
          + string.join([(m)<-[:DERIVED_FROM]-(f) | f.text], '; ') AS line""",
}
REVISES = """MATCH (new:Memory {userId: $user} WHERE new.externalId IN $ids)-[r:REVISES]->(old)
    RETURN [r.retires, substring(old.text, r.start, r.end - r.start)] AS line"""


def main(
    data: Path,
    further: Annotated[Path, typer.Option("--cases", help="A JSON file of further stores.")],
    size: int = 60,
    seed: int = 0,
) -> None:
    sets = {
        "BEAM": datasets.read_assistant_chats(data / "beam.json.xz"),
        "Further cases": list(map(as_chat, cases.read_json(further))),
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        harness.database(Path(folder)) as settings,
        harness.service(settings) as client,
        harness.driver(settings) as driver,
    ):
        for name, chats in sets.items():
            client.load(chats)
            for title, query in SAMPLES.items():
                users = [each.user for each in chats]
                rows = driver.execute_query(f"CYPHER 25 {query}", users=users).records
                _show(f"{name}: {title}", [row["line"] for row in rows], size, seed)
        for line in _changes_found(driver, sets["BEAM"]):
            print(line)


def _changes_found(driver: neo4j.Driver, chats: Sequence[Conversation]) -> list[str]:
    """For the questions about a changed value, what the turn with the new one was found to do."""
    asked = [q for chat in chats for q in chat.questions if q.category == "knowledge_update"]
    found = (
        driver.execute_query(REVISES, user=q.user, ids=list(q.evidence)).records for q in asked
    )
    return [
        f"{q.text} | {[row['line'] for row in rows]}" for q, rows in zip(asked, found, strict=True)
    ]


def as_chat(store: cases.Store) -> Conversation:
    threads = {
        str(number): [
            Turn(str(at), None, each.text, sitting.date, each.role)
            for at, each in enumerate(sitting.turns)
        ]
        for number, sitting in enumerate(store.sessions)
    }
    return Conversation(store.name, threads, [])


def _show(title: str, lines: Sequence[str], size: int, seed: int) -> None:
    print(f"\n## {title}, of {len(lines)}\n")
    for line in random.Random(seed).sample(sorted(lines), min(size, len(lines))):
        print(" ".join(line.split()))


if __name__ == "__main__":
    typer.run(main)
