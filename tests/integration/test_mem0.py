"""The real `mem0ai` client against /mem0."""

import pytest
from mem0 import AsyncMemoryClient, MemoryClient
from mem0.client.types import AddMemoryOptions, DeleteAllMemoryOptions
from mem0.exceptions import AuthenticationError, MemoryNotFoundError, ValidationError

from tests.support.api import ADMIN_KEY

CHAT = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "I moved to Lisbon, and I play the oboe."},
    {"role": "assistant", "content": "Try the orchestra in Belém."},
]


def connect(served, key):
    return MemoryClient(api_key=key, host=f"{served.url}/mem0")


def texts(reply):
    return [each["memory"] for each in reply["results"]]


@pytest.fixture(scope="module")
def mem0(locked):
    return connect(locked, ADMIN_KEY)


def test_a_memorys_whole_life(mem0, uid):
    (added,) = mem0.add("I like green tea.", user_id=uid, metadata={"a": 1})["results"]
    id, mine = added["id"], {"user_id": uid}
    got = mem0.get(id)
    assert (got["memory"], got["user_id"], got["metadata"]) == (added["memory"], uid, {"a": 1})
    assert mem0.update(id, text="I like black coffee.")["memory"] == "I like black coffee."
    assert mem0.get(id)["updated_at"] > got["updated_at"] == got["created_at"]
    assert [(e["event"], e["old_memory"], e["new_memory"]) for e in mem0.history(id)] == [
        ("ADD", None, "I like green tea."),
        ("UPDATE", "I like green tea.", "I like black coffee."),
    ]
    assert texts(mem0.search("What do I drink?", filters=mine)) == ["I like black coffee."]
    mem0.delete(id)
    for call in (mem0.get, mem0.delete, mem0.history, lambda id: mem0.update(id, text="x")):
        with pytest.raises(MemoryNotFoundError):
            call(id)
    mem0.add("I like black coffee.", AddMemoryOptions(filters=mine, expiration_date="2099-01-31"))
    assert [each["expiration_date"] for each in mem0.get_all(filters=mine)["results"]] == [
        "2099-01-31"
    ]


def test_a_conversation_is_stored_once_and_reaches_blocks_too(mem0, api, user, uid):
    more = [{"role": "user", "content": "My wifi key is sk-proj-Zx81Qw7Lm2Vb9Nc4Ty6Ui0Op3As5Df."}]
    assert [len(mem0.add(each, user_id=uid)["results"]) for each in (CHAT, CHAT + more)] == [2, 1]
    assert mem0.get_all(filters={"user_id": uid})["count"] == 3
    found = mem0.search("Which instrument do I play?", filters={"user_id": uid})
    assert texts(found)[0] == CHAT[1]["content"] and "sk-proj" not in str(found)
    assert "assistant: Try the orchestra in Belém." in texts(found)
    scores = [each["score"] for each in found["results"]]
    assert scores == sorted(scores, reverse=True) and 0 <= scores[-1] < scores[0] <= 1
    for option in ({"top_k": 1}, {"threshold": scores[0]}):
        asked = mem0.search("Which instrument do I play?", filters={"user_id": uid}, **option)
        assert texts(asked) == texts(found)[:1]
    assert "oboe" in api.block(user | {"threadId": "t"}, "Which instrument do I play?")


def test_an_outdated_result_comes_with_what_changed_it(mem0, uid):
    said = "I live in Paris.", "I moved to Rome last week."
    for text in said:
        mem0.add([{"role": "user", "content": text}, CHAT[2]], user_id=uid)
    found = texts(mem0.search("Where do I live?", filters={"user_id": uid}))
    assert [each.endswith(f"(said later: {said[1]})") for each in found if "Paris" in each] == [
        True
    ]


def test_a_long_message_gives_only_its_best_sentences_to_a_search(mem0, uid):
    filler = " ".join(f"Shelf {n} holds the spare cables for room {n}." for n in range(60))
    mem0.add(text := f"{filler} The boiler is serviced by Okafor Heating.", user_id=uid)
    (found,) = mem0.search("Who services the boiler?", filters={"user_id": uid})["results"]
    assert "Okafor Heating" in found["memory"] and len(found["memory"]) <= 400
    assert mem0.get(found["id"])["memory"] == text


