"""Media types and statuses, as the GraphQL over HTTP and graphql-sse specifications have them."""

import pytest

from graphsvc.client import Client, OverloadedError, UnavailableError
from tests.support.api import serving_on

JSON, OWN = "application/json", "application/graphql-response+json"


def post(api, query, accept, **body):
    return api.http.post("/graphql", json={"query": query, **body}, headers={"Accept": accept})


@pytest.mark.parametrize(
    ("accept", "chosen"),
    [
        ("*/*", JSON),
        ("", JSON),
        (OWN, OWN),
        (f"{OWN}, {JSON};q=0.9", OWN),
        (f"{OWN};q=0.5, {JSON}", JSON),
        (f"{OWN}; charset=utf-8, {JSON}", OWN),
        (f"{OWN};q=0, */*", JSON),
        (f"text/event-stream, {JSON};q=x, {JSON}", JSON),
    ],
)
def test_the_reply_has_the_media_type_that_was_asked_for(api, accept, chosen):
    reply = post(api, "{ __typename }", accept)
    assert (reply.headers["Content-Type"], reply.json()["data"]) == (
        chosen,
        {"__typename": "Query"},
    )


@pytest.mark.parametrize(
    ("query", "variables", "status"),
    [
        ("{", None, 400),
        ("{ nothing }", None, 400),
        ("query($n: Int!) { wipeThreshold(contextWindow: $n) }", {"n": "many"}, 400),
        ('{ parseSchedule(text: "blue moon") { cron } }', None, 200),
    ],
)
def test_only_the_graphql_media_type_gives_a_refused_request_a_4xx(api, query, variables, status):
    own, plain = (post(api, query, each, variables=variables) for each in (OWN, JSON))
    assert (own.status_code, "data" in own.json()) == (status, status == 200)
    assert (plain.status_code, plain.json()) == (200, {"data": None} | own.json())


def test_a_mutation_by_get_is_a_405(api):
    mutation = {"query": 'mutation { deleteHook(id: "none") }'}
    reply = api.http.get("/graphql", params=mutation, headers={"Accept": OWN})
    assert reply.status_code == 405
    assert (reply.headers["Allow"], reply.headers["Content-Type"]) == ("POST", OWN)


def test_a_query_can_be_an_event_stream_too(api):
    assert post(api, "{ __typename }", "text/event-stream").text == (
        'event: next\ndata: {"data": {"__typename": "Query"}}\n\nevent: complete\ndata:\n\n'
    )


def test_streams_count_as_sockets_and_end_when_the_server_stops(api, settings, monkeypatch):
    monkeypatch.setattr("graphsvc.api.admission.MAX_SOCKETS", 1)
    with serving_on(api.portal, api.service, settings) as served:
        client = Client(served.url, retries=0)
        updates = client.run_updates("none").__enter__()
        with pytest.raises(OverloadedError, match="open sockets"):
            client.notifications().__enter__()
        assert client.wipe_threshold(1000) > 0
    with pytest.raises(UnavailableError, match="cut off"):
        next(updates)
