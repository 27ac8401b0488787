"""docs/recipes.md, as it is written, with loopback addresses for those of other services."""

import hmac
import json

import pytest

from tests.support.api import eventually
from tests.support.flows import step, wait, webhook
from tests.support.manual import samples
from tests.support.processes import environment_of, serving

BRIEFING, ANNOUNCE, ASK, APPROVE, REJECTED, SUPPORT, CHASE = samples("recipes.md", "python")


@pytest.fixture
def follow(api, receiver, monkeypatch):
    def run(recipe, url=api.url, **names):
        monkeypatch.setenv("GRAPHSVC_URL", url)
        for host in ("https://slack.com", "https://pay.example.com", "https://mail.example.com"):
            recipe = recipe.replace(host, receiver.url)
        exec(recipe, names)
        return names

    return run


def test_a_morning_briefing_uses_its_users_memory(follow, flows, chat):
    model = chat.model("Porridge, then the bike.")
    flows.agent(id="butler", model=model)
    names = follow(BRIEFING)
    assert flows.ended(names["run"].id)["notifications"] == [{"text": "Porridge, then the bike."}]

    flows.edit(trigger := names["trigger"].id, schedule="in 2 seconds")
    scheduled = flows.ended(eventually(lambda: flows.fired(trigger)[1:], 60)[0]["id"])
    assert scheduled["scope"]["userId"] == "ada"
    prompts = [each["messages"][0]["content"] for each in chat.requests[model]]
    assert ["allergic to peanuts" in each for each in prompts] == [True, True]


def test_only_a_push_to_main_is_posted_to_slack(follow, api, flows, receiver, monkeypatch):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "bot-token")
    receiver.answers["/api/chat.postMessage"] = [
        {"ok": True},
        {"ok": False, "error": "is_archived"},
    ]
    trigger = follow(ANNOUNCE)["trigger"]

    def push(branch, event="push"):
        commit = {"head_commit": {"message": 'Fix "quotes"'}, "pusher": {"name": "ada"}}
        body = json.dumps({"ref": f"refs/heads/{branch}", **commit} if branch else {}).encode()
        digest = hmac.new(trigger.secret.encode(), body, "sha256").hexdigest()
        headers = {"X-Hub-Signature-256": f"sha256={digest}", "X-GitHub-Event": event}
        run = flows.ended(
            api.http.post(trigger.path, content=body, headers=headers).json()["runId"]
        )
        return run["status"], [each["text"] for each in run["notifications"]]

    assert [push("draft"), push(None, "star"), push("main")] == [("SUCCESS", [])] * 3
    (call,) = receiver.calls
    assert call.json == {"channel": "#deploys", "text": 'ada pushed: Fix "quotes"'}
    assert call.headers["Authorization"] == "Bearer bot-token"
    assert push("main") == ("SUCCESS", ["Slack said is_archived"])


def test_an_approval_a_timer_and_a_retry_outlast_a_kill(
    follow, flows, cypher, external, receiver, idle, tmp_path
):
    settings = environment_of(external) | {"GRAPHSVC_WEBHOOK_ALLOW": "127.0.0.1"}
    receiver.answers["/flaky"] = [(503, "busy"), "fine"]
    flaky = step(webhook(f"{receiver.url}/flaky"), retry={"attempts": 2, "gapSeconds": 3600})
    with serving(tmp_path, **settings) as (process, first):
        refund = flows.waiting(follow(ASK, first.url)["run_id"])
        timed = flows.waiting(flows.start(flows.save(pause=wait(seconds=3600))))
        retried = flows.start(flows.save(call=flaky))
        eventually(lambda: flows.run(retried)["steps"])
        process.kill()
    cypher("MATCH (r:Run WHERE r.id IN $ids) SET r.wakeAt = 1", ids=[timed, retried])
    with serving(tmp_path, **settings) as (_, second):
        follow(APPROVE, second.url, run_id=refund)
        ended = [flows.ended(run) for run in (refund, timed, retried)]
    assert [(run["status"], len(run["steps"])) for run in ended] == [
        ("SUCCESS", n) for n in (3, 1, 2)
    ]
    assert [call.json for call in receiver.to("/refunds")] == [{"order": "A-17"}]
    assert (len(ended[0]["notifications"]), len(receiver.to("/flaky"))) == (1, 2)


def test_the_rejected_refunds_are_one_query(follow, flows):
    runs = [follow(ASK)["run_id"] for _ in range(2)]
    for run, approved in zip(runs, (False, True), strict=True):
        flows.resume(run, {"approved": approved}, "approval")
        flows.ended(run)
    assert [each.id for each in follow(REJECTED)["rejected"]] == runs[:1]


def test_a_support_agent_has_shared_group_and_personal_memory(follow, capsys):
    names = follow(SUPPORT)
    printed, ann, bob = capsys.readouterr().out, names["ann"], names["bob"]
    assert "ann: The CSV export has been timing out" in printed
    assert "Refund policy: Refunds are given within 14 days" in printed
    assert "30 days" not in printed and "Portuguese" not in printed
    assert "Portuguese" in ann.context("Hello").text
    assert "Enterprise" in bob.context("Which plan are we on?").text
    outsider = bob.within(user_id="cy", group_id="globex")
    assert [each.memory.name for each in outsider.search("CSV, plan, refund")] == ["Refund policy"]


def test_each_late_invoice_gets_one_mail(follow, flows, receiver):
    receiver.answers["/invoices"] = [
        [
            {"id": id, "email": f"{id}@example.com", "amount": amount, "daysLate": days}
            for id, amount, days in (("a", 200, 9), ("b", 20.5, 9), ("c", 300, 2), ("d", 90.5, 30))
        ]
    ]
    receiver.answers["/send"] = ["first", (503, "busy"), "second"]
    run = flows.ended(flows.fire(follow(CHASE)["trigger"].id))
    assert run["output"] == 'The reminders are sent: ["first", "second"]'
    mails = {call.headers["webhook-id"]: call.json for call in receiver.to("/send")}
    assert list(mails.values()) == [
        {"to": "a@example.com", "subject": "Invoice a", "due": 200},
        {"to": "d@example.com", "subject": "Invoice d", "due": 90.5},
    ]