@pytest.fixture(scope="module")
def shelf(mem0):
    ada, bo, chef, app, run = (f"{each}-{id(mem0)}" for each in "ada bo chef app run".split())
    day = 1_772_445_600  # 2026-03-02T10:00Z
    mem0.add("Likes figs", user_id=ada, metadata={"topic": "food", "n": 1}, timestamp=day)
    mem0.add("Owns a kayak", user_id=ada, agent_id=chef, timestamp=day + 86_400)
    mem0.add("Flies on Monday", user_id=ada, app_id=app, run_id=run, metadata={"topic": "trips"})
    mem0.add("Plays chess", user_id=bo)
    mem0.add("Serve soup hot", agent_id=chef)
    mem0.add("The room is 4B", run_id=run)
    return {"ada": ada, "bo": bo, "chef": chef, "app": app, "run": run}


@pytest.mark.parametrize(
    ("filters", "words"),
    [
        (lambda ada, **_: {"user_id": ada}, "figs kayak Monday"),
        (lambda chef, **_: {"agent_id": chef}, "kayak hot"),
        (lambda app, **_: {"app_id": app}, "Monday"),
        (lambda run, **_: {"run_id": run}, "Monday 4B"),
        (lambda ada, **_: {"AND": [{"user_id": ada}, {"agent_id": "*"}]}, "kayak"),
        (lambda bo, chef, **_: {"OR": [{"user_id": bo}, {"agent_id": chef}]}, "chess kayak hot"),
        (
            lambda ada, bo, **_: {"user_id": {"in": [ada, bo]}, "keywords": {"icontains": "CHESS"}},
            "chess",
        ),
        (lambda ada, chef, **_: {"user_id": ada, "agent_id": {"ne": chef}}, "figs Monday"),
        (lambda ada, **_: {"user_id": ada, "metadata": {"topic": "food", "n": 1.0}}, "figs"),
        (
            lambda ada, **_: {"user_id": ada, "metadata": {"topic": {"in": ["trips", "x"]}}},
            "Monday",
        ),
        (lambda ada, **_: {"user_id": ada, "NOT": [{"run_id": "*"}, {"agent_id": "*"}]}, "figs"),
        (
            lambda ada, **_: {
                "user_id": ada,
                "NOT": {"OR": [{"metadata": {"n": 1}}, {"app_id": "*"}]},
            },
            "kayak",
        ),
        (lambda ada, **_: {"user_id": ada, "created_at": {"lte": "2026-03-02"}}, "figs"),
        (
            lambda ada, **_: {
                "user_id": ada,
                "updated_at": {"gt": "2026-03-02T10:00:00Z", "lt": "2026-04-01"},
            },
            "kayak",
        ),
        (lambda ada, **_: {"user_id": ada, "memory_ids": ["none"]}, ""),
    ],
)
def test_a_filter_means_the_same_to_a_list_and_a_search(mem0, shelf, filters, words):
    given = {"filters": filters(**shelf)}
    for reply in (mem0.get_all(**given), mem0.search("What is known?", **given)):
        assert sorted(each.split()[-1] for each in texts(reply)) == sorted(words.split())


def test_pages_and_users(mem0, shelf):
    pages = [
        mem0.get_all(filters={"user_id": shelf["ada"]}, page=n, page_size=2) for n in (1, 2, 3)
    ]
    assert [texts(each) for each in pages] == [
        ["Flies on Monday", "Owns a kayak"],
        ["Likes figs"],
        [],
    ]
    assert [(e["count"], bool(e["previous"]), bool(e["next"])) for e in pages[:2]] == [
        (3, False, True),
        (3, True, False),
    ]
    counts = {(e["type"], e["name"]): e["total_memories"] for e in mem0.users()["results"]}
    kinds = zip(("user", "user", "agent", "app", "run"), shelf.values(), strict=True)
    assert [counts[each] for each in kinds] == [3, 1, 2, 1, 2]


