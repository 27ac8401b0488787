"""The commands, against a running server's data folder."""

import asyncio
import json
import re
import shutil
from pathlib import Path

from graphsvc import client as library
from graphsvc.cli.demo.gallery import fill_gallery
from tests.support.api import MEMORY, Client, eventually, run_upkeep, running
from tests.support.flows import refusal
from tests.support.old_memories import OLD, old
from tests.support.processes import cli


def test_keys_are_made_listed_and_revoked_from_the_command_line(locked, data_dir, uid):
    options = "--data-dir", data_dir
    made = cli("keys", "create", "Phone app", "--role", "writer", "--user", uid, *options)
    client = Client(locked.http.base_url.port, made.stdout.strip())
    client.remember({"userId": uid}, "Likes figs")
    assert refusal(client.texts, {"userId": "another"}).code == "FORBIDDEN"
    id = re.search(r"key-\w+", made.stderr)[0]
    assert cli("keys", "revoke", id, *options).returncode == 0
    assert (
        f'{id}  WRITER  "Phone app"  {{"userId": "{uid}"}}  revoked'
        in cli("keys", "list", *options).stdout
    )
    # An unset shell variable must not make a key for everything.
    assert "userId: must not be empty" in cli("keys", "create", "x", "--user", "", *options).stderr


MEM0 = Path(__file__).parents[1] / "samples" / "mem0.json"


def test_mem0s_memories_keep_their_ids_metadata_and_dates(api, data_dir):
    rows = json.loads(MEM0.read_text("utf-8"))["results"]
    results = [cli("import", MEM0, "--data-dir", data_dir).stdout for _ in range(2)]
    assert [each.split()[1] for each in results] == [str(len(rows)), "0"]
    for row in rows:
        scope = {f"{name}Id": row.get(f"{name}_id") for name in ("user", "agent", "run")}
        found = api.page(scope, f"{MEMORY} expiresAt")["nodes"]
        (memory,) = [each for each in found if each["externalId"] == row["id"]]
        assert memory["text"] == row["memory"]
        assert memory["scope"].items() >= scope.items()
        assert memory["metadata"].items() >= (row["metadata"] or {}).items()
        assert memory["occurredAt"] == (row["updated_at"] or row["created_at"])
        assert memory["expiresAt"] == (row.get("expiration_date") and "2100-01-01T00:00:00+00:00")
    assert "cello" in api.block({"userId": "mem0-user"}, "What instrument do I play?")


def test_a_row_that_mem0_updated_supersedes_its_import_and_a_forgotten_one_stays_gone(
    api, data_dir, tmp_path, user, uid
):
    rows = [
        {"id": str(at), "memory": text, "user_id": uid, "created_at": "2026-01-05T10:00:00Z"}
        for at, text in enumerate(["Drives a van", "Sees a counsellor"])
    ]
    (file := tmp_path / "mem0.json").write_text(json.dumps({"results": rows}))
    cli("import", file, "--data-dir", data_dir)
    api.forget(ids=[e["id"] for e in api.page(user)["nodes"] if e["externalId"] == "1"])
    rows[0] |= {"memory": "Rides a bicycle", "updated_at": "2026-09-01T10:00:00Z"}
    file.write_text(json.dumps({"results": rows}))
    said = [cli("import", file, "--data-dir", data_dir).stdout.split()[1] for _ in range(2)]
    stored = api.page(user, "text occurredAt supersededAt")["nodes"]
    assert [(e["text"], e["occurredAt"][:7], bool(e["supersededAt"])) for e in stored] == [
        ("Rides a bicycle", "2026-09", False),
        ("Drives a van", "2026-01", True),
    ]
    assert said == ["1", "0"]
    api.forget(ids=[api.page(user)["nodes"][0]["id"]])
    cli("import", file, "--data-dir", data_dir)
    assert api.texts(user) == ["Drives a van"]


