from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from graphsvc.client import Client, Turn
from tests.support.api import ApiError, running

PAST, FUTURE = "2001-01-01T00:00:00Z", "2999-01-01T00:00:00Z"


@pytest.mark.parametrize("label", ["co-founder of", "gehört zu", "made of...", "a`b}) DELETE m //"])
def test_kinds_and_metadata_keys_are_plain_text(api, user, label):
    (stored,) = api.remember(user, {"text": "A note", "kind": label, "metadata": {label: label}})
    read = api.memory(stored["id"])
    assert (read["kind"], read["metadata"]) == (label, {label: label})
    assert api.texts(user, kinds=[label], metadata={label: label}) == ["A note"]


@pytest.mark.parametrize(
    "metadata",
    [
        {"trip": {"stops": [{"city": "Oslo"}]}, "mix": [1, "a", None]},
        {"big": 2**70, "negative": -(2**70), "small": 1e-300},
        {"nul": "a\0b", "": {}, "emoji": "🐝"},
        {},
    ],
    ids=["nested", "numbers", "odd", "empty"],
)
def test_metadata_reads_back_equal(api, user, metadata):
    (note,) = api.remember(user, {"text": "A note", "metadata": metadata})
    (turn,) = api.record(user, {"text": "A turn", "metadata": metadata})
    assert api.memory(note["id"])["metadata"] == api.memory(turn["id"])["metadata"] == metadata
    assert len(api.texts(user, metadata=metadata)) == 2


def test_a_long_memory_is_stored_and_found_by_its_last_words(api, user):
    text = ("The committee met again and adjourned. " * 800)[
        :29_970
    ] + " The mascot is a quillwort."
    (stored,) = api.remember(user, text)
    api.remember(user, "Owns a bicycle")
    assert api.memory(stored["id"])["text"] == text
    assert api.found(user, "quillwort")[0] == text
    assert "The mascot is a quillwort." in api.block(user, "quillwort")


@pytest.mark.parametrize(
    "id", ["x" * 9000, "語" * 3000, "語" * 342], ids=["ascii", "cjk", "just-over"]
)
def test_a_long_id_is_refused_with_the_limit_in_bytes(api, id):
    with pytest.raises(ApiError, match="the limit is 1024") as refusal:
        api.remember({"userId": id}, "A note")
    assert (refusal.value.code, refusal.value.field) == ("INVALID_INPUT", "scope.userId")


def test_concurrent_adds_make_one_memory_across_two_services(api, external, user, uid):
    with running(external) as second, ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda c: c.remember(user, "prefers aisle seats"), [api, second] * 4)
        ids = {memory["id"] for (memory,) in results}
    assert len(ids) == 1
    assert api.texts(user) == ["prefers aisle seats"]
    assert api.remember({"userId": f"{uid}-other"}, "prefers aisle seats")[0]["id"] not in ids


def test_two_turns_share_one_entity(api, user):
    (first,) = api.record(user, "We had lunch at Harbor Cafe.")
    (second,) = api.record(user, "Harbor Cafe has the best scones.")
    (entity,) = api.entities(user, "harbor cafe", "id memories { totalCount nodes { id } }")
    assert entity["memories"] == {
        "totalCount": 2,
        "nodes": [{"id": second["id"]}, {"id": first["id"]}],
    }
    for turn in (first, second):
        assert api.memory(turn["id"], "entities { id }")["entities"] == [{"id": entity["id"]}]


def test_the_same_text_again_lays_new_metadata_and_expiry_over_the_old(api, user):
    (first,) = api.remember(user, {"text": "Likes figs", "metadata": {"a": 1, "b": 1}})
    again = {"text": " likes  FIGS.", "metadata": {"b": 2}, "expiresAt": FUTURE}
    assert api.remember(user, again)[0]["id"] == first["id"]
    read = api.memory(first["id"], "text metadata expiresAt")
    assert read == {
        "text": "Likes figs",
        "metadata": {"a": 1, "b": 2},
        "expiresAt": "2999-01-01T00:00:00+00:00",
    }
    assert (api.texts(user, metadata={"b": 2}), api.texts(user, metadata={"b": 1})) == (
        ["Likes figs"],
        [],
    )


