"""Triggers on a schedule: their clock, their edits, their memory and their reader."""

import json
from datetime import datetime, timedelta

import pytest

from graphsvc.runtime import clock
from tests.support.api import eventually
from tests.support.flows import Flows, log, refusal

PARSE = """query($t: String!) { parseSchedule(text: $t, now: "2027-03-10T12:00Z") {
  cron timezone parsedBy next(count: 1) } }"""


@pytest.fixture
def workflow(flows, uid):
    """A worker's, so that its runs stay as they were made. Its triggers end with the test."""
    id = flows.save(agent=uid)
    yield id
    query = "query($w: ID!) { triggers(workflowId: $w) { nodes { id } } }"
    for each in flows.call(query, w=id)["nodes"]:
        flows.delete("Trigger", each["id"])


def slots(flows, id):
    return [datetime.fromisoformat(run["scheduledFor"]) for run in flows.fired(id)]


def ago(**span):
    return clock.now().replace(second=0, microsecond=0) - timedelta(**span)


@pytest.fixture
def down_since(cypher, flows, stepped):
    """Leaves a trigger as it would be if no replica had run since before the slot."""

    def restart(id, slot):
        query = "MATCH (t:Trigger {id: $id}) SET t.nextFireAt = $at"
        cypher(query, id=id, at=int(slot.timestamp()) * 1000)
        stepped.settle()
        return flows.look(id)["stats"]

    return restart


def test_a_trigger_is_a_node_that_starts_its_workflow(flows, cypher, workflow, uid):
    made = flows.trigger(workflow, schedule="every weekday at 9am Berlin time")
    assert made["id"].startswith("trg-")
    assert made["nextFireAt"] == made["schedule"]["next"][0]
    query = """MATCH (t:Trigger {id: $id})-[:STARTS]->(w)
        RETURN [t.agentId, t.cron, t.timezone, t.enabled, w.id] AS found"""
    assert cypher(query, id=made["id"]) == [
        {"found": [uid, "0 9 * * 1-5", "Europe/Berlin", True, workflow]}
    ]


def test_the_zone_is_utc_unless_one_is_given(flows, workflow):
    plain = flows.trigger(workflow, schedule="every day at 4pm")
    assert (plain["schedule"]["timezone"], plain["nextFireAt"][10:]) == ("UTC", "T16:00:00+00:00")
    moved = flows.edit(plain["id"], timezone="Australia/Brisbane")
    assert moved["nextFireAt"][10:] == "T06:00:00+00:00"
    assert flows.edit(plain["id"], schedule="daily at 5pm")["nextFireAt"][11:16] == "07:00"


def test_a_slot_that_passed_in_a_short_stop_fires_once(flows, workflow, down_since):
    slot = ago(minutes=2)
    id = flows.trigger(workflow, schedule=f"daily at {slot:%H:%M}:00")["id"]
    assert down_since(id, slot)["missed"] == 0
    assert slots(flows, id) == [slot]
    # Whoever looks at that slot again finds its run.
    assert down_since(id, slot)["runs"] == 1
    assert flows.look(id)["nextFireAt"] == (slot + timedelta(days=1)).isoformat()


def test_after_ten_hours_only_the_latest_slot_fires(flows, workflow, down_since):
    latest = ago(minutes=2)
    id = flows.trigger(workflow, schedule=f"{latest.minute % 5}-59/5 * * * *")["id"]
    assert down_since(id, latest - timedelta(hours=10))["missed"] == 120
    assert slots(flows, id) == [latest]


def test_a_slot_over_an_hour_old_is_missed(flows, workflow, down_since):
    slot = ago(minutes=62)
    id = flows.trigger(workflow, schedule=f"{slot.minute} {slot.hour} * * *")["id"]
    stats = down_since(id, slot)
    assert (stats["runs"], stats["missed"]) == (0, 1)


def test_an_edit_through_another_replica_holds_and_a_pause_fires_nothing(
    flows, other, workflow, stepped
):
    id, elsewhere = flows.trigger(workflow, schedule="0 0 29 2 *")["id"], Flows(other)
    elsewhere.edit(id, schedule="every minute", input={"edition": 2})
    stepped.advance(minutes=1), stepped.advance(minutes=1)
    assert elsewhere.edit(id, enabled=False)["nextFireAt"] is None
    stepped.advance(minutes=3)
    assert len(slots(flows, id)) == 2

    resumed = datetime.fromisoformat(elsewhere.edit(id, enabled=True)["nextFireAt"])
    stepped.advance(minutes=1)
    assert slots(flows, id)[2:] == [resumed]
    assert {json.dumps(run["input"]) for run in flows.fired(id)} == {'{"edition": 2}'}
    assert flows.look(id)["stats"]["missed"] == 0


def test_a_one_off_fires_once_on_the_real_clock_and_is_then_over(flows, workflow):
    made = flows.trigger(workflow, schedule="in 2 seconds")
    assert eventually(lambda: flows.fired(made["id"]))[0]["scheduledFor"] == made["nextFireAt"]
    assert flows.look(made["id"])["nextFireAt"] is None


def test_a_slot_is_skipped_while_the_last_run_is_open(flows, workflow, stepped):
    id = flows.trigger(workflow, schedule="every minute", overlap="SKIP")["id"]
    for _ in range(3):
        stepped.advance(minutes=1)
    (run,) = flows.fired(id)
    assert flows.look(id)["stats"]["skipped"] == 2
    flows.cancel(run["id"])
    stepped.advance(minutes=1)
    assert len(flows.fired(id)) == 2