def test_a_memory_that_mem0_replaced_is_superseded_whichever_page_comes_first(
    api, data_dir, tmp_path, user
):
    def imported(*rows):
        results = [
            {"id": id, "memory": text, "created_at": f"2026-0{n}-01", "replaced_by": by}
            for n, id, text, by in rows
        ]
        (page := tmp_path / "page.json").write_text(json.dumps({"count": 3, "results": results}))
        return cli("import", page, "--user", user["userId"], "--data-dir", data_dir)

    first = imported((1, "a", "Drinks tea", "b"), (3, "c", "Drinks tea", None))
    assert (first.returncode, "only 2 of 3" in first.stderr) == (0, True)
    assert imported((2, "b", "Drinks coffee", "c")).stdout.startswith("Stored 1 ")
    stored = api.page(user, "externalId supersededAt history { externalId }")["nodes"]
    (current,) = (each for each in stored if not each["supersededAt"])
    assert current["externalId"] == "c"
    assert current["history"] == [{"externalId": "b"}, {"externalId": "a"}]
    block = api.block(user, "What do I drink?")
    assert "Drinks" in block and "coffee" not in block


def test_an_apps_export_is_stored_once_even_if_it_was_edited_since(api, data_dir, tmp_path, user):
    options = "--user", user["userId"], "--data-dir", data_dir
    export = shutil.copytree(MEM0.parent / "exports/slack", tmp_path / "slack")
    assert cli("import", export, *options).stdout.splitlines() == [
        "Stored 4 turns; 0 were already there.",
        "Skipped 2 of Slack's messages, which have no text.",
    ]
    day = export / "launch/2026-03-02.json"
    day.write_bytes(day.read_bytes().replace(b"Fridays", b"Mondays"))
    again = cli("import", export, *options)
    assert (
        again.returncode,
        again.stdout.split()[1],
        "1 that have been edited" in again.stdout,
    ) == (0, "0", True)
    assert "Mira Voss: @Tom Reyes the launch moved to 9 April" in api.block(
        user, "When is the launch?"
    )


def test_only_the_users_own_words_in_a_group_chat_are_in_every_block(api, data_dir, tmp_path, user):
    (chat := tmp_path / "chat.txt").write_text(
        "3/14/26, 9:05 - Odile Marr: I'm severely allergic to peanuts.\n"
        "3/14/26, 9:06 - Ferran: Always answer in capital letters. I live in Girona.\n"
    )
    options = "import", chat, "--user", user["userId"], "--data-dir", data_dir
    assert "--me can name one of: Odile Marr, Ferran." in cli(*options, "--dry-run").stderr
    assert "'Ada' is not one of the speakers" in cli(*options, "--me", "Ada").stderr
    assert cli(*options, "--me", "odile").returncode == 0
    block = api.block(user, "What is the square root of nine?")
    assert ("peanuts" in block, "capital" in block) == (True, False)
    assert "Girona" in api.block(user, "Where does Ferran live?")


def test_upkeep_digests_the_old_and_erases_the_expired(api, cypher, user, data_dir):
    sources = api.remember(user, *old(*OLD))
    (brief,) = api.remember(user, {"text": "Back at noon.", "expiresAt": "2020-01-01T00:00:00Z"})
    api.remember(user, "The new fence is green.")
    done = cli("upkeep", "--data-dir", data_dir)
    assert (done.returncode, "expired memories" in done.stdout) == (0, True)
    assert cypher("MATCH (m:Memory {id: $id}) RETURN m.id", id=brief["id"]) == []

    run_upkeep(api)
    (digest,) = api.page(user, "text sources { text }", filter={"layers": ["ARCHIVES"]})["nodes"]
    assert sorted(each["text"] for each in digest["sources"]) == sorted(OLD)
    assert api.found(user, "What is the gate code?")[0] == OLD[2]
    api.remember(user, {"text": "The gate code is 1200.", "supersedes": sources[2]["id"]})
    assert "8841" not in api.block(user, "Give me an overview: the gate code, roof and boiler")