def test_only_the_same_text_of_the_same_kind_merges(api, user):
    texts = ["Knows C#", "Knows C++", "Balance is -5", "Balance is 5", "Knows C#"]
    stored = api.remember(user, *texts, {"text": "Knows C#", "kind": "skill"})
    assert [memory["text"] for memory in stored] == [*texts, "Knows C#"]
    assert stored[0]["id"] == stored[4]["id"]
    assert len({memory["id"] for memory in stored}) == 5


def test_turns_merge_only_by_external_id_within_a_thread(api, user):
    thread, once = user | {"threadId": "a"}, {"text": "Once", "externalId": "1"}
    first = api.record(thread, "ok", "ok", once, once)
    again = api.record(thread, once, {"text": "New", "externalId": "2"})
    assert first[2]["id"] == first[3]["id"] == again[0]["id"] == api.record(thread, once)[0]["id"]
    assert [each["text"] for each in api.thread(thread)["messages"]] == ["ok", "ok", "Once", "New"]
    assert api.record(user | {"threadId": "b"}, once)[0]["id"] != first[2]["id"]


def test_concurrent_calls_on_a_thread_make_one_unbroken_chain(api, cypher, user, uid):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: api.record(user, f"ask {n}", f"answer {n}"), range(6)))
    texts = [each["text"] for each in api.thread(user)["messages"]]
    assert [text.replace("ask", "answer") for text in texts[::2]] == texts[1::2]
    (chain,) = cypher(
        """MATCH p = (:Memory {userId: $id, position: 0})-[:NEXT*11]->()
           RETURN [m IN nodes(p) | m.text] AS texts""",
        id=uid,
    )
    assert chain["texts"] == texts


def test_a_runs_default_thread_is_the_run(api, user):
    api.record(user | {"runId": "r"}, "Step one is done")
    thread = api.thread(user | {"runId": "r"})
    assert thread == {"tokens": 8, "messages": [{"text": "Step one is done", "layer": "WORKING"}]}
    assert api.thread(user | {"runId": "other"}) is None


def test_an_expired_memory_is_never_returned_and_can_be_stored_afresh(api, user):
    (old,) = api.remember(user, {"text": "Priya lives in Pune", "expiresAt": PAST})
    assert api.memory(old["id"]) is None
    assert api.texts(user) == api.entities(user) == []
    for options in ({}, {"reach": "WITHIN"}, {"filter": {"asOf": FUTURE}}):
        assert api.found(user, "Where does Priya live?", **options) == []
    (new,) = api.remember(user, "Priya lives in Pune")
    assert [hit["memory"]["id"] for hit in api.search(user, "Priya")] == [new["id"]]
    (entity,) = api.entities(user, "Pune", "relations { source { id } } memories { totalCount }")
    assert entity == {"relations": [{"source": {"id": new["id"]}}], "memories": {"totalCount": 1}}


@pytest.mark.parametrize(
    ("given", "read"),
    [
        ("2024-03-01T10:00:00", "2024-03-01T10:00:00+00:00"),
        ("2024-03-01", "2024-03-01T00:00:00+00:00"),
        ("2024-03-01T01:00:00.000123+05:30", "2024-02-29T19:30:00.000123+00:00"),
        ("1970-01-01T00:00:00Z", "1970-01-01T00:00:00+00:00"),
        ("1815-06-18T11:00:00.5Z", "1815-06-18T11:00:00+00:00"),
    ],
)
def test_times_read_back_in_utc(api, user, given, read):
    (stored,) = api.remember(user, {"text": "An event", "occurredAt": given})
    assert stored["occurredAt"] == api.memory(stored["id"])["occurredAt"] == read


