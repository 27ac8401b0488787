import json
from contextlib import contextmanager
from unittest.mock import Mock

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from graphsvc.api.graphql.schema import build_schema
from graphsvc.workflows.runs import subscriptions
from tests.support.api import ADMIN_KEY, eventually
from tests.support.flows import Flows, log


@contextmanager
def socket_to(client, **parameters):
    url = f"ws://127.0.0.1:{client.http.base_url.port}/graphql"
    with connect(url, subprotocols=["graphql-transport-ws"], proxy=None) as socket:
        socket.send(json.dumps({"type": "connection_init", "payload": parameters}))
        assert json.loads(socket.recv(60))["type"] == "connection_ack"
        yield socket


@contextmanager
def subscribed(client, query, **parameters):
    feeds = client.service.feed, client.service.inbox
    with socket_to(client, **parameters) as socket:
        socket.send(json.dumps({"id": "1", "type": "subscribe", "payload": {"query": query}}))
        eventually(lambda: any(each._subscribers for each in feeds))

        def receive():
            payload = json.loads(socket.recv(60))["payload"]
            data = payload.get("data")
            return next(iter(data.values())) if data else payload["errors"][0]["extensions"]["code"]

        yield receive
    eventually(lambda: not any(each._subscribers for each in feeds))


def test_a_runs_transitions_reach_a_subscriber_of_another_replica(flows, other):
    workflow = flows.save(only=log("Done"))
    query = f'subscription {{ runUpdated(workflowId: "{workflow}") {{ id status output }} }}'
    with subscribed(other, query) as receive:
        flows.once(flows.save(only=log()))
        run = flows.once(workflow)["id"]
        assert [tuple(receive().values()) for _ in range(3)] == [
            (run, "PENDING", None),
            (run, "RUNNING", None),
            (run, "SUCCESS", "Done"),
        ]


def test_notifications_from_now_on_reach_another_replica(flows, other):
    workflow = flows.save(tell={"type": "NOTIFY", "text": "Hello {{input}}"})
    flows.once(workflow, input="past")
    query = f'subscription {{ notifications(workflowId: "{workflow}") {{ text run {{ id }} }} }}'
    with subscribed(other, query) as receive:
        for name in ("Ada", "Bob"):
            run = Flows(other).start(workflow, name)
            assert receive() == {"text": f"Hello {name}", "run": {"id": run}}


@pytest.mark.parametrize("missing", ["workflowId", "createdAt"])
def test_a_run_that_is_deleted_under_a_read_ends_no_subscription(
    flows, other, monkeypatch, missing
):
    workflow, database = flows.save(only=log()), other.service.feed._database
    read = database.read

    async def torn(name, **parameters):
        rows = await read(name, **parameters)
        for row in rows if name == "runs.updates" else ():
            if row["update"]["status"] == "RUNNING" and row["run"]:
                del row["run"][missing]
        return rows

    monkeypatch.setattr(database, "read", torn)
    query = f'subscription {{ runUpdated(workflowId: "{workflow}") {{ status }} }}'
    with subscribed(other, query) as receive:
        flows.once(workflow)
        assert [receive(), receive()] == [{"status": "PENDING"}, {"status": "SUCCESS"}]


@pytest.mark.parametrize(
    "query",
    ['subscription { runUpdated(workflowId: " ") { id } }', "subscription { nothing }", "{"],
)
def test_a_sockets_errors_have_codes(api, query):
    with socket_to(api) as socket:
        socket.send(json.dumps({"id": "1", "type": "subscribe", "payload": {"query": query}}))
        payload = json.loads(socket.recv(60))["payload"]
    (error,) = payload if isinstance(payload, list) else payload["errors"]
    assert error["extensions"]["code"] == "INVALID_INPUT"


def test_a_socket_needs_a_key(locked):
    for wrong in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer gsk_wrong"}):
        with pytest.raises(ConnectionClosed), socket_to(locked, **wrong):
            pass
    with socket_to(locked, Authorization=f"Bearer {ADMIN_KEY}"):
        pass


@pytest.mark.parametrize("field", build_schema()._schema.subscription_type.fields)
def test_a_subscriber_hears_only_of_its_scope_until_its_key_is_revoked(locked, flows, uid, field):
    workflow = flows.save(tell={"type": "NOTIFY", "text": "Hello"})
    mine = locked.with_key("READER", userId=uid)
    selection = {"runUpdated": "id", "notifications": "run { id }"}[field]
    query = f"subscription {{ {field} {{ {selection} }} }}"
    with subscribed(locked, query, Authorization=f"Bearer {mine.secret}") as receive:
        flows.once(workflow, user="another"), flows.once(workflow)
        run = flows.once(workflow, user=uid)["id"]
        for _ in range(3 if field == "runUpdated" else 1):
            assert run in json.dumps(receive())
        locked.revoke(mine.key)
        flows.once(workflow, user=uid)
        assert receive() == "UNAUTHENTICATED"


def test_a_socket_is_no_way_round_a_role(locked):
    reader = locked.with_key("READER")
    with socket_to(locked, Authorization=f"Bearer {reader.secret}") as socket:
        payload = {"query": 'mutation { forget(ids: ["x"]) }'}
        socket.send(json.dumps({"id": "1", "type": "subscribe", "payload": payload}))
        (error,) = json.loads(socket.recv(60))["payload"]["errors"]
    assert error["extensions"]["code"] == "FORBIDDEN"


def test_a_bug_in_reading_an_update_is_logged(flows, other, monkeypatch, caplog):
    workflow = flows.save(only=log())
    monkeypatch.setattr(subscriptions, "Run", Mock(of=Mock(side_effect=KeyError("a typo"))))
    with subscribed(other, f'subscription {{ runUpdated(workflowId: "{workflow}") {{ id }} }}'):
        flows.once(workflow)
        eventually(lambda: "Could not read updates" in caplog.text)
    assert "a typo" in caplog.text
