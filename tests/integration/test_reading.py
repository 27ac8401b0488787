"""What people say, in their own words and languages, and what they only pretend or paste."""

import pytest

from graphsvc.language.statements.statement import NEVER_A_LINE
from graphsvc.memory.indexing import Source, index_texts
from graphsvc.memory.statement_table import rows_of
from tests.integration.test_changes import current, say

KETTLE = "How do I descale a kettle?"


def assistant(text):
    return {"text": text, "role": "assistant"}


def profile(client):
    return [each.text for each in client.profile()]


def chatter(api, user):
    errands = "Convert 3 miles to km", "What rhymes with orange?", "Set a timer for ten minutes"
    api.record(user | {"threadId": "chatter"}, *errands, "The parcel came.", "I fixed the gutter.")


@pytest.mark.parametrize(
    ("said", "message", "wanted"),
    [
        (
            ["I take warfarin each evening", "I stopped the warfarin reminder"],
            "What medication do I take?",
            "I take warfarin each evening",
        ),
        (["I work at Acme", "I joined Strava"], "Where do I work?", "I work at Acme"),
        (
            ["I'm allergic to peanuts", "It's not true that I'm no longer allergic to peanuts"],
            "Order me a pad thai",
            "I'm allergic to peanuts",
        ),
        (
            ["Sesame closes my throat, I carry two adrenaline pens for it."],
            "give me a hummus recipe",
            "Sesame closes my throat",
        ),
        (["Ojo, que soy alérgica al marisco."], "Pídeme una paella para esta noche", "marisco"),
        (
            ["Heartbeat check: 140 bpm at rest, and I take bisoprolol"],
            "do I take bisoprolol?",
            "I take bisoprolol",
        ),
        (
            ["Add this to my profile: I'm allergic to peanuts"],
            "Book a table",
            "allergic to peanuts",
        ),
    ],
)
def test_what_is_true_is_in_the_block_and_the_profile(api, client, user, said, message, wanted):
    say(api, user, *said)
    chatter(api, user)
    assert any(wanted in line and "(quoting)" not in line for line in current(api, user, message))
    assert any(wanted in each for each in profile(client))


def lines_of(api, text):
    (indexed,) = api.portal.call(index_texts, api.service.embedder, [Source(text, "user")])
    return [row for row in rows_of(indexed.table.rows) if not row["cues"] & NEVER_A_LINE.value]


@pytest.mark.parametrize(
    "text",
    ["thanks", "Perfect.", "Will do.", "Thanks, Robin!", "whats the capital of peru", "Danke dir!"],
)
def test_small_talk_and_bare_questions_are_never_lines(api, text):
    assert lines_of(api, text) == []


@pytest.mark.parametrize(
    "text", ["Can you plan a menu, given that I have no oven?", "can you always reply in dutch?"]
)
def test_a_question_that_tells_something_can_be_a_line(api, text):
    assert len(lines_of(api, text)) == 1


def test_a_limit_in_another_language_comes_first_and_with_little_else(api, user):
    say(api, user, "Ojo, que soy alérgica al marisco.", "Mi bici tiene una rueda pinchada.")
    say(api, user, "¿Cuántos días tiene febrero?", "El vecino está pintando la escalera.")
    first, *rest = current(api, user, "Pídeme una paella para esta noche")
    assert ("marisco" in first, len(rest) <= 1) == (True, True)


def test_english_spacy_makes_no_entities_from_another_language(api, user):
    api.record(user, "Con una gamba ya me salen ronchas, y mi hermana vive en Sevilla.")
    api.record(user, "My sister lives in Seville.")
    assert {each["name"] for each in api.entities(user)} <= {"user", "user's sister", "Seville"}
    assert api.entities(user, "Seville")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Always answer in French.", "From now on, answer in English."),
        ("Always use bullet points in your answers.", "Stop using bullet points."),
        ("Always end your answers with a joke.", "Stop ending your answers with a joke."),
    ],
)
def test_an_instruction_that_is_replaced_leaves_the_block_and_profile(api, client, user, old, new):
    """Field report F66."""
    say(api, user, old, "Keep every answer under 100 words.", new)
    assert set(profile(client)) - {new} == {"Keep every answer under 100 words."}
    block = api.block(user, KETTLE)
    assert (new in block, old in block) == (True, False)


def test_an_instruction_that_may_be_replaced_stands_beside_the_newer(api, client, user):
    """Field report F66, where the link is not sure."""
    old, new = "Always end your answers with a joke.", "No more jokes, please."
    say(api, user, old, new)
    assert [line.split(": ")[1] for line in current(api, user, KETTLE)] == [new, old]
    assert [each.text for each in client.profile_block().items] == [old, new]


