"""The parts of `graphsvc-hook` that need no service."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

from graphsvc.coding_agents.conversation import Conversation
from graphsvc.coding_agents.install import install, settings_file, status
from graphsvc.coding_agents.repository import name_of_remote, repository_of
from graphsvc.shared.errors import SetupError
from graphsvc.shared.injected import BLOCK_HEADER

THEIRS = {"type": "command", "command": "notify-send done"}


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_STATE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize(
    "url",
    [
        "git@example.com:Ada/shop.git",
        "https://ada:t0ken@example.com/ada/shop/",
        "ssh://git@example.com:2222/ada/shop.git",
    ],
)
def test_every_address_of_a_remote_has_one_name(url):
    assert name_of_remote(url) == "example.com/ada/shop"


@pytest.mark.parametrize("origin", [None, "../mirror", "git@example.com:ada/shop.git"])
def test_worktrees_and_subfolders_are_one_repository(tmp_path, origin):
    remote = f"git remote add origin {origin}" * bool(origin)
    script = f"""git init -q shop; cd shop; mkdir src; {remote}
      git -c user.name=T -c user.email=t@example.com commit -qm T --allow-empty
      git worktree add -q ../fix"""
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, check=True)
    names = {repository_of(str(tmp_path / each)) for each in ("shop", "shop/src", "fix")}
    assert names == {"example.com/ada/shop" if "@" in str(origin) else str(tmp_path / "shop")}
    assert repository_of(str(tmp_path)) is None


@pytest.mark.parametrize(
    ("prompt", "words"),
    [
        ("Use <private>a</private>this<PRIVATE>\nb\n</Private>.", "Use this."),
        ("Use <private>a <private>b</private> c</private>this.", "Use this."),
        ("Use this. <private>and never closed", "Use this."),
        ("<system-reminder>Be good.</system-reminder>\nUse this.", "Use this."),
        ("<task-notification><status>done</status></task-notification>", ""),
        (f"{BLOCK_HEADER}\n2026-03-02 user: I like tabs.\n\nUse this.", "Use this."),
        ("Set <memory>4096</memory> in the XML.", "Set <memory>4096</memory> in the XML."),
        ("/review", ""),
        ("Half \ud83d", "Half \ufffd"),
    ],
)
def test_only_a_persons_own_open_words_are_kept(prompt, words):
    assert Conversation().words_of("user", prompt) == words


def test_a_reply_that_repeats_private_words_loses_them():
    talk = Conversation()
    talk.words_of("user", "Fix it. <private>The buyer is Norrland Mills, code 7731-b</private>")
    reply = talk.words_of("assistant", "As the buyer is Norrland Mills, I set 7731-B. The end.")
    assert reply == "As [private], I set [private]. The end."
    assert "orrland" not in json.dumps(vars(talk))
    assert talk.words_of("user", "<private>What is my salary?</private>") == ""
    assert talk.words_of("assistant", "It is ninety thousand.") == ""


def test_the_same_words_get_a_new_id_only_in_a_new_turn():
    hook, transcript = Conversation(), Conversation()
    ids = [hook.id_for("user", "yes", turn) for turn in ("a", "a", "b")]
    assert ids[0] == ids[1] != ids[2]
    said = ("user", "yes"), ("assistant", "Done."), ("user", "yes")
    assert [transcript.id_for(*each) for each in said][::2] == ids[::2]


@pytest.mark.parametrize("tool", ["claude-code", "codex"])
def test_installing_keeps_all_else_and_can_be_repeated_and_undone(home, tool):
    before = {"model": "é", "hooks": {"Stop": [{"hooks": [THEIRS]}], "PreToolUse": []}}
    (real := home / "dotfiles.json").write_text(json.dumps(before))
    real.chmod(0o640)
    (file := settings_file(tool)).parent.mkdir()
    file.symlink_to(real)

    assert install(tool).startswith("Added") and "already" in install(tool)
    hooks = json.loads(real.read_bytes())["hooks"]
    assert hooks["Stop"][0] == {"hooks": [THEIRS]}
    for event in ("SessionStart", "UserPromptSubmit", "Stop"):
        program, named, _ = shlex.split(hooks[event][-1]["hooks"][0]["command"])
        assert (Path(program).is_absolute(), Path(program).exists(), named) == (True, True, tool)
    assert status() == f"{tool} has the hook, and has not been heard from."

    assert install(tool, undo=True).startswith("Took") and "not in" in install(tool, undo=True)
    assert (json.loads(file.read_bytes()), real.stat().st_mode & 0o777) == (before, 0o640)


def test_installing_again_follows_the_program_and_keeps_the_users_variables(home):
    install("codex")
    file = settings_file("codex")
    command = json.loads(file.read_bytes())["hooks"]["Stop"][0]["hooks"][0]["command"]
    file.write_text(file.read_text().replace(command, "GRAPHSVC_USER=ada /old/graphsvc-hook codex"))
    install("codex")
    assert file.read_text().count(f"GRAPHSVC_USER=ada {command}") == 3
    install("codex", undo=True)
    assert json.loads(file.read_bytes()) == {}


@pytest.mark.parametrize("text", ['{"a": 1,}', "[]", '{"hooks": {"Stop": "x"}}', '{"hooks": null}'])
def test_settings_that_are_not_understood_stay_as_they_are(home, text):
    (file := settings_file("claude-code")).parent.mkdir()
    file.write_text(text)
    with pytest.raises(SetupError, match="is unchanged"):
        install("claude-code")
    assert file.read_text() == text
