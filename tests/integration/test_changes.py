"""Changes of any kind: what is linked, what is shown with it, and what must stay."""

import pytest

from benchmarks.support import harness
from graphsvc.memory.scope import Scope
from graphsvc.store.queries import bare, with_one_parameter
from tests.support.api import exported

ITEMS = """query($s: ScopeInput!, $q: String!) {
  context(scope: $s, query: $q) { items { line reason score signals } } }"""
REVISES = "revises { kind certain text memory { id } }"


def say(api, scope, *texts, write="record"):
    """Each on a later day, and a turn in a thread of its own."""
    return [
        getattr(api, write)(
            scope | ({"threadId": str(day)} if write == "record" else {}),
            {"text": text, "occurredAt": f"2026-01-{day:02}T12:00:00Z"},
        )[0]
        for day, text in enumerate(texts, 1)
    ]


def current(api, scope, question):
    return [e for e in api.block(scope, question).splitlines()[1:] if "(since changed)" not in e]


CHANGES = [
    ("My manager is Tomasz.", "My manager is now Yusra.", "Who is my manager?", "Tomasz"),
    (
        "My phone number is 555-0142-881.",
        "I changed my phone number to 555-0199-302.",
        "What is my phone number?",
        "0142",
    ),
    ("I am a vegetarian.", "I am no longer a vegetarian.", "Am I a vegetarian?", "I am a veg"),
    (
        "The grant is due on 3 March.",
        "The grant deadline moved to 17 March.",
        "When is the grant due?",
        " 3 M",
    ),
    ("Redis listens on port 6379.", "Moved Redis to port 6380.", "Redis port?", "6379"),
    ("I live in York.", "I moved to New York.", "Where do I live?", "live in York"),
]


@pytest.mark.parametrize("write", ["record", "remember"])
@pytest.mark.parametrize(("old", "new", "question", "stale"), CHANGES)
def test_a_change_leaves_only_what_is_true_now(api, user, write, old, new, question, stale):
    """The first three are field report F54."""
    older, newer = say(api, user, old, new, write=write)
    lines = current(api, user, question)
    assert new.rstrip(".!")[:24] in lines[0]
    assert not any(stale in line for line in lines)
    assert not [
        each for each in api.texts(user, kinds=["fact"], asOf="2026-02-01") if stale in each
    ]
    (revision,) = api.memory(newer["id"], REVISES)["revises"]
    assert (revision["kind"], revision["certain"]) == ("REPLACES", True)
    assert api.memory(newer["id"], "history { id }")["history"] == [{"id": older["id"]}]

    api.forget(ids=[newer["id"]])
    assert any(stale in line for line in current(api, user, question))


def test_the_facts_of_a_retired_statement_are_no_longer_current(api, user):
    say(api, user, "My manager is Tomasz. I am a vegetarian.", *(new for _, new, *_ in CHANGES[:3]))
    (me,) = api.entities(user, "user", "relations { predicate object { name } }")
    assert me["relations"] == [{"predicate": "has manager", "object": {"name": "Yusra"}}]


@pytest.mark.parametrize("write", ["record", "remember"])
def test_a_line_in_the_place_of_a_match_says_so(api, user, write):
    say(api, user, "I use Vim for everything.", "I have switched to Emacs.", write=write)
    item, older = api.call(ITEMS, s=user, q="Do I use Vim?")["items"]
    assert older["line"].endswith("I use Vim for everything.")
    assert (item["reason"], item["signals"]) == ("REPLACEMENT", {"replacement": item["score"]})
    assert "Emacs" in item["line"]


def test_where_it_is_not_sure_both_are_shown_and_the_newer_first(api, user):
    _, newer = say(api, user, "I work at Acme.", "I work at Globex.")
    lines = current(api, user, "Do I work at Acme?")
    assert ["Globex" in lines[0], "Acme" in lines[1]] == [True, True]
    assert [each["certain"] for each in api.memory(newer["id"], REVISES)["revises"]] == [False]


def test_a_correction_keeps_what_it_leaves_unsaid(api, user):
    thread = user | {"threadId": "t"}
    api.record(thread, "Put my piano lesson down as Wednesday at 6pm.")
    api.record(thread, {"text": "Done.", "role": "assistant"})
    (newer,) = api.record(thread, "Sorry, I meant Tuesday.")
    block = api.block(user, "When is my piano lesson?")
    assert "Tuesday" in block.splitlines()[1]
    assert "6pm" in block
    assert [each["kind"] for each in api.memory(newer["id"], REVISES)["revises"]] == ["CORRECTS"]

    api.record(user, "My piano lesson has moved to Friday.")
    assert "Friday" in current(api, user, "When is my piano lesson?")[0]


def test_an_addition_is_recorded_and_retires_nothing(api, user):
    _, newer = say(api, user, "I'm allergic to peanuts.", "I'm also allergic to shellfish.")
    assert [each["kind"] for each in api.memory(newer["id"], REVISES)["revises"]] == ["ADDS"]
    assert len(current(api, user, "Book me a table")) == 2


@pytest.mark.parametrize(
    "later",
    [
        "I stopped eating peanuts.",
        "I love peanuts now.",
        "I'm no longer allergic to shellfish.",
        "My son is no longer allergic to peanuts.",
        "I moved to Oslo.",
    ],
)
def test_a_hard_limit_stays_in_every_block(api, user, later):
    say(api, user, "I live in Cork and I'm allergic to peanuts and shellfish.", later)
    assert any("allergic to peanuts" in each for each in current(api, user, "Order a pad thai"))


