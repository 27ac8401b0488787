from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

from graphsvc.memory.lifecycle import forgetting
from graphsvc.memory.records import Memory
from graphsvc.memory.retrieval import retriever
from graphsvc.memory.retrieval.candidates import Candidate
from tests.support.api import ApiError
from tests.support.flows import refusal


def test_only_the_named_run_goes_and_no_scope_is_refused(api, uid):
    first, second = {"userId": f"{uid}1"}, {"userId": f"{uid}2"}
    for run in ("r1", "r2"):
        api.remember(first | {"runId": run}, f"note in {run}")
        api.record(first | {"runId": run}, f"turn in {run}")
    api.remember(first, "general note")
    api.remember(second | {"runId": "r1"}, "another user's note")

    assert api.forget(scope=first | {"runId": "r1"}) == 2
    for arguments in ({}, {"scope": {}}, {"scope": {"runId": "r2"}}, {"scope": {"userId": ""}}):
        with pytest.raises(ApiError) as refusal:
            api.forget(**arguments)
        assert refusal.value.code == "INVALID_INPUT"
    assert api.forget(ids=[], scope=first) == 0
    assert sorted(api.texts(first)) == ["general note", "note in r2", "turn in r2"]
    assert api.texts(second) == ["another user's note"]


@pytest.mark.usefixtures("stepped")
def test_forgetting_a_user_leaves_no_trace_in_any_partition(api, cypher, user, monkeypatch):
    """It counts the whole graph, so no background job may work on other tests' data meanwhile."""
    monkeypatch.setattr(forgetting, "BATCH_SIZE", 2)
    size = "RETURN COUNT { MATCH (n:!Lock) } AS nodes, COUNT { ()-->() } AS relations"
    before = cypher(size)
    turns = ["I live in Boston.", "My sister Ines works at Acme.", "I moved to Denver.", "Bye"]
    api.record(user | {"threadId": "a"}, *({"text": text, "speaker": "Ada"} for text in turns))
    api.remember(user | {"haiId": "laptop"}, "Priya lives in Pune")
    api.remember(user, {"text": "Gone already", "expiresAt": "2001-01-01"})
    assert cypher(size) != before

    assert api.forget(scope=user) == 6
    assert cypher(size) == before
    assert api.found(user, "Denver") == api.found(user | {"haiId": "laptop"}, "Pune") == []


def test_a_named_partition_is_forgotten_alone(api, user):
    api.remember(user, "everywhere")
    api.remember(user | {"haiId": "laptop"}, "local")
    assert api.forget(scope=user | {"haiId": "laptop"}) == 1
    assert api.texts(user) == ["everywhere"]


def test_ids_with_a_scope_go_only_if_within_it(api, user, uid):
    (ours,), (theirs,) = api.remember(user, "ours"), api.remember({"userId": f"{uid}x"}, "theirs")
    assert api.forget(ids=[ours["id"], ours["id"], theirs["id"], "unknown"], scope=user) == 1
    assert api.memory(ours["id"]) is None
    assert api.memory(theirs["id"])["text"] == "theirs"


def test_an_entity_goes_with_its_last_mention(api, user):
    first, second = api.remember(user, "Flew from Oslo to Lisbon", "Oslo was cold")
    api.forget(ids=[first["id"]])
    assert [each["name"] for each in api.entities(user)] == ["Oslo"]
    api.forget(ids=[second["id"]])
    assert api.entities(user) == []


def test_a_fact_goes_with_its_last_source(api, user):
    for thread, day in (("a", "2023-01-01"), ("b", "2023-06-01")):
        api.record(user | {"threadId": thread}, {"text": "I work at Acme.", "occurredAt": day})
    fields, facts = "text occurredAt sources { id }", {"kinds": ["fact"]}
    assert len(api.page(user, fields, filter=facts)["nodes"][0]["sources"]) == 2

    assert api.forget(scope=user | {"threadId": "a"}) == 1
    (fact,) = api.page(user, fields, filter=facts)["nodes"]
    assert (fact["occurredAt"][:10], len(fact["sources"])) == ("2023-06-01", 1)
    assert api.texts(user | {"threadId": "a"}) == []

    assert api.forget(ids=[fact["sources"][0]["id"]]) == 1
    assert api.texts(user) == api.entities(user) == []


def test_the_thread_closes_over_a_gap(api, cypher, user, uid):
    turns = api.record(user, "one", "two", "three", "four", "five")
    api.forget(ids=[turns[index]["id"] for index in (1, 2, 4)])
    api.record(user, "six")
    pairs = cypher(
        "MATCH (a:Memory {userId: $id})-[:NEXT]->(b) "
        "RETURN a.text + b.text AS p ORDER BY a.position",
        id=uid,
    )
    assert [each["p"] for each in pairs] == ["onefour", "foursix"]


def test_writing_while_forgetting_fails_neither_and_counts_each_turn_once(api, user):
    def work(number):
        if number % 3:
            api.record(user, {"text": f"I live in Boston. Parcel {number} came.", "speaker": "Ada"})
            return 0
        return api.forget(scope=user)

    with ThreadPoolExecutor(6) as pool:
        forgotten = sum(pool.map(work, range(30)))
    assert forgotten + api.forget(scope=user) == 20
    assert api.entities(user) == []


def test_a_memory_that_is_erased_under_a_read_is_read_again(api, user, monkeypatch):
    """Neo4j gives such a node's properties as null, as this row has them once."""
    api.remember(user, "Keeps bees")
    of, torn = Memory.of, []

    def once(row, *more):
        return of(row | dict.fromkeys(torn.pop() if torn and "bees" in row["text"] else ()), *more)

    monkeypatch.setattr(Memory, "of", once)
    for read in (api.block, api.found, lambda scope, _: api.texts(scope)):
        for missing in (["layer"], ["userId"], ["occurredAt"], ["text"], ["kind"], ["confidence"]):
            torn.append(missing)
            assert "Keeps bees" in str(read(user, "Do I keep bees?")) and not torn


def test_a_candidate_that_is_erased_under_a_read_is_read_again(api, user, monkeypatch):
    api.remember(user, "Keeps bees")
    make, torn = Candidate._make, []

    def once(row):
        return Candidate(**make(row)._asdict() | ({torn.pop(): None} if torn else {}))

    monkeypatch.setattr(Candidate, "_make", once)
    for missing in ("quantized", "terms", "accesses"):
        torn.append(missing)
        assert "Keeps bees" in api.block(user, "Do I keep bees?") and not torn


def test_a_fault_of_our_own_is_not_read_again(api, user, monkeypatch):
    api.remember(user, "Keeps bees")
    ranking = Mock(side_effect=KeyError)
    monkeypatch.setattr(retriever, "Ranking", ranking)
    assert refusal(api.block, user, "Do I keep bees?").code == "INTERNAL"
    assert ranking.call_count == 1
