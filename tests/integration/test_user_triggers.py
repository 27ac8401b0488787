"""Triggers that belong to a user, and reminders."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from graphsvc.client import AmbiguousScheduleError, Client, ForbiddenError, InvalidInputError
from graphsvc.workflows.triggers import service
from tests.support.api import run_upkeep
from tests.support.flows import Flows, ask, log, refusal, wait
from tests.support.mcp import over_http, refused, said

RARELY = "every 29 February at 9am"


def test_its_runs_and_its_memory_are_the_users(api, flows, uid):
    workflow = flows.save(uid, only=log())
    trigger = flows.trigger(workflow, schedule=RARELY, userId=uid, name="Check on my biopsy")["id"]
    assert "biopsy" in api.block({"agentId": uid, "userId": uid}, "When is my biopsy checked on?")
    assert api.found({"agentId": uid, "userId": "bob"}, "When is my biopsy checked on?") == []
    assert flows.ended(flows.fire(trigger))["scope"]["userId"] == uid
    assert flows.fire(trigger, key="k") == flows.fire(trigger, key="k", user=uid)
    assert refusal(flows.fire, trigger, user="bob").field == "userId"
    assert flows.triggers(uid) == [trigger]


def test_a_users_key_manages_its_own_up_to_a_limit(locked, flows, uid, monkeypatch):
    monkeypatch.setattr(service, "MAX_USER_TRIGGERS", 2)
    workflow = flows.save(uid, may=["SCHEDULE"], only=log())
    others = [flows.trigger(workflow, type="MANUAL", userId=user)["id"] for user in (None, "bob")]
    mine = Flows(locked.with_key(userId=uid, agentId=uid))
    own = [mine.trigger(workflow, schedule=RARELY, userId=uid)["id"] for _ in range(2)]
    assert refusal(mine.trigger, workflow, type="MANUAL", userId=uid).code == "LIMIT_EXCEEDED"
    assert refusal(mine.trigger, workflow, type="MANUAL", userId="bob").code == "FORBIDDEN"
    assert refusal(mine.trigger, flows.save(), type="MANUAL", userId=uid).code == "NOT_FOUND"
    assert (mine.triggers(), mine.triggers("bob")) == (own, [])
    assert mine.look(own[0], "userId workflow { id }") == {
        "userId": uid,
        "workflow": {"id": workflow},
    }
    assert not mine.edit(own[0], enabled=False)["enabled"]
    for id in others:
        assert (mine.look(id), mine.delete("Trigger", id)) == (None, False)
        assert refusal(mine.edit, id, enabled=False).code == "NOT_FOUND"
    assert mine.delete("Trigger", own[0]) and mine.trigger(workflow, type="MANUAL", userId=uid)


def test_a_users_trigger_hears_no_other_users_events(locked, flows, uid):
    workflow, on_event = (
        flows.save(uid, may=["SCHEDULE"], only=log()),
        {"type": "EVENT", "event": uid},
    )
    mine = Flows(locked.with_key(userId="ada", agentId=uid))
    mine.trigger(workflow, userId="ada", **on_event)
    flows.trigger(workflow, userId="bob", **on_event)

    def heard(user):
        return [flows.run(id)["scope"]["userId"] for id in flows.emit(uid, user=user)]

    assert [heard(user) for user in ("ada", "bob", "cy", None)] == [["ada"], ["bob"], [], ["bob"]]
    following = {"type": "EVENT", "event": f"run.ended:{workflow}", "userId": "ada"}
    assert refusal(mine.trigger, workflow, **following).code == "FORBIDDEN"


def test_an_agents_key_reads_no_more_of_a_user_through_a_trigger(locked, chat, flows, uid):
    locked.remember({"userId": uid}, "The safe's code is 4417.")
    owner, model = Flows(locked.with_key(agentId=uid)), chat.model("Done")
    workflow = owner.save(owner.agent(id=uid, model=model), think=ask("What is the safe's code?"))
    for maker in (owner, flows):
        flows.ended(flows.fire(maker.trigger(workflow, type="MANUAL", userId=uid)["id"]))
    assert ["4417" in json.dumps(each) for each in chat.requests[model]] == [False, True]


def test_erasing_a_user_takes_their_triggers_waits_and_keys(locked, flows, cypher, uid):
    workflow = flows.save(uid, ask=wait(), then=log())
    follower = flows.trigger(flows.save(), type="EVENT", event=f"run.ended:{workflow}")["id"]
    made = {"schedule": RARELY, "name": "swordfish", "input": "swordfish"}
    run = flows.waiting(flows.fire(flows.trigger(workflow, userId=uid, **made)["id"]))
    kept = flows.trigger(workflow, schedule=RARELY, userId=f"{uid}x")["id"]
    keys = [locked.with_key(userId=uid), locked.with_key(userId=uid, agentId=uid)]
    neighbour = Flows(locked.with_key(userId=f"{uid}x"))

    keys[1].forget(scope={"userId": uid, "threadId": "t", "agentId": uid})
    assert len(Flows(keys[1]).triggers()) == 1
    keys[1].forget(scope={"userId": uid, "agentId": uid})
    assert Flows(keys[1]).triggers() == []
    assert (flows.status(run), flows.fired(follower)) == ("CANCELLED", [])
    left = cypher("MATCH (n {userId: $id}) RETURN properties(n) AS it", id=uid)
    assert "swordfish" not in str(left)
    locked.forget(scope={"userId": uid})
    assert [refusal(Flows(each).triggers).code for each in keys] == ["UNAUTHENTICATED"] * 2
    assert neighbour.triggers() == [kept]


def test_a_reminder_is_one_call_and_does_not_pile_up(api, client, flows, cypher, uid, stepped):
    made = client.remind("Call the vet about {{input}}", "in 20 minutes")
    assert "Call the vet" in client.context("when do i have to call the vet?").text
    stepped.advance(minutes=21)
    (run,) = flows.fired(made.id)
    ended = flows.run(run["id"])
    assert ended["notifications"] == [{"text": "Call the vet about {{input}}"}]
    assert (ended["scope"]["userId"], client.triggers().nodes) == (uid, [])
    assert client.triggers(include_spent=True).nodes[0].spent_at
    assert api.texts({"userId": uid}) == []

    snoozed = client.update_trigger(made.id, "in 10 minutes")
    assert (snoozed.spent_at, len(api.texts({"userId": uid}))) == (None, 1)
    cypher("MATCH (t:Trigger {id: $id}) SET t.spentAt = 1, t.nextFireAt = null", id=made.id)
    run_upkeep(api)
    assert (flows.look(made.id), flows.status(run["id"])) == (None, "SUCCESS")


def test_a_reminder_at_a_bare_time_is_the_next_such_time(client):
    for text in ("at 7am", "midnight", "on Friday at 3pm"):
        (at,) = client.remind("Stretch", text).schedule.next
        assert timedelta() < at - datetime.now(UTC) <= timedelta(days=7)
    assert len(client.remind("Stretch", "every day at 7am").schedule.next) > 1
    with pytest.raises(AmbiguousScheduleError):
        client.remind("Stretch", "biweekly")
    with pytest.raises(InvalidInputError, match="user_id"):
        client.within(user_id=None, agent_id="a").remind("Stretch", "at 7am")


def test_a_reminder_obeys_its_keys_scope_and_the_agents_own_steps(locked, flows, uid):
    flows.save(uid, f"reminders:{uid}", shout=log("{{input.text}}!"))
    with Client(locked.url, locked.with_key(userId=uid, agentId=uid).secret, user_id=uid) as pair:
        made = pair.within(agent_id=uid).remind("Stretch", RARELY)
        assert flows.ended(flows.fire(made.id))["output"] == "Stretch!"
        for ids in ({"agent_id": "another"}, {"agent_id": uid, "user_id": "bob"}, {}):
            with pytest.raises(ForbiddenError):
                pair.within(**ids).remind("Stretch", RARELY)


@pytest.mark.anyio
async def test_reminders_are_set_listed_and_cancelled_over_mcp(serve_with, flows, uid):
    async with over_http(serve_with(mcp_any_user=True)) as mcp:
        made = await said(mcp, "remind", text="Call the vet", schedule="in 20 minutes", user_id=uid)
        listed = json.loads(await said(mcp, "list_triggers", user_id=uid))
        assert (listed["id"], listed["name"]) == (json.loads(made)["id"], "Call the vet")
        assert "NOT_FOUND" in await refused(mcp, "delete_trigger", id=listed["id"], user_id="bob")
        await said(mcp, "delete_trigger", id=listed["id"], user_id=uid)
        scheduled = await said(
            mcp, "schedule_workflow", workflow_id=flows.save(), schedule=RARELY, user_id=uid
        )
    assert flows.triggers(uid) == [json.loads(scheduled)["id"]]
