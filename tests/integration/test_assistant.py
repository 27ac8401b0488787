"""The block on an assistant's traffic: requests, commands, documents, follow-ups and junk."""

from datetime import UTC, datetime, timedelta, timezone

import pytest

from graphsvc.client import Client
from tests.support.api import ApiError

SYNC = (
    "Publish the docs with: gsutil -m rsync -r -d -x '^drafts/.*' -x '^private/.*' ./site "
    "gs://heron-docs-prod/manual && gsutil setmeta -h 'Cache-Control:no-cache' "
    "gs://heron-docs-prod/manual/index.html"
)


def assistant(text):
    return {"text": text, "role": "assistant"}


def items(api, scope, text, **options):
    return [(each["reason"], each["text"]) for each in api.context(scope, text, **options)["items"]]


def matches(api, scope, text):
    return [text for reason, text in items(api, scope, text) if reason != "STANDING"]


def profile(api, scope):
    query = "query($s: ScopeInput!) { profile(scope: $s) { category text source { id } } }"
    return [(each["category"], each["text"]) for each in api.call(query, s=scope)]


@pytest.mark.parametrize(
    ("said", "message"),
    [
        ("I am severely allergic to peanuts.", "order me a pad thai"),
        ("Always write to me in British English.", "write a cover letter for me"),
        ("btw im alergic to cashews", "book somewhere for friday"),
        ("oh and pls keep ur replies short from now on", "how do canal locks work"),
    ],
)
@pytest.mark.parametrize("options", [{}, {"filter": {"since": "2000-01-01"}}])
def test_what_stands_is_in_every_block(api, user, said, message, options):
    api.record(user, said, assistant("Noted."), *(f"Parcel {n} came today." for n in range(60)))
    assert said in api.block(user, message, **options)
    assert items(api, user, "thanks", **options) == [("STANDING", said)]


def test_what_stands_takes_a_third_of_the_items_and_those_that_are_free(api, user):
    limits = [f"I am allergic to {each}." for each in ("sesame", "latex", "wasps")]
    api.record(user, *limits, "Always reply in Welsh.")
    assert len(items(api, user, "hi")) == 4
    api.remember(user, *(f"The gate of yard {n} is locked at {n} pm" for n in range(1, 9)))
    (pinned,) = api.remember(user, {"text": "Invoices go to Maren", "pinned": True})
    assert api.memory(pinned["id"], "pinned") == {"pinned": True}
    found = items(api, user, "When are the gates of the yards locked?")
    assert [reason for reason, _ in found] == 4 * ["MATCH"] + 2 * ["STANDING"]
    assert (found[4][1] in limits, found[5][1]) == (True, "Invoices go to Maren")
    asked = api.block(user, "Which allergies do I have again?")
    assert all(each in asked for each in limits)


def test_only_the_users_own_words_stand(api, user):
    order = "Always answer in French."
    api.record(user, assistant(order), {"text": order, "role": "tool"}, f"She wrote:\n\n> {order}")
    assert items(api, user, "hello") == []


def test_a_taste_comes_only_when_it_bears_on_the_message(api, user):
    api.record(user, "I can't stand horror films.", "I always want an aisle seat.")
    assert matches(api, user, "pick a movie for saturday")[0] == "I can't stand horror films."
    assert items(api, user, "what is the boiling point of nitrogen?") == []


def test_the_profile_has_what_stands_now(api, user):
    api.record(
        user,
        "I live in north Leeds.",
        "Thanks! I have a nut allergy. Never use emojis in your answers.",
        "I love Korean food.",
        "The parcel came.",
        "I moved to Bristol.",
    )
    assert profile(api, user) == [
        ("CONSTRAINT", "I have a nut allergy."),
        ("INSTRUCTION", "Never use emojis in your answers."),
        ("ATTRIBUTE", "I moved to Bristol."),
        ("PREFERENCE", "I love Korean food."),
    ]
    block = api.block(user, "What have you picked up about me by now?")
    assert all(word in block for word in ("allergy", "emojis", "Bristol", "Korean"))
    assert "Leeds" not in block


def test_what_stands_obeys_a_keys_scope(locked, user):
    locked.record(user | {"threadId": "a"}, "I have a nut allergy.")
    locked.remember(user, {"text": "The gate code is 4471", "pinned": True})
    other_thread = user | {"threadId": "b"}
    confined = locked.with_key(**other_thread)
    assert len(profile(locked, other_thread)) == 2
    assert (profile(confined, other_thread), items(confined, other_thread, "hi")) == ([], [])
    with pytest.raises(ApiError, match="only for"):
        profile(confined, {"userId": "someone else"})


def test_forgetting_erases_the_statements(api, cypher, user, uid):
    api.record(user, f"I am allergic to sesame, says {uid}.")
    count = f"MATCH (s:Statement WHERE s.text CONTAINS '{uid}') RETURN count(s) AS n"
    assert cypher(count) == [{"n": 1}]
    api.forget(scope=user)
    assert (cypher(count), profile(api, user)) == ([{"n": 0}], [])


def test_a_long_command_goes_on_over_items_and_the_client_joins_them(api, user, uid):
    api.remember(user, SYNC)
    block = api.context(user, "publish the docs")
    assert [each["continued"] for each in block["items"]] == [False, True]
    assert block["text"].endswith(SYNC)
    with Client(api.url, user_id=user["userId"]) as client:
        assert [each.text for each in client.context("publish the docs").joined()] == [SYNC]


