from tests.support.api import eventually
from tests.support.flows import Flows, ask, log, refusal, webhook
from tests.support.remotes import Gate

EVENTS = "PRE_EXECUTION POST_STEP ON_CONTEXT_CLEANUP ON_RESTART ON_ERROR ON_COMPLETE".split()
RETRY = "mutation($id: ID!) { retryDelivery(id: $id) { id } }"


def hook_everything(flows, workflow, receiver):
    events = flows.call('{ __type(name: "HookEvent") { enumValues { name } } }')["enumValues"]
    assert sorted(each["name"] for each in events) == sorted(EVENTS)
    for event in EVENTS:
        flows.hook(workflow, event, webhook(f"{receiver.url}/{event}"))


def test_each_event_of_a_workers_run_is_sent_once_in_order(api, flows, receiver):
    workflow = flows.save()
    hook_everything(flows, workflow, receiver)
    run = flows.begin(workflow, user="ada")
    flows.report(run["id"], "fetch", output=3)
    api.record(run["scope"], "One.", "Two.")
    assert not flows.wipe(run["scope"], keep=1)["wiped"]
    assert flows.wipe(run["scope"], keep=1, force=True)["wiped"]
    flows.report(run["id"], "send", error="No route")
    flows.finish(run["id"], "done")

    deliveries = flows.ended(run["id"])["deliveries"]
    assert [(each["event"], each["status"]) for each in deliveries] == [
        (event, "DELIVERED") for event in EVENTS
    ]
    calls = [call for event in EVENTS for call in receiver.to(f"/{event}")]
    assert [call.headers["webhook-id"] for call in calls] == [each["id"] for each in deliveries]
    assert calls[1].json["data"]["step"] == {"name": "fetch", "output": 3, "error": None}
    assert (calls[4].json["data"]["error"], calls[5].json["data"]["output"]) == ("No route", "done")
    assert receiver.calls.index(calls[2]) < receiver.calls.index(calls[3])


def test_a_wipe_by_the_service_sends_its_events(flows, chat, receiver):
    agent = flows.agent(model=chat.model("The ledger is long. " * 150), contextWindow=1024)
    workflow = flows.save(agent, read=ask("Read the ledger."))
    hook_everything(flows, workflow, receiver)
    events = [each["event"] for each in flows.once(workflow)["deliveries"]]
    assert events == [
        "PRE_EXECUTION",
        "ON_CONTEXT_CLEANUP",
        "ON_RESTART",
        "POST_STEP",
        "ON_COMPLETE",
    ]
    assert len(receiver.calls) == 5


def test_a_failing_hook_holds_up_nothing(flows, receiver):
    receiver.answers |= {"/hangs": [gate := Gate((410, b""))], "/raises": [(500, b"")]}
    workflow = flows.save(only=log())
    for name in ("hangs", "raises", "works"):
        flows.hook(workflow, "PRE_EXECUTION", webhook(f"{receiver.url}/{name}"), name=name)
    id = flows.start(workflow)
    eventually(lambda: receiver.to("/works") and flows.status(id) == "SUCCESS")
    assert flows.run(id)["deliveries"][0]["status"] == "PENDING"
    gate.open.set()

    assert [
        (each["hook"]["name"], each["status"], each["attempts"], each["error"])
        for each in flows.ended(id)["deliveries"]
    ] == [
        ("hangs", "FAILED", 1, "The webhook at 127.0.0.1 answered HTTP 410."),
        ("raises", "FAILED", 3, "The webhook at 127.0.0.1 answered HTTP 500."),
        ("works", "DELIVERED", 1, None),
    ]
    query = "query($id: ID!) { workflow(id: $id) { hooks { enabled } } }"
    assert [hook["enabled"] for hook in flows.call(query, id=workflow)["hooks"]] == [
        False,
        True,
        True,
    ]


