"""docs/recipes.md, as it is written, with loopback addresses for those of other services."""

import hmac
import json

import pytest

from tests.support.api import eventually
from tests.support.flows import step, wait, webhook
from tests.support.manual import samples
from tests.support.processes import environment_of, serving

BRIEFING, ANNOUNCE, ASK, APPROVE = samples("recipes.md", "python")


@pytest.fixture
def follow(api, receiver, monkeypatch):
    def run(recipe, url=api.url, **names):
        monkeypatch.setenv("GRAPHSVC_URL", url)
        for host in ("https://slack.com", "https://pay.example.com"):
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
        eventually(lambda: flows.run(retried)["steps"], 60)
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
