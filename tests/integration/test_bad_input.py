import base64

import pytest

from graphsvc.shared import limits
from tests.support.api import ApiError


def nested(depth):
    value = 1
    for _ in range(depth):
        value = {"a": value}
    return value


@pytest.mark.parametrize(
    ("bad", "code", "field"),
    [
        ({"text": ""}, "INVALID_INPUT", "text"),
        ({"text": " \n"}, "INVALID_INPUT", "text"),
        ({"text": "a\ud800"}, "INVALID_INPUT", "text"),
        ({"text": "a" * 100_001}, "LIMIT_EXCEEDED", "text"),
        ({"kind": ""}, "INVALID_INPUT", "kind"),
        ({"confidence": 1.5}, "INVALID_INPUT", "confidence"),
        ({"metadata": [1]}, "INVALID_INPUT", "metadata"),
        ({"metadata": {"a": float("nan")}}, "INVALID_INPUT", "metadata"),
        ({"metadata": {"a": "\ud800"}}, "INVALID_INPUT", "metadata"),
        ({"metadata": {"a": "x" * 70_000}}, "LIMIT_EXCEEDED", "metadata"),
        ({"metadata": nested(33)}, "LIMIT_EXCEEDED", "metadata"),
        ({"externalId": "x" * 1025}, "INVALID_INPUT", "externalId"),
        ({"occurredAt": "0001-01-01T00:00:01+14:00"}, "INVALID_INPUT", "occurredAt"),
        ({"supersedes": "nothing"}, "NOT_FOUND", "supersedes"),
    ],
)
def test_a_bad_memory_is_named_and_its_batch_is_not_stored(api, user, bad, code, field):
    with pytest.raises(ApiError) as refusal:
        api.remember(user, "A good one", {"text": "A note"} | bad)
    assert (refusal.value.code, refusal.value.field) == (code, f"memories[1].{field}")
    assert refusal.value.message.startswith(f"memories[1].{field}: ")
    assert api.texts(user) == []


def test_metadata_at_the_limit_of_depth_is_stored(api, user):
    assert api.remember(user, {"text": "deep", "metadata": nested(32)})[0]["metadata"] == nested(32)


@pytest.mark.parametrize("date", ["yesterday", "2023-02-30", "", 5])
def test_a_bad_date_is_named_in_a_variable_and_in_a_literal(api, user, date):
    with pytest.raises(ApiError, match="occurredAt") as variable:
        api.record(user, {"text": "A turn", "occurredAt": date})
    literal = f'[{{text: "A turn", occurredAt: {date!r}}}]'.replace("'", '"')
    with pytest.raises(ApiError, match="occurredAt") as inline:
        api.call(
            f"mutation($s: ScopeInput!) {{ recordTurns(scope: $s, turns: {literal}) {{ id }} }}",
            s=user,
        )
    assert variable.value.code == inline.value.code == "INVALID_INPUT"


def cursor(text):
    return base64.urlsafe_b64encode(text.encode()).decode()


@pytest.mark.parametrize(
    "after",
    [
        "",
        "nonsense",
        "é",
        cursor("5"),
        cursor('["memory", "soon", "x"]'),
        cursor('["entity", "a", "b"]'),
    ],
)
def test_a_bad_cursor_is_named(api, user, after):
    with pytest.raises(ApiError) as refusal:
        api.page(user, after=after)
    assert (refusal.value.code, refusal.value.field) == ("INVALID_INPUT", "after")


@pytest.mark.parametrize(
    ("call", "code", "field"),
    [
        (lambda api, s: api.search({"threadId": "t"}, "q"), "INVALID_INPUT", "scope"),
        (lambda api, s: api.search(s, " "), "INVALID_INPUT", "query"),
        (lambda api, s: api.search(s, "q", limit=0), "INVALID_INPUT", "limit"),
        (lambda api, s: api.search(s, "q", limit=501), "LIMIT_EXCEEDED", "limit"),
        (
            lambda api, s: api.search(s, "q", filter={"metadata": 1}),
            "INVALID_INPUT",
            "filter.metadata",
        ),
        (
            lambda api, s: api.context(s, "q", budget={"maxChars": -1}),
            "INVALID_INPUT",
            "budget.maxChars",
        ),
        (lambda api, s: api.page(s, first=1001), "LIMIT_EXCEEDED", "first"),
        (lambda api, s: api.record(s, *["ok"] * 1001), "LIMIT_EXCEEDED", "turns"),
        (lambda api, s: api.record(s, *["a" * 100_000] * 11), "LIMIT_EXCEEDED", "turns"),
        (lambda api, s: api.record(s, {"text": "a", "role": ""}), "INVALID_INPUT", "turns[0].role"),
    ],
)
def test_a_bad_argument_is_named(api, user, call, code, field):
    with pytest.raises(ApiError) as refusal:
        call(api, user)
    assert (refusal.value.code, refusal.value.field) == (code, field)


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ("{ nothing }", "INVALID_INPUT"),
        ("{", "INVALID_INPUT"),
        ("", "INVALID_INPUT"),
        ("subscription { x }", "INVALID_INPUT"),
        ('{ memory(id: "x") {' + " sources {" * 13 + " id " + "}" * 15, "LIMIT_EXCEEDED"),
        ('{ memory(id: "x") {' + " sources {" * 3000 + " id " + "}" * 3002, "LIMIT_EXCEEDED"),
        ("{" + "".join(f" a{n}: __typename" for n in range(101)) + "}", "LIMIT_EXCEEDED"),
        ("{" + " __typename" * 100_001 + "}", "LIMIT_EXCEEDED"),
    ],
    ids=["field", "syntax", "empty", "subscription", "depth", "recursion", "aliases", "tokens"],
)
def test_a_bad_document_has_a_code(api, query, code):
    with pytest.raises(ApiError) as refusal:
        api.call(query)
    assert refusal.value.code == code


@pytest.mark.parametrize(
    ("body", "type", "status", "code"),
    [
        (b"{", "application/json", 400, "INVALID_INPUT"),
        (b"\xff", "application/json", 400, "INVALID_INPUT"),
        (b"7", "application/json", 400, "INVALID_INPUT"),
        (b'{"query": "{ __typename }"}', "text/plain", 415, "INVALID_INPUT"),
        (b"[" * 100_000, "application/json", 413, "LIMIT_EXCEEDED"),
        (b" " * (limits.MAX_BODY_BYTES + 1), "application/json", 413, "LIMIT_EXCEEDED"),
    ],
    ids=["json", "bytes", "number", "type", "nesting", "size"],
)
def test_a_bad_body_has_a_code(api, body, type, status, code):
    reply = api.http.post("/graphql", content=body, headers={"Content-Type": type})
    assert (reply.status_code, reply.json()["errors"][0]["extensions"]["code"]) == (status, code)


def test_an_internal_error_shows_only_an_id_that_is_in_the_log(api, user, monkeypatch, caplog):
    async def broken(*_, **__):
        raise KeyError("a private detail")

    monkeypatch.setattr(type(api.service.memories), "thread", broken)
    with pytest.raises(ApiError, match=r"^Internal error \w{32}\.$") as failure:
        api.thread(user)
    assert failure.value.code == "INTERNAL"
    assert failure.value.message.rstrip(".") in caplog.text
    assert "a private detail" in caplog.text