def test_hooks_go_by_priority_and_keep_to_their_steps(flows):
    workflow = flows.save(a=log(), b=log())
    for name, options in {
        "low": {"priority": -1},
        "only b": {"steps": ["b"]},
        "high": {"priority": 5},
        "off": {"enabled": False},
    }.items():
        flows.hook(workflow, "POST_STEP", log(), name=name, **options)
    names = [each["hook"]["name"] for each in flows.once(workflow)["deliveries"]]
    assert names == ["high", "low", "high", "only b", "low"]


def test_a_hook_takes_any_action_and_pays_for_its_own_tokens(api, flows, chat):
    model = chat.model("Buy a new key.")
    agent = flows.agent(model=model)
    workflow = flows.save(agent)
    flows.hook(workflow, "ON_ERROR", ask("What now? {{error}}"))
    flows.hook(workflow, "ON_ERROR", {"type": "MEMORY", "text": "{{workflow.name}}: {{error}}"})
    flows.hook(workflow, "ON_ERROR", {"type": "NOTIFY", "text": "It is {{run.status}}"})
    id = flows.begin(workflow)["id"]
    flows.finish(id, error="The key expired")

    run = flows.ended(id)
    assert [each["usage"]["totalTokens"] for each in run["deliveries"]] == [130, 0, 0]
    assert (run["usage"]["totalTokens"], run["notifications"]) == (0, [{"text": "It is ERROR"}])
    assert chat.requests[model][0]["messages"][-1]["content"] == "What now? The key expired"
    assert "Nightly report: The key expired" in api.texts({"agentId": agent}, kinds=["fact"])


def test_a_failed_delivery_is_listed_and_retried_under_its_id(flows, other, receiver):
    receiver.answers["/wrong"] = [(404, b"")]
    workflow = flows.save(only=log())
    hook = flows.hook(workflow, "ON_COMPLETE", webhook(f"{receiver.url}/wrong"))
    run = flows.once(workflow)["id"]
    listing = (
        "query($w: ID) { deliveries(workflowId: $w, status: FAILED) { nodes { id run { id } } } }"
    )
    (failed,) = flows.call(listing, w=workflow)["nodes"]
    assert failed["run"] == {"id": run}

    update = "mutation($id: ID!, $a: ActionInput) { updateHook(id: $id, action: $a) { event } }"
    flows.call(update, id=hook, a=webhook(f"{receiver.url}/right"))
    Flows(other).call(RETRY, id=failed["id"])
    (delivery,) = flows.ended(run)["deliveries"]
    assert (delivery["status"], delivery["attempts"], delivery["error"]) == ("DELIVERED", 4, None)
    assert {call.headers["webhook-id"] for call in receiver.calls} == {failed["id"]}
    assert refusal(flows.call, RETRY, id=failed["id"]).code == "CONFLICT"


def test_a_delivery_that_a_dead_replica_held_is_made(flows, cypher, receiver):
    workflow = flows.save(only=log())
    flows.hook(workflow, "ON_COMPLETE", webhook(receiver.url))
    run = flows.once(workflow)["id"]
    cypher("MATCH (d:Delivery {runId: $id}) SET d.status = 'PENDING', d.dueAt = 0", id=run)
    assert flows.ended(run)["deliveries"][0]["attempts"] == len(receiver.calls) == 2


def test_a_deleted_hook_keeps_its_history_but_not_its_secret(flows, cypher, receiver):
    workflow = flows.save(only=log())
    hook = flows.hook(workflow, "ON_COMPLETE", webhook(receiver.url, secret="open sesame"))
    run = flows.once(workflow)["id"]
    assert [flows.delete("Hook", hook), flows.delete("Hook", hook)] == [True, False]
    assert flows.once(workflow)["deliveries"] == []
    assert flows.run(run)["deliveries"][0]["hook"]["id"] == hook
    assert "sesame" not in str(cypher("MATCH (h:Hook {id: $id}) RETURN h", id=hook))
