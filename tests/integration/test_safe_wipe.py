import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import changed, running
from tests.support.flows import Flows, refusal
from tests.support.remotes import NEVER, Gate

MEETING = [
    "Hi! How are you doing today?",
    "Doing great, thanks! Lovely weather.",
    "The Harbour project has a budget of 48,000 euros.",
    "That sounds good to me.",
    "We decided to use Postgres for the ledger.",
    "Haha, wonderful. Thanks so much!",
    "I still need to send the contract to Acme by Friday.",
]


@pytest.fixture
def thread(uid):
    return {"userId": uid, "threadId": "t"}


def numbered(count):
    return [f"Crate {n} holds {n * 7} lamps." for n in range(1, count + 1)]


def live(wipe):
    return [each["text"] for each in wipe["thread"]["messages"]]


@pytest.mark.parametrize(
    ("window", "share"), [(1, 0.55), (32_768, 0.5575), (131_072, 0.5605), (4_194_304, 0.5681)]
)
def test_the_threshold_follows_its_formula(api, window, share):
    assert round(api.call(f"{{ wipeThreshold(contextWindow: {window}) }}"), 4) == share


def test_a_wipe_acts_only_past_the_threshold(api, flows, thread):
    api.record(thread, *numbered(8))
    under, over = (flows.wipe(thread, 1000, used=used) for used in (550, 551))
    assert (under["wiped"], under["marker"], len(live(under))) == (False, None, 8)
    assert (over["wiped"], over["marker"], len(live(over))) == (True, "[CONTEXT REFRESHED]", 6)
    assert not flows.wipe(thread, force=True)["wiped"]
    assert flows.wipe(thread, 10, keep=1)["wiped"]
    assert refusal(flows.wipe, thread, keep=-1).field == "keepLast"


def test_an_extract_puts_decisions_tasks_and_numbers_first(api, flows, thread):
    api.record(thread, *MEETING)
    wipe = flows.wipe(thread, keep=0, force=True)
    summary = wipe["summary"]
    assert (wipe["summarizedBy"], summary["layer"], live(wipe)) == ("EXTRACTIVE", "SCENE", [])
    first, second, third = summary["text"].splitlines()
    assert ("Postgres" in first, "contract to Acme" in second, "48,000" in third) == (True,) * 3
    assert "Acme" in [entity["name"] for entity in summary["entities"]]

    api.record(thread, *numbered(120))
    later = flows.wipe(thread, keep=0, force=True)["summary"]["text"]
    assert "Postgres" in later
    assert len(later.split()) <= 200
    assert api.found(thread, "Postgres", filter={"kinds": ["summary"]}) == [later]
    assert api.found(thread, "How many lamps does crate 93 hold?")[0] == "Crate 93 holds 651 lamps."


def test_each_turn_is_kept_or_given_to_the_summariser(other, chat, thread):
    chat.model("The user works at Siemens. " + "Lamps were counted. " * 100, name="summariser")
    turns = numbered(10)
    other.record(thread, *turns)
    wipe = Flows(other).wipe(thread, keep=4, force=True)
    given = json.loads(chat.requests["summariser"][0]["messages"][-1]["content"])["messages"]
    assert ([each["text"] for each in given], live(wipe)) == (turns[:6], turns[6:])
    summary = wipe["summary"]
    assert sorted(each["text"] for each in summary["sources"]) == turns[:6]
    assert (wipe["summarizedBy"], wipe["usage"]["totalTokens"]) == ("MODEL", 130)
    assert 190 < len(summary["text"].split()) <= 200
    relations = [each for entity in summary["entities"] for each in entity["relations"]]
    assert {"predicate": "works at", "object": {"name": "Siemens"}} in relations


@pytest.mark.parametrize(("keep", "kept"), [(1, 1), (2, 4), (3, 4), (4, 4)])
def test_a_call_stays_with_its_results(api, flows, thread, keep, kept):
    api.record(
        thread,
        "Check both ports.",
        {"text": "Calling two tools.", "role": "assistant", "toolCallIds": ["a", "b"]},
        {"text": "Open. " * 500, "role": "tool", "toolCallIds": ["a"]},
        {"text": "Shut.", "role": "tool", "toolCallIds": ["b"]},
        {"text": "One is open.", "role": "assistant"},
    )
    assert len(live(flows.wipe(thread, keep=keep))) == kept