def test_a_hard_limit_in_other_words_stays_too(api, user):
    say(
        api,
        user,
        "I must avoid grapefruit, it is dangerous with my heart pills.",
        "I love grapefruit now.",
    )
    assert any("avoid grapefruit" in each for each in current(api, user, "Hello"))


@pytest.mark.parametrize(
    ("limit", "later"),
    [
        ("I am on 5 mg of warfarin, a blood thinner.", "Warfarin is down to 4 mg."),
        ("I'm severely allergic to eggs.", "I'm no longer allergic to eggs."),
    ],
)
def test_a_safety_limit_is_never_retired_and_comes_with_its_change(api, client, user, limit, later):
    _, newer = say(api, user, limit, later)
    assert [line.split(": ")[1] for line in current(api, user, "Hello")] == [later, limit]
    assert [each["certain"] for each in api.memory(newer["id"], REVISES)["revises"]] == [False]
    assert limit in [each.text for each in client.profile()]


@pytest.mark.parametrize("write", ["record", "remember"])
def test_a_value_that_changes_back_is_current_again(api, user, write):
    there, back = "The standup is now at 9:30.", "The standup is now at 11:00."
    say(api, user, back, there, back, write=write)
    assert current(api, user, "When is the standup?")[0].startswith("2026-01-03")


def test_a_pinned_note_gives_its_place_to_what_changed_it(api, user):
    api.remember(user, {"text": "The gate code is 4471.", "pinned": True})
    api.remember(user, "The gate code is now 9035.")
    assert [line[-22:] for line in current(api, user, "Hello")] == ["gate code is now 9035."]


LETTER = "Hola!\n\nI moved to Madrid. I work at Telefonica. I'm allergic to cats."


@pytest.mark.parametrize(
    "pasted",
    [
        f"Can you proofread this letter from my cousin?\n\n{LETTER}",
        "My cousin wrote: I moved to Madrid. I work at Telefonica.",
        'She told me "I moved to Madrid and I work at Telefonica" and hung up.',
        "What do I answer?\n> I moved to Madrid.\n> I work at Telefonica.",
        f"Dear Aoife,\n\n{LETTER}\n\nLove,\nPablo",
    ],
)
def test_pasted_text_is_not_the_users_word(api, client, user, pasted):
    """Field report F52."""
    api.record(
        user, "I live in Tralee.", {"text": "I guess you live in Dublin.", "role": "assistant"}
    )
    api.record(user, pasted)
    assert api.texts(user, kinds=["fact"]) == ["user lives in Tralee"]
    first, *rest = current(api, user, "Where do I live?")
    assert "Tralee" in first
    assert all("(quoting)" in line for line in rest if "Madrid" in line)
    assert [each.text for each in client.profile()] == ["I live in Tralee."]


@pytest.mark.parametrize(
    ("said", "again"),
    [
        (
            "I've signed up to run the Hull half marathon on 14 June with my brother.",
            "Since I've signed up to run the Hull half marathon on 14 June, how should I train?",
        ),
        (
            "I switched from diesel to an electric van for deliveries to cut my fuel bill.",
            "Given that I switched to an electric van for deliveries, where can I charge it?",
        ),
        ("We run Postgres 15.2 and Redis 7.", "We've got Postgres 15.2 and Redis 7 set up."),
    ],
)
def test_saying_a_thing_again_does_not_outdate_it(api, cypher, user, said, again):
    say(api, user, said, again)
    retiring = "MATCH (:Memory {userId: $user})-[r:REVISES {retires: true}]->() RETURN r"
    assert cypher(retiring, user=user["userId"]) == []
    assert said in api.block(user, said)


def test_a_long_history_is_one_chain_that_survives_forgetting_its_middle(api, cypher, user):
    texts = [f"The pool size is now {n}0. The timeout is now {n}5 seconds." for n in range(1, 41)]
    turns = (
        api.record(user, *texts[:38]) + api.record(user, texts[38]) + api.record(user, texts[39])
    )
    edges = "MATCH (:Memory {userId: $user})-[r:REVISES]->() RETURN count(r) AS n"
    # After a link that is not sure, the next value is linked to both of the values before it.
    assert 2 * 39 <= cypher(edges, user=user["userId"])[0]["n"] <= 2 * 39 + 2
    assert len(api.memory(turns[-1]["id"], "history { id }")["history"]) == 39
    api.forget(ids=[each["id"] for each in turns[1:-1]])
    assert cypher(edges, user=user["userId"]) == [{"n": 2}]
    (line,) = current(api, user, "Is the pool size 10?")
    assert "400" in line


@pytest.mark.parametrize("name", ["forget.relink_revisions", "search.load"])
def test_a_new_store_checks_a_chain_at_each_step_and_not_after_listing_every_path(empty, name):
    text, _ = with_one_parameter(bare(name))
    with harness.driver(empty[0]) as driver:
        summary = driver.execute_query(f"EXPLAIN CYPHER 25 replan=force {text}", p={}).summary
    assert "inlined allReduce()" in str(summary.plan)


def test_an_export_has_the_revisions(api, user):
    say(api, user, *CHANGES[0][:2])
    assert b'"type":"REVISES"' in exported(api, Scope(user["userId"]))


def test_a_statement_that_is_retired_in_part_again_and_again_is_one_chain(api, cypher, user):
    later = [f"Standup is moving to 10:{minute:02}." for minute in range(40)]
    api.record(user, "Standup is on Mondays at 9:30.", *later)
    forks = """MATCH (m:Memory {userId: $user})<-[r:REVISES {inChain: true}]-()
        WITH m, count(r) AS n RETURN max(n) AS most"""
    assert cypher(forks, user=user["userId"]) == [{"most": 1}]
    assert current(api, user, "Which day is standup?")[0].endswith(later[-1])