def test_statistics_count_each_end(flows, workflow):
    id = flows.trigger(workflow, type="MANUAL")["id"]
    for error in (None, None, "Broke"):
        flows.fire(id)
        flows.finish(flows.claim(workflow)["id"], error=error)
    flows.cancel(last := flows.fire(id))
    stats = flows.look(id)["stats"]
    counts = [stats[name] for name in ("runs", "successes", "errors", "cancelled", "successRate")]
    assert counts == [4, 2, 1, 1, 0.5]
    times = flows.fired(id, "startedAt endedAt")[:3]
    spans = [
        (datetime.fromisoformat(t["endedAt"]) - datetime.fromisoformat(t["startedAt"]))
        for t in times
    ]
    seconds = [span.total_seconds() for span in spans]
    assert [stats[f"{name}Duration"] for name in ("last", "mean", "max")] == pytest.approx(
        [seconds[-1], sum(seconds) / 3, max(seconds)]
    )
    assert stats["lastRunAt"] == flows.run(last, "createdAt")["createdAt"]


def test_the_memory_of_a_trigger_follows_every_edit(api, flows, uid):
    agent = {"agentId": uid}
    workflow = flows.save(agent=uid, name="Sales digest", step=log())
    backup = flows.save(agent=uid, name="Backup")
    flows.trigger(backup, schedule="Saturdays at 11pm", enabled=False)
    id = flows.trigger(workflow, schedule="0 7 * * 1-5", input={"token": "hush"})["id"]
    first = api.context(agent, "What runs on Monday mornings?")["items"][0]["memory"]
    assert (first["kind"], first["metadata"]["triggerId"]) == ("trigger", id)

    def told():
        return api.texts(agent, metadata={"triggerId": id})

    assert "hush" not in told()[0]
    flows.edit(id, schedule="Fridays at 6pm")
    (text,) = told()
    assert ("Friday" in text, "Monday" in text) == (True, False)
    flows.edit(id, enabled=False)
    assert told() == [f"Paused: {text}"]
    flows.save(agent=uid, id=workflow, name="Revenue digest")
    assert told() == [f"Paused: {text.replace('Sales', 'Revenue')}"]
    assert (flows.delete("Trigger", id), flows.delete("Trigger", id), told()) == (True, False, [])
    flows.delete("Workflow", backup)
    assert api.texts(agent) == []


@pytest.mark.parametrize(
    ("fields", "code", "words"),
    [
        ({}, "INVALID_INPUT", "trigger.schedule: is needed"),
        ({"schedule": "every blue moon"}, "INVALID_SCHEDULE", "blue"),
        ({"schedule": "biweekly"}, "AMBIGUOUS_SCHEDULE", "twice a week"),
        ({"schedule": "daily", "timezone": "Mars/Olympus"}, "INVALID_SCHEDULE", "Mars/Olympus"),
        ({"type": "MANUAL", "schedule": "daily"}, "INVALID_INPUT", "is for the type SCHEDULE"),
        ({"type": "EVENT", "event": "run.ended:nothing"}, "NOT_FOUND", "trigger.event"),
        ({"type": "WEBHOOK", "secret": "short"}, "INVALID_INPUT", "16 characters"),
    ],
)
def test_a_bad_trigger_is_refused_and_leaves_nothing(
    api, flows, workflow, uid, fields, code, words
):
    error = refusal(flows.trigger, workflow, **fields)
    assert (error.code, words in error.message) == (code, True), error
    assert flows.call("query($w: ID!) { triggers(workflowId: $w) { totalCount } }", w=workflow) == {
        "totalCount": 0
    }
    assert api.texts({"agentId": uid}) == []


@pytest.mark.parametrize(
    ("reply", "cron", "first"),
    [
        ('```json\n{"cron": "0 9 * * 1", "timezone": "Asia/Tokyo"}\n```', "0 9 * * 1", "15T00:00"),
        ('<think>{"cron": "no"}</think>{"phrase": "tomorrow at 8am"}', None, "11T08:00"),
    ],
)
def test_the_model_reads_what_the_patterns_cannot(other, chat, reply, cron, first):
    chat.model(reply, name="summariser")
    read = other.call(PARSE, t="jeden Montag um neun")
    assert (read["parsedBy"], read["cron"], read["next"][0][8:16]) == ("MODEL", cron, first)


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ('{"cron": "0 0 31 2 *"}', "INVALID_SCHEDULE"),
        ('{"cron": "0 9 * * 1", "timezone": "Mars/Olympus"}', "INVALID_SCHEDULE"),
        ("I would say Mondays, probably.", "INVALID_SCHEDULE"),
        ('{"ambiguous": ["09:00", "21:00"]}', "AMBIGUOUS_SCHEDULE"),
    ],
)
def test_the_models_answer_is_checked_like_any_input(other, chat, reply, code):
    chat.model(reply, name="summariser")
    assert refusal(other.call, PARSE, t="jeden Montag um neun").code == code


def test_the_model_is_not_asked_to_guess(other, chat):
    chat.model('{"cron": "0 9 * * *"}', name="summariser")
    codes = [refusal(other.call, PARSE, t=text).code for text in ("biweekly", "every 30 February")]
    assert codes == ["AMBIGUOUS_SCHEDULE", "INVALID_SCHEDULE"]
    assert other.call(PARSE, t="daily at noon")["parsedBy"] == "PATTERN"
    assert chat.requests["summariser"] == []
