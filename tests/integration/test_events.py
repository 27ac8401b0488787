"""Triggers that something calls: by hand, by webhook, by an event, or by the end of a run."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

from standardwebhooks import Webhook

from graphsvc.shared.limits import MAX_CHAIN_DEPTH, MAX_JSON_BYTES
from tests.support.flows import log, refusal


def post(api, trigger, body="{}", **headers):
    headers = {"Authorization": f"Bearer {trigger['secret']}"} | headers
    return api.http.post(trigger["path"], content=body, headers=headers)


def signed(trigger, id, body, at=None):
    at = at or datetime.now(UTC)
    return {
        "Authorization": "",
        "webhook-id": id,
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": Webhook(trigger["secret"]).sign(id, at, body),
    }


def test_firing_now_lays_the_input_over_the_triggers(flows, uid):
    workflow = flows.save(say=log("{{input.greeting}} {{input.name}}"))
    id = flows.trigger(workflow, type="MANUAL", input={"greeting": "Hello", "name": "you"})["id"]
    run = flows.fire(id, {"name": "Ada"}, user=uid, key="once")
    assert flows.ended(run)["output"] == "Hello Ada"
    assert flows.run(run, "trigger { id } scope { userId }") == {
        "trigger": {"id": id},
        "scope": {"userId": uid},
    }
    assert flows.fire(id, user=uid, key="once") == run
    assert flows.fire(id, user="another", key="once") != run
    flows.edit(id, enabled=False)
    assert refusal(flows.fire, id).code == "CONFLICT"
    flows.delete("Trigger", id)
    assert flows.run(run, "trigger { id }") == {"trigger": None}


def test_a_webhook_needs_its_own_secret(api, flows):
    workflow = flows.save()
    trigger, neighbour = (flows.trigger(workflow, type="WEBHOOK") for _ in range(2))
    assert flows.look(trigger["id"])["secret"] is None
    body, stale = '{"order": 7}', datetime.now(UTC) - timedelta(hours=1)
    for headers in (
        {"Authorization": ""},
        {"Authorization": f"Bearer {neighbour['secret']}"},
        signed(trigger, "a", '{"order": 8}'),
        signed(trigger, "a", body, stale),
        signed(trigger, "a", body) | {"webhook-signature": "nonsense"},
    ):
        assert post(api, trigger, body, **headers).status_code == 401
    assert post(api, trigger, body, **signed(trigger, "a", body)).status_code == 202
    assert [run["input"] for run in flows.fired(trigger["id"])] == [{"order": 7}]

    query = "mutation($id: ID!) { rotateTriggerSecret(id: $id) { path secret } }"
    rotated = flows.call(query, id=trigger["id"])
    assert [post(api, each).status_code for each in (trigger, rotated)] == [401, 202]


def test_a_webhook_refuses_what_it_cannot_take(api, flows):
    workflow = flows.save()
    trigger = flows.trigger(workflow, type="WEBHOOK")
    manual = flows.trigger(workflow, type="MANUAL") | {"secret": "None"}
    assert post(api, manual | {"path": f"/triggers/{manual['id']}"}).status_code == 404
    assert post(api, trigger, "not JSON").status_code == 400
    assert post(api, trigger, json.dumps("x" * MAX_JSON_BYTES)).status_code == 413
    flows.edit(trigger["id"], enabled=False)
    assert post(api, trigger).status_code == 409
    assert flows.fired(trigger["id"]) == []


def test_a_repeated_delivery_starts_nothing_in_any_replica(api, other, flows):
    trigger = flows.trigger(flows.save(), type="WEBHOOK", overlap="SKIP")

    def deliver(replica, id="first"):
        return post(replica, trigger, **{"webhook-id": id}).json()

    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(deliver, [api, other] * 4))
    (run,) = flows.fired(trigger["id"])
    assert sorted(each["outcome"] for each in replies) == ["repeated"] * 7 + ["started"]
    assert {each["runId"] for each in replies} == {run["id"]}

    assert deliver(api, "second") == {"outcome": "skipped", "runId": None}
    flows.cancel(run["id"])
    assert deliver(api, "second") == {"outcome": "repeated", "runId": None}
    assert flows.look(trigger["id"])["stats"]["skipped"] == 1


def test_an_event_fires_each_enabled_trigger_of_its_name(flows, uid):
    workflow = flows.save()
    for name, enabled in ((uid, True), (uid, True), (uid, False), (f"{uid}.more", True)):
        flows.trigger(workflow, type="EVENT", event=name, enabled=enabled)
    runs = flows.emit(uid, {"total": 2**70}, key="k")
    assert [flows.run(id)["input"] for id in runs] == [{"total": 2**70}] * 2
    assert flows.emit(uid, key="k") == runs
    assert flows.emit(f"{uid}.unheard") == []
    assert refusal(flows.emit, f"run.succeeded:{workflow}").code == "INVALID_INPUT"


def test_the_end_of_a_run_starts_the_next_for_the_same_user(flows, uid):
    first, second = flows.save(say=log("{{input.word}}")), flows.save(say=log("{{input.status}}"))
    won, lost = (
        flows.trigger(second, type="EVENT", event=f"run.{outcome}:{first}")["id"]
        for outcome in ("succeeded", "failed")
    )
    cause = flows.once(first, input={"word": "Done"}, user=uid)
    (run,) = flows.fired(won)
    assert (run["input"]["runId"], run["input"]["output"]) == (cause["id"], "Done")
    assert (run["scope"], run["depth"], flows.fired(lost)) == ({"userId": uid}, 1, [])
    flows.once(first)
    assert flows.ended(flows.fired(lost)[0]["id"])["output"] == "ERROR"


def test_a_loop_of_runs_stops_at_the_stated_depth(flows, stepped):
    workflow = flows.save(say=log())
    id = flows.trigger(workflow, type="EVENT", event=f"run.ended:{workflow}")["id"]
    flows.start(workflow)
    stepped.settle()
    assert flows.look(id)["stats"]["stopped"] == 1
    assert [run["depth"] for run in flows.fired(id)] == list(range(1, MAX_CHAIN_DEPTH + 1))


def test_a_loop_that_fans_out_stops_at_the_stated_size(flows, monkeypatch, stepped):
    monkeypatch.setattr("graphsvc.workflows.triggers.firing.MAX_CHAIN_RUNS", 20)
    workflow = flows.save(say=log())
    loop = {"type": "EVENT", "event": f"run.ended:{workflow}"}
    ids = [flows.trigger(workflow, **loop)["id"] for _ in range(3)]
    flows.start(workflow)

    def total(name):
        return sum(flows.look(id)["stats"][name] for id in ids)

    # Each of the 21 runs calls three triggers.
    stepped.settle()
    assert (total("runs"), total("stopped")) == (20, 43)


def test_a_workers_loop_of_events_stops_too(flows, uid):
    id = flows.trigger(flows.save(), type="EVENT", event=uid)["id"]
    runs = flows.emit(uid, user=uid)
    while runs:
        runs = flows.emit(uid, run=runs[0])
    assert [run["scope"]["userId"] for run in flows.fired(id)] == [uid] * (MAX_CHAIN_DEPTH + 1)
