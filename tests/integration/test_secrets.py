"""A secret in a turn stays in the store, and reaches no prompt and no model."""

import json

import pytest

from graphsvc.shared.errors import SetupError
from graphsvc.store.query_log import check_query_log, require_no_parameters
from tests.support.api import changed, running

KEY, PASSWORD = "sk-proj-" + "a1B2c3D4" * 12, "s3cr3t-Pw"
TURNS = (
    f"The import script failed with OPENAI_API_KEY={KEY} set.",
    f"The script also failed on postgres://app:{PASSWORD}@db.internal:5432/shop last night.",
)
PROMPT = "query($s: ScopeInput!, $q: String!) { prompt(scope: $s, query: $q) { text } }"
WIPE = """mutation($s: ScopeInput!) {
  safeWipe(scope: $s, contextWindow: 1, keepLast: 0) { summary { text } } }"""


def leaks(value):
    return any(each in json.dumps(value) for each in (KEY[:14], KEY[-14:], PASSWORD))


def test_turns_are_recalled_with_their_secrets_masked(api, user):
    """Field report F48."""
    stored = api.record(user, *TURNS)
    block = api.block(user, "Why did the script fail?")
    assert "OPENAI_API_KEY=[secret]" in block
    assert "postgres://app:[secret]@db.internal:5432/shop" in block
    assert [api.memory(each["id"])["text"] for each in stored] == list(TURNS)
    assert not leaks(api.call(PROMPT, s=user, q="Why did the script fail?"))
    assert not leaks(api.block(user, "script", budget={"maxItemChars": 60}))
    assert not leaks([api.memory(each["id"], "maskedText entities { name }") for each in stored])
    assert not leaks(api.call(WIPE, s=user))


def test_a_chat_model_is_sent_no_secret(other, chat, user):
    chat.model(f"They use {KEY}.", name="summariser")
    other.record(user, *TURNS, f'Its config is:\n{{"password": "{PASSWORD}"}}')
    assert other.call(WIPE, s=user) == {"summary": {"text": "They use [secret]."}}
    assert "db.internal" in json.dumps(chat.requests["summariser"])
    assert not leaks(chat.requests["summariser"])


def test_masking_can_be_turned_off(external, user):
    with running(changed(external, mask_secrets=False, max_runs=0)) as plain:
        plain.record(user, TURNS[1])
        assert PASSWORD in plain.block(user, "Why did the script fail?")
        assert PASSWORD in plain.call(WIPE, s=user)["summary"]["text"]


@pytest.mark.parametrize("is_one_call", [True, False])
def test_the_bare_answer_to_a_question_for_a_password_is_masked(other, chat, user, is_one_call):
    asked = {"text": "What is the password for the NAS?", "role": "assistant"}
    turns = [
        asked,
        "swordfish",
        {"text": "That worked, and the NAS is mounted.", "role": "assistant"},
    ]
    for some in [turns] if is_one_call else [[each] for each in turns]:
        other.record(user, *some)
    stored = other.page(user, "text maskedText")["nodes"]
    assert {"text": "swordfish", "maskedText": "[secret]"} in stored
    for question in "What is the password for the NAS?", "swordfish", "Is the NAS mounted?":
        assert "swordfish" not in other.block(user | {"threadId": "later"}, question)
    chat.model("The NAS is mounted.", name="summariser")
    other.call(WIPE, s=user)
    assert "swordfish" not in json.dumps(chat.requests["summariser"])


def test_a_neo4j_that_would_log_parameters_is_refused(api):
    """The Community edition has the Enterprise edition's settings, and no query log."""
    api.portal.call(check_query_log, api.service.database)
    with pytest.raises(SetupError, match="parameter_logging_enabled=false"):
        api.portal.call(require_no_parameters, api.service.database)
