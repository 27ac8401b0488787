"""What runs and upkeep leave in the six layers."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from graphsvc.shared.errors import UnavailableError
from graphsvc.workflows.runs import learning
from graphsvc.workflows.runs.patterns import vet_older_patterns
from tests.support.api import run_upkeep
from tests.support.flows import log
from tests.support.old_memories import OLD, old
from tests.support.remotes import Gate

LESSON = "The tax portal rejects uploads over 5 MB, so split the ledger first."
QUESTION = "How do I upload the ledger to the tax portal?"


def test_a_checkpoint_is_its_runs_until_the_end_and_then_its_users(api, flows, uid):
    workflow = flows.save(uid)
    run, beside = flows.begin(workflow, user=uid), flows.begin(workflow, user=uid)
    flows.note(run["id"], "INSIGHT", LESSON)
    flows.note(run["id"], "OBSERVATION", "The ledger has 9,000 rows.")
    assert api.context(run["scope"], QUESTION)["items"][0]["memory"]["layer"] == "WORKING"
    assert api.found(beside["scope"], QUESTION) == []

    flows.cancel(run["id"])
    assert "split the ledger" in api.block(beside["scope"], QUESTION)
    assert api.found(flows.begin(workflow, user=f"{uid}-2")["scope"], QUESTION) == []
    scope = {"agentId": uid}
    assert api.texts(scope, kinds=["step_reflection"]) == [LESSON]
    assert api.texts(scope, kinds=["checkpoint"]) == []
    (summary,) = api.texts(scope, kinds=["checkpoint_summary"], metadata={"runId": run["id"]})
    assert all(part in summary for part in ("was cancelled", LESSON, "9,000 rows"))


def test_a_lesson_that_recurs_is_stored_once(api, flows, uid):
    workflow = flows.save(uid)
    for _ in range(3):
        run = flows.begin(workflow)["id"]
        flows.note(run, "DECISION", LESSON)
        flows.finish(run)
    assert api.texts({"agentId": uid}, kinds=["step_reflection"]) == [LESSON]


def test_a_run_ends_and_teaches_later_while_the_embedder_is_down(
    api, flows, uid, monkeypatch, stepped
):
    async def down(*_):
        raise UnavailableError("down")

    run = flows.begin(flows.save(uid))["id"]
    with monkeypatch.context() as outage:
        outage.setattr(type(api.service.embedder), "read", down)
        flows.note(run, "INSIGHT", LESSON)
        assert (flows.finish(run), api.texts({"agentId": uid})) == ("SUCCESS", [])
    stepped.advance(seconds=learning.RETRY_SECONDS)
    assert api.texts({"agentId": uid}, kinds=["step_reflection"]) == [LESSON]


def test_only_one_run_waits_for_an_embedder_that_hangs(api, flows, uid, monkeypatch):
    async def hang(*_):
        await asyncio.Future()

    workflow = flows.save(uid)
    runs = [flows.begin(workflow)["id"] for _ in range(2)]
    monkeypatch.setattr(api.service.supervisor.poller.learner, "_hung_until", 0)
    monkeypatch.setattr(learning, "RETRY_SECONDS", 3600)
    monkeypatch.setattr(type(api.service.embedder), "read", hang)
    for run, seconds in zip(runs, (0.1, 3600), strict=True):
        monkeypatch.setattr(learning, "MODEL_SECONDS", seconds)
        assert flows.finish(run, error="The portal is closed.") == "ERROR"


def test_patterns_have_true_counts_and_no_users_words(api, flows, uid):
    workflow = flows.save(uid)

    def work(error):
        run = flows.begin(workflow, user="ada")["id"]
        flows.report(run, "fetch")
        flows.report(run, "upload", error=error)
        flows.finish(run, error=error)

    work(None)
    assert api.texts({"agentId": uid}, layers=["PATTERNS"]) == []
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [None, "Ada's secret", None, "Ada's secret", None, None, None]))
    assert sorted(api.texts({"agentId": uid}, layers=["PATTERNS"])) == [
        "Nightly report: 6 of 8 runs succeeded (75%) with the steps fetch → upload.",
        "Nightly report: In 2 runs the step upload failed.",
    ]
    assert "6 of 8" in api.block(
        {"agentId": uid, "userId": "ada"}, "How often does fetch, then upload, succeed?"
    )


def test_each_workflow_has_patterns_of_its_own(api, flows, uid):
    workflows = [flows.save(uid, name=name, send=log()) for name in ("Payroll", "Invoices")]
    for workflow in (*workflows, workflows[0]):
        flows.once(workflow)
    assert api.texts({"agentId": uid}, kinds=["pattern"]) == [
        "Payroll: 2 of 2 runs succeeded (100%) with the steps send."
    ]


def test_a_users_words_in_a_steps_name_reach_no_one_and_are_erased(api, flows, cypher, uid):
    workflow, address = flows.save(uid), f"{uid}@example.com"
    for _ in range(2):
        run = flows.begin(workflow, user=uid)["id"]
        flows.report(run, f"email {address}", error="It bounced.")
        flows.finish(run, error="Not sent")
    question = "Does the email step keep failing?"
    assert address in str(api.texts({"userId": uid}, kinds=["pattern"]))
    assert api.found({"agentId": uid, "userId": "bob"}, question) == []
    api.forget(scope={"userId": uid})
    nodes = cypher("MATCH (n:Run|StepResult|Checkpoint|Pattern) RETURN properties(n)")
    assert address not in str(nodes)


def test_an_older_pattern_with_a_users_words_is_dropped(api, flows, cypher, uid):
    workflows = [flows.save(uid, **{name: log()}) for name in ("cancel abortion", "upload")]
    for workflow in workflows * 2:
        flows.once(workflow, user="ada")
    flows.save(uid, workflows[0])
    cypher("MATCH (p:Pattern {agentId: $id}) REMOVE p.vetted", id=uid)
    api.portal.call(vet_older_patterns, api.service.database)
    assert [text[-7:] for text in api.texts({"agentId": uid}, kinds=["pattern"])] == ["upload."]


def test_a_run_is_not_locked_while_its_lessons_are_embedded(api, flows, uid, monkeypatch):
    embedder, gate = type(api.service.embedder), Gate()
    working = embedder.read

    async def slow(self, texts):
        if "Slow to embed" in str(texts) and not gate.reached.is_set():
            await asyncio.to_thread(gate, None)
        return await working(self, texts)

    run = flows.begin(flows.save(uid))["id"]
    monkeypatch.setattr(learning, "MODEL_SECONDS", 3600)
    monkeypatch.setattr(embedder, "read", slow)
    with ThreadPoolExecutor() as pool:
        finishing = pool.submit(flows.finish, run, error="Slow to embed")
        assert gate.reached.wait(60)
        flows.note(run, "INSIGHT", LESSON)
        gate.open.set()
        assert finishing.result() == "ERROR"
    assert api.texts({"agentId": uid}, kinds=["step_reflection"]) == [LESSON]


def test_forgetting_a_user_erases_the_text_of_their_runs(api, flows, cypher, uid):
    workflow = flows.save()
    flows.hook(workflow, "ON_ERROR", {"type": "NOTIFY", "text": "{{error}}"})
    runs = [flows.begin(workflow, user=user, input="swordfish")["id"] for user in (uid, "bob")]
    for run in runs:
        flows.report(run, "fetch", output="swordfish", usage={"inputTokens": 3})
        flows.note(run, "INSIGHT", "The word is swordfish.")
        flows.finish(run, "swordfish", "swordfish")
        flows.ended(run)
    api.forget(scope={"userId": uid})
    erased, kept = map(flows.run, runs)
    assert (str(erased).count("swordfish"), str(kept).count("swordfish")) == (0, 6)
    assert (erased["status"], erased["usage"]["inputTokens"]) == ("ERROR", 3)
    assert cypher("MATCH (m:Memory {userId: $id}) RETURN m.text", id=uid) == []


def test_one_replica_does_a_round(api, other, cypher, stepped):
    run_upkeep(api)
    assert run_upkeep(other, if_due=True) is None
    cypher("MATCH (d:Duty) SET d.doneAt = 0")
    with ThreadPoolExecutor() as pool:
        rounds = list(pool.map(lambda replica: run_upkeep(replica, if_due=True), [api, other] * 2))
    assert sum(each is not None for each in rounds) == 1


def test_each_of_the_six_layers_reaches_a_block(api, flows, uid):
    workflow = flows.save(uid, invoice=log(), dispatch=log())
    flows.once(workflow), flows.once(workflow)
    scope = {"userId": uid, "agentId": uid, "threadId": "t"}
    api.remember({"userId": uid}, "My dentist is in Graz.", *old(*OLD))
    api.record(scope, "We decided to paint the shed blue.", "The ferry leaves at 7:40.")
    flows.wipe(scope, keep=1, force=True)
    run_upkeep(api)
    for layer, question in {
        "WORKING": "When does the ferry leave?",
        "VECTORS": "What colour will the shed be?",
        "GRAPH": "Where is my dentist?",
        "PATTERNS": "How often do invoice and dispatch succeed?",
        "SCENE": "Recap what we decided about the shed.",
        "ARCHIVES": "Summarise our earlier chats about the boiler, the roof and the gate.",
    }.items():
        assert layer in [item["memory"]["layer"] for item in api.context(scope, question)["items"]]
