"""Export, restore, mem0's memories, a move to another model, and the doctor."""

import io
import json
import os
import stat
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import neo4j
import pytest
from anyio.from_thread import start_blocking_portal

from benchmarks.faults.world import World, words_in
from graphsvc.errors import InvalidInputError, SetupError, UnavailableError
from graphsvc.keeping import archive
from graphsvc.keeping.exporting import export
from graphsvc.keeping.kinds import KINDS, RELATIONS
from graphsvc.keeping.reembedding import reembed
from graphsvc.language.embedder import Embedder
from graphsvc.memory.scope import Scope
from graphsvc.settings import Settings
from graphsvc.store import models, run_models
from graphsvc.store.managed.server import managed_server
from tests.flows import Flows, log, refusal, webhook
from tests.support import (
    MEMORY,
    EmbeddingEndpoint,
    changed,
    cli,
    command,
    environment_of,
    on_a_thread,
    running,
    start_only,
)

MEM0 = Path(__file__).parent / "samples" / "mem0.json"
LOCAL = "Store", "Lock", "Update", "Duty"
QUESTIONS = "Where do I live?", "What did Robin say?", "Where did I work before?"


@pytest.fixture(scope="module")
def second_server(tmp_path_factory):
    own = Settings(data_dir=tmp_path_factory.mktemp("second"))
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(managed_server(own, guest=False)) as address,
        neo4j.GraphDatabase.driver(
            address.uri,
            auth=("neo4j", address.password),
            telemetry_disabled=True,
            notifications_min_severity="OFF",
        ) as driver,
    ):
        yield changed(own, neo4j_uri=address.uri, neo4j_password=address.password), driver


@pytest.fixture
def empty(second_server):
    """The settings of another Neo4j with nothing in it, and a way to query it."""
    settings, driver = second_server

    def cypher(query, **values):
        return [row.data() for row in driver.execute_query(query, values).records]

    cypher("MATCH (n) DETACH DELETE n")
    cypher("DROP INDEX memory_vectors IF EXISTS")
    return settings, cypher


def graph(cypher):
    """Every node and relation, by content alone."""
    query = """MATCH (n) WHERE NOT labels(n)[0] IN $local
        RETURN elementId(n) AS id, labels(n) AS labels, properties(n) AS values"""
    nodes = {
        row["id"]: hash(repr((row["labels"], sorted(row["values"].items()))))
        for row in cypher(query, local=LOCAL)
    }
    links = cypher("""MATCH (a)-[r]->(b)
        RETURN elementId(a) AS a, type(r) AS type, properties(r) AS values, elementId(b) AS b""")
    return Counter(nodes.values()), Counter(
        (nodes[r["a"]], r["type"], *sorted(r["values"].items()), nodes[r["b"]]) for r in links
    )


def exported(client, scope=None):
    client.portal.call(export, client.service.database, scope, target := io.BytesIO())
    return target.getvalue()


def test_an_export_knows_every_label_and_relation():
    nodes = {
        name: model
        for name, model in (vars(models) | vars(run_models)).items()
        if hasattr(model, "__label__") and name[0] != "_" and name not in LOCAL
    }
    parts = {type: label for kind in KINDS.values() for type, label in kind.parts.items()}
    assert nodes.keys() == {*KINDS, *parts.values()}
    assert RELATIONS | parts.keys() == {
        relation.definition["relation_type"]
        for model in nodes.values()
        for relation in model.defined_properties(aliases=False, properties=False).values()
    }


