import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.support.flows import log
from tests.support.pages import go, press


def test_it_asks_for_a_key_until_one_works_and_shows_empty_views(page, locked, uid):
    page.goto(locked.url)
    page.get_by_label("API key").fill("wrong ключ")
    page.keyboard.press("Enter")
    expect(page.get_by_text("That key is wrong")).to_be_visible()
    press(page, "Cancel")
    press(page, "Enter a key")
    page.get_by_label("API key").fill(locked.with_key("READER", agentId=uid).secret)
    page.keyboard.press("Enter")
    main = page.locator("main")
    expect(main).to_contain_text("No workflows yet")
    for place, words in {
        "triggers": "No triggers yet",
        "triggers/none": "no such trigger",
        "graph/none": "no such workflow",
        "memory/none": "no such memory",
        "memory": "No user has memories",
        "runs": "No runs yet",
        "runs/none": "no such run",
        f"memory?agentId={uid}&query=Why": "has no memories",
        "memory?agentId=another&query=Why": "key",
        "nowhere": "no such page",
    }.items():
        page.goto(f"{locked.url}/#/{place}")
        expect(main).to_contain_text(words)
    press(page, "Forget key")
    page.goto(f"{locked.url}/#/runs")
    expect(page.get_by_label("API key")).to_be_visible()


def test_with_keys_off_it_asks_for_none_and_outlasts_a_lost_connection(page, api):
    page.goto(f"{api.url}/#/memory")
    page.route("**/graphql", lambda route: route.abort())
    press(page, "Runs", "link")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    page.unroute("**/graphql")
    press(page, "Try again")
    expect(page.locator("main table, main .empty")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_revoked_keys_last_result_goes_from_the_page(page, visit, locked, uid):
    locked.remember({"userId": uid}, "The safe's code is 4417.")
    main = visit(f"users/{uid}?tab=memories", userId=uid)
    expect(main).to_contain_text("4417")
    locked.revoke(page.key.key)
    page.get_by_label("Kind").select_option("fact")
    expect(page.get_by_text("expired or revoked")).to_be_visible()
    press(page, "Cancel")
    expect(main).to_have_text("Nothing is shown without a keyEnter a key")


@pytest.mark.parametrize(
    ("role", "names"),
    [
        ("ADMIN", ["agentId"]),
        ("READER", ["userId"]),
        ("WRITER", ["userId", "agentId"]),
        ("WRITER", ["workflowId"]),
        ("READER", ["userId", "agentId", "workflowId", "runId"]),
    ],
)
def test_every_view_shows_what_each_kind_of_key_reaches(page, visit, flows, api, uid, role, names):
    workflow = flows.save(agent=uid)
    flows.hook(workflow, "ON_COMPLETE", log(), name="Tell the desk")
    trigger = flows.trigger(workflow, type="MANUAL", name="Mine", userId=uid)["id"]
    flows.fire(trigger)
    scope = flows.claim(workflow)["scope"]
    (turn,) = api.record(scope, "I work at Acme.")
    flows.finish(run := scope["runId"])
    flows.ended(run)

    main = visit("graph", role, **{name: scope[name] for name in names})
    sees_triggers, asked = "runId" not in names, urlencode(scope | {"query": "Where do I work?"})
    within = f"users/{uid}?agentId={uid}&tab="
    for place, words in {
        "graph": "names no agent" if names == ["userId"] else "Nightly report",
        "triggers": "Mine" if sees_triggers else "No triggers",
        f"triggers/{trigger}": "100% of 1" if sees_triggers else "no such trigger",
        "runs": "Success",
        f"runs/{run}": "On complete · Delivered",
        "memory": uid,
        f"memory?{asked}": "I work at Acme",
        f"memory/{turn['id']}": "I work at Acme",
        f"{within}profile": "The current profile",
        f"{within}threads": run,
        f"{within}memories": "I work at Acme",
        f"{within}entities": "entity Acme",
        "console": "parseSchedule",
    }.items():
        go(page, place)
        expect(main).to_contain_text(words)
        expect(main.locator(".loading, [role=alert]")).to_have_count(0)
        if place in (f"triggers/{trigger}", f"memory/{turn['id']}"):
            acting = main.get_by_role("button", name=re.compile("Pause|Forget"))
            expect(acting).to_have_count(int(role != "READER"))


def test_only_the_explorers_own_files_are_served(locked):
    def status(path):
        return locked.http.get(path, headers={"Authorization": ""}).status_code

    paths = "/", "/explorer/main.js", "/explorer/..%2Fsettings.py", "/explorer/none.js"
    assert list(map(status, paths)) == [200, 200, 404, 404]
