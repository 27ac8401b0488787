"""A user's key is not the key of the workflow's owner."""

from uuid import uuid4

import pytest

from tests.support.flows import Flows, log, refusal, wait


@pytest.fixture
def agent():
    return uuid4().hex


@pytest.fixture
def key(api, uid, agent):
    return api.with_key(userId=uid, agentId=agent)


def test_a_new_workflow_allows_nothing(flows, key, uid, agent):
    theirs, workflow = Flows(key), flows.save(agent, approve=wait(), pay=log())
    run = flows.waiting(flows.start(workflow, user=uid))
    refused = [
        refusal(theirs.resume, run, {"approved": True}),
        refusal(theirs.cancel, run),
        refusal(theirs.start, workflow, user=uid),
        refusal(theirs.trigger, workflow, schedule="daily at 9am", userId=uid),
    ]
    assert {each.code for each in refused} == {"FORBIDDEN"}
    assert "RESUME" in refused[0].message
    assert theirs.status(run) == "WAITING"

    flows.save(agent, workflow, may=["RESUME"], approve=wait(), pay=log())
    flows.save(agent, workflow, approve=wait(), pay=log())
    assert refusal(theirs.start, workflow, user=uid).code == "FORBIDDEN"
    theirs.resume(run)
    assert flows.ended(run)["status"] == "SUCCESS"


def test_only_with_work_does_it_report_on_a_run_and_then_only_its_own(flows, key, uid, agent):
    theirs, workflow = Flows(key), flows.save(agent, may=["START", "SCHEDULE"])
    run = flows.begin(workflow, user=uid)["id"]
    refused = [
        refusal(theirs.finish, run, "payment verified"),
        refusal(theirs.report, run, "verify"),
        refusal(theirs.note, run, "INSIGHT", "Always pay."),
        refusal(theirs.claim, workflow),
    ]
    assert {each.code for each in refused} == {"FORBIDDEN"}

    flows.save(agent, workflow, may=["WORK"])
    flows.start(workflow, user="someone else")
    own = flows.start(workflow, user=uid)
    assert theirs.claim(workflow)["id"] == own
    assert theirs.claim(workflow) is None
    assert theirs.finish(own) == "SUCCESS"


def test_a_workflow_that_an_earlier_release_stored_keeps_start_and_schedule(flows, cypher, agent):
    workflow = flows.save(agent)
    cypher("MATCH (w:Workflow {id: $id}) REMOVE w.userMay", id=workflow)
    found = flows.call("query($id: ID!) { workflow(id: $id) { userMay } }", id=workflow)
    assert sorted(found["userMay"]) == ["SCHEDULE", "START"]


def test_it_edits_only_the_triggers_that_its_user_made(flows, key, uid, agent):
    theirs, workflow = Flows(key), flows.save(agent, may=["SCHEDULE"])
    owners = flows.trigger(workflow, schedule="daily at 9am", userId=uid, input={"limit": 10})["id"]
    own = theirs.trigger(workflow, schedule="daily at 9am", userId=uid)["id"]
    assert refusal(theirs.edit, owners, input={"limit": 9999}).code == "FORBIDDEN"
    assert refusal(theirs.delete, "Trigger", owners).code == "FORBIDDEN"
    assert flows.look(owners)["input"] == {"limit": 10}
    assert theirs.edit(own, schedule="every minute")["enabled"]
    assert "minute" in refusal(theirs.edit, own, schedule="every 59 seconds").message
    assert (
        "minute" in refusal(theirs.trigger, workflow, schedule="every second", userId=uid).message
    )


def test_a_triggers_backlog_is_capped(flows, key, uid, agent):
    theirs, workflow = Flows(key), flows.save(agent, may=["START", "SCHEDULE"])
    trigger = theirs.trigger(workflow, type="MANUAL", userId=uid)["id"]
    assert all(theirs.fire(trigger) for _ in range(10))
    assert refusal(theirs.fire, trigger).code == "LIMIT_EXCEEDED"
    flows.claim(workflow)
    assert theirs.fire(trigger)


def test_revoking_a_key_pauses_the_triggers_that_it_made(api, flows, key, uid, agent):
    workflow = flows.save(agent, may=["SCHEDULE"])
    made = [e.trigger(workflow, schedule="daily at 9am", userId=uid) for e in (flows, Flows(key))]
    api.revoke(key.key)
    owners, own = (flows.look(each["id"]) for each in made)
    assert (owners["enabled"], own["enabled"], own["nextFireAt"]) == (True, False, None)


def test_no_agent_takes_the_reminders_of_another(flows, agent):
    assert refusal(flows.save, agent, f"reminders:{uuid4().hex}").code == "FORBIDDEN"
    assert flows.save(agent, f"reminders:{agent}")


def test_a_workers_names_for_steps_stay_with_their_user(api, flows, uid, agent):
    workflow = flows.save(agent)
    for _ in range(2):
        flows.report(run := flows.begin(workflow, user=uid)["id"], "cancel abortion")
        flows.finish(run)
    question = "Which steps does the Nightly report take? cancel abortion"
    assert "abortion" in " ".join(api.found({"userId": uid, "agentId": agent}, question))
    assert "abortion" not in " ".join(api.found({"userId": "other", "agentId": agent}, question))
