"""Export, restore, reembedding and remote embedders, on a spare Neo4j."""

import asyncio
import json
import os
import stat
import subprocess
from collections import Counter

import pytest

from benchmarks.faults.world import World, words_in
from graphsvc.admin.export_schema import NODE_SPECS
from graphsvc.cli.admin import reembed_with
from graphsvc.client import Client
from graphsvc.memory.scope import Scope
from graphsvc.shared.errors import SetupError, UnavailableError
from tests.support.api import (
    LOCAL,
    ApiError,
    changed,
    clear,
    exported,
    running,
    start_only,
)
from tests.support.flows import Flows, log, refusal, step, wait, webhook
from tests.support.processes import cli, command, environment_of
from tests.support.remotes import EmbeddingEndpoint, on_a_thread
from tests.support.sample_graph import store_one_of_everything

QUESTIONS = "Where do I live?", "What did Robin say?", "Where did I work before?"


@pytest.fixture(scope="class")
def remote(second_server):
    """e5-mistral's name, prefix and size, on a loopback endpoint."""
    model = "intfloat/e5-mistral-7b-instruct"
    with on_a_thread(EmbeddingEndpoint(4096, key="secret")) as endpoint:
        settings, cypher = second_server
        settings = changed(
            settings, embedding_model=model, embedding_url=endpoint.url, embedding_key="secret"
        )
        clear(cypher)
        with running(settings) as client:
            yield client, endpoint


def graph(cypher):
    """Every node and relation, by content alone."""
    query = """MATCH (n) WHERE NOT labels(n)[0] IN $local
        RETURN elementId(n) AS id, labels(n) AS labels,
        n {.*, liveTokens: 0, liveFrom: 0} AS values"""
    nodes = {
        row["id"]: hash(repr((row["labels"], sorted(row["values"].items()))))
        for row in cypher(query, local=LOCAL)
    }
    links = cypher("""MATCH (a)-[r]->(b)
        RETURN elementId(a) AS a, type(r) AS type, properties(r) AS values, elementId(b) AS b""")
    return Counter(nodes.values()), Counter(
        (nodes[r["a"]], r["type"], repr(sorted(r["values"].items())), nodes[r["b"]]) for r in links
    )


