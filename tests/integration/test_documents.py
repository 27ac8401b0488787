"""Named documents, and a folder that is kept in step with a scope."""

import pytest

from graphsvc.client import Client, Filter, NewMemory
from graphsvc.shared.limits import MAX_PIECE_CHARS
from tests.support.processes import cli

QUESTION = "How many days do I have to return something?"


def policy(days, **more):
    text = (
        f"# Returns\n\nGoods can be returned within {days} days of delivery.\n\nShipping is free."
    )
    return NewMemory(text, **{"name": "Returns policy", **more})


@pytest.fixture
def agent(api, uid):
    return Client(api.url, agent_id=uid)


def test_a_version_supersedes_the_last_which_as_of_still_gives(agent):
    (old,) = agent.remember(policy(30, occurred_at="2025-01-01"))
    user = agent.within(user_id="u", thread_id="t")
    assert "2025-01-01 Returns policy: " in user.context(QUESTION).text
    (new,) = agent.remember(policy(14, occurred_at="2026-01-01"))
    now, then = (user.context(QUESTION, filter=f).text for f in (None, Filter(as_of="2025-06-01")))
    assert ("14 days" in now, "30 days" in now) == (True, False)
    assert ("14 days" in then, "30 days" in then) == (False, True)
    assert [each.id for each in user.documents().nodes] == [new.id]
    assert [each.id for each in agent.history(new.id)] == [old.id]


def test_only_the_same_text_under_the_same_name_and_scope_is_one_version(agent):
    first, second, third = agent.remember(policy(30), policy(14), policy(30))
    assert agent.remember(policy(30))[0].id == third.id != first.id
    assert [each.id for each in agent.history(third.id)] == [second.id, first.id]
    agent.remember(policy(30, name="Copy"))
    (user := agent.within(user_id="u")).remember(policy(60))
    names = [each.name for each in user.each(user.documents, first=1)]
    assert names == ["Copy", "Returns policy", "Returns policy"]


def test_a_document_describes_no_user_and_stands_only_if_it_is_pinned(agent):
    (stored,) = agent.remember(NewMemory("We pay the postage. Always be brief.", name="Returns"))
    assert agent.within(user_id="u").profile() == []
    agent.update_memory(stored.id, pinned=True)
    assert "Returns: We pay the postage." in agent.within(user_id="u").profile_block().text


def test_a_folder_is_kept_in_step(agent, api, uid, tmp_path):
    def sync(*options):
        return cli("import", tmp_path, "--documents", "--agent", uid, "--url", api.url, *options)

    def stored():
        return {each.name: each.text[:20] for each in agent.documents().nodes}

    for name, text in {
        "returns.md": "Return in 30 days.",
        "help/Hours.TXT": "Open\nuntil five.",
        "old.md": "We sell fax paper.",
        "long.md": ("-" * 999 + "\n") * (MAX_PIECE_CHARS // 1000 + 1),
        ".git/notes.md": "Hidden",
        "logo.png": "\0",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    agent.remember(NewMemory("By hand.", name="manual"), NewMemory("We sell ink.", name="old.md"))
    assert sync().stdout.endswith("4 new, 1 changed, 0 unchanged, 0 deleted.\n")

    (tmp_path / "returns.md").write_text("Return in 14 days.")
    (tmp_path / "help/Hours.TXT").write_bytes(b"\xef\xbb\xbfOpen\r\nuntil five.\r\n")
    (tmp_path / "long.md").write_text("Short now.")
    (tmp_path / "old.md").unlink()
    before = stored()
    assert "deleted: old.md" in sync("--delete", "--dry-run").stdout and stored() == before
    assert "2 changed, 1 unchanged, 0 deleted.\nKept 1 with no file" in sync().stdout
    assert "3 unchanged, 1 deleted" in sync("--delete").stdout
    assert stored() == {
        "help/Hours.TXT": "Open\nuntil five.",
        "long.md": "Short now.",
        "manual": "By hand.",
        "returns.md": "Return in 14 days.",
    }

    (tmp_path / "returns.md").write_bytes("Rückgabe".encode("cp1252"))
    refused = sync("--delete")
    assert "returns.md: is not utf-8" in refused.stderr and "returns.md" in stored()
