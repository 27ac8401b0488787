from itertools import product
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

NAMES = ("userId", "agentId", "workflowId", "threadId", "runId", "haiId")


def test_a_shared_name_does_not_join_two_users(api, uid):
    first, second = {"userId": f"{uid}1"}, {"userId": f"{uid}2"}
    api.remember(first, "Robin plays the oboe")
    api.remember(second, "Robin keeps bees")
    api.record(second, {"text": "I keep bees in Oslo.", "speaker": "Robin"})

    for options in ({}, {"reach": "WITHIN"}, {"filter": {"kinds": ["fact", "turn"]}}):
        assert api.found(first, "Robin", **options) == ["Robin plays the oboe"]
    prompt = api.call(
        'query($s: ScopeInput!) { prompt(scope: $s, query: "Robin") { text } }', s=first
    )
    assert "oboe" in prompt["text"]
    assert "bees" not in prompt["text"]
    fields = "id memories { nodes { text } } relations { object { name } }"
    (ours,), (theirs,) = api.entities(first, "Robin", fields), api.entities(second, "Robin", fields)
    assert ours["id"] != theirs["id"]
    assert ours["memories"]["nodes"] == [{"text": "Robin plays the oboe"}]
    assert ours["relations"] == [{"object": {"name": "oboe"}}]


def test_ids_match_exactly(api, uid):
    names = ["kim_lee", "kim-lee", "kim", "KIM", "kim ", "kim*", 'kim" OR "', "kim lee"]
    for number, name in enumerate(names):
        api.remember({"userId": uid + name}, f"Locker number {number}")
    for number, name in enumerate(names):
        scope = {"userId": uid + name}
        assert api.texts(scope) == api.found(scope, "locker") == [f"Locker number {number}"]


def test_other_users_cannot_crowd_out_a_memory(api, cypher, uid):
    (crowd,) = api.remember({"userId": f"{uid}-crowd"}, "coffee order")
    cypher(
        """MATCH (m:Memory {id: $id}) UNWIND range(1, 2000) AS n
           CREATE (c:Memory:Crowd) SET c = m {.*, id: m.id + n, identity: null, embedding:
             [x IN m.embedding | x + (rand() - 0.5) / 200]}""",
        id=crowd["id"],
    )
    api.remember({"userId": uid}, "Takes a flat white with oat milk")
    try:
        assert api.found({"userId": uid}, "coffee order", limit=5) == [
            "Takes a flat white with oat milk"
        ]
    finally:
        cypher("MATCH (c:Crowd) DELETE c")


def test_at_equal_relevance_the_order_is_user_agent_run(api, uid):
    user, agent = {"userId": uid}, {"agentId": uid}
    run = user | agent | {"runId": "r"}
    for scope, mark in ((user, ";"), (agent, ","), (run, ":")):
        api.remember(scope, f"Reports{mark} are written in British English")
    hits = api.search(run, "Which English are reports written in?")
    assert [hit["memory"]["level"] for hit in hits] == ["USER", "AGENT", "RUN"]


def test_a_clearly_better_match_beats_its_level(api, user):
    run = user | {"runId": "r"}
    api.remember(user, "Prefers window seats")
    api.remember(run, "The invoice total is 412 euros")
    assert api.found(run, "What is the invoice total?")[0] == "The invoice total is 412 euros"


def test_a_users_turns_outlive_their_thread(api, user):
    (turn,) = api.record(user | {"threadId": "a", "runId": "r"}, "The gate code is 4471")
    assert (turn["level"], turn["scope"]["threadId"], turn["layer"]) == ("USER", None, "WORKING")
    (here,) = api.search(user | {"threadId": "a"}, "gate code")
    (elsewhere,) = api.search(user | {"threadId": "b"}, "gate code")
    assert (here["memory"]["layer"], elsewhere["memory"]["layer"]) == ("WORKING", "VECTORS")
    assert api.texts(user | {"threadId": "a"}) == ["The gate code is 4471"]
    assert api.texts(user | {"threadId": "b"}) == []


def test_turns_with_no_user_stay_in_their_thread(api, uid):
    api.record({"agentId": uid, "threadId": "a"}, "My card ends in 4471")
    assert api.found({"agentId": uid, "threadId": "a"}, "card") == ["My card ends in 4471"]
    assert api.found({"agentId": uid, "threadId": "b"}, "card") == []
    assert api.found({"agentId": uid, "userId": uid}, "card") == []


scopes = st.sampled_from(
    [
        {name: value for name, value in zip(NAMES, values, strict=True) if value}
        for values in product((None, "a", "b"), repeat=6)
        if any(values[:3])
    ]
)


@pytest.fixture(scope="module")
def world(api):
    """Notes and turns under many scopes, each as (text, ids it carries, ids it came with)."""
    prefix, stored = uuid4().hex, []

    @settings(max_examples=60)
    @given(scopes)
    def fill(ids):
        scope = {name: prefix + value for name, value in ids.items()}
        note, turn = f"walrus note {len(stored)}", f"walrus turn {len(stored)}"
        api.remember(scope, note)
        api.record(scope, turn)
        lasting = {name: id for name, id in scope.items() if name not in ("threadId", "runId")}
        stored.extend(
            [(note, scope, scope), (turn, lasting if "userId" in scope else scope, scope)]
        )

    fill()
    return prefix, stored


@settings(max_examples=60)
@given(ids=scopes)
def test_a_request_sees_its_scope_and_nothing_else(api, world, ids):
    prefix, stored = world
    scope = {name: prefix + value for name, value in ids.items()}
    partition = [each for each in stored if each[1].get("haiId") == scope.get("haiId")]
    cascade = {text for text, carried, _ in partition if carried.items() <= scope.items()}
    within = {text for text, _, recorded in partition if scope.items() <= recorded.items()}

    assert set(api.found(scope, "walrus", limit=200)) == cascade
    assert set(api.found(scope, "walrus", limit=200, filter={"kinds": ["fact", "turn"]})) == cascade
    assert set(api.found(scope, "walrus", limit=200, reach="WITHIN")) == within
    assert set(api.texts(scope)) == within
    items = {item["memory"]["text"] for item in api.context(scope, "walrus")["items"]}
    assert items <= cascade
    assert items or not any("note" in each for each in cascade)
    assert {each["text"] for each in (api.thread(scope) or {}).get("messages", [])} <= cascade
