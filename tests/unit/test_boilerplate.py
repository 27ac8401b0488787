"""What a host or gateway adds to a conversation is not taken for something said."""

import pytest

from graphsvc.language.statements.boilerplate import without_boilerplate
from graphsvc.shared.injected import BLOCK_HEADER

BLOCK = f"{BLOCK_HEADER}\n2026-01-05 user: I live in Leeds.\n2026-01-06 Ada (since changed): Hi."
ROUTING = '{"message_id": "771", "chat_id": "telegram:5", "sender": "ada", "timestamp": 1}'


@pytest.mark.parametrize(
    "text",
    [
        f"{BLOCK}\n\nMy bike is green.",
        f"My bike is green.\n{BLOCK}",
        f"<memories>\n{BLOCK}\n</memories>\nMy bike is green.",
        f"Conversation info (untrusted metadata):\n```json\n{ROUTING}\n```\n\nMy bike is green.",
        f"{ROUTING}\nMy bike is green.",
        "My bike is green.\n<environment_details>\nCurrent Cost: $0.14\n</environment_details>",
        "<task-notification>\n<status>done</status>\n</task-notification>My bike is green.",
        "My bike is green. <local-command-stdout>Set model</local-command-stdout>",
        ROUTING[:-1] + ', "text": "My bike is green."}',
    ],
)
def test_only_the_message_is_left_and_it_keeps_its_place(text):
    said = without_boilerplate(text, "user")
    assert said.strip() == "My bike is green."
    assert said.index("My") == text.index("My")


@pytest.mark.parametrize(
    ("text", "role"),
    [
        ("You are a helpful assistant.", "system"),
        ("Be terse.", "Developer"),
        ("HEARTBEAT_OK", "assistant"),
        ("Heartbeat check 2026-03-01T10:00:00Z", "user"),
        ("[heartbeat] anything due?", "user"),
        ("Check the task list. If nothing needs attention, reply HEARTBEAT_OK.", "user"),
    ],
)
def test_system_prompts_and_heartbeats_say_nothing(text, role):
    assert without_boilerplate(text, role) == ""


@pytest.mark.parametrize(
    "text",
    [
        "Heartbeat was 140 after the run.",
        "Heartbeat check: 140 bpm at rest, and I take bisoprolol",
        "HEARTBEAT: 58 this morning",
        "Why does the log say HEARTBEAT_OK twice?",
        '{"name": "web", "replicas": 3, "channel": "stable"}',
        "2026-01-05 user: a line of a pasted log",
    ],
)
def test_what_only_looks_like_boilerplate_stays(text):
    assert without_boilerplate(text, "user") == text
