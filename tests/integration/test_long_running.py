"""Fair shares, retention, and deleting or saving a workflow that is in use."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from graphsvc.shared.errors import UnavailableError
from graphsvc.workflows.hooks import hook_dispatcher
from graphsvc.workflows.triggers import service
from tests.support.api import ApiError, eventually, run_upkeep
from tests.support.flows import log, refusal, wait, webhook
from tests.support.remotes import Gate

FORCE = "mutation($id: ID!) { deleteWorkflow(id: $id, force: true) }"


@pytest.fixture
def gate(receiver):
    """Holds every call to the receiver."""
    receiver.answers["/"] = [made := Gate()]
    yield made
    made.open.set()


def test_others_start_while_one_user_floods_the_slots(
    flows, settings, receiver, gate, uid, monkeypatch
):
    monkeypatch.setattr(settings, "max_runs", 8)
    slow = flows.save(uid, call=webhook(receiver.url))
    flood = [flows.start(slow, user="flood") for _ in range(30)]
    eventually(lambda: len(receiver.calls) >= 6)
    for workflow, user in ((flows.save(uid, only=log()), "ada"), (flows.save(only=log()), None)):
        assert flows.once(workflow, user=user)["status"] == "SUCCESS"
    assert len(receiver.calls) == 6
    gate.open.set()
    assert {flows.ended(run)["status"] for run in flood} == {"SUCCESS"}


def test_runs_that_begin_together_keep_to_the_cap_on_a_hooks_deliveries(
    flows, settings, receiver, gate, idle, monkeypatch
):
    monkeypatch.setattr(hook_dispatcher, "MAX_PER_HOOK", 3)
    workflow = flows.save(only=log())
    flows.hook(workflow, "PRE_EXECUTION", webhook(receiver.url))
    runs = [flows.start(workflow) for _ in range(12)]
    settings.max_runs = 32
    eventually(lambda: {flows.status(run) for run in runs} == {"SUCCESS"})
    assert len(receiver.calls) == 3
    gate.open.set()
    assert {flows.ended(run)["deliveries"][0]["attempts"] for run in runs} == {1}


def test_retention_is_off_until_set_and_keeps_statistics_and_lessons(
    api, flows, cypher, settings, uid, monkeypatch, stepped
):
    workflow = flows.save(uid)
    trigger = flows.trigger(workflow, type="MANUAL")["id"]
    flows.hook(workflow, "ON_ERROR", {"type": "NOTIFY", "text": "{{error}}"})
    still_open, *ended = [flows.fire(trigger) and flows.claim(workflow)["id"] for _ in range(5)]
    for run in ended:
        flows.finish(run, error="The portal is closed.")
        stepped.advance(milliseconds=1)
    cypher("MATCH (r:Run {id: $id}) SET r.endedAt = datetime('2020-01-01')", id=ended[-1])
    before = flows.look(trigger)["stats"], api.texts({"agentId": uid})

    def left(**retention):
        with monkeypatch.context() as patch:
            for name, value in retention.items():
                patch.setattr(settings, f"run_retention_{name}", value)
            assert run_upkeep(api)
        return [run["id"] for run in flows.fired(trigger)]

    assert left() == [still_open, *ended]
    assert left(days=30) == [still_open, *ended[:3]]
    assert left(days=30, count=2) == [still_open, *ended[1:3]]
    assert (flows.look(trigger)["stats"], api.texts({"agentId": uid})) == before
    parts = cypher("MATCH (n:Delivery|Notification WHERE n.runId IN $ids) RETURN n.id", ids=ended)
    assert len(parts) == 4


def test_a_busy_workflow_is_deleted_by_force(api, flows, cypher, uid, caplog):
    workflow, stop = flows.save(uid, pause=wait(seconds=3600)), threading.Event()
    follower = flows.trigger(flows.save(), type="EVENT", event=f"run.cancelled:{workflow}")["id"]
    triggers = [flows.trigger(workflow, schedule="every second")["id"] for _ in range(3)]
    flows.waiting(flows.start(workflow))

    def keep_starting(start):
        while not stop.is_set():
            with suppress(ApiError):
                start()

    with ThreadPoolExecutor() as pool:
        pool.submit(keep_starting, lambda: flows.fire(triggers[0]))
        pool.submit(keep_starting, lambda: flows.start(workflow))
        try:
            assert "force" in refusal(flows.delete, "Workflow", workflow).message
            assert api.call(FORCE, id=workflow)
        finally:
            stop.set()
    assert cypher("MATCH (n:Run|Trigger {workflowId: $id}) RETURN n.id", id=workflow) == []
    assert flows.fired(follower) and api.texts({"agentId": uid}, kinds=["trigger"]) == []
    assert [each.getMessage() for each in caplog.records if each.levelname == "ERROR"] == []


def test_a_trigger_that_is_deleted_while_firing_waits_for_it_is_not_found(flows, driver, cypher):
    trigger = flows.trigger(flows.save(), type="MANUAL")["id"]
    blocked = "SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked' RETURN status"
    with ThreadPoolExecutor() as pool, driver.session() as session:
        with session.begin_transaction() as deleting:
            deleting.run("MATCH (t:Trigger {id: $id}) DETACH DELETE t", id=trigger).consume()
            firing = pool.submit(refusal, flows.fire, trigger)
            eventually(lambda: cypher(blocked))
        assert firing.result().code == "NOT_FOUND"


def test_a_workflow_is_saved_while_the_embedder_is_down(api, flows, uid, monkeypatch):
    async def down(*_):
        raise UnavailableError("down")

    workflow = flows.save(uid)
    flows.trigger(workflow, type="MANUAL")
    monkeypatch.setattr(service, "REFRESH_RETRY_SECONDS", 0.1)
    with monkeypatch.context() as outage:
        outage.setattr(type(api.service.embedder), "passages", down)
        assert flows.save(uid, workflow, name="Payroll") == workflow
    renamed = ["Payroll runs when it is started by hand."]
    eventually(lambda: api.texts({"agentId": uid}) == renamed)