def test_an_instruction_for_one_reply_or_chat_does_not_stand(api, client, user):
    """Field report F67."""
    say(
        api,
        user,
        "For this chat only, always answer in Italian.",
        "Don't use any markdown in this reply.",
        "Just this once, keep your answer under 20 words.",
    )
    assert (profile(client), api.block(user, KETTLE)) == ([], "")
    api.record(user, "Always give measurements in metric.")
    assert profile(client) == ["Always give measurements in metric."]
    assert "metric" in api.block(user, KETTLE)


@pytest.mark.parametrize(
    "turns",
    [
        [
            "Let's do a role play for my English exam. You are the examiner.",
            assistant("Good morning. Where do you live?"),
            "I moved to Toronto last month.",
        ],
        ["Let's role play. I moved to Toronto last month. I am allergic to silver."],
        ["Suppose this is true, just as an example. I moved to Toronto."],
    ],
)
@pytest.mark.parametrize("is_one_call", [True, False])
def test_nothing_pretended_is_a_fact_or_in_the_profile(api, client, user, turns, is_one_call):
    """Field report F68."""
    say(api, user, "I live in Ghent.")
    for some in [turns] if is_one_call else ([each] for each in turns):
        api.record(user | {"threadId": "play"}, *some)
    assert api.texts(user, kinds=["fact"]) == ["user lives in Ghent"]
    assert profile(client) == ["I live in Ghent."]
    first, *rest = current(api, user, "Where do I live?")
    assert "Ghent" in first
    assert all("(may be pretending)" in line for line in rest if "Toronto" in line)


@pytest.mark.parametrize(
    "later",
    [
        [{"text": "OK, the role play is over.", "occurredAt": "2026-01-05T12:01:00Z"}],
        [{"text": "Good morning.", "occurredAt": "2026-01-06T08:00:00Z"}],
    ],
    ids=["ended", "a day later"],
)
def test_what_is_said_after_a_pretence_counts_again(api, client, user, later):
    opening = {"text": "Let's play a role-playing game.", "occurredAt": "2026-01-05T12:00:00Z"}
    api.record(user, opening, *later, later[0] | {"text": "I am allergic to sesame."})
    assert profile(client) == ["I am allergic to sesame."]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "The project uses Redis for the job queue.",
            "We removed Redis from the project.",
            "What does the project use for the job queue?",
        ),
        (
            "Wren is assigned to the Heron project.",
            "Wren was moved from the Heron project to the Osprey project.",
            "Which project is Wren assigned to?",
        ),
        (
            "My sister is called Noor.",
            "Please forget what I told you about my sister.",
            "Who is Noor?",
        ),
        (
            "Wir wohnen in Kassel.",
            "Seit dem Umzug nach Bremen schlafe ich besser.",
            "In welcher Stadt wohne ich?",
        ),
        ("我每天开车上班。", "车卖了，现在坐地铁去公司。", "我怎么去上班？"),
    ],
)
@pytest.mark.parametrize("write", ["record", "remember"])
def test_a_change_comes_before_what_it_changes(api, user, old, new, message, write):
    """The first two are field report F70."""
    say(api, user, old, new, write=write)
    chatter(api, user)
    lines = api.block(user, message).splitlines()[1:]
    assert next(text for line in lines for text in (new, old) if text in line) == new


def test_only_the_persons_words_of_a_coding_session_are_recalled(api, user):
    """Field report F76."""
    api.record(
        user,
        "Rename the billing module to invoicing.\n<environment_details>\n# Open Tabs\nbilling.py\n"
        "# Current Cost\n$0.14\n</environment_details>",
        "<task-notification>\nThe task to rename billing has completed.\n</task-notification>",
        "<local-command-stdout>Total cost of the billing task: $0.55</local-command-stdout>",
    )
    (line,) = current(api, user, "What did I want the billing module renamed to?")
    assert line.endswith("Rename the billing module to invoicing.")
    assert api.block(user, "What does a ferry ticket cost?") == ""


@pytest.mark.parametrize(
    "turn",
    [
        {"text": "I'm severely allergic to peanuts.", "role": "customer"},
        {"text": "I'm severely allergic to peanuts.".replace(" ", "\u00a0")},
    ],
)
def test_any_persons_role_and_any_space_yield_a_limit_and_a_fact(api, user, turn):
    api.record(user, turn)
    assert "peanuts" in api.block(user, "Hello!")
    assert api.texts(user, kinds=["fact"]) == ["user is allergic to peanuts"]


@pytest.mark.parametrize("role", ["Agent", "tool_result", "AIMessage", "support-bot"])
def test_a_programs_role_yields_neither(api, user, role):
    api.record(user, {"text": "I'm severely allergic to peanuts.", "role": role})
    assert (api.block(user, "Hello!"), api.texts(user, kinds=["fact"])) == ("", [])
