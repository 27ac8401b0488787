"""What a page of "your memories" needs: updates, history, lists, and the reason for a block."""

from datetime import UTC, datetime, timedelta

import pytest

from graphsvc.client import Client, InvalidInputError, NewMemory, NotFoundError, Turn
from tests.support.api import UPDATE, ApiError

EXPLAIN = """query($s: ScopeInput!, $q: String!, $id: ID!, $b: BudgetInput) {
  explain(scope: $s, query: $q, memoryId: $id, budget: $b) { outcome rank score signals } }"""
USERS = """query($after: String) { users(first: 1, after: $after) {
  totalCount pageInfo { endCursor } nodes { id memoryCount lastActiveAt } } }"""


def test_an_update_keeps_the_id_and_all_that_is_not_given(api, client, cypher, user):
    (old,) = client.remember(NewMemory("The kiln is in Ghent.", metadata={"a": 1}, pinned=True))
    new = client.update_memory(old.id, text="The loom is in Namur.")
    assert new == old.model_copy(update={"text": "The loom is in Namur.", "version": 2})
    assert "Namur" in api.block(user, "Where is the loom?")
    assert "Ghent" not in api.block(user, "Where is the kiln?")
    assert [each.name for each in client.entities().nodes] == ["Namur"]
    assert client.remember("The loom is in Namur.")[0].id == old.id

    client.update_memory(old.id, pinned=False)
    assert api.block(user, "Hello") == ""
    assert client.update_memory(old.id, metadata=None).metadata is None
    second, first = client.history(old.id)
    assert (first.text, second.text, second.metadata) == (old.text, new.text, {"a": 1})
    assert first.superseded_at < second.superseded_at
    assert api.page(user)["totalCount"] == 1

    assert client.forget(first.id) == 1
    assert client.history(old.id) == [second]
    assert client.forget(old.id) == 1
    assert not cypher("MATCH (v:Version WHERE v.text CONTAINS 'Namur') RETURN v")


def test_updating_a_turn_reads_its_facts_and_changes_again(api, client, user):
    _, turn, _ = client.record_turns("I live in Boston.", "I moved to Denver.", "Thanks.")
    client.update_memory(turn.id, text="I visited Denver.")
    facts = api.found(user, "Boston Denver", filter={"kinds": ["fact"]})
    assert sorted(facts) == ["user lives in Boston", "user visited Denver"]
    assert [each.text for each in client.thread().messages][1] == "I visited Denver."
    client.update_memory(turn.id, text="I moved to Oslo.")
    assert "(since changed): I live in Boston." in api.block(user, "Where do I live?")


def test_an_expiry_can_be_set_and_cleared(api, client, user):
    (note,) = client.remember("Back at noon")
    later = datetime.now(UTC) + timedelta(days=1)
    client.update_memory(note.id, expires_at=later)
    assert api.memory(note.id, "expiresAt") == {"expiresAt": later.isoformat()}
    client.update_memory(note.id, expires_at=None)
    assert api.memory(note.id, "expiresAt") == {"expiresAt": None}
    client.update_memory(note.id, expires_at=later - timedelta(days=2))
    assert api.found(user, "noon") == []


def test_a_bad_update_is_refused_and_changes_nothing(client):
    (turn,) = client.record_turns("I live in Boston.")
    (fact,) = (each for each in client.memories().nodes if each.kind == "fact")
    for id, changes, error in (
        (turn.id, {"text": " "}, InvalidInputError),
        (turn.id, {"metadata": [1]}, InvalidInputError),
        (turn.id, {"expires_at": datetime.now(UTC)}, InvalidInputError),
        (fact.id, {"text": "user lives in Oslo"}, InvalidInputError),
        ("mem-0", {"pinned": True}, NotFoundError),
    ):
        with pytest.raises(error):
            client.update_memory(id, **changes)
    assert client.history(turn.id) == []


def test_forgetting_a_fact_takes_it_out_of_its_turns(api, client, user):
    client.record_turns("I live in Boston.", "I live in Boston. My bike is a red Brompton.")
    client.safe_wipe(1, keep_last=0)
    (fact,) = api.page(user, filter={"kinds": ["fact"]})["nodes"][:1]
    assert fact["text"] == "user lives in Boston"
    assert client.forget(fact["id"]) == 1
    assert api.texts(user) == ["… My bike is a red Brompton."]
    assert "Boston" not in api.block(user, "Where do I live?")
    assert "Brompton" in api.block(user, "What bike do I have?")


def test_forgetting_a_fact_keeps_the_other_sentences_and_no_version(api, client, user):
    (turn,) = client.record_turns("I love figs. I love olives.")
    (olives,) = (each for each in client.memories().nodes if each.text == "user loves olives")
    assert client.forget(olives.id) == 1
    assert sorted(api.texts(user)) == ["I love figs.", "user loves figs"]
    assert client.history(turn.id) == []


def test_threads_are_listed_with_the_latest_first(client):
    for name, day, count in (("a", 2, 2), ("b", 3, 1), ("c", 1, 1)):
        turn = Turn("Hello", occurred_at=datetime(2026, 1, day, tzinfo=UTC))
        client.within(thread_id=name).record_turns(*[turn] * count)
    page = client.threads(first=2)
    found = page.nodes + client.threads(after=page.page_info.end_cursor).nodes
    assert [(e.scope["thread_id"], e.turn_count, e.last_turn_at.day) for e in found] == [
        ("b", 1, 3),
        ("a", 2, 2),
        ("c", 1, 1),
    ]
    assert len(client.within(**found[1].scope).thread().messages) == 2


