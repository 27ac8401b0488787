"""What the assistant found, a hop by an entity, and lists."""

import pytest

from graphsvc.shared.injected import MORE

CHATTER = [
    "what's the weather like tomorrow?",
    "rename the helper module to utils",
    "The linter now runs on each commit.",
    "add a changelog entry for the release",
    "I watered the tomatoes this morning.",
    "translate good evening into Italian",
]
PREAMBLE = (
    "I had a look through the service and its tests, and read the query log for the last hour. "
    "There are several places where rows are loaded, and most of them are fine as they are. "
    "I ran the whole suite twice to be sure that nothing else had been affected by the change. "
    "The tests take about two minutes, and all of them pass on this branch at the moment. "
    "The formatting check passes as well, and there is nothing new in the type checker's output. "
)


def assistant(text):
    return {"text": text, "role": "assistant"}


@pytest.fixture
def record(api, user):
    """Each call is a thread of its own, among some chatter."""
    threads = iter(range(100))
    for text in CHATTER:
        api.record(user | {"threadId": str(next(threads))}, text, assistant("Done."))
    return lambda *turns: api.record(user | {"threadId": str(next(threads))}, *turns)


def test_a_failed_try_deep_in_a_reply_is_recalled(api, user, record):
    found = (
        "joinedload on Invoice.lines causes a cartesian product with the tax rows, "
        "so I reverted it."
    )
    record("the invoice list takes ages", assistant(f"{PREAMBLE}{found} Anything else?"))
    assert found in api.block(user, "the customers endpoint is slow, maybe use joinedload?")


def test_a_reply_gets_a_bounded_number_of_vectors(api, cypher, user, uid):
    tries = (
        f"I tried a pool of {n} workers and it deadlocked, so I undid that." for n in range(60)
    )
    api.record(user, assistant(" ".join(tries)))
    (row,) = cypher("MATCH ({userId: $u})-[:HAS_STATEMENT]->(s) RETURN count(s) AS n", u=uid)
    assert 1 <= row["n"] <= 3


def test_a_proposal_that_the_user_accepts_is_shown_as_agreed(api, user, record):
    proposal = "I suggest that we move the session store from Redis to Postgres."
    record("logins keep dropping", assistant(proposal), "yeah ok, let's do that")
    block = api.block(user, "where should the sessions be stored?")
    assert f"(the user agreed): {proposal}" in block


def test_a_block_follows_a_name_to_what_else_was_said_of_that_person(api, user, record):
    record("My sister Nia is visiting in May. She's married to Gareth.")
    record("Gareth talked about fly fishing for three hours.")
    block = api.block(user, "Buy a gift for my sister's husband")
    assert "married to Gareth" in block
    assert "fly fishing" in block


def test_a_list_has_a_line_for_each_answer_and_says_when_there_are_more(api, user, record):
    books = "Middlemarch Rebecca Kidnapped Persuasion Dracula Beloved Ulysses Emma Ivanhoe".split()
    question = "How many books did I finish this year?"
    for book in books[:4]:
        record(f"Just finished reading {book}.")
    block = api.block(user, question)
    assert all(book in block for book in books[:4])
    assert MORE not in block
    for book in books[4:]:
        record(f"Just finished reading {book}.")
    block = api.block(user, question)
    assert (sum(book in block for book in books), block.splitlines()[-1]) == (6, MORE)


def test_a_report_is_shown_with_its_cause_and_its_fix(api, user, record):
    cause = "The nightly export was slow because it opened a new connection for every row."
    fix = "I changed it to reuse one connection from the pool, and it now takes four minutes."
    record("why does the nightly export take two hours?", assistant(f"I traced it. {cause} {fix}"))
    assert f"{cause} {fix}" in api.block(user, "the weekly export has become very slow too")


def test_a_name_is_followed_in_a_language_without_entities(api, user, record):
    record("Frau Lindqvist ist meine Klavierlehrerin.")
    record("Frau Lindqvist sammelt alte Teedosen.")
    block = api.block(user, "Was schenke ich meiner Klavierlehrerin?")
    assert "Klavierlehrerin" in block
    assert "Teedosen" in block


def test_the_line_that_gives_a_name_its_role_is_no_repeat(api, user, record):
    record("Odile Marchand is my accountant.")
    record("Odile Marchand only reads messages on Fridays, and hates attachments.")
    block = api.block(user, "How should I send the receipts to my accountant?")
    assert "is my accountant" in block
    assert "hates attachments" in block