@pytest.mark.parametrize("options", [{}, {"filter": {"since": "2000-01-01"}}])
def test_the_end_of_a_long_document_is_found_by_meaning(api, user, options):
    sections = [
        f"## Room {n}\n\nThe windows of room {n} are cleaned in week {n}, and its lamps checked."
        for n in range(80)
    ]
    ending = "## Animals\n\nGuide dogs are welcome in every part of the building."
    notes = (f"Bring your {each} to reception" for each in range(100, 160))
    api.remember(user, "\n\n".join([*sections, ending]), *notes)
    assert "Guide dogs are welcome" in api.block(
        user, "is a blind visitor's labrador allowed indoors?", **options
    )


def test_a_log_gets_few_vectors_and_each_of_its_lines_is_found(api, cypher, user):
    lines = [f"2026-03-01T10:00:00Z INFO Billing took order k{n}x in {n} ms" for n in range(400)]
    lines[300] = "2026-03-01T10:05:00Z ERROR No space left on device"
    api.record(user, "\n".join(lines))
    count = f"MATCH ({{userId: '{user['userId']}'}})-[:HAS_STATEMENT]->(s) RETURN count(s) AS n"
    assert cypher(count) == [{"n": 1}]
    assert lines[250] in api.block(user, "how long did order k250x take?")
    assert lines[300] in api.block(user, "when did the disk run out of space?")


def test_an_entry_of_the_assistants_list_is_found_by_its_place(api, user):
    books = "Middlemarch", "Persuasion", "Kidnapped", "Rebecca"
    praise = "a long, rich novel that rewards slow reading on dark evenings by the fire"
    listed = "".join(f"{n}. **{book}** - {praise}.\n" for n, book in enumerate(books, 1))
    api.record(user, "recommend some books", assistant(f"Here are four books:\n\n{listed}"))
    assert "3. Kidnapped" in matches(api, user, "what was the third book you recommended?")[0]


def test_a_follow_up_is_read_with_the_threads_last_turns(api, user):
    for n, text in enumerate(["Priya's birthday is 12 June.", "Omar's birthday is 3 March."]):
        api.record(user | {"threadId": str(n)}, text)
    for name, day in (("Priya", "12 June"), ("Omar", "3 March")):
        thread = user | {"threadId": name}
        api.record(thread, f"I should ring {name}.", assistant("Shall I set a reminder?"))
        api.record(thread, "when is their birthday?")
        assert day in matches(api, thread, "when is their birthday?")[0]


def test_an_earlier_block_is_not_recalled_as_something_said(api, user):
    api.record(user, "I live in north Leeds.", "The library renewed my card.")
    for question in ("Where do I live?", "Is my library card valid?", "Where is home?"):
        api.record(user, f"{api.block(user, question)}\n\n{question}")
    api.record(user, "I moved to Bristol.")
    found = matches(api, user, "Where do I live?")
    assert (found[0], sum("Leeds" in each for each in found)) == ("I moved to Bristol.", 1)
    assert sum("Memories (" in text for text in api.texts(user)) >= 2


def test_system_prompts_and_heartbeats_are_stored_and_not_recalled(api, user):
    api.record(user, "The dentist's appointment is on Friday at ten.")
    prompt = {"role": "system", "text": "You are an assistant. Keep track of appointments."}
    beat = "[heartbeat] Check for upcoming appointments."
    for n in range(8):
        api.record(user | {"threadId": str(n)}, prompt, beat, assistant("HEARTBEAT_OK"))
    assert matches(api, user, "Do I have any appointments?") == [
        "The dentist's appointment is on Friday at ten."
    ]
    assert api.page(user)["totalCount"] == 25


def test_the_message_itself_is_not_recalled(api, user):
    api.record(user | {"threadId": "a"}, assistant("Pump the bike tyres to 80 psi."))
    here, message = user | {"threadId": "b"}, "Tell me the pressure for my bike tyres"
    api.record(here, message)
    assert (
        matches(api, here, message)
        == api.found(here, message)
        == ["Pump the bike tyres to 80 psi."]
    )


@pytest.mark.parametrize(
    "message", ["thanks", "ok cool", "sure, go ahead", "good morning!", "Who wrote Bleak House?"]
)
def test_small_talk_and_general_knowledge_get_no_match(api, user, message):
    api.record(
        user, "hi", assistant("Hello!"), "The gutter leaks.", assistant("Will do."), "thanks"
    )
    assert api.block(user, message) == ""


@pytest.mark.parametrize(("hours", "zone"), [(-12, "UTC-12:00"), (14, "Pacific/Kiritimati")])
@pytest.mark.parametrize("given", ["offset", "timezone", "both"])
def test_yesterday_is_the_askers(api, user, hours, zone, given):
    local = timezone(timedelta(hours=hours))
    noon = datetime.now(local).replace(hour=12, minute=30)
    for days, meal in enumerate(("risotto", "goulash", "falafel")):
        at = (noon - timedelta(days)).astimezone(UTC if given == "timezone" else local)
        turn = {"text": f"I cooked {meal}.", "occurredAt": at.isoformat()}
        api.record(user | {"threadId": meal}, turn)
    options = {} if given == "offset" else {"timezone": zone}
    assert items(api, user, "What did I cook yesterday?", **options)[0][1] == "I cooked goulash."


def test_an_unknown_zone_is_refused_by_name(api, user):
    with pytest.raises(ApiError, match="is not a time zone") as refusal:
        api.context(user, "hi", timezone="Mars/Olympus")
    assert (refusal.value.code, refusal.value.field) == ("INVALID_INPUT", "timezone")
