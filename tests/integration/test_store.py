import stat

import psutil
import pytest
from neomodel import AsyncStructuredNode

from graphsvc.admin.migrations import migrations
from graphsvc.client import Client
from graphsvc.settings import Settings
from graphsvc.shared.errors import SetupError
from graphsvc.store import models, workflow_models
from graphsvc.store.managed.folder import DataFolder
from graphsvc.store.managed.server import free_port
from tests.support.api import ApiError, changed, eventually, running, start_only
from tests.support.remotes import Relay, on_a_thread
from tests.support.sample_graph import store_one_of_everything


def test_the_graph_records_its_format_and_model(cypher):
    (row,) = cypher(
        "MATCH (s:Store) RETURN s.format AS f, s.embeddingModel AS m, s.dimensions AS d"
    )
    assert row == {"f": max(migrations()), "m": "graphsvc", "d": 384}


def test_the_graph_holds_only_what_the_models_define(empty):
    """It has a graph of its own, so that what other tests have stored cannot decide it."""
    settings, cypher = empty
    with running(settings) as api:
        store_one_of_everything(api)
        with Client(api.url, user_id="mover", thread_id="t") as client:
            client.context("Hello", profile_chars=900)
    nodes = {
        name: model
        for name, model in (vars(models) | vars(workflow_models)).items()
        if isinstance(model, type) and issubclass(model, AsyncStructuredNode) and name[0] != "_"
    }
    del nodes["AsyncStructuredNode"]
    for row in cypher("MATCH (n) UNWIND keys(n) AS key RETURN DISTINCT labels(n) AS labels, key"):
        (label,) = row["labels"]
        defined = nodes[label].defined_properties(aliases=False, rels=False)
        assert row["key"] in {each.db_property or name for name, each in defined.items()}
    defined = {
        (label, relation.definition["relation_type"], relation.definition["direction"] > 0)
        for label, model in nodes.items()
        for relation in model.defined_properties(aliases=False, properties=False).values()
    }
    found = cypher("""MATCH (a)-[r]->(b)
        RETURN DISTINCT labels(a)[0] AS start, type(r) AS type, labels(b)[0] AS end""")
    sides = [{(r["start"], r["type"], True), (r["end"], r["type"], False)} for r in found]
    assert [each for each in sides if not each & defined] == []
    assert defined - set().union(*sides) == set()


def test_a_newer_format_is_refused(cypher, external):
    cypher("MATCH (s:Store) SET s.format = s.format + 100")
    try:
        with pytest.raises(SetupError, match=r"format 10\d.*Upgrade graphsvc"):
            start_only(external)
    finally:
        cypher("MATCH (s:Store) SET s.format = s.format - 100")


def test_another_model_is_refused(external):
    with pytest.raises(SetupError, match="Set GRAPHSVC_EMBEDDING_MODEL=graphsvc"):
        start_only(changed(external, embedding_model="other"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"neo4j_password": "not the password"}, "GRAPHSVC_NEO4J_PASSWORD"),
        ({"neo4j_database": "missing"}, "GRAPHSVC_NEO4J_DATABASE"),
        ({"neo4j_uri": "http://127.0.0.1"}, "GRAPHSVC_NEO4J_URI"),
        ({"neo4j_uri": f"bolt://127.0.0.1:{free_port()}"}, "does not answer.*GRAPHSVC_NEO4J_URI"),
    ],
    ids=["password", "database", "scheme", "port"],
)
def test_a_wrong_setting_is_named(external, changes, message):
    with pytest.raises(SetupError, match=message):
        start_only(changed(external, **changes))


def test_a_database_that_is_down_is_unavailable_until_it_is_back(
    external, data_dir, user, monkeypatch
):
    monkeypatch.setattr("graphsvc.store.database.RETRY_SECONDS", 1)
    with on_a_thread(Relay(DataFolder(data_dir).server_info().port)) as relay:
        uri = f"bolt://127.0.0.1:{relay.server_address[1]}"
        with running(changed(external, neo4j_uri=uri)) as api:
            api.remember(user, "Before")
            relay.up = False
            for call in (lambda: api.search(user, "before"), lambda: api.remember(user, "During")):
                with pytest.raises(ApiError) as failure:
                    call()
                assert failure.value.code == "UNAVAILABLE"
            assert (api.is_ready(), api.http.get("/healthz").status_code) == (False, 200)
            relay.up = True
            eventually(api.is_ready)
            api.remember(user, "After")
            assert api.texts(user) == ["After", "Before"]


def test_the_managed_server_is_private(api, data_dir):
    folder = DataFolder(data_dir)
    (server,) = folder.neo4j_processes()
    sockets = server.net_connections("inet")
    assert {each.laddr.ip.removeprefix("::ffff:") for each in sockets} == {"127.0.0.1"}
    assert [each.laddr.port for each in sockets if each.status == psutil.CONN_LISTEN] == [
        folder.server_info().port
    ]
    assert stat.S_IMODE((data_dir / "password").stat().st_mode) == 0o600
    assert folder.password() not in " ".join(server.cmdline())


def test_a_folder_of_a_newer_neo4j_is_refused(api, data_dir, tmp_path):
    server_info = DataFolder(data_dir).server_info()
    DataFolder(tmp_path).record(server_info.model_copy(update={"neo4j_version": "2099.01.0"}))
    with pytest.raises(SetupError, match=r"2099\.01\.0.*Upgrade graphsvc"):
        start_only(Settings(data_dir=tmp_path))
