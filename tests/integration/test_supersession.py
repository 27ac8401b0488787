"""Facts, and what is true now."""

import pytest

from tests.support.api import ApiError

HISTORY = "id text supersededBy { text }"


def say(api, scope, *dated):
    return [
        api.record(scope | {"threadId": day}, {"text": text, "speaker": "Ada", "occurredAt": day})[
            0
        ]
        for day, text in dated
    ]


def successors(api, scope):
    nodes = api.page(scope, HISTORY, filter={"kinds": ["fact"]})["nodes"]
    return {node["text"]: (node["supersededBy"] or {}).get("text") for node in nodes}


@pytest.mark.parametrize("write", ["remember", "record"])
def test_a_reversed_liking_is_current_and_the_old_one_is_history(api, user, write):
    (old,) = getattr(api, write)(user, "I enjoy jogging")
    getattr(api, write)(user, "I can't stand jogging anymore")
    block = api.block(user, "How do I feel about jogging?")
    assert "can't stand jogging" in block
    assert "(since changed): I enjoy jogging" in block
    assert api.memory(old["id"])["text"] == "I enjoy jogging"
    assert sorted(map(bool, successors(api, user).values())) == [False, True]


def test_a_fact_joins_two_entities_and_is_tied_to_its_turn(api, user):
    (turn,) = say(api, user, ("2023-01-01", "Guess what! I work at Acme."))
    fields = "relations { subject { name } predicate object { name } source { id } }"
    relation = {
        "subject": {"name": "Ada"},
        "predicate": "works at",
        "object": {"name": "Acme"},
        "source": {"id": turn["id"]},
    }
    assert api.entities(user, fields=fields) == [{"relations": [relation]}] * 2
    (fact,) = api.page(user, "text derived sources { id }", filter={"layers": ["GRAPH"]})["nodes"]
    assert fact == {"text": "Ada works at Acme", "derived": True, "sources": [{"id": turn["id"]}]}
    assert [
        item["memory"]["id"] for item in api.context(user, "Where does Ada work?")["items"]
    ] == [turn["id"]]
    assert api.found(user, "Acme", filter={"kinds": ["fact"]}) == ["Ada works at Acme"]


MOVES = [
    ("2021-01-01", "I live in Boston."),
    ("2022-01-01", "I moved to Denver."),
    ("2023-01-01", "I moved to Lisbon."),
]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_moves_supersede_by_date_whatever_order_they_arrive_in(api, user, order):
    say(api, user, *(MOVES[index] for index in order))
    assert successors(api, user) == {
        "Ada lives in Boston": "Ada moved to Denver",
        "Ada moved to Denver": "Ada moved to Lisbon",
        "Ada moved to Lisbon": None,
    }


def test_the_block_shows_what_held_at_the_time_asked_about(api, user):
    say(api, user, *MOVES)

    def cities(question, **filter):
        lines = api.block(user, question, filter=filter).splitlines()
        block = " ".join(each for each in lines if "(since changed)" not in each)
        return [city for city in ("Boston", "Denver", "Lisbon") if city in block]

    assert cities("Where does Ada live?") == cities("Does Ada live in Boston?") == ["Lisbon"]
    assert cities("Where does Ada live?", asOf="2021-06-01") == ["Boston"]
    assert cities("Where does Ada live?", asOf="2022-06-01") == ["Denver"]
    assert "Boston" in api.block(user, "Where does Ada live?", filter={"until": "2021-06-01"})
    assert api.texts(user, kinds=["fact"], asOf="2022-06-01") == ["Ada moved to Denver"]
    assert "Ada (since changed): I live in Boston." in api.block(user, "Where did Ada live before?")

    fields = (
        "now: relations { object { name } } all: relations(includeSuperseded: true) { current }"
    )
    (ada,) = api.entities(user, "Ada", fields)
    assert ada["now"] == [{"object": {"name": "Lisbon"}}]
    assert [each["current"] for each in ada["all"]] == [True, False, False]


def test_the_rest_of_an_outdated_turn_is_still_shown(api, user):
    say(api, user, ("2021-01-01", "I live in Boston and my cat is called Tom."), MOVES[1])
    block = api.block(user, "What is Ada's cat called?")
    assert "Ada: I live in Boston and my cat is called Tom" in block


