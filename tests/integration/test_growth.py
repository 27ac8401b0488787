"""What is read without going through a whole thread or scope gives the same as what is not."""

from functools import partial
from uuid import uuid4

import pytest

from graphsvc.application.warm_up import SCOPE, warm_up
from graphsvc.language.models.usage import estimate_tokens
from graphsvc.memory import reached
from graphsvc.memory.key_scope import UNRESTRICTED
from graphsvc.memory.retrieval import narrowing
from graphsvc.memory.scope import Reach, Scope
from tests.support.api import UPDATE

TOKENS = "query($s: ScopeInput!) { thread(scope: $s) { tokens } }"
WHOLE = """query($s: ScopeInput!) { thread(scope: $s) { ...all } }
fragment all on Thread { tokens summary { text } turns: messages { text } }"""
WIPE = """mutation($s: ScopeInput!, $window: Int!) {
  safeWipe(scope: $s, contextWindow: $window, keepLast: 2) { wiped thread { tokens } } }"""
KILN = "The kiln is in the barn."


def test_a_threads_size_follows_every_change(api, user, cypher):
    scope = user | {"threadId": "t"}

    def check(*, is_stored):
        whole = api.call(WHOLE, s=scope)
        texts = [each["text"] for each in (whole["summary"], *whole["turns"]) if each]
        assert api.call(TOKENS, s=scope)["tokens"] == whole["tokens"] == estimate_tokens(*texts)
        (row,) = cypher("MATCH (t:Thread {key: $key}) RETURN t", key=Scope.of(scope).thread_key)
        assert ("liveTokens" in row["t"]) is is_stored
        return whole

    turns = api.record(scope, *(f"Shelf {n} holds the glazes, état {n}." for n in range(8)))
    size = check(is_stored=True)["tokens"]
    assert api.call(WIPE, s=scope, window=10_000) == {"wiped": False, "thread": {"tokens": size}}
    api.call(UPDATE, id=turns[1]["id"], text="Short.")
    check(is_stored=False)
    api.record(scope, {"text": "One more.", "externalId": "a"})
    api.record(scope, {"text": "One more.", "externalId": "a"}, "And a last one.")
    check(is_stored=True)
    api.forget(ids=[turns[2]["id"]])
    check(is_stored=False)
    assert api.call(WIPE, s=scope, window=20)["wiped"]
    api.record(scope, "After the wipe.")
    assert len(check(is_stored=True)["turns"]) == 3


def test_the_client_compacts_a_thread_without_reading_it(client):
    thread = client.within(thread_id="t")
    thread.record_turns(*(f"Shelf {n} holds the glazes." for n in range(4)))
    assert [thread.compact(size, keep_last=1).wiped for size in (10_000, 10)] == [False, True]


@pytest.fixture(scope="module")
def crowded(api):
    """One memory that a filter picks out, among many that are nearer to the question."""
    scope = {"userId": uuid4().hex, "agentId": uuid4().hex}
    near = [{"text": f"Where is kiln {n}? Kiln {n} is at the school."} for n in range(70)]
    api.record(scope | {"threadId": "other"}, *near)
    api.remember({"agentId": scope["agentId"]}, "The shared kiln is in the yard.")
    own = {"text": KILN, "metadata": {"of": "ours"}, "occurredAt": "2020-05-05T23:30:00-08:00"}
    api.record(scope | {"threadId": "own"}, own)
    api.remember(scope, {"text": "A kiln needs air.", "kind": 'odd"kind\\', "layer": "SCENE"})
    return scope | {"threadId": "own"}


@pytest.fixture(params=[1, 5, 400])
def limits(request, monkeypatch):
    """So that a small scope takes each of the ways that a large one does."""
    monkeypatch.setattr(reached, "LISTED", request.param)
    monkeypatch.setattr(narrowing, "WIDTH_PER_HIT", 1)


@pytest.mark.parametrize(
    ("filter", "expected"),
    [
        ({"metadata": {"of": "ours"}}, [KILN]),
        ({"layers": ["WORKING"]}, [KILN]),
        ({"kinds": ["turn"], "until": "2020-05-06T08:00:00Z"}, [KILN]),
        ({"asOf": "2021-01-01T00:00:00Z"}, [KILN]),
        ({"kinds": ['odd"kind\\']}, ["A kiln needs air."]),
        ({"layers": ["SCENE", "ARCHIVES"], "kinds": ["a b", 'odd"kind\\']}, ["A kiln needs air."]),
        ({"kinds": []}, []),
    ],
)
def test_a_filter_loses_nothing_to_nearer_memories(api, crowded, limits, filter, expected):
    assert api.found(crowded, "Where is kiln 7?", filter=filter) == expected


