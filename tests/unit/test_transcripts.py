"""Coding agents' transcripts. The files in tests/samples/transcripts are model-written."""

import shutil
from pathlib import Path

import pytest

from graphsvc.chatlog.formats import read_log

SAMPLES = Path(__file__).parents[1] / "samples/transcripts"
CLAUDE, CODEX = SAMPLES / "claude-code.jsonl", SAMPLES / "codex.jsonl"


def said(path):
    return [(each.turn.role, each.turn.text) for each in read_log(path).messages()]


def test_claude_code_gives_what_was_typed_and_each_last_reply():
    assert said(CLAUDE) == [
        ("user", "The café's checkout test is flaky. Log in with  and look."),
        ("user", "Leave the fixtures alone."),
        ("assistant", "I logged in with [private].\nThe test depends on the time zone."),
        ("user", "/deploy staging"),
    ]
    first = read_log(CLAUDE).messages()[0]
    assert (first.agent, first.thread) == ("/srv/shop", "s-claude")
    assert first.turn.occurred_at.timestamp() == 1_772_442_180


def test_codex_gives_its_events_of_either_age_under_the_repositorys_origin():
    assert said(CODEX) == [
        ("user", "Which port does the café's API use?"),
        ("assistant", "It listens on 8443."),
        ("user", "Move it to 9443."),
        ("assistant", "It now listens on 9443."),
    ]
    assert {each.agent for each in read_log(CODEX).messages()} == {"example.com/ada/shop"}


def test_a_folder_gives_each_conversation_once_and_nothing_of_subagents(tmp_path):
    shutil.copytree(SAMPLES, tmp_path / "projects")
    (tmp_path / "history.jsonl").write_text('{"display": "Hello", "sessionId": "s-claude"}\n')
    (tmp_path / "settings.json").write_text("{}")
    for sample, name in ((CLAUDE, "s-claude"), (CODEX, "s-codex")):
        (tmp_path / f"{name}-fork.jsonl").write_text(sample.read_text().replace(name, "fork"))
    spawned = CODEX.read_text().replace('"cli"', '{"subagent": {}}').replace("8443", "1")
    (tmp_path / "subagent.jsonl").write_text(spawned)
    assert said(tmp_path) == said(CLAUDE) + said(CODEX)


@pytest.mark.parametrize("sample", [CLAUDE, CODEX])
def test_a_line_that_is_odd_or_half_written_costs_only_itself(tmp_path, sample):
    first, *rest = sample.read_bytes().splitlines(keepends=True)
    (path := tmp_path / "a.jsonl").write_bytes(b"".join([first, b"[7\n", *rest, b'{"a": "\xc3']))
    assert said(path) == said(sample)
    assert read_log(path).faults == ["a.jsonl, line 2: is not a JSON object."]