def test_a_round_trip_gives_the_same_graph_and_the_same_blocks(empty, tmp_path):
    settings, cypher = empty
    file, environment = tmp_path / "all.jsonl", environment_of(settings)
    with running(settings) as api:
        flows, world = Flows(api), World(api.send)
        odd = {"text": "Zoë 🐝\u2028\x00", "metadata": {"big": 2**70}, "occurredAt": "1950-01-01"}
        api.remember({"userId": "u", "haiId": "h"}, odd | {"expiresAt": "2999-01-01T00:00:00.5Z"})
        workflow = flows.save(tell={"type": "NOTIFY", "text": "Hello"}, fail=log("{{input.no}}"))
        flows.once(workflow), flows.once(workflow)
        flows.trigger(flows.save(), type="EVENT", event=f"run.ended:{workflow}")
        flows.trigger(workflow, schedule="0 0 29 2 *")
        scopes = [
            {name: ids[name] for name in ("userId", "agentId")}
            for ids in (world.mine, world.theirs)
        ]
        blocks = [api.block(scope, question) for scope in scopes for question in QUESTIONS]
    assert cli("export", file, **environment).returncode == 0
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    before = graph(cypher)
    assert {row["node"] for row in map(json.loads, file.read_bytes().splitlines()[1:-1])} == set(
        KINDS
    )

    cypher("MATCH (n) DETACH DELETE n")
    file.with_name("cut").write_bytes(file.read_bytes()[:-2000])
    refused = cli("restore", file.with_name("cut"), **environment)
    assert (refused.returncode, "cut off" in refused.stderr) == (1, True)
    assert cypher("MATCH (n) RETURN n") == []

    arguments = {"input": file.read_bytes(), "env": os.environ | environment, "check": True}
    subprocess.run(command("restore", "-"), **arguments)
    assert graph(cypher) == before
    # As a restore that was interrupted would leave it.
    cypher("MATCH (m:Memory) WITH m ORDER BY m.id DESC LIMIT 2 DETACH DELETE m")
    assert "Restored 2 memories" in cli("restore", file, **environment).stdout
    assert graph(cypher) == before
    with running(settings) as api:
        assert [api.block(scope, question) for scope in scopes for question in QUESTIONS] == blocks


def test_a_scopes_export_has_only_that_scope_and_works_elsewhere(locked, flows, empty, tmp_path):
    (settings, _), world = empty, World(locked.send)
    user, agent = world.mine["userId"], world.mine["agentId"]
    flows.hook(world.mine["workflowId"], "ON_ERROR", webhook("http://127.0.0.1", secret="hush"))
    assert words_in(exported(locked, Scope(user, thread_id="t")).decode()) == {"here"}
    assert "personal" not in (whole := words_in(exported(locked, Scope(agent_id=agent)).decode()))
    assert whole >= {"definition", "neighbour", "shared"}

    (file := tmp_path / "user.jsonl").write_bytes(exported(locked, Scope(user)))
    assert words_in(file.read_text()) == {"here", "elsewhere", "personal", "myrun"}
    assert "hush" not in file.read_text()
    assert cli("restore", file, **environment_of(settings)).returncode == 0
    with running(settings) as copy:
        assert copy.page({"userId": user}) == locked.page({"userId": user})
        fields = "status input checkpoints { text } workflow { name } deliveries { hook { id } }"
        assert Flows(copy).run(world.mine["Run"], fields) == flows.run(world.mine["Run"], fields)

        copy.forget(scope={"userId": user})
        copy.record({"userId": user}, "A new beginning")
        clash = cli("restore", file, **environment_of(settings))
        assert (clash.returncode, "Nothing was changed" in clash.stderr) == (1, True)
        assert copy.texts({"userId": user}) == ["A new beginning"]


def test_an_export_under_writes_has_no_half_batch(api, uid, monkeypatch):
    monkeypatch.setattr("graphsvc.keeping.exporting.PAGE", 2)
    scope, counts = {"userId": uid}, set()
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(lambda: [api.record(scope, *"abcde") for _ in range(12)])
        while not writing.done():
            counts.add(exported(api, Scope(uid)).count(b'"node":"Memory"'))
    assert len(counts) > 1
    assert {count % 5 for count in counts} == {0}


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda lines: lines[:-1], "last line is missing"),
        (lambda lines: [*lines[:-2], lines[-2][:50]], "cut off or damaged at line"),
        (lambda lines: [lines[0], *lines[2:]], "checksum"),
        (lambda lines: [line.replace(b"figs", b"pigs") for line in lines], "checksum"),
        (lambda lines: [line.replace(b"RECORDED_IN", b"X]->() //") for line in lines], "damaged"),
        (lambda lines: lines * 2, "goes on after its end"),
        (lambda lines: [lines[0].replace(b'"version":1', b'"version":2'), *lines[1:]], "Upgrade"),
        (lambda lines: lines[1:], "does not begin"),
        (lambda lines: [], "does not begin"),
    ],
)
def test_a_damaged_file_is_refused(api, uid, damage, words):
    api.remember({"userId": uid}, "Likes figs")
    lines = exported(api, Scope(uid)).splitlines()
    saved = b"\xef\xbb\xbf" + b"\r\n".join(lines) + b"\r\n\r\n"
    assert archive.verified(io.BytesIO(saved)).scope == {"userId": uid}
    with pytest.raises(InvalidInputError, match=words):
        archive.verified(io.BytesIO(b"\n".join(damage(lines))))