@pytest.mark.parametrize(
    ("first", "second", "superseded"),
    [
        ("I work at Acme.", "I left Acme for a new job at Globex.", True),
        ("I work at Acme.", "I quit my job at Acme.", True),
        ("I love sushi.", "I don't like sushi anymore.", True),
        ("I work at Acme.", "I also work at Globex now.", False),
        ("I live in Denver.", "I moved to Paris in 2009.", False),
        ("I live in Denver.", "I might move to Paris.", False),
        ("I live in Denver.", "My sister moved to Paris.", False),
        ("I love sushi.", "I hate tennis.", False),
        ("I love jogging.", "I hate jogging in the rain.", False),
    ],
)
def test_only_a_plain_replacement_supersedes(api, user, first, second, superseded):
    say(api, user, ("2021-01-01", first), ("2022-01-01", second))
    found = successors(api, user)
    assert found
    assert any(found.values()) == superseded


def test_the_last_of_several_changes_in_one_call_is_current(api, user):
    api.record(user, "I love olives.", "I hate olives now.", "I love olives now.")
    assert api.found(user, "olives", filter={"kinds": ["fact"]}) == ["user loves olives"]
    assert len(api.texts(user, kinds=["fact"])) == 3


def test_a_memory_that_says_more_than_one_thing_is_not_retired(api, user):
    api.remember(user, "I live in Boston and my cat is called Tom.")
    api.remember(user, "I moved to Denver.")
    assert not any(successors(api, user).values())


def test_forgetting_a_successor_restores_what_it_replaced(api, user):
    _, denver, lisbon = say(api, user, *MOVES)
    api.forget(ids=[denver["id"]])
    assert successors(api, user)["Ada lives in Boston"] == "Ada moved to Lisbon"
    api.forget(ids=[lisbon["id"]])
    assert successors(api, user) == {"Ada lives in Boston": None}
    assert "Boston" in api.block(user, "Where does Ada live?")
    say(api, user, ("2024-01-01", "I live in Boston."))
    assert api.texts(user, kinds=["fact"]) == ["Ada lives in Boston"]


def test_a_caller_can_name_what_a_memory_supersedes(api, user):
    (old,) = api.remember(user, {"text": "The limit is 50", "occurredAt": "2021-01-01"})
    newer = {"text": "The limit is 80", "occurredAt": "2022-01-01", "supersedes": old["id"]}
    assert api.remember(user, newer) == api.remember(user, newer)
    assert api.found(user, "limit") == ["The limit is 80"]
    assert api.found(user, "limit", filter={"asOf": "2021-06-01"}) == ["The limit is 50"]
    assert api.remember(user, "The limit is 50")[0]["id"] != old["id"]

    with pytest.raises(ApiError) as refusal:
        api.remember(user, "Unrelated", {"text": "The limit is 90", "supersedes": old["id"]})
    assert (refusal.value.code, refusal.value.field) == ("CONFLICT", "memories[1].supersedes")
    assert "Unrelated" not in api.texts(user)


def test_correcting_a_turn_retires_its_facts_and_keeps_its_external_id(api, user):
    wrong = {"text": "I work at Acme.", "externalId": "1"}
    turn, _ = api.record(user, wrong, "And how is work?")
    api.remember(user, {"text": "Works at Apex, not where first said", "supersedes": turn["id"]})
    assert not any("Acme" in text for text in api.found(user, "Where do I work?"))
    assert api.record(user, wrong)[0]["id"] == turn["id"]


def test_supersedes_cannot_reach_out_of_its_scope(api, user, uid):
    (theirs,) = api.remember({"userId": f"{uid}x"}, "Theirs")
    (shared,) = api.remember({"agentId": uid}, "Shared")
    for target, code in ((theirs, "NOT_FOUND"), (shared, "INVALID_INPUT")):
        with pytest.raises(ApiError) as refusal:
            api.remember(user | {"agentId": uid}, {"text": "Mine", "supersedes": target["id"]})
        assert refusal.value.code == code
        assert api.memory(target["id"], HISTORY)["supersededBy"] is None


def test_a_move_answers_where_one_lives(api, user):
    api.record(user, "I moved to Lisbon last week.", "My bike has a flat tyre.", "Thanks.")
    assert "Lisbon" in api.block(user, "Where do I live?").splitlines()[1]