def test_a_round_trip_gives_the_same_graph_and_the_same_blocks(empty, tmp_path):
    settings, cypher = empty
    file, environment = tmp_path / "all.jsonl", environment_of(settings)
    with running(settings) as api:
        world = store_one_of_everything(api)
        odd = {"text": "Zoë 🐝\u2028\x00", "metadata": {"big": 2**70}, "occurredAt": "1950-01-01"}
        api.remember({"userId": "u", "haiId": "h"}, odd | {"expiresAt": "2999-01-01T00:00:00.5Z"})
        api.forget(ids=[api.record({"userId": "u"}, {"text": "Hi", "externalId": "1"})[0]["id"]])
        assert cypher("MATCH ()-[r:DOES_NOT_REVISE]->() RETURN r.start")
        scopes = [
            {name: ids[name] for name in ("userId", "agentId")}
            for ids in (world.mine, world.theirs)
        ]
        blocks = [api.block(scope, question) for scope in scopes for question in QUESTIONS]
    assert cli("export", file, **environment).returncode == 0
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    before = graph(cypher)
    assert {row["node"] for row in map(json.loads, file.read_bytes().splitlines()[1:-1])} == set(
        NODE_SPECS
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
    assert words_in(file.read_text()) == {"here", "elsewhere", "personal", "myrun", "member"}
    assert "hush" not in file.read_text()
    assert cli("restore", file, **environment_of(settings)).returncode == 0
    with running(settings) as replica:
        assert replica.page({"userId": user}) == locked.page({"userId": user})
        fields = "status input checkpoints { text } workflow { name } deliveries { hook { id } }"
        assert Flows(replica).run(world.mine["Run"], fields) == flows.run(world.mine["Run"], fields)

        replica.forget(scope={"userId": user})
        replica.record({"userId": user}, "A new beginning")
        clash = cli("restore", file, **environment_of(settings))
        assert (clash.returncode, "Nothing was changed" in clash.stderr) == (1, True)
        assert replica.texts({"userId": user}) == ["A new beginning"]


def test_waits_and_users_triggers_go_on_after_a_restore(api, flows, client, empty, uid, tmp_path):
    workflow = flows.save(uid, ask=wait(), tell=step(log("{{output}}"), when="output != null"))
    run = flows.waiting(flows.fire(flows.trigger(workflow, type="MANUAL", userId=uid)["id"]))
    reminder = client.remind("Call the vet", "in 3 days")
    for name, scope in {"agent": Scope(agent_id=uid), "user": Scope(uid)}.items():
        (file := tmp_path / name).write_bytes(exported(api, scope))
        assert cli("restore", file, **environment_of(empty[0])).returncode == 0
    with running(empty[0]) as replica, Client(replica.url, user_id=uid) as restored:
        assert restored.triggers().nodes == client.triggers().nodes
        restored.resume_run(run, "Approved")
        ended = map(Flows(replica).ended, (run, restored.fire_trigger(reminder.id).id))
        assert [each["output"] for each in ended] == ["Approved", "Call the vet"]


def test_a_move_to_another_model_resumes_and_stops_the_old_replicas(empty, monkeypatch):
    (settings, cypher), user = empty, {"userId": "u"}
    monkeypatch.setattr("graphsvc.memory.lifecycle.backfill.BATCH", 2)
    with on_a_thread(EmbeddingEndpoint(64)) as endpoint:
        new = changed(settings, embedding_model="other", embedding_url=endpoint.url)
        with running(settings) as old:
            old.record(
                user, *({"text": text, "speaker": "Ada"} for text in ("tea", "bees", "kiln"))
            )
            flows = Flows(old)
            flows.trigger(flows.save(agent="a"), type="MANUAL", enabled=False)
            before = old.page(user)
            endpoint.tamper = lambda texts, data: None if "kiln" in texts else data
            with pytest.raises(UnavailableError):
                asyncio.run(reembed_with(None, False, new))
            for call in (old.remember, old.context):
                assert "reembed" in refusal(call, user, "More").message
            assert not old.is_ready()
        with pytest.raises(SetupError, match="GRAPHSVC_EMBEDDING_MODEL=other"):
            start_only(settings)

        endpoint.tamper = lambda texts, data: data
        environment = environment_of(settings) | {"GRAPHSVC_EMBEDDING_URL": endpoint.url}
        assert "Embedded 1 memories" in cli("reembed", "--model", "other", **environment).stdout
        sent = [each["input"] for each in endpoint.requests]
        assert ["Nightly report runs when it is started by hand."] in sent and sent[-1] == ["kiln"]
        with running(new) as api:
            assert api.page(user) == before
            assert api.found(user, "the kiln")[0] == "kiln"
    query = "MATCH (m:Memory) RETURN DISTINCT size(m.embedding) AS length, m.sketch AS sketch"
    assert {(row["length"], len(row["sketch"])) for row in cypher(query)} == {(64, 64)}


def test_a_model_that_changes_under_its_name_is_refused_until_the_graph_is_moved(empty):
    with on_a_thread(EmbeddingEndpoint(64)) as endpoint:
        settings = changed(empty[0], embedding_model="other", embedding_url=endpoint.url)
        start_only(settings)
        with on_a_thread(EmbeddingEndpoint(8)) as short, pytest.raises(SetupError, match="gives 8"):
            start_only(changed(settings, embedding_url=short.url))
        endpoint.tamper = lambda _, data: [e | {"embedding": e["embedding"][::-1]} for e in data]
        with pytest.raises(SetupError, match="other no longer gives the vectors"):
            start_only(settings)
        asyncio.run(reembed_with(None, True, settings))
        start_only(settings)


class TestARemoteModel:
    def test_e5_mistral_works_through_an_endpoint(self, remote, user):
        api, endpoint = remote
        notes = [f"crate {number} holds item{number}" for number in range(40)]
        api.remember(user, *notes, "long " * 5000)
        assert any("crate 0 holds item0" in each["input"] for each in endpoint.requests)

        best = api.search(user, "crate 37 holds item37")
        assert best[0]["memory"]["text"] == notes[37]
        assert best[0]["signals"]["semantic"] == max(hit["signals"]["semantic"] for hit in best)
        assert endpoint.requests[-1]["model"] == "intfloat/e5-mistral-7b-instruct"
        (sent,) = endpoint.requests[-1]["input"]
        assert sent.startswith("Instruct: ")
        assert sent.endswith("\nQuery: crate 37 holds item37")

    def test_the_reader_still_reads_the_text(self, remote, user):
        api, _ = remote
        api.record(user, "Ojo, que soy alérgica al marisco.", "The parcel came.")
        assert [each["text"] for each in api.context(user, "hola")["items"]] == [
            "Ojo, que soy alérgica al marisco."
        ]

    @pytest.mark.parametrize(
        "fault",
        [
            lambda data: None,
            lambda data: [data[0], data[2]],
            lambda data: [data[0], data[1] | {"embedding": [0] * 4096}, data[2]],
            lambda data: [data[0], data[1] | {"embedding": [float("nan")] * 4096}, data[2]],
            lambda data: [data[0], data[1] | {"embedding": [1.0]}, data[2]],
            lambda data: [data[0], data[1] | {"embedding": None}, data[2]],
        ],
        ids=["error", "missing", "zero", "nan", "short", "null"],
    )
    def test_a_failure_on_the_second_of_three_stores_none(self, remote, user, monkeypatch, fault):
        api, endpoint = remote
        with monkeypatch.context() as patch, pytest.raises(ApiError) as failure:
            patch.setattr(endpoint, "tamper", lambda texts, data: fault(data))
            api.remember(user, "first", "second", "third")
        assert failure.value.code == "UNAVAILABLE"
        assert api.texts(user) == []
        assert len(api.remember(user, "first", "second", "third")) == 3

    def test_readiness_follows_the_endpoint(self, remote, monkeypatch):
        api, endpoint = remote
        assert api.is_ready()
        monkeypatch.setattr(endpoint, "key", "another")
        assert not api.is_ready()