def test_a_filter_that_most_pass_finds_the_best(api, crowded, limits):
    found = api.search(crowded, "Where is kiln 41?", filter={"kinds": ["turn"]})
    assert "kiln 41" in found[0]["memory"]["text"]
    assert [each["memory"]["kind"] for each in found] == ["turn"] * 12


def test_a_threads_key_finds_its_own_and_its_agents(locked, crowded, limits):
    found = locked.with_key("READER", **crowded).found(crowded, "Where is kiln 7?")
    assert sorted(found) == [KILN, "The shared kiln is in the yard."]


def test_the_warm_up_leaves_nothing_behind(api, cypher):
    def count():
        query = "MATCH (n) WHERE $key IN [n.key, n.scopeKey] OR n.key = $thread RETURN n"
        return len(cypher(query, key=SCOPE.key, thread=SCOPE.thread_key))

    # As a start that was killed would.
    api.record(SCOPE.named, "I work at Acme.")
    assert count() > 3
    api.portal.call(warm_up, api.service, api.service.database)
    assert count() == 0


@pytest.fixture(scope="module")
def spread(api):
    """One user's memories under several ids, with others that a reach must leave out."""
    user, agent = {"userId": uuid4().hex}, {"agentId": uuid4().hex}
    for number, ids in enumerate(({}, agent, {"threadId": "t"}, agent | {"runId": "r"})):
        same_time = {"occurredAt": "2024-01-01T00:00:00Z", "metadata": {"odd": bool(number % 2)}}
        api.remember(user | ids, {"text": f"Shelf {number} has the glazes."} | same_time)
        turns = [f"I keep kiln {number} in Porto.", {"text": f"Kiln {number} is hot."} | same_time]
        api.record(user | {"threadId": f"talk {number}"} | ids, *turns)
    api.remember(agent, "The shared kiln is in the yard.")
    api.remember(user | {"haiId": "other"}, "Another partition has a kiln.")
    api.remember({"userId": uuid4().hex} | agent, "A stranger has a kiln.")
    return user, agent


@pytest.mark.parametrize("reach", ["WITHIN", "BOTH", "CASCADE"])
@pytest.mark.parametrize("filter", [None, {"metadata": {"odd": True}}, {"kinds": ["turn"]}])
def test_the_indexes_give_what_reading_every_memory_gives(api, spread, monkeypatch, reach, filter):
    query = """query($s: ScopeInput!, $r: Reach!, $f: MemoryFilter, $after: String) {
      memories(scope: $s, reach: $r, filter: $f, first: 3, after: $after) {
        totalCount nodes { id occurredAt } pageInfo { hasNextPage endCursor } } }"""

    def read(scope):
        listed, page = [], {"pageInfo": {"hasNextPage": True, "endCursor": None}}
        while page["pageInfo"]["hasNextPage"]:
            page = api.call(query, s=scope, r=reach, f=filter, after=page["pageInfo"]["endCursor"])
            listed += [(each["occurredAt"], each["id"]) for each in page["nodes"]]
        # The count always reads every memory.
        assert listed == sorted(set(listed), reverse=True) and len(listed) == page["totalCount"]
        return listed, sorted(api.found(scope, "kiln glazes", reach=reach, filter=filter, limit=50))

    user, agent = spread
    scopes = user, user | agent, agent
    few = list(map(read, scopes))
    assert all(few[1])
    for listed in (1, 5):
        monkeypatch.setattr(reached, "LISTED", listed)
        assert list(map(read, scopes)) == few


def test_a_large_reach_is_searched_by_its_keys_unless_they_are_too_many(api, spread, monkeypatch):
    def keys():
        choice = api.service.database, Scope.of(spread[0]), Reach.WITHIN, UNRESTRICTED
        return api.portal.call(reached.keys_reached, *choice)

    assert keys() is None
    monkeypatch.setattr(reached, "LISTED", 5)
    assert Scope.of(spread[0] | {"threadId": "t"}).key in keys()
    assert Scope.of(spread[0] | {"threadId": "talk 0"}).key not in keys()
    monkeypatch.setattr(reached, "MAX_KEYS", 2)
    assert keys() is None


def test_a_reach_within_loses_nothing_to_nearer_memories(api, crowded, limits):
    user = {"userId": crowded["userId"]}
    found = partial(api.found, user, "Where is kiln 7?", reach="WITHIN")
    assert found(filter={"metadata": {"of": "ours"}}) == [KILN]
    assert "kiln 7?" in found()[0]
