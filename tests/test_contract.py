"""What programs and stored graphs rely on from one release to the next."""

import subprocess
from pathlib import Path

import graphql
import pytest

from graphsvc import client
from graphsvc.api.graphql.schema import build_schema
from graphsvc.language.text.terms import index_terms
from graphsvc.memory.hashes import fingerprint, speaker_term
from graphsvc.memory.metadata import tags
from graphsvc.memory.scope import Scope
from graphsvc.store.queries import bundled

ROOT = Path(__file__).parent.parent
DESIGN = ROOT.parent / "shared/design/contract.graphql"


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


@pytest.mark.skipif(not DESIGN.exists(), reason="the design's contract is not beside this clone")
def test_the_served_schema_holds_all_of_the_designs_contract(served):
    assert breaks(DESIGN.read_text("utf-8").replace("= 1.0", "= 1"), served) == []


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


def test_the_client_keeps_its_names():
    methods = """add_checkpoint claim_run close context create_trigger current_key emit_event
        finish_run fire_trigger forget forget_scope graphql memories parse_schedule prompt
        record_turns remember report_step run safe_wipe save_workflow search start_run thread
        within workflows"""
    for each in (client.Client, client.AsyncClient):
        assert [name for name in dir(each) if not name.startswith("_")] == methods.split()


def test_the_exported_schema_is_current():
    exported = (bundled("schema") / "schema.graphql").read_text(encoding="utf-8")
    assert exported.strip() == build_schema().as_str(), (
        "run: graphsvc schema > schema/schema.graphql"
    )


def test_stored_keys_do_not_change_without_a_migration():
    scope = Scope("u", "a", "w", "t", "r", "h")
    assert (scope.key, scope.thread_key, scope.stripe) == (
        "2d29b5d05af21c9dad407582978d00b6",
        "f64309ebcfb4546344a4ca42e80b74f7",
        298,
    )
    assert (fingerprint("Likes figs."), tags({"a": [1.0]}), speaker_term("Ada")) == (
        "84a81700a1cced785e8370488e078d38",
        ["423483135aab28189a00de2038fda5df"],
        "@0af29801",
    )
    assert index_terms("Zoë's children went running in C++, 東京 x-7") == [
        "zoe",
        "child",
        "go",
        "run",
        "c++",
        "東京",
        "東",
        "京",
        "x",
        "7",
    ]
