import json
from contextlib import contextmanager

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.flows import Flows, log
from tests.support import changed, eventually, serving_on


@contextmanager
def socket_to(client, **parameters):
    url = f"ws://127.0.0.1:{client.http.base_url.port}/graphql"
    with connect(url, subprotocols=["graphql-transport-ws"], proxy=None) as socket:
        socket.send(json.dumps({"type": "connection_init", "payload": parameters}))
        assert json.loads(socket.recv(60))["type"] == "connection_ack"
        yield socket


@contextmanager
def subscribed(client, query):
    subscribers = client.service.engine.feed._subscribers
    with socket_to(client) as socket:
        socket.send(json.dumps({"id": "1", "type": "subscribe", "payload": {"query": query}}))
        eventually(lambda: subscribers)
        yield lambda: next(iter(json.loads(socket.recv(60))["payload"]["data"].values()))
    eventually(lambda: not subscribers)


def test_a_runs_moves_reach_a_subscriber_of_another_copy(flows, other):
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


def test_notifications_from_now_on_reach_another_copy(flows, other):
    workflow = flows.save(tell={"type": "NOTIFY", "text": "Hello {{input}}"})
    flows.once(workflow, input="past")
    query = f'subscription {{ notifications(workflowId: "{workflow}") {{ text run {{ id }} }} }}'
    with subscribed(other, query) as receive:
        for name in ("Ada", "Bob"):
            run = Flows(other).start(workflow, name)
            assert receive() == {"text": f"Hello {name}", "run": {"id": run}}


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


def test_a_socket_needs_the_key(api, settings):
    with serving_on(api.portal, api.service, changed(settings, admin_key="key")) as locked:
        with pytest.raises(ConnectionClosed), socket_to(locked, Authorization="Bearer wrong"):
            pass
        with socket_to(locked, Authorization="Bearer key"):
            pass
