"""Steps that decide, wait and retry."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from graphsvc.memory.scope import Scope
from graphsvc.shared.errors import UnavailableError
from tests.support.api import ApiError, exported
from tests.support.flows import Flows, ask, log, refusal, step, wait, webhook
from tests.support.remotes import Gate

HOUR = {"attempts": 3, "gapSeconds": 3600}


def outcomes(run):
    return [
        (each["name"], "skipped" if each["skipped"] else each["output"]) for each in run["steps"]
    ]


def seconds_to_wake(flows, stepped, run):
    at = datetime.fromisoformat(flows.run(run, "wakesAt")["wakesAt"])
    return round((at - stepped.now).total_seconds())


@pytest.mark.parametrize(("total", "taken"), [(2.5, "chase"), (0, "rest")])
def test_a_step_is_skipped_unless_its_condition_holds(flows, receiver, total, taken):
    receiver.answers["/"] = [{"total": total}]
    workflow = flows.save(
        count=webhook(receiver.url),
        chase=step(log("chase"), when="steps.count.output.total > 0"),
        rest=step(log("rest"), when="steps.chase.skipped && output.total == 0"),
    )
    flows.hook(workflow, "POST_STEP", log())
    run = flows.once(workflow)
    assert outcomes(run)[1:] == [(e, e if e == taken else "skipped") for e in ("chase", "rest")]
    assert (run["status"], run["output"], len(run["deliveries"])) == ("SUCCESS", taken, 2)


def test_a_condition_with_no_value_fails_its_step(flows):
    run = flows.once(flows.save(only=step(log(), when="input.total > 0")), input={})
    assert run["status"] == "ERROR" and 'Key not found in map : "total"' in run["error"]


@pytest.mark.parametrize(
    ("given", "field"),
    [
        (step(log(), when="inputs.total > 0"), "when"),
        (step(log(), retry={"attempts": 0}), "retry.attempts"),
        (step(log(), retry={"attempts": 2, "gapSeconds": -1}), "retry.gapSeconds"),
        (step(wait(), retry={"attempts": 2}), "retry"),
        (wait(seconds=-1), "action.seconds"),
        (wait(seconds=1e12), "action.seconds"),
        (wait(seconds=1, deadlineSeconds=2), "action.deadlineSeconds"),
        (log() | {"seconds": 1}, "action.seconds"),
    ],
)
def test_a_bad_step_is_refused_when_it_is_saved(flows, given, field):
    assert refusal(flows.save, only=given).field == f"workflow.steps[0].{field}"


def test_a_hook_cannot_wait(flows):
    assert refusal(flows.hook, flows.save(), "ON_ERROR", wait()).field == "hook.action.type"


def test_a_waiting_run_holds_nothing_and_is_resumed_once(api, flows, cypher, stepped):
    run = flows.start(flows.save(ask=wait(), tell=log("{{steps.ask.output.by}} agreed")))
    stepped.settle()
    held = cypher("MATCH (r:Run {id: $id}) RETURN [r.leaseUntil, r.queue, r.wakeAt] AS it", id=run)
    assert held == [{"it": [None] * 3}]
    assert flows.run(run, "waitingFor")["waitingFor"] == "ask"
    assert run not in dict(api.service.supervisor.runner.leases)

    def resume(name):
        try:
            return flows.resume(run, {"by": name}) and name
        except ApiError as error:
            assert error.code == "CONFLICT"

    with ThreadPoolExecutor(8) as pool:
        (winner,) = filter(None, pool.map(resume, "abcdefgh"))
    stepped.settle()
    assert outcomes(flows.run(run)) == [("ask", {"by": winner}), ("tell", f"{winner} agreed")]


def test_a_repeated_answer_that_names_its_step_ends_no_later_wait(flows):
    run = flows.waiting(flows.start(flows.save(manager=wait(), finance=wait())))
    flows.resume(run, "yes", "manager")
    assert refusal(flows.resume, flows.waiting(run), "yes", "manager").field == "step"
    assert flows.resume(run, "no", "finance") == "SUCCESS"


def test_a_timed_wait_goes_on_and_a_deadline_fails(flows, stepped):
    timed = flows.start(flows.save(pause=wait(seconds=600), then=log()))
    workflow = flows.save(ask=wait(deadlineSeconds=600), then=log())
    flows.hook(workflow, "ON_ERROR", {"type": "NOTIFY", "text": "{{error}}"})
    asking = flows.start(workflow)
    stepped.settle()
    stepped.advance(seconds=599)
    assert [flows.status(timed), flows.status(asking)] == ["WAITING"] * 2
    stepped.advance(seconds=1)
    assert outcomes(flows.run(timed)) == [("pause", None), ("then", "Done")]
    late = flows.run(asking)
    assert late["notifications"] == [{"text": "It was not resumed within 600 seconds."}]
    assert (late["status"], len(late["steps"])) == ("ERROR", 1)
    assert refusal(flows.resume, late["id"]).code == "CONFLICT"


def test_a_waiting_run_is_open_until_it_is_cancelled(api, flows):
    workflow = flows.save(pause=wait(seconds=3600))
    trigger = flows.trigger(workflow, type="MANUAL", overlap="SKIP")["id"]
    run = flows.waiting(flows.fire(trigger))
    assert flows.fire(trigger) is None
    assert refusal(flows.delete, "Run", run).code == "CONFLICT"
    assert refusal(flows.delete, "Workflow", workflow).code == "CONFLICT"
    stats = flows.look(trigger)["stats"]
    assert (stats["runs"], stats["skipped"], stats["successRate"]) == (1, 1, None)
    assert "graphsvc_runs_waiting 0.0" not in api.http.get("/metrics").text
    assert flows.cancel(run) == "CANCELLED"
    assert flows.run(run, "wakesAt waitingFor") == {"wakesAt": None, "waitingFor": None}
    assert refusal(flows.resume, run).code == "CONFLICT"


def test_a_users_export_has_their_waiting_run_without_the_workflows_secrets(api, flows, uid):
    call = webhook("https://example.com", headers={"X-Key": "swordfish"})
    run = flows.waiting(flows.start(flows.save(uid, ask=wait(), call=call), user=uid))

    def status(file):
        lines = map(json.loads, file.splitlines())
        return next(e["properties"]["status"] for e in lines if e.get("node") == "Run")

    of_user, of_agent = exported(api, Scope(uid)), exported(api, Scope(agent_id=uid))
    assert (status(of_user), b"swordfish" in of_user) == ("CANCELLED", False)
    assert (status(of_agent), b"swordfish" in of_agent) == ("WAITING", True)
    flows.cancel(run)


def test_retries_double_their_gaps_and_hold_no_slot(api, flows, receiver, stepped):
    receiver.answers["/"] = [(503, "busy"), (500, "broken"), "fine"]
    workflow = flows.save(
        first=log("one"), call=step(webhook(receiver.url), retry=HOUR), last=log()
    )
    flows.hook(workflow, "ON_ERROR", log())
    run = flows.start(workflow)
    stepped.settle()
    for calls, hours in ((1, 1), (2, 2)):
        assert seconds_to_wake(flows, stepped, run) == hours * 3600
        assert (flows.status(run), len(receiver.calls)) == ("PENDING", calls)
        assert run not in dict(api.service.supervisor.runner.leases)
        stepped.advance(hours=hours)
    ended = flows.run(run)
    assert [each["output"] for each in ended["steps"]] == ["one", None, None, "fine", "Done"]
    assert (ended["status"], ended["deliveries"], ended["checkpoints"]) == ("SUCCESS", [], [])
    assert len({call.headers["webhook-id"] for call in receiver.calls}) == 1
    assert {call.json["data"]["output"] for call in receiver.calls} == {"one"}


@pytest.mark.parametrize(("status", "attempts", "calls"), [(500, 4, 4), (500, 1, 1), (413, 4, 1)])
def test_a_step_fails_once_no_retry_is_left_or_can_help(flows, receiver, status, attempts, calls):
    receiver.answers["/"] = [(status, "no")]
    retry = {"attempts": attempts, "gapSeconds": 0}
    workflow = flows.save(call=step(webhook(receiver.url), retry=retry))
    flows.hook(workflow, "ON_ERROR", log())
    run = flows.once(workflow)
    assert (run["status"], len(run["steps"]), len(receiver.calls)) == ("ERROR", calls, calls)
    assert len(run["deliveries"]) == 1


def test_a_models_retry_after_is_honoured_without_a_slot(flows, chat, stepped):
    model = chat.model((429, {"error": "slow down"}, {"Retry-After": "50"}), "Done.")
    run = flows.start(flows.save(flows.agent(model=model), think=ask("Go")))
    stepped.settle()
    assert (seconds_to_wake(flows, stepped, run), len(chat.requests[model])) == (50, 1)
    stepped.advance(seconds=50)
    assert outcomes(flows.run(run)) == [("think", "Done.")]


def test_a_step_outlasts_a_brief_outage_of_the_embedder(api, flows, uid, monkeypatch):
    embedder, failures = type(api.service.embedder), [UnavailableError("down")] * 2
    working = embedder.read

    async def flaky(self, texts):
        if failures and "Buy oat milk." in texts:
            raise failures.pop()
        return await working(self, texts)

    monkeypatch.setattr(embedder, "read", flaky)
    run = flows.once(flows.save(uid, keep={"type": "MEMORY", "text": "Buy oat milk."}))
    assert (run["status"], failures) == ("SUCCESS", [])
    assert api.texts({"agentId": uid}) == ["Buy oat milk."]


def test_an_early_answer_is_kept_with_the_name_of_its_key(locked, flows, receiver):
    receiver.answers["/"] = [gate := Gate()]
    tell = log("{{steps.approve.resumedBy}} said {{output}}")
    run = flows.start(flows.save(ask=webhook(receiver.url), approve=wait(), tell=tell))
    gate.reached.wait(60)
    assert "Name the step" in refusal(flows.resume, run, "yes").message
    assert refusal(flows.resume, run, "yes", "tell").code == "CONFLICT"
    assert Flows(locked.with_key()).resume(run, "yes", "approve") == "RUNNING"
    assert "answered already" in refusal(flows.resume, run, "no", "approve").message
    gate.open.set()
    assert flows.ended(run)["output"] == "Test said yes"
    assert flows.run(run, "steps { resumedBy }")["steps"][1] == {"resumedBy": "Test"}


def test_a_step_after_a_wait_is_a_first_attempt(flows):
    run = flows.once(flows.save(pause=wait(seconds=0), pay=log()))
    assert [each["attempt"] for each in run["steps"]] == [1, 1]


def test_a_run_that_is_cancelled_at_a_wait_says_where_it_was(flows):
    flows.cancel(run := flows.waiting(flows.start(flows.save(first=log(), approve=wait()))))
    last = flows.run(run)["steps"][-1]
    assert (last["name"], "cancelled while it waited" in last["error"]) == ("approve", True)