def test_a_move_to_another_model_resumes_and_stops_the_old_copies(empty, monkeypatch):
    (settings, cypher), user = empty, {"userId": "u"}
    monkeypatch.setattr("graphsvc.keeping.reembedding.BATCH", 2)
    with on_a_thread(EmbeddingEndpoint(64)) as endpoint:
        new = changed(settings, embedding_model="other", embedding_url=endpoint.url)
        with running(settings) as old:
            old.record(
                user, *({"text": text, "speaker": "Ada"} for text in ("tea", "bees", "kiln"))
            )
            flows = Flows(old)
            flows.trigger(flows.save(agent="a"), type="MANUAL", enabled=False)
            before = old.page(user)
            endpoint.tamper = lambda texts, data: None if "Ada: kiln" in texts else data
            embedder = old.portal.call(Embedder.load, new)
            with pytest.raises(UnavailableError):
                old.portal.call(reembed, old.service.database, embedder, lambda *_: None)
            old.portal.call(embedder.close)
            for call in (old.remember, old.context):
                assert "reembed" in refusal(call, user, "More").message
            assert not old.is_ready()
        with pytest.raises(SetupError, match="reembed --model other"):
            start_only(settings)

        endpoint.tamper = lambda texts, data: data
        environment = environment_of(settings) | {"GRAPHSVC_EMBEDDING_URL": endpoint.url}
        assert "Embedded 2 memories" in cli("reembed", "--model", "other", **environment).stdout
        assert endpoint.requests[-1]["input"] == [
            "Ada: kiln",
            "Nightly report runs when it is started by hand.",
        ]
        with running(new) as api:
            assert api.page(user) == before
            assert api.found(user, "kiln")[0] == "kiln"
    query = "MATCH (m:Memory) RETURN DISTINCT size(m.embedding) AS length, m.sketch AS sketch"
    assert {(row["length"], len(row["sketch"])) for row in cypher(query)} == {(64, 64)}


def test_the_doctor_says_how_to_mend_each_fault(api, cypher, data_dir, tmp_path):
    cypher("DROP INDEX memory_terms")
    try:
        result = cli("doctor", "--data-dir", data_dir, GRAPHSVC_SPACY_MODEL="none")
    finally:
        repaired = cli("doctor", "--data-dir", data_dir, "--repair")
    failed = [line for line in result.stdout.splitlines() if line.startswith("FAIL")]
    assert (result.returncode, [line.split()[1] for line in failed]) == (1, ["spaCy", "Indexes"])
    assert "memory_terms. Run `graphsvc doctor --repair`" in failed[1]
    assert (repaired.returncode, "Made again: memory_terms" in repaired.stdout) == (0, True)


def test_mem0s_memories_keep_their_ids_metadata_and_dates(api, data_dir):
    rows = json.loads(MEM0.read_text("utf-8"))["results"]
    results = [cli("import", MEM0, "--data-dir", data_dir).stdout for _ in range(2)]
    assert [each.split()[1] for each in results] == [str(len(rows)), "0"]
    for row in rows:
        scope = {f"{name}Id": row.get(f"{name}_id") for name in ("user", "agent", "run")}
        found = api.page(scope, f"{MEMORY} expiresAt")["nodes"]
        (memory,) = [each for each in found if each["externalId"] == row["id"]]
        assert memory["text"] == row["memory"]
        assert memory["scope"].items() >= scope.items()
        assert memory["metadata"].items() >= (row["metadata"] or {}).items()
        assert memory["occurredAt"] == row["created_at"]
        assert memory["expiresAt"] == (row.get("expiration_date") and "2100-01-01T00:00:00+00:00")
    assert "cello" in api.block({"userId": "mem0-user"}, "What instrument do I play?")
