"""Keys, their roles, and who may reach the service at all."""

import hashlib
from datetime import UTC, datetime, timedelta

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.api import Client
from tests.support.flows import Flows, refusal

LIST = "{ apiKeys(first: 1000) { totalCount nodes { id expiresAt revokedAt } } }"
PING = {"query": "{ __typename }"}


@pytest.mark.parametrize("key", [None, "open", "open sesame!", "gsk_unknown"])
def test_without_a_key_only_the_health_checks_and_inbound_webhooks_are_open(locked, user, key):
    stranger = Client(locked.http.base_url.port, key)
    assert refusal(stranger.texts, user).code == "UNAUTHENTICATED"
    paths = "/graphql?query={__typename}", "/metrics", "/healthz", "/readyz"
    assert [stranger.http.get(path).status_code for path in paths] == [401, 401, 200, 200]
    trigger = Flows(locked).trigger(Flows(locked).save(), type="WEBHOOK")
    assert locked.http.post(trigger["path"]).status_code == 401
    headers = {"Authorization": f"Bearer {trigger['secret']}"}
    assert stranger.http.post(trigger["path"], headers=headers).status_code == 202


def test_each_role_can_do_what_the_one_before_can(locked, user):
    reader, writer, admin = map(locked.with_key, ("READER", "WRITER", "ADMIN"))
    writer.remember(user, "Likes figs")
    assert reader.texts(user) == ["Likes figs"]
    for denied in (
        lambda: reader.remember(user, "Likes dates"),
        lambda: writer.with_key("READER"),
        lambda: writer.revoke(reader.key),
        lambda: writer.call(LIST),
    ):
        assert refusal(denied).code == "FORBIDDEN"
    assert admin.with_key("READER").texts(user) == ["Likes figs"]


def test_only_a_hash_is_stored_and_a_revocation_holds_at_once_in_every_replica(
    locked, other, cypher
):
    made = locked.with_key()
    (row,) = cypher("MATCH (k:ApiKey {id: $id}) RETURN properties(k) AS key", id=made.key)
    assert row["key"]["hash"] == hashlib.sha256(made.secret.encode()).hexdigest()
    assert made.secret not in str(row)
    elsewhere = Client(other.http.base_url.port, made.secret)
    assert elsewhere.call("{ currentKey { id } }") == {"id": made.key}
    assert (locked.revoke(made.key), locked.revoke(made.key)) == (True, False)
    assert "revoked" in refusal(elsewhere.call, "{ __typename }").message


def test_a_key_expires_and_so_does_any_that_it_made(locked, cypher):
    assert refusal(locked.with_key, expires="2020-01-01").field == "expiresAt"
    brief = locked.with_key("ADMIN", (datetime.now(UTC) + timedelta(hours=1)).isoformat())
    heir = brief.with_key()
    earlier = "MATCH (k:ApiKey WHERE k.id IN $ids) SET k.expiresAt = k.expiresAt - duration('PT1H')"
    cypher(earlier, ids=[brief.key, heir.key])
    assert heir.http.post("/graphql", json=PING).status_code == 401
    assert "expired" in refusal(brief.call, LIST).message


def test_an_admin_with_a_scope_manages_only_keys_within_it(locked, uid):
    admin, outside = locked.with_key("ADMIN", agentId=uid), locked.with_key(userId=uid)
    for scope in ({}, {"userId": uid}, {"agentId": "another"}):
        assert refusal(admin.with_key, **scope).code == "FORBIDDEN"
    inside = admin.with_key(agentId=uid, userId="u")
    listed = admin.call(LIST)
    assert ([key["id"] for key in listed["nodes"]], listed["totalCount"]) == (
        [admin.key, inside.key],
        2,
    )
    assert (admin.revoke(outside.key), admin.revoke(inside.key)) == (False, True)
    assert admin.http.get("/metrics").status_code == 403


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "[::1]:8000", "Origin": "http://[::1]:8000"}, 200),
        ({"Origin": "https://app.example"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "127.0.0.1.rebound.example"}, 403),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ({"Origin": "https://app.example.evil.example"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, 403),
    ],
)
def test_with_keys_off_no_web_page_gets_in_unless_it_is_listed(serve_with, headers, status):
    http = serve_with(allowed_origins="https://App.example:443/").http
    assert http.post("/graphql", json=PING, headers=headers).status_code == status
    assert http.get("/metrics", headers=headers).status_code == status


def test_a_web_page_cannot_open_a_socket(api):
    url = f"ws://127.0.0.1:{api.http.base_url.port}/graphql"
    with pytest.raises(InvalidStatus, match="403"):
        connect(
            url, subprotocols=["graphql-transport-ws"], origin="https://evil.example", proxy=None
        )


def test_a_listed_origin_can_send_a_key_and_read_a_refusal(serve_with):
    port = serve_with(admin_key="key", allowed_origins="https://app.example").http.base_url.port
    http, origin = Client(port).http, {"Origin": "https://app.example", "Host": "api.example"}
    asked = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization",
    }
    replies = (
        http.options("/graphql", headers=origin | asked),
        http.post("/graphql", json=PING, headers=origin),
        http.post("/graphql", json=PING, headers={"Origin": "https://evil.example"}),
    )
    assert [(r.status_code, r.headers.get("Access-Control-Allow-Origin")) for r in replies] == [
        (200, "https://app.example"),
        (401, "https://app.example"),
        (401, None),
    ]