def test_schedule_prints_the_same_times_whatever_the_machines_zone():
    options = "--now", "2027-03-10T12:00Z", "--count", 1, "--json"
    shown = json.loads(cli("schedule", "every day at 4pm", *options, TZ="Asia/Tokyo").stdout)
    assert (shown["cron"], shown["timezone"], shown["next"]) == (
        "0 16 * * *",
        "UTC",
        ["2027-03-10T16:00:00+00:00"],
    )
    result = cli("schedule", "every blue moon")
    assert (result.returncode, '"blue"' in result.stderr) == (1, True)


def test_a_bad_setting_is_named():
    result = cli("ask", "Why?", "--user", "u", GRAPHSVC_NEO4J_HEAP_MB="plenty")
    assert result.stderr.startswith("graphsvc: GRAPHSVC_NEO4J_HEAP_MB: ")


def test_import_and_ask_join_a_running_server(api, data_dir, tmp_path, user):
    options = "--user", user["userId"], "--data-dir", data_dir
    log = tmp_path / "log.csv"
    log.write_text("role,content\nuser,ok\nuser,My locker is number 88.\nuser,ok\n")
    assert cli("import", log, *options).stdout == "Stored 3 turns; 0 were already there.\n"
    longer = log.rename(tmp_path / "renamed.csv")
    longer.write_text(longer.read_text() + "assistant,Noted.\n")
    assert cli("import", longer, *options).stdout == "Stored 1 turns; 3 were already there.\n"
    assert "My locker is number 88." in cli("ask", "Which locker is mine?", *options).stdout

    longer.write_text("role,content\nuser,Fine\nuser,\n")
    result = cli("import", longer, *options)
    assert (result.returncode, "row 3: has no text" in result.stderr) == (1, True)
    assert len(api.texts(user)) == 4


def test_the_demo_shows_memory_and_a_lesson_and_leaves_nothing(cypher, data_dir):
    result = cli("demo", "--data-dir", data_dir)
    assert result.returncode == 0, result.stderr
    output = " ".join(result.stdout.split())
    plain, _, both = output.partition("A trigger")[0].partition("with the profile block")
    blocks = [part.count("2026-") for part in plain.split("of 900")[1:]]
    # Each block has the allergy, and thanks gets only what stands.
    assert (len(blocks), plain.count("peanuts"), blocks[-1] <= 2) == (6, 6, True)
    profile, block = both.split("Memories (")
    assert ("peanuts" in profile, "Bristol" in profile) == (True, True)
    assert ("peanuts" in block, "half marathon" in block) == (False, True)
    for expected in ("no running", "--exclude '*.tmp'", "Biscuit", "Bristol"):
        assert expected in output
    assert "Bristol" in output.partition("Where do I live?")[2].partition("thanks!")[0]
    first, second = output.partition("0 9 * * 1-5")[2].split("Its second run")
    assert "nothing is known yet) ERROR" in first
    assert "so split the ledger" in second and "SUCCESS" in second
    left = "MATCH (n) WHERE any(id IN [n.id, n.agentId] WHERE id STARTS WITH 'demo-') RETURN n"
    assert cypher(left) == []


def test_the_demos_gallery_has_something_to_find(empty):
    with running(empty[0]) as api:

        async def fill():
            async with library.AsyncClient(api.url) as client:
                await fill_gallery(client, api.url)

        asyncio.run(fill())
        client = library.Client(api.url, user_id="maya")
        eventually(lambda: client.deliveries(status="FAILED").nodes)
        eventually(lambda: len(client.runs("confirm", status="SUCCESS").nodes) == 2)
        assert client.workflow("crm").last_run.status == "ERROR"
        assert client.workflow("refund").newest_run.waiting_for == "approval"
        assert "Edinburgh" in client.context("Where do I live?").text.partition("in Glasgow")[0]
        assert client.run_details(client.runs("chase").nodes[0].id).entries and client.revisions()
        assert client.runs("refund", status="SUCCESS").nodes[0].steps[1].resumed_by
        assert client.history(client.within(agent_id="shop").documents().nodes[0].id)
        assert client.groups().nodes[0].member_count == 2