def test_a_call_waits_for_its_result(api, flows, thread):
    api.record(thread, "Check it.", {"text": "Calling.", "role": "assistant", "toolCallIds": ["a"]})
    assert live(flows.wipe(thread, keep=0, force=True)) == ["Calling."]


def test_a_turn_that_comes_meanwhile_is_kept(api, other, chat, thread):
    chat.model(gate := Gate("Lamps were counted."), name="summariser")
    turns = numbered(21)
    api.record(thread, *turns[:20])
    with ThreadPoolExecutor() as pool:
        wiping = pool.submit(Flows(other).wipe, thread, keep=2, force=True)
        gate.reached.wait(60)
        api.record(thread, turns[20])
        gate.open.set()
    assert live(wiping.result()) == turns[18:]


def test_a_turn_that_is_forgotten_meanwhile_is_in_no_summary(api, other, chat, thread):
    chat.model(gate := Gate("The code is 4711."), "Lamps were counted.", name="summariser")
    secret, *_ = api.record(thread, "The code is 4711.", *numbered(2))
    with ThreadPoolExecutor() as pool:
        wiping = pool.submit(Flows(other).wipe, thread, keep=0, force=True)
        gate.reached.wait(60)
        api.forget(ids=[secret["id"]])
        gate.open.set()
    assert "4711" not in wiping.result()["summary"]["text"]


@pytest.mark.parametrize(
    "reply",
    [(400, b"No"), " ", lambda request: request["messages"][-1]["content"]],
    ids=["error", "empty", "echo"],
)
def test_a_failed_summariser_has_a_marked_stand_in(other, chat, thread, reply):
    chat.model(reply, name="summariser")
    other.record(thread, *MEETING)
    wipe = Flows(other).wipe(thread, keep=0, force=True)
    assert (wipe["summarizedBy"], "Postgres" in wipe["summary"]["text"]) == ("EXTRACTIVE", True)


def test_a_summariser_that_times_out_has_the_same_stand_in(external, chat, thread):
    hasty = changed(external, llm_model=chat.model(NEVER), llm_timeout_seconds=0.2, max_runs=0)
    with running(hasty) as replica:
        replica.record(thread, *MEETING)
        wipe = Flows(replica).wipe(thread, keep=0, force=True)
    assert (wipe["summarizedBy"], "Postgres" in wipe["summary"]["text"]) == ("EXTRACTIVE", True)


def test_wipes_at_once_make_one_summary(api, flows, thread):
    api.record(thread, *numbered(9))
    with ThreadPoolExecutor() as pool:
        wipes = list(pool.map(lambda _: flows.wipe(thread, force=True), range(4)))
    assert sum(wipe["wiped"] for wipe in wipes) == len(api.texts(thread, kinds=["summary"])) == 1


def test_a_summary_does_not_bring_back_what_has_changed(other, chat, thread):
    chat.model("The user lives in Boston.", name="summariser")
    other.record(thread, "I live in Boston.")
    Flows(other).wipe(thread, keep=0, force=True)
    question, summaries = "Summarise our chats about where I live.", {"kinds": ["summary"]}
    assert "Boston" in other.block(thread, question, filter=summaries)
    other.record(thread, "I moved to Denver.")
    assert "The user lives in Boston" not in other.block(thread, question)
    (user,) = other.entities({"userId": thread["userId"]}, "user", "relations { object { name } }")
    assert user["relations"] == [{"object": {"name": "Denver"}}]


def test_a_summary_goes_with_any_of_its_sources(api, flows, cypher, thread):
    turns = api.record(thread, *MEETING)
    flows.wipe(thread, keep=2, force=True)
    flows.wipe(thread, keep=0, force=True)
    assert api.forget(ids=[turns[4]["id"]]) == 1
    left = cypher("MATCH (m:Memory {userId: $id}) RETURN m.text AS text", id=thread["userId"])
    assert "Postgres" not in str(left)
    assert len(api.texts(thread, kinds=["turn"])) == 6