def test_pages_go_by_key_so_writes_between_them_shift_nothing(api, user):
    api.remember(user, *({"text": f"note {n}", "occurredAt": PAST} for n in range(7)))
    seen, after = [], None
    for expected_more in (True, True, False):
        page = api.page(user, first=3, after=after)
        seen += [node["text"] for node in page["nodes"]]
        assert page["pageInfo"]["hasNextPage"] == expected_more
        after = page["pageInfo"]["endCursor"]
        api.remember(user, f"newer than {len(seen)}")
    assert seen == [f"note {n}" for n in reversed(range(7))]
    assert page["totalCount"] == 9


def test_entities_page_by_name(api, user):
    api.remember(user, "Flew from Oslo to Lisbon, and then to Berlin")
    query = """query($s: ScopeInput!, $after: String, $part: String) {
      entities(scope: $s, first: 2, after: $after, nameContains: $part) {
        totalCount nodes { name } pageInfo { endCursor } } }"""
    first = api.call(query, s=user)
    second = api.call(query, s=user, after=first["pageInfo"]["endCursor"])
    assert [each["name"] for each in first["nodes"] + second["nodes"]] == [
        "Berlin",
        "Lisbon",
        "Oslo",
    ]
    assert first["totalCount"] == 3
    assert api.call(query, s=user, part="SLO")["nodes"] == [{"name": "Oslo"}]


def test_nested_lists_cost_one_query_a_level(api, user, monkeypatch):
    api.remember(
        user, *(f"Visited {city} in spring" for city in ("Oslo", "Lisbon", "Berlin", "Rome"))
    )
    database, asked = api.service.database, []
    read = database.read
    monkeypatch.setattr(
        database, "read", lambda name, /, **kw: asked.append(name) or read(name, **kw)
    )
    page = api.page(user, "entities { memories { nodes { text } } }")
    assert len(page["nodes"]) == 4
    assert sorted(name for name in asked if name.startswith("read.")) == [
        "read.entity_memory_pages", "read.ids_within", "read.memory_count", "read.memory_page",
        "read.mentioned",
    ]  # fmt: skip


@pytest.mark.parametrize("other", [{"text": "No."}, {"role": "assistant"}, {"speaker": "Bo"}])
def test_two_different_turns_with_one_id_are_refused(api, user, other):
    turn = {"text": "Yes.", "externalId": "1"}
    with pytest.raises(ApiError, match=r"also that of turns\[0\]") as refusal:
        api.record(user, turn, "Between them.", turn | other)
    assert (refusal.value.code, refusal.value.field) == ("INVALID_INPUT", "turns[2].externalId")
    assert api.texts(user) == []
    first, second = api.record(user, turn, turn)
    assert first["id"] == second["id"]


@pytest.mark.parametrize(
    "zero", ["0001-01-01T00:00:00Z", "0001-01-01T00:00:00.0000000+01:00", "0001-01-01"]
)
def test_the_zero_time_of_go_and_dotnet_means_none(api, user, zero):
    before = datetime.now(UTC)
    (note,) = api.remember(user, {"text": "A kiln.", "occurredAt": zero, "expiresAt": zero})
    assert datetime.fromisoformat(note["occurredAt"]) >= before
    assert api.found(user, "kiln", filter={"since": zero, "until": zero, "asOf": zero}) == [
        "A kiln."
    ]


def test_a_general_statement_is_a_fact_of_its_turn_under_the_user_alone(api, locked, client, uid):
    general, own = "In all my projects, never add emoji to commit messages.", "This one uses Go."
    shop, blog = (client.within(agent_id=each, thread_id="t") for each in ("shop", "blog"))
    with Client(locked.url, locked.with_key(userId=uid, agentId="shop").secret) as narrow:
        narrow.within(user_id=uid, agent_id="shop").record_turns(general, generalize=True)
    shop.record_turns(Turn(general, "assistant"), Turn(general, stands=False), generalize=True)
    assert blog.profile() == []

    (turn,) = shop.record_turns(f"{general} {own}", generalize=True)
    (copy,) = blog.profile_block().items
    assert (copy.text, copy.memory.scope["agent_id"]) == (general, None)
    assert own not in blog.context("Which language does this use, and how do I commit?").text
    client.forget(copy.memory.id)
    assert (client.memory(turn.id).text, blog.profile()) == (f"… {own}", [])
