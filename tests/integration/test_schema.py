"""The served schema, against every committed one."""

import subprocess
from pathlib import Path

import graphql
import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def served(api):
    return graphql.build_client_schema(api.send(graphql.get_introspection_query())["data"])


def git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=ROOT, encoding="utf-8")


def breaks(text, schema):
    old = graphql.build_schema(text)
    changed = graphql.find_dangerous_changes(old, schema)
    defaults = [each for each in changed if "DEFAULT_VALUE" in each.type.name]
    return [each.description for each in graphql.find_breaking_changes(old, schema) + defaults]


def test_no_committed_schema_is_broken(served):
    commits = git("log", "--format=%h", "--", "schema/schema.graphql").split()
    assert commits
    for commit in commits:
        assert breaks(git("show", f"{commit}:schema/schema.graphql"), served) == [], commit
    assert "Query.gone was removed." in " ".join(breaks("type Query { gone: Int }", served))


def test_every_type_and_field_is_described(served):
    ours = [each for name, each in served.type_map.items() if not name.startswith("__")]
    parts = {each.name: each for each in ours} | {
        f"{each.name}.{name}": field
        for each in ours
        for name, field in getattr(each, "fields", {}).items()
    }
    assert [name for name, each in parts.items() if not each.description] == []
