"""What the Python client sends, and when it sends it again."""

import inspect

import httpx
import pytest

from graphsvc import client as library
from graphsvc.client import Client
from graphsvc.client.calls import operation
from tests.support.coverage_of_api import unused_by

SHED = {"code": "UNAVAILABLE", "retryAfter": 1}


def failure(status=200, headers=None, **extensions):
    reply = {"errors": [{"message": "No.", "extensions": extensions}]}
    return httpx.Response(status, json=reply, headers=headers)


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr("time.sleep", (taken := []).append)
    return taken


def always(outcome, **options):
    def answer(_):
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    return Client(user_id="u", transport=httpx.MockTransport(answer), **options)


def test_it_covers_the_whole_api():
    client = Client(user_id="u")
    calls = [client._run_updates(None), client._notifications(None)]
    given = {"rerank": True, "count": True, "input": None, "steps": None}
    changes = dict.fromkeys(("text", "metadata", "pinned", "expires_at"))
    for name, described in inspect.getmembers(Client, lambda each: isinstance(each, operation)):
        describe = described._describe.__get__(client)
        parameters = inspect.signature(describe).parameters.values()
        needed = ["x" for e in parameters if e.default is e.empty and e.kind < e.VAR_POSITIONAL]
        named = {each.name: given[each.name] for each in parameters if each.name in given}
        if name != "graphql":
            calls.append(describe(*needed, **named, **(changes if name == "update_memory" else {})))
    assert unused_by(each.query for each in calls) == []


@pytest.mark.parametrize(
    ("outcome", "error", "of_a_read", "of_a_write"),
    [
        (failure(429, code="LIMIT_EXCEEDED"), library.RateLimitError, 4, 4),
        (httpx.Response(429, text="Slow down"), library.RateLimitError, 4, 4),
        (failure(**SHED), library.OverloadedError, 4, 4),
        (httpx.ConnectError("Refused"), library.UnavailableError, 4, 4),
        (httpx.ReadError("Reset"), library.UnavailableError, 4, 0),
        (httpx.Response(502, text="Bad gateway"), library.UnavailableError, 4, 0),
        (failure(code="UNAVAILABLE"), library.UnavailableError, 4, 0),
        (failure(code="LIMIT_EXCEEDED"), library.LimitExceededError, 0, 0),
        (failure(413, code="LIMIT_EXCEEDED"), library.LimitExceededError, 0, 0),
        (failure(code="INTERNAL"), library.GraphsvcError, 0, 0),
        (httpx.Response(404), library.UnavailableError, 0, 0),
    ],
)
def test_only_what_is_safe_is_sent_again(pauses, outcome, error, of_a_read, of_a_write):
    client = always(outcome)
    for call, retries in {
        lambda: client.context("Why?"): of_a_read,
        lambda: client.record_turns("Hello"): of_a_read,
        lambda: client.start_run("w", key="once"): of_a_read,
        lambda: client.graphql("{ __typename }"): of_a_read,
        lambda: client.start_run("w"): of_a_write,
        lambda: client.remember("One", "Two"): of_a_write,
        lambda: client.graphql("# Erase\nmutation { forget }"): of_a_write,
    }.items():
        pauses.clear()
        with pytest.raises(library.GraphsvcError) as raised:
            call()
        assert (type(raised.value), len(pauses)) == (error, retries)


@pytest.mark.parametrize(("asked", "retries", "waits"), [(7, 2, 2), (7, 0, 0), (3600, 2, 0)])
def test_retry_after_is_waited_for_unless_it_is_long(pauses, asked, retries, waits):
    limited = failure(429, {"Retry-After": str(asked)}, code="LIMIT_EXCEEDED", retryAfter=1)
    with pytest.raises(library.RateLimitError) as raised:
        always(limited, retries=retries).profile()
    assert raised.value.retry_after == asked
    assert [asked <= each < 2 * asked for each in pauses] == [True] * waits


def test_a_subscription_that_is_cut_off_says_so_and_is_not_opened_again(pauses):
    body = ':\n\nevent: next\ndata: {"data": {"n": 1}}\n\n'
    headers = {"Content-Type": "text/event-stream"}
    with always(httpx.Response(200, text=body, headers=headers)).subscribe("x") as events:
        assert next(events) == {"n": 1}
        with pytest.raises(library.UnavailableError, match="cut off"):
            next(events)
    whole = httpx.Response(200, text=f"{body}event: complete\ndata:\n\n", headers=headers)
    assert (list(always(whole).subscribe("x")), pauses) == ([{"n": 1}], [])
