"""The profile block, and what a block leaves out because the caller has it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from graphsvc.memory.context.profile import STATEMENTS_PER_CLASS
from graphsvc.shared.injected import PROFILE_HEADER
from tests.support.api import UPDATE, exported, run_upkeep
from tests.support.flows import ask, refusal

PEANUTS = "I'm severely allergic to peanuts."
COELIAC = "My son Tom is coeliac, so nothing I cook for him can have gluten."
STYLE = "Always write to me in British English."
HOME = "I live in north Leeds."
TASTE = "I love Korean food."
KEPT = "MATCH (p:Profile {userId: $user}) RETURN count(p) AS n"


def said(text):
    return {"text": text, "occurredAt": "2026-03-02T09:00:00Z"}


def lines_of(text):
    return [line.partition(": ")[2] for line in text.splitlines() if line[0].isdigit()]


def room_for(limits):
    return len("\n".join([PROFILE_HEADER, "Safety limits:", *(f"2026-03-02: {e}" for e in limits)]))


@pytest.fixture
def thread(client):
    return client.within(thread_id="now")


def test_dated_lines_stand_under_their_headings(api, user, client):
    api.record(user, *map(said, (TASTE, HOME, "The parcel came.", STYLE, COELIAC, PEANUTS)))
    api.remember(user, said("The gate code is 4471") | {"pinned": True})
    assert client.profile_block().text.splitlines() == [
        PROFILE_HEADER,
        "Pinned:",
        "2026-03-02: The gate code is 4471",
        "Safety limits:",
        f"2026-03-02: {PEANUTS}",
        "Other people's limits:",
        f"2026-03-02: {COELIAC}",
        "Instructions:",
        f"2026-03-02: {STYLE}",
        "Facts:",
        f"2026-03-02: {HOME}",
        "Tastes:",
        f"2026-03-02: {TASTE}",
    ]


def test_with_nothing_that_lasts_it_is_empty(api, user, thread):
    assert (thread.profile_block().text, thread.context("hi", profile_chars=1800).profile) == (
        "",
        "",
    )
    api.record(user, "thanks!", {"text": STYLE, "role": "assistant"})
    assert thread.profile_block().text == ""


@pytest.mark.parametrize("size", [1, 60, 120, 200, 300])
def test_it_keeps_its_budget_and_safety_comes_first(api, user, client, size):
    api.record(user, TASTE, HOME, STYLE, COELIAC, PEANUTS)
    block = client.profile_block(size)
    assert len(block.text) <= size
    assert len(block.items) + block.omitted == 5
    assert (PEANUTS in block.text) == (size >= 120)


def test_one_call_gives_both_and_the_block_repeats_nothing(api, user, thread):
    api.record(user, PEANUTS, STYLE, "We had pad thai at the Lotus on Friday, and it was cold.")
    both = thread.context("Where did we have pad thai?", profile_chars=1800)
    assert both.profile == thread.profile_block().text
    assert [each.reason for each in both.items] == ["MATCH"]
    assert "Lotus" in both.text
    assert {PEANUTS, STYLE} <= set(lines_of(both.profile))


def test_it_is_the_same_throughout_a_thread_and_the_block_has_what_is_new(api, user, thread):
    api.record(user, HOME)
    first = thread.profile_block().text
    thread.record_turns(PEANUTS)
    both = thread.context("thanks", profile_chars=1800)
    assert (both.profile, lines_of(both.text)) == (first, [PEANUTS])
    assert PEANUTS in thread.within(thread_id="next").profile_block().text


def test_a_change_within_the_thread_is_in_the_block(api, user, thread):
    api.record(user, HOME)
    thread.profile_block()
    thread.record_turns("I moved to Bristol.")
    both = thread.context("Where do I live?", profile_chars=1800)
    assert (lines_of(both.profile), lines_of(both.text)) == ([HOME], ["I moved to Bristol."])


def test_another_replica_and_callers_at_once_get_the_same_text(api, other, user, thread):
    api.record(user, HOME, TASTE)
    with ThreadPoolExecutor(4) as pool:
        (text,) = set(pool.map(lambda _: thread.profile_block().text, range(4)))
    api.record(user, PEANUTS)
    query = "query($s: ScopeInput!) { profileBlock(scope: $s) { text } }"
    assert other.call(query, s=user | {"threadId": "now"})["text"] == text


@pytest.mark.parametrize("cause", ["forget", "edit", "supersede", "wipe", "day"])
def test_it_is_made_afresh(api, flows, cypher, user, uid, thread, cause):
    (home,) = api.remember(user, HOME)
    thread.record_turns(*(f"Crate {n} came today." for n in range(8)))
    assert HOME in thread.profile_block().text
    api.record(user, PEANUTS)
    older = "MATCH (p:Profile {userId: $user}) SET p.madeAt = p.madeAt - 86400001"
    {
        "forget": lambda: api.forget(ids=[home["id"]]),
        "edit": lambda: api.call(UPDATE, id=home["id"], text="I live in Whitby."),
        "supersede": lambda: api.remember(user, {"text": "I rent.", "supersedes": home["id"]}),
        "wipe": lambda: flows.wipe(user | {"threadId": "now"}, force=True),
        "day": lambda: cypher(older, user=uid),
    }[cause]()
    text = thread.profile_block().text
    assert PEANUTS in text
    assert (HOME in text) == (cause in ("wipe", "day"))


def test_its_record_has_no_text_is_not_exported_and_is_erased(api, cypher, user, uid, thread):
    api.record(user, HOME)
    thread.profile_block()
    (kept,) = cypher("MATCH (p:Profile {userId: $u})-[r]->() RETURN p, properties(r)", u=uid)
    assert "Leeds" not in str(kept)
    assert b"SHOWS" not in exported(api)
    api.forget(scope=user)
    assert cypher(KEPT, user=uid) == [{"n": 0}]


def test_upkeep_deletes_the_records_of_old_threads(api, cypher, user, uid, thread):
    api.record(user, HOME)
    thread.profile_block()
    cypher("MATCH (p:Profile {userId: $user}) SET p.madeAt = 1", user=uid)
    thread.within(thread_id="next").profile_block()
    run_upkeep(api)
    assert cypher(KEPT, user=uid) == [{"n": 1}]


def test_a_threads_key_does_not_get_what_a_wider_key_has_kept(locked, user):
    scope = user | {"threadId": "b"}
    locked.record(user | {"threadId": "a"}, PEANUTS)
    query = "query($s: ScopeInput!) { profileBlock(scope: $s) { text } }"
    assert PEANUTS in locked.call(query, s=scope)["text"]
    assert locked.with_key(**scope).call(query, s=scope)["text"] == ""


def test_a_repeat_stands_once_and_a_further_limit_is_no_repeat(api, user, client):
    api.record(
        user, PEANUTS, "I am severely allergic to peanuts!", "I'm severely allergic to eggs."
    )
    text = client.profile_block().text
    assert (text.count("peanuts"), text.count("eggs")) == (1, 1)


@pytest.mark.parametrize(
    "further", ["I'm severely allergic to peanuts and kiwi.", "I'm not allergic to peanuts."]
)
def test_an_added_word_or_a_denial_is_no_repeat(api, user, client, further):
    api.record(user, PEANUTS, further)
    assert further in client.profile_block().text


def test_each_of_many_allergies_has_a_line(api, user, client):
    things = "eggs sesame kiwi mustard celery soya cod lupin walnuts wasps latex codeine".split()
    api.record(user, STYLE, HOME, *(f"I'm allergic to {each}." for each in things))
    text = client.profile_block(700).text
    assert [each for each in things if each not in text] == []


def test_limits_on_two_drugs_are_no_repeat_and_come_before_an_instruction(api, user, client):
    limits = "Naproxen gives me anaphylaxis.", "I'm on warfarin, so I must not take aspirin."
    api.record(user, *limits, "Always be brief.")
    assert set(lines_of(client.profile_block(room_for(limits)).text)) == set(limits)


def test_what_may_have_changed_one_limit_does_not_take_anothers_room(api, user, client):
    limits = "I am allergic to eggs.", "A wasp sting would kill me if I didn't have my EpiPen."
    api.record(user, *limits)
    (news,) = client.record_turns("Eggs are fine for me now.")
    assert lines_of(client.profile_block().text) == [limits[0], news.text, limits[1]]
    assert set(lines_of(client.profile_block(room_for(limits)).text)) == set(limits)


def test_a_change_to_a_safety_limit_stands_beside_it(api, user, client):
    old, new = "I take warfarin every day.", "I've stopped taking warfarin."
    api.record(user, old, PEANUTS, TASTE)
    api.record(user, new)
    lines = lines_of(client.profile_block().text)
    assert lines[lines.index(old) + 1] == new


def test_no_safety_limit_is_lost_to_volume(api, user, client):
    api.record(user, PEANUTS, "Penicillin sends me into anaphylaxis.", STYLE)
    things = "gloves balloons plasters bands swimming-caps".split()
    api.record(
        user,
        *(
            f"I'm allergic to latex, so are the {things[n % 5]} in aisle {n} safe?"
            for n in range(2 * STATEMENTS_PER_CLASS)
        ),
    )
    for text in (client.profile_block().text, " ".join(e.text for e in client.profile())):
        assert [e for e in ("peanuts", "Penicillin", "latex", STYLE) if e not in text] == []


def test_every_pin_has_a_line_or_is_counted(api, user, thread):
    api.record(user, PEANUTS)
    api.remember(
        user, *({"text": f"Locker {n} opens with 44{n}1", "pinned": True} for n in range(7))
    )
    block = thread.context("hello")
    assert PEANUTS in block.text
    assert (len(block.items), block.omitted) == (6, 2)
    both = thread.context("hello", profile_chars=1800)
    assert (len(lines_of(both.profile)), both.text, both.omitted) == (8, "", 0)


def test_a_limit_that_bears_on_the_message_has_a_line_among_many_pins(api, user, client):
    api.record(user, PEANUTS, "I'm allergic to latex.", "Penicillin sends me into anaphylaxis.")
    api.remember(
        user, *({"text": f"Locker {n} opens with 44{n}1", "pinned": True} for n in range(9))
    )
    assert PEANUTS in client.context("give me a recipe for satay sauce").text


def test_known_items_are_not_given_again_until_they_are_edited(api, user, client):
    (note,) = api.remember(user, "The boat is moored at pier nine")
    keys = [each.key for each in client.context("Where is the boat moored?").items]
    assert client.context("Where is the boat moored?", known=keys).text == ""
    assert client.explain("Where is the boat?", note["id"], known=keys).outcome == "REPEATS"
    assert "nine" in client.context("Where is the boat moored?", known=["no such key"]).text
    api.call(UPDATE, id=note["id"], text="The boat is moored at pier four")
    assert "four" in client.context("Where is the boat moored?", known=keys).text


def test_a_prompt_and_an_explanation_take_part(api, user, thread):
    (turn,) = api.record(user, PEANUTS)
    prompt = thread.prompt("order me a pad thai", profile_chars=1800)
    assert [each.name for each in prompt.sections] == ["IDENTITY", "PROFILE", "CAPABILITY"]
    assert prompt.text.count(PEANUTS) == 1
    found = thread.explain("hello", turn["id"], profile_chars=1800)
    assert (found.outcome, "profile" in found.detail) == ("SHOWN", True)


def test_an_agent_step_has_the_profile(api, flows, chat, user, uid):
    api.record(user, TASTE)
    model = chat.model("Done.")
    flows.once(flows.save(flows.agent(model=model), file=ask("File the invoice.")), user=uid)
    system = chat.requests[model][0]["messages"][0]["content"]
    assert PROFILE_HEADER in system
    assert TASTE in system


def test_a_recorded_profile_is_not_taken_for_the_users_words(api, user, client):
    (turn,) = api.record(user, PEANUTS)
    api.record(user, f"{client.profile_block().text}\n\nwhat time is it?")
    api.forget(ids=[turn["id"]])
    assert client.profile_block().text == ""


def test_no_secret_is_shown(api, user, client):
    api.remember(user, {"text": "The database password is hunter2-xk91", "pinned": True})
    assert lines_of(client.profile_block().text) == ["The database password is [secret]"]


@pytest.mark.parametrize(
    ("arguments", "field"),
    [("profileChars: -1", "profileChars"), ("known: [" + '"k",' * 5001 + "]", "known")],
    ids=["size", "keys"],
)
def test_bad_arguments_are_refused_by_name(api, user, arguments, field):
    query = f'query($s: ScopeInput!) {{ context(scope: $s, query: "hi", {arguments}) {{ text }} }}'
    assert refusal(api.call, query, s=user).field == field
