"""Migrations and the doctor, which make the indexes that a graph lacks."""

import re

from graphsvc.store.migrations import migrations
from tests.support import cli, start_only


def test_a_graph_of_format_1_opens_whole(api, cypher, external, user):
    """Later formats only add indexes and constraints, so without them a graph is of format 1."""
    api.record(user, "I live in Boston.", "I moved to Denver.")
    before = api.page(user)
    later = [file.read_text() for number, file in migrations().items() if number > 1]
    added = re.findall(r"CREATE (CONSTRAINT|INDEX) (\w+)", "".join(later))
    for kind, name in added:
        cypher(f"DROP {kind} {name}")
    cypher("MATCH (s:Store) SET s.format = 1")
    start_only(external)
    online = cypher("SHOW INDEXES YIELD name, state WHERE state = 'ONLINE' RETURN name")
    assert {name for _, name in added} <= {row["name"] for row in online}
    assert api.page(user) == before


def test_an_interrupted_migration_is_finished(cypher, external):
    cypher("DROP INDEX memory_slot")
    cypher("MATCH (s:Store) SET s.format = 0")
    start_only(external)
    assert cypher("SHOW INDEXES YIELD name, state WHERE name = 'memory_slot' RETURN state") == [
        {"state": "ONLINE"}
    ]
    assert cypher("MATCH (s:Store) RETURN s.format AS format") == [{"format": max(migrations())}]


def test_the_doctor_says_how_to_mend_each_fault(api, cypher, data_dir):
    cypher("DROP INDEX memory_terms")
    try:
        result = cli("doctor", "--data-dir", data_dir, GRAPHSVC_SPACY_MODEL="none")
    finally:
        repaired = cli("doctor", "--data-dir", data_dir, "--repair")
    failed = [line for line in result.stdout.splitlines() if line.startswith("FAIL")]
    assert (result.returncode, [line.split()[1] for line in failed]) == (1, ["spaCy", "Indexes"])
    assert "memory_terms. Run `graphsvc doctor --repair`" in failed[1]
    assert (repaired.returncode, "Made again: memory_terms" in repaired.stdout) == (0, True)