def test_deleting_takes_only_what_is_named_and_it_can_be_added_again(mem0, uid):
    mine = {"filters": {"user_id": uid}}
    for delete in (
        lambda: mem0.delete_all(user_id=uid, run_id=uid),
        lambda: mem0.delete_all(DeleteAllMemoryOptions(filters={"user_id": uid, "run_id": uid})),
        lambda: mem0.delete_users(run_id=uid),
    ):
        mem0.add("Stays", user_id=uid)
        mem0.add(CHAT, user_id=uid, run_id=uid)
        assert mem0.get_all(**mine)["count"] == 3
        delete()
        assert texts(mem0.get_all(**mine)) == ["Stays"]


def test_a_key_reaches_only_its_own(mem0, locked, shelf, user, uid):
    own = connect(locked, locked.with_key(**user).secret)
    own.add("Mine", user_id=uid)
    (theirs,) = mem0.get_all(filters={"user_id": shelf["bo"]})["results"]
    for filters in ({"user_id": "*"}, {"OR": [{"user_id": uid}, {"agent_id": shelf["chef"]}]}):
        assert (
            texts(own.get_all(filters=filters))
            == texts(own.search("x", filters=filters))
            == ["Mine"]
        )
    assert [each["name"] for each in own.users()["results"]] == [uid]
    for call in (own.get, own.history, own.delete, lambda id: own.update(id, text="x")):
        with pytest.raises(MemoryNotFoundError):
            call(theirs["id"])
    reader = connect(locked, locked.with_key("READER").secret)
    for call in (
        lambda: own.add("x", user_id=shelf["bo"]),
        lambda: own.delete_all(user_id=shelf["bo"]),
        lambda: reader.delete(theirs["id"]),
    ):
        with pytest.raises(AuthenticationError):
            call()
    own.delete_all(user_id="*")
    assert own.users()["count"] == 0 and mem0.get(theirs["id"]) == theirs
    with pytest.raises(ValueError, match="valid key"):
        connect(locked, "wrong")


def test_a_users_key_cannot_change_what_its_agent_shares(mem0, locked, user, uid):
    (shared,) = mem0.add("Open at nine", agent_id=uid)["results"]
    own = connect(locked, locked.with_key(**user, agentId=uid).secret)
    for call in (own.delete, lambda id: own.update(id, text="x")):
        with pytest.raises(AuthenticationError):
            call(shared["id"])
    own.delete_all(agent_id=uid)
    assert texts(mem0.get_all(filters={"agent_id": uid})) == ["Open at nine"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.feedback("id", "POSITIVE"), "POST /v1/feedback/ is not supported"),
        (lambda m: m.batch_delete([]), "not supported"),
        (lambda m: m.project.get(), "not supported"),
        (lambda m: m.add("x", user_id="u", excludes="cards"), "excludes is not supported"),
        (lambda m: m.get_all(filters={"user_id": "u", "categories": "x"}), "categories is not"),
        (lambda m: m.delete_all(user_id="u", before="2026"), "before is not supported"),
        (lambda m: m.delete_all(), "must name one of user_id"),
        (
            lambda m: m.search("x", filters={"OR": [{"user_id": "u"}, {"keywords": "x"}]}),
            "must name",
        ),
        (lambda m: m.add("x"), "One of user_id"),
        (lambda m: m.get_all(filters={"user_id": "u"}, page=0), "page: "),
        (lambda m: m.get_all(filters={"user_id": "u", "created_at": {"gt": "May"}}), "ISO 8601"),
    ],
)
def test_anything_else_is_refused_by_name(mem0, call, message):
    with pytest.raises(ValidationError, match=message):
        call(mem0)


@pytest.mark.anyio
async def test_the_async_client_works_with_keys_off(api, uid):
    async with AsyncMemoryClient(api_key="any", host=f"{api.url}/mem0") as mem0:
        await mem0.add("Rides a tandem", user_id=uid)
        assert texts(await mem0.search("bike", filters={"user_id": uid})) == ["Rides a tandem"]
