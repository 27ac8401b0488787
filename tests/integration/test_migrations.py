"""Migrations, which make the indexes that a graph lacks."""

import re

from graphsvc.admin.migrations import migrations
from tests.support.api import start_only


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
    cypher("DROP INDEX memory_scope")
    cypher("MATCH (s:Store) SET s.format = 0")
    start_only(external)
    assert cypher("SHOW INDEXES YIELD name, state WHERE name = 'memory_scope' RETURN state") == [
        {"state": "ONLINE"}
    ]
    assert cypher("MATCH (s:Store) RETURN s.format AS format") == [{"format": max(migrations())}]