def test_a_key_lists_only_the_users_and_memories_in_its_scope(api, locked, uid):
    at = "2026-01-02T00:00:00+00:00"
    for user, agent in (("a", uid), ("b", uid), ("b", "other"), ("c", "other")):
        api.remember({"userId": uid + user, "agentId": agent}, {"text": "Hi", "occurredAt": at})
    key = locked.with_key("READER", agentId=uid)
    first = key.call(USERS)
    second = key.call(USERS, after=first["pageInfo"]["endCursor"])
    assert (first["totalCount"], first["nodes"][0]["id"]) == (2, f"{uid}a")
    assert second["nodes"] == [{"id": f"{uid}b", "memoryCount": 1, "lastActiveAt": at}]


def test_a_key_cannot_update_or_explain_what_is_not_its_own(api, locked, uid):
    (theirs,) = api.remember({"userId": f"{uid}x"}, "Theirs")
    (shared,) = api.remember({"agentId": uid}, "Shared")
    key = locked.with_key(userId=uid, agentId=uid)
    for memory, code in ((theirs, "NOT_FOUND"), (shared, "FORBIDDEN")):
        with pytest.raises(ApiError) as refusal:
            key.call(UPDATE, id=memory["id"], text="x")
        assert refusal.value.code == code
    assert key.call(EXPLAIN, s={"userId": uid, "agentId": uid}, q="x", id=theirs["id"]) is None


def test_explain_gives_the_one_reason(api, user, stepped):
    soon = (stepped.now + timedelta(seconds=2)).isoformat()
    notes = {
        "SHOWN": "The boiler is serviced by Vaillant every March.",
        "OUTRANKED": "Vaillant sends a boiler engineer called Ross each year.",
        "BELOW_FLOOR": "Penguins huddle for warmth.",
        "EXPIRED": {"text": "The boiler is off.", "expiresAt": soon},
        "SUPERSEDED": "The boiler service costs 80 euros.",
        "": "The boiler service now costs 95 euros.",
    }
    ids = dict(
        zip(notes, (each["id"] for each in api.remember(user, *notes.values())), strict=True)
    )
    ids["OUT_OF_SCOPE"] = api.remember(user | {"agentId": "a"}, "The boiler leaks.")[0]["id"]
    # A turn that came a second later would outrank the note that it repeats.
    at = api.memory(ids["SHOWN"], "occurredAt")
    ids["REPEATS"] = api.record(user, at | {"text": notes["SHOWN"].lower()})[0]["id"]
    ids["NOT_A_CANDIDATE"] = api.record(user, at | {"text": "Be brief.", "role": "system"})[0]["id"]
    stepped.advance(seconds=3)

    def explain(id, question="When does Vaillant come for the boiler?", **budget):
        return api.call(EXPLAIN, s=user, q=question, id=id, b=budget or {"maxItems": 1})

    found = {outcome: explain(id) for outcome, id in ids.items() if outcome}
    assert {name: each["outcome"] for name, each in found.items()} == {each: each for each in found}
    assert sum(found["SHOWN"]["signals"].values()) == pytest.approx(found["SHOWN"]["score"])
    assert found["SHOWN"]["rank"] == 1 < found["OUTRANKED"]["rank"]
    assert explain(ids["SHOWN"], maxChars=45)["outcome"] == "NO_ROOM"
    assert explain("mem-0") is None


def test_explain_agrees_with_the_block_for_every_memory(api, user):
    said = (
        "I live in Cork.",
        "I moved to Oslo.",
        "I am allergic to sesame.",
        "Thanks!",
        "I own a cat.",
    )
    api.record(user, *said)
    for question in ("Where do I live?", "hi", "What do you know about me?"):
        shown = {each["memory"]["id"] for each in api.context(user, question)["items"]}
        for memory in api.page(user)["nodes"]:
            outcome = api.call(EXPLAIN, s=user, q=question, id=memory["id"])["outcome"]
            assert (outcome == "SHOWN") == (memory["id"] in shown)


@pytest.mark.parametrize("chosen", ["I work at Acme.", "user works at Acme", "user lives in Leeds"])
def test_a_preview_says_what_forget_then_does(client, locked, uid, chosen):
    thread = client.within(thread_id="t")
    thread.record_turns("I work at Acme.", "I live in Leeds. The rain here never stops.", "Fine.")
    thread.safe_wipe(1, keep_last=1)
    before = {each.id: each.text for each in client.each(client.memories)}
    (id,) = (id for id, text in before.items() if text.rstrip(".") == chosen.rstrip("."))
    stranger = Client(locked.url, locked.with_key(userId=f"{uid}-2").secret)
    assert stranger.forget_preview(id) == []

    expected = before | {e.memory.id: e.remaining_text for e in client.forget_preview(id)}
    client.forget(id)
    after = {each.id: each.text for each in client.each(client.memories)}
    assert after == {id: text for id, text in expected.items() if text} != before
