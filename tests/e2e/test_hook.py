"""`graphsvc-hook` processes against the real service, in a temporary home folder."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from graphsvc.shared.injected import PROFILE_HEADER
from graphsvc.store.managed.server import free_port
from tests.support.coding_agents import HOOK, Session, environment_in
from tests.support.processes import command
from tests.support.remotes import NEVER

TRANSCRIPTS = Path(__file__).parents[1] / "samples/transcripts"
RULE = "Never run migrations against the production database."


@pytest.fixture
def session(tmp_path, api, uid):
    script = """git init -q blog; git init -q shop; cd shop
      git -c user.name=T -c user.email=t@example.com commit -qm T --allow-empty
      git worktree add -q ../fix"""
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, check=True)

    def session(tool="claude-code", folder="shop", **settings):
        settings = {"url": api.url, "user": uid} | settings
        return Session(tool, tmp_path / folder, environment_in(tmp_path, **settings))

    return session


def turns(api, user):
    return api.texts(user, kinds=["turn"])[::-1]


def run(session, *arguments):
    options = {"env": session.environment, "text": True, "capture_output": True, "check": True}
    return subprocess.run(command(*arguments), **options).stdout


def test_both_tools_and_all_worktrees_share_a_repositorys_memory(session):
    first = session()
    assert first.start() == ""
    first.say(RULE)
    first.say("Why is checkout slow?", "The cause was a missing index on orders.customer_id.")

    second = session("codex", "fix")
    assert (profile := second.start()).startswith(PROFILE_HEADER) and RULE in profile
    block = second.say("What made the checkout slow?")
    assert "missing index" in block and RULE not in block
    assert "missing index" not in second.say("Remind me why checkout was slow?")
    for stranger in (session(folder="blog"), session(user="someone else")):
        assert stranger.start() + stranger.say("What made the checkout slow?") == ""


def test_what_holds_for_all_work_reaches_other_repositories_until_it_is_forgotten(
    session, api, user
):
    general = "In every project of mine, write commit messages in the imperative mood."
    (shop := session()).say(f"{general} {RULE}")
    assert "imperative" not in shop.say("Write the commit message.")
    assert session().start().count(general) == 1
    elsewhere = session("codex", "blog").start()
    assert general in elsewhere and RULE not in elsewhere
    api.forget(scope=user | {"agentId": str(shop.folder)})
    assert session("codex", "blog").start() == ""


def test_only_a_compaction_gives_again_what_the_conversation_had(session):
    (talk := session()).start()
    talk.say(RULE)
    talk.say("The staging host is called heron.")
    assert talk.start("resume") + talk.say("What is the staging host called?") == ""
    again = talk.start("compact")
    assert RULE in again and "heron" in again + talk.say("Deploy it to the staging host.")


def test_each_message_is_stored_once_with_nothing_private_or_injected(session, api, user, tmp_path):
    (talk := session()).prompt("Deploy it. <private>The PIN is 90417</private>")
    talk.send("UserPromptSubmit", prompt="Deploy it. <private>The PIN is 90417</private>")
    for _ in range(2):
        talk.stop("Deployed with 90417.")
    talk.prompt("<task-notification>Done</task-notification>")
    talk.prompt("Check the queue", source="loop_wakeup")
    talk.prompt("Find the config", agent_id="a1")
    talk.stop(None)
    for _ in range(2):
        talk.say("yes", "Done.")
    assert turns(api, user) == ["Deploy it.", "Deployed with [private].", *["yes", "Done."] * 2]
    kept = [each for each in (tmp_path / ".local").rglob("*") if each.is_file()]
    kept = [each for each in kept if not each.name.startswith(".")]
    assert kept and not any("90417" in e.read_text() or "Deploy" in e.read_text() for e in kept)


@pytest.mark.parametrize("is_slow", [False, True])
def test_what_is_said_while_the_service_is_away_is_sent_later(
    session, api, user, receiver, is_slow
):
    receiver.answers["/graphql"] = [NEVER]
    away = session(
        url=receiver.url if is_slow else f"http://127.0.0.1:{free_port()}", hook_seconds=1
    )
    assert away.start() + away.say(RULE) == ""
    status = subprocess.check_output(f"{HOOK} --help", shell=True, env=away.environment, text=True)
    assert "last heard from" in status and "2 turns wait" in " ".join(status.split())

    away.environment = session().environment
    away.stop(None)
    assert turns(api, user) == [RULE, "Noted."]
    assert RULE in away.prompt("Add a column."), "the profile that it had missed"


@pytest.mark.parametrize("text", ["", "{", "[]", '{"hook_event_name": "Stop"}', '{"a": 1}'])
def test_bad_input_never_blocks_a_prompt(session, text):
    (talk := session()).command += " --no-such-option"
    assert talk.run(text) == "" and "could not be handled" in talk.errors


def test_it_works_with_no_folder_to_keep_its_state_in(session, api, user, tmp_path):
    (tmp_path / ".local").touch()
    session().stop("The cache key was stale.")
    assert turns(api, user) == ["The cache key was stale."]


def test_a_key_says_who_the_person_is(session, locked, api, user):
    key = locked.with_key(**user).secret
    session(url=locked.url, key="wrong", user="").say(RULE)
    assert RULE in session(url=locked.url, key=key, user="").start()
    assert turns(api, user) == [RULE, "Noted."]


def test_an_import_and_the_hook_store_a_conversation_once(session, api, user, tmp_path):
    (talk := session("codex")).id = "s-codex"
    talk.say("Which port does the café's API use?", "It listens on 8443.")
    shutil.copytree(TRANSCRIPTS, folder := tmp_path / "sessions")
    (folder / "claude-code.jsonl").unlink()
    text = (folder / "codex.jsonl").read_text()
    (folder / "codex.jsonl").write_text(text.replace('"/srv/gone"', json.dumps(str(talk.folder))))
    assert run(talk, "import", folder) == "Stored 2 turns; 2 were already there.\n"
    assert "9443" in session().say("Which port is the API on?")
    asking = "ask", "Which port?", "--user", user["userId"], "--agent", talk.folder
    assert "9443" in run(session(url=""), *asking, "--url", api.url)


def test_a_teams_memory_comes_by_its_variable_or_by_the_key(session, locked, uid):
    locked.remember({"groupId": uid}, RULE)
    key = locked.with_key(userId=uid, groupId=uid).secret
    assert RULE in session(group=uid).start()
    assert RULE in session(url=locked.url, key=key, user="").start()
    assert session().start() == ""
