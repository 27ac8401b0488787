"""A run's life: workers, leases, keys, cancelling, lists and deletes."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import eventually
from tests.support.flows import Flows, log, refusal, webhook
from tests.support.remotes import NEVER, Gate


def test_a_worker_claims_reports_and_finishes(flows, uid):
    workflow = flows.save(agent=uid)
    first, second = flows.start(workflow, {"n": 1}, "ada"), flows.start(workflow)
    claimed = flows.claim(workflow)
    assert (claimed["id"], claimed["attempt"], flows.status(second)) == (first, 1, "PENDING")
    assert claimed["scope"] == {
        "userId": "ada", "agentId": uid, "workflowId": workflow, "runId": first
    }  # fmt: skip

    usage = {"inputTokens": 10, "outputTokens": 7, "reasoningTokens": 5}
    assert flows.report(first, "fetch", error="No route", usage=usage) == "RUNNING"
    flows.report(first, "fetch", output=[1], usage=usage)
    assert flows.finish(first, {"rows": 1}) == "SUCCESS"

    run = flows.run(first)
    assert (run["input"], run["output"], run["error"]) == ({"n": 1}, {"rows": 1}, None)
    assert [(step["output"], step["error"]) for step in run["steps"]] == [
        (None, "No route"),
        ([1], None),
    ]
    assert list(run["usage"].values()) == [20, 14, 10, 34]
    assert run["checkpoints"] == [{"type": "ERROR", "text": "Step fetch failed: No route"}]
    assert run["startedAt"] < run["endedAt"]


@pytest.mark.parametrize("value", [{"big": 2**70}, 0, False, "", [], "null"])
def test_json_comes_back_exact(flows, value):
    run = flows.begin(flows.save(), input=value)["id"]
    flows.report(run, "count", output=value)
    flows.finish(run, value)
    found = flows.run(run)
    assert repr([found["input"], found["steps"][0]["output"], found["output"]]) == repr([value] * 3)


def test_each_run_goes_to_one_worker_across_replicas(flows, other):
    workflow = flows.save()
    started = [flows.start(workflow) for _ in range(6)]
    with ThreadPoolExecutor(10) as pool:
        claims = list(pool.map(lambda each: each.claim(workflow), [flows, Flows(other)] * 5))
    assert sorted(claim["id"] for claim in claims if claim) == started


def test_a_key_starts_one_run_for_a_workflow_and_user(flows, other):
    workflow = flows.save()
    with ThreadPoolExecutor(8) as pool:
        ids = set(pool.map(lambda each: each.start(workflow, key="k"), [flows, Flows(other)] * 4))
    assert len(ids) == 1
    ids |= {flows.start(workflow, key="k", user="ada"), flows.start(flows.save(), key="k")}
    assert len(ids) == 3


def test_a_lapsed_run_goes_to_the_next_worker(flows, stepped):
    workflow = flows.save()
    run = flows.start(workflow)
    flows.claim(workflow)
    flows.report(run, "fetch", attempt=1)
    stepped.advance(seconds=299)
    assert flows.status(run) == "RUNNING"
    stepped.advance(seconds=2)
    assert flows.status(run) == "PENDING"
    assert refusal(flows.report, run, "send").code == "CONFLICT"

    again = flows.claim(workflow)
    assert (again["id"], again["attempt"], again["steps"]) == (run, 2, [{"name": "fetch"}])
    assert refusal(flows.report, run, "send", attempt=1).code == "CONFLICT"
    assert refusal(flows.finish, run, attempt=1).field == "attempt"
    assert flows.cancel(run) == "CANCELLED"
    assert len(flows.run(run, "lapsedAt")["lapsedAt"]) == 1


def test_the_last_run_is_the_last_to_end_and_the_newest_is_the_last_queued(flows):
    workflow = flows.save()
    first, second, third = (flows.begin(workflow)["id"] for _ in range(3))
    flows.finish(second), flows.finish(first, error="Too late"), flows.cancel(third)
    query = "query($id: ID!) { workflow(id: $id) { lastRun { id } newestRun { id } } }"
    assert flows.call(query, id=workflow) == {"lastRun": {"id": first}, "newestRun": {"id": third}}


def test_a_run_that_kills_every_worker_ends(flows, stepped):
    workflow = flows.save()
    run = flows.start(workflow)
    attempts = []
    for _ in range(3):
        attempts.append(flows.claim(workflow, seconds=1)["attempt"])
        stepped.advance(seconds=2)
    ended = flows.run(run)
    assert (attempts, ended["status"], flows.claim(workflow)) == ([1, 2, 3], "ERROR", None)
    assert "lease lapsed on 3 attempts" in ended["error"]


@pytest.mark.parametrize("through", ["api", "other"])
def test_a_run_is_cancelled_in_mid_step(flows, receiver, settings, monkeypatch, request, through):
    canceller = Flows(request.getfixturevalue(through))
    monkeypatch.setattr(settings, "max_runs", 1)
    receiver.answers["/slow"] = [NEVER]
    steps = {name: webhook(f"{receiver.url}/{name}") for name in ("slow", "next")}
    run = flows.start(flows.save(**steps))
    eventually(lambda: receiver.calls)
    assert canceller.cancel(run) == "CANCELLED"
    # There is one slot, so this run shows that the cancelled one has given it up.
    assert flows.once(flows.save(only=log()))["status"] == "SUCCESS"
    assert (flows.status(run), flows.run(run)["steps"]) == ("CANCELLED", [])
    assert [call.path for call in receiver.calls] == ["/slow"]


def test_runs_go_side_by_side_up_to_the_cap(flows, receiver, settings, monkeypatch):
    monkeypatch.setattr(settings, "max_runs", 3)
    receiver.answers["/wait"] = [gate := Gate()]
    workflow = flows.save(wait=webhook(f"{receiver.url}/wait"))
    runs = [flows.start(workflow) for _ in range(5)]
    eventually(lambda: len(receiver.calls) >= 3)
    statuses = list(map(flows.status, runs))
    gate.open.set()
    assert statuses == ["RUNNING"] * 3 + ["PENDING"] * 2
    assert [flows.ended(run)["status"] for run in runs] == ["SUCCESS"] * 5


def test_a_started_run_keeps_its_steps_and_refuses_a_worker(flows, receiver):
    receiver.answers["/wait"] = [gate := Gate()]
    workflow = flows.save(wait=webhook(f"{receiver.url}/wait"), tell=log("old"))
    run = flows.start(workflow)
    gate.reached.wait(60)
    flows.save(id=workflow, tell=log("new"))
    refused = [refusal(flows.finish, run), refusal(flows.claim, workflow)]
    gate.open.set()
    assert [error.code for error in refused] == ["CONFLICT"] * 2
    assert [flows.ended(run)["output"], flows.once(workflow)["output"]] == ["old", "new"]


def test_runs_are_listed_newest_first_in_pages(flows, uid):
    workflow = flows.save(agent=uid)
    runs = [flows.start(workflow) for _ in range(5)]
    flows.cancel(runs[1])
    flows.claim(workflow)
    query = """query($w: ID, $s: RunStatus, $after: String) {
      runs(workflowId: $w, status: $s, first: 3, after: $after) {
        totalCount pageInfo { hasNextPage endCursor } nodes { id } } }"""
    first = flows.call(query, w=workflow)
    rest = flows.call(query, w=workflow, after=first["pageInfo"]["endCursor"])
    assert [node["id"] for node in first["nodes"] + rest["nodes"]] == runs[::-1]
    assert (first["totalCount"], rest["pageInfo"]["hasNextPage"]) == (5, False)
    assert flows.call(query, s="CANCELLED")["nodes"][0] == {"id": runs[1]}
    assert flows.call(query, w=workflow, s="PENDING")["totalCount"] == 3

    owned = """query($a: String) { workflows(agentId: $a) {
      totalCount nodes { agent { id workflows { id } } runs { totalCount } } } }"""
    agent = {"id": uid, "workflows": [{"id": workflow}]}
    assert flows.call(owned, a=uid) == {
        "totalCount": 1,
        "nodes": [{"agent": agent, "runs": {"totalCount": 5}}],
    }


def test_only_what_has_ended_is_deleted(flows, cypher):
    workflow = flows.save()
    flows.hook(workflow, "POST_STEP", log())
    run, kept = flows.begin(workflow)["id"], flows.start(workflow)
    flows.report(run, "fetch")
    assert refusal(flows.delete, "Run", run).code == "CONFLICT"
    flows.finish(run)
    assert [flows.delete("Run", run), flows.delete("Run", run), flows.run(run)] == [
        True,
        False,
        None,
    ]
    assert refusal(flows.delete, "Workflow", workflow).code == "CONFLICT"
    flows.cancel(kept)
    assert [flows.delete("Workflow", workflow), flows.delete("Workflow", workflow)] == [True, False]
    assert cypher("MATCH (n:Run|Hook|Delivery {workflowId: $id}) RETURN n", id=workflow) == []
    assert cypher("MATCH (n:Step|StepResult|Checkpoint) WHERE NOT (n)<--() RETURN n") == []


def test_what_does_not_exist_is_not_found(flows):
    calls = flows.start, flows.claim, flows.cancel, flows.finish
    assert [refusal(call, "nothing").code for call in calls] == ["NOT_FOUND"] * 4
    assert refusal(flows.hook, "nothing", "ON_ERROR", log()).field == "hook.workflowId"


@pytest.mark.parametrize(
    ("step", "code", "field"),
    [
        ({"usage": {"inputTokens": -1}}, "INVALID_INPUT", "step.usage.inputTokens"),
        ({"usage": {"reasoningTokens": 1}}, "INVALID_INPUT", "step.usage.reasoningTokens"),
        ({"usage": {"inputTokens": 2**31 - 1, "outputTokens": 1}}, "LIMIT_EXCEEDED", "step.usage"),
        ({"output": "x" * 2**20}, "LIMIT_EXCEEDED", "step.output"),
        ({"error": "\ud800"}, "INVALID_INPUT", "step.error"),
    ],
    ids=["negative", "reasoning", "overflow", "large", "surrogate"],
)
def test_a_bad_report_is_refused_whole(flows, step, code, field):
    run = flows.begin(flows.save())["id"]
    error = refusal(flows.report, run, "fetch", **step)
    assert (error.code, error.field, flows.run(run)["steps"]) == (code, field, [])
