"""Who and what the graph has, under which names, and forgetting one of them."""

import pytest

from tests.support.api import ApiError

FORGET = (
    "mutation($id: ID!, $dry: Boolean! = false) { forgetEntity(id: $id, dryRun: $dry) { text } }"
)


def names(api, scope):
    found = api.entities(scope, fields="name aliases")
    return {each["name"]: each["aliases"] for each in found if each["name"] != "user"}


def reply(text):
    return {"text": text, "role": "assistant"}


def test_a_lower_case_chat_has_its_people_and_places(api, user):
    api.record(
        user,
        "i live in leeds with my girlfriend noor and our cat pickle",
        "i work at harlow logistics, my boss is gareth",
        "noor and i went to lisbon, ate a pickle there",
    )
    assert names(api, user) == {
        "Leeds": [],
        "Noor": ["my girlfriend"],
        "Pickle": ["my cat"],
        "Harlow Logistics": [],
        "Gareth": ["my boss"],
        "Lisbon": [],
    }
    (cat,) = api.entities(user, "pickle", "memories { nodes { text } }")
    assert not any("lisbon" in each["text"] for each in cat["memories"]["nodes"])


def test_headings_labels_code_and_a_replys_examples_are_no_entities(api, user):
    layout = "# Weekly Report\n\n**Additional Sections**: see below.\n\nSELECT Name FROM Users\n"
    api.record(
        user, layout + "\nI had lunch with Priya.", reply(layout + "Ask Priya, or Ada Lovelace.")
    )
    (priya,) = api.entities(user, fields="name memories { totalCount }")
    assert priya == {"name": "Priya", "memories": {"totalCount": 2}}


@pytest.mark.parametrize("apart", [False, True], ids=["in one call", "in several"])
def test_one_person_is_one_node_under_all_their_names(api, user, apart):
    said = (
        "My sister is visiting.",
        "Elizabeth Moore got a promotion.",
        "My sister Elizabeth loves kayaking.",
        "Liz broke her wrist.",
    )
    for turns in [[each] for each in said] if apart else [said]:
        api.record(user, *turns)
    ids = {api.entities(user, name)[0]["id"] for name in ("liz", "my sister", "Elizabeth Moore")}
    (liz,) = api.entities(user, "Liz", "name memories { nodes { text } }")
    assert (len(ids), liz["name"]) == (1, "Elizabeth Moore")
    assert {each["text"] for each in liz["memories"]["nodes"]} >= set(said)
    assert "wrist" in api.block(user, "What did Elizabeth break?")


@pytest.mark.parametrize(
    "said",
    [
        ("I had lunch with Sam Patel.", "I played squash with Sam Jones."),
        ("My brother Sam is a pilot.", "My colleague Sam is on leave."),
    ],
)
def test_two_people_with_one_first_name_stay_two(api, user, said):
    api.record(user, *said, "I owe Sam a call.")
    first, _ = api.entities(user, fields="id name aliases")[:2]
    assert sum(each["name"].startswith("Sam") for each in api.entities(user)) == 2
    erased = {each["text"] for each in api.call(FORGET, id=first["id"])}
    assert len(erased & set(said)) == 1
    assert "I owe Sam a call." in api.texts(user)


def test_an_alias_is_forgotten_with_the_last_memory_that_gave_it(api, user):
    _, full = api.record(
        user, "I met Tobias at the market.", "My neighbour Tobias Lindqvist keeps bees."
    )
    api.forget(ids=[full["id"]])
    assert names(api, user) == {"Tobias": []}


def test_forgetting_an_entity_takes_all_that_is_about_it(api, client, cypher, user):
    api.record(user | {"threadId": "a"}, "tom cooked last night", "I like figs.")
    api.record(user | {"threadId": "b"}, "i live with my boyfriend tom", reply("Say hi to Tom!"))
    api.record(user | {"threadId": "c"}, "tom and i broke up", reply("Oh no."), "he owes me 600")
    (note,) = api.remember(user, "Ask Tom about the van.")
    client.update_memory(note["id"], text="Ask about the van.")
    (ex,) = client.entities("my ex").nodes
    before = api.texts(user)

    listed = client.forget_entity(ex.id, dry_run=True)
    assert api.texts(user) == before
    assert client.forget_entity(ex.id) == listed
    left = {"I like figs.", "user likes figs", "Oh no.", "Ask about the van."}
    assert set(api.texts(user)) == left
    assert {each.text for each in listed} == set(before) - left
    assert client.history(note["id"]) == []
    assert not cypher("MATCH (e:Entity {id: $id}) RETURN e", id=ex.id)
    with pytest.raises(ApiError, match="names no entity"):
        api.call(FORGET, id=ex.id)


def test_a_key_forgets_only_its_own_entities(api, locked, uid):
    api.remember({"agentId": uid}, "The courier is Mehmet.")
    api.remember({"userId": f"{uid}x"}, "My dentist is Aurelio.")
    key = locked.with_key(userId=uid, agentId=uid)
    for scope, name, code in (
        ({"agentId": uid}, "Mehmet", "FORBIDDEN"),
        ({"userId": f"{uid}x"}, "Aurelio", "NOT_FOUND"),
    ):
        with pytest.raises(ApiError) as refusal:
            key.call(FORGET, id=api.entities(scope, name)[0]["id"])
        assert (refusal.value.code, len(api.texts(scope))) == (code, 1)


def test_a_key_for_one_thread_sees_only_that_threads_names_for_someone(api, locked, user):
    api.record(user | {"threadId": "a"}, "Tobias works at Acme.")
    api.record(user | {"threadId": "b"}, "My ex Tobias Lindqvist keeps bees.")
    key, scope = locked.with_key(**user, threadId="a"), user | {"threadId": "a"}
    assert names(key, scope) == {"Acme": [], "Tobias": []}
    assert key.entities(scope, "my ex") == []
    (acme,) = key.entities(scope, "Acme", "relations { subject { name aliases } }")
    assert acme["relations"] == [{"subject": {"name": "Tobias", "aliases": []}}]


def test_a_role_passes_from_one_person_to_the_next(api, user):
    for each in ("My manager is away.", "My manager Derek is back.", "My new manager is Fiona."):
        api.record(user, each)
    assert names(api, user) == {"Derek": [], "Fiona": ["my manager"]}
    api.record(user, "My new manager starts soon.")
    assert names(api, user) == {"Derek": [], "Fiona": [], "user's manager": ["my manager"]}
