"""Cost limits, rate limits, load shedding and metrics."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from graphsvc.shared import limits
from tests.support.api import changed, eventually, serving_on
from tests.support.flows import Flows, log, refusal
from tests.support.remotes import Gate

PING = {"query": "{ __typename }"}
ENTITIES = '{ entities(scope: {userId: "u"}, first: 1000) { nodes { %s } } }'
NESTED = "memories(first: 1000) { nodes { entities { %s } } }"


def doubling(levels):
    fragments = (f"fragment f{n} on Query {{ ...f{n + 1} ...f{n + 1} }}" for n in range(levels))
    return f"{{ ...f0 }} {' '.join(fragments)} fragment f{levels} on Query {{ __typename }}"


@pytest.fixture
def slow_schedule(chat, other, external):
    """A port of a replica whose chat model holds each unreadable schedule until the gate opens."""
    gate = Gate('{"cron": "0 9 * * *"}')
    chat.model(gate, name="summariser")
    yield gate, lambda **more: serving_on(other.portal, other.service, changed(external, **more))
    gate.open.set()


@pytest.mark.parametrize(
    ("query", "variables", "words"),
    [
        (ENTITIES % (NESTED % (NESTED % "id")), {}, "nested lists"),
        (
            "query($n: Int! = 1000)"
            + (ENTITIES % (NESTED % (NESTED % "id"))).replace("1000", "$n"),
            {},
            "nested lists",
        ),
        (doubling(40), {}, "10000 fields"),
        ("{ __schema { types { " + "fields { type { " * 4 + "name" + " } }" * 5 + "}", {}, "depth"),
        ("{ __typename } #" + "x" * limits.MAX_QUERY_CHARS, {}, "characters"),
        ("mutation($i: [ID!]) { forget(ids: $i) }", {"i": ["x"] * 50_001}, "list items"),
    ],
    ids=["cost", "variable", "fragments", "introspection", "length", "items"],
)
def test_a_costly_request_is_refused_by_name(api, query, variables, words):
    error = refusal(api.call, query, **variables)
    assert (error.code, words in error.message) == ("LIMIT_EXCEEDED", True), error


def test_lists_with_no_page_size_are_counted_as_they_are_read(api, flows, uid, monkeypatch):
    monkeypatch.setattr("graphsvc.runtime.cost_budget.MAX_VALUES", 2_000)
    for _ in range(8):
        flows.save(agent=uid)

    def query(depth):
        return f'{{ agent(id: "{uid}") {{ {"workflows { agent { " * depth} id {"} }" * depth} }} }}'

    assert len(api.call(query(2))["workflows"]) == 8
    reply = api.send(query(5))
    (error,) = reply["errors"]
    assert (reply["data"], error["extensions"]["code"]) == (None, "LIMIT_EXCEEDED")
    api.remember({"userId": uid}, "x" * 100_000)
    aliases = " ".join(f"t{n}: text" for n in range(10))
    assert "cost" in refusal(api.page, {"userId": uid}, aliases).message


def test_each_key_has_a_rate_of_its_own(serve_with):
    admin = serve_with(admin_key="key", rate_limit=1)
    hasty, patient = admin.with_key(), admin.with_key()
    replies = [hasty.http.post("/graphql", json=PING) for _ in range(limits.RATE_BURST_SECONDS)]
    assert {reply.status_code for reply in replies} == {200}
    while (reply := hasty.http.post("/graphql", json=PING)).is_success:
        assert len(replies := [*replies, reply]) < 100
    (error,) = reply.json()["errors"]
    assert (reply.status_code, reply.headers["Retry-After"]) == (429, "1")
    assert (error["extensions"]["code"], "rate" in error["message"]) == ("LIMIT_EXCEEDED", True)
    assert patient.call("{ __typename }") == "Query"
    eventually(lambda: hasty.http.post("/graphql", json=PING).is_success)


def test_a_query_has_a_time_limit(slow_schedule):
    _, serve = slow_schedule
    with serve(query_seconds=0.02) as client:
        error = refusal(client.call, '{ parseSchedule(text: "jeden Tag") { cron } }')
    assert (error.code, "time limit" in error.message) == ("LIMIT_EXCEEDED", True)


def test_writes_are_shed_before_they_take_every_slot(slow_schedule, flows, user):
    gate, serve = slow_schedule
    with serve(max_requests=2) as client, ThreadPoolExecutor() as pool:
        held = pool.submit(Flows(client).trigger, flows.save(), schedule="jeden Tag", enabled=False)
        assert gate.reached.wait(60)
        error = refusal(client.remember, user, "One write too many")
        assert (error.code, "1 writes at once" in error.message) == ("UNAVAILABLE", True)
        assert client.texts(user) == []

        with socket.create_connection(("127.0.0.1", client.http.base_url.port)) as dawdler:
            dawdler.sendall(
                b"POST /graphql HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n"
            )
            # The metrics take no slot. A query could take the last one ahead of the dawdler.
            eventually(lambda: "requests_in_flight 2.0" in client.http.get("/metrics").text)
            assert client.http.post("/graphql", json=PING).status_code == 503
            assert client.http.get("/healthz").is_success
        gate.open.set()
        assert held.result()["schedule"]["parsedBy"] == "MODEL"
        assert len(client.remember(user, "Now there is room")) == 1


@pytest.mark.parametrize(
    ("query", "variables"),
    [
        (
            "mutation($h: HookInput!) { createHook(hook: $h) { id } }",
            {"h": {"action": {"secret": "hush-hush"}}},
        ),
        (
            "mutation($t: TriggerInput!) { createTrigger(trigger: $t) { id } }",
            {"t": {"secret": "hush-hush", "workflowId": "w", "x": 1}},
        ),
        (
            'mutation($s: String) { rotateTriggerSecret(id: "x", secret: $s) { id } }',
            {"s": ["hush-hush"]},
        ),
        ('mutation { createTrigger(trigger: {secret: "hush-hush"}) { id } }', {}),
        ('mutation { createTrigger(trigger: {secret "hush-hush"}) { id } }', {}),
        ('mutation { rotateTriggerSecret(id: "x", secret: hush_hush) { id } }', {}),
    ],
)
def test_an_error_never_quotes_a_secret(api, query, variables):
    reply = api.send(query, **variables)
    assert reply["errors"][0]["extensions"]["code"] == "INVALID_INPUT"
    assert "hush" not in json.dumps(reply)


def test_the_metrics_count_operations_and_waiting_work(serve_with, flows, cypher, user):
    client = serve_with()
    client.context(user, "Anything?"), client.context(user, "Anything else?")
    refusal(client.context, user, " ")
    flows.start(flows.save())
    flows.once(flows.save(only=log()))
    text = client.http.get("/metrics").text
    values = {
        (sample.name.removeprefix("graphsvc_"), *sorted(sample.labels.values())): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert values["operations_total", "OK", "context"] == 2
    assert values["operations_total", "INVALID_INPUT", "context"] == 1
    assert values["operation_seconds_count", "context"] == 3
    assert values["runs_ended_total", "SUCCESS"] >= 1
    assert values["runs_pending",] >= 1
    assert values["database_up",] == 1
    assert user["userId"] not in text
