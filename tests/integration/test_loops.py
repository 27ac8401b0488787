"""Steps with `forEach`."""

import pytest

from graphsvc.shared.limits import MAX_LOOP_ENTRIES
from tests.support.flows import ask, log, refusal, step, wait, webhook
from tests.support.remotes import Gate

ENTRIES = "entries { index attempt output error skipped }"


def each(action, of="input", **more):
    return step(action, forEach=of, **more)


def test_each_entry_has_its_own_id_and_retries_and_the_output_is_the_list(flows, receiver):
    receiver.answers["/"] = ["a", (503, "busy"), "b", (503, "busy"), "c"]
    body = {"to": "{{item.to}}", "sum": "{{json item.sum}}", "n": "{{json index}}"}
    mail = each(webhook(receiver.url, body=body), retry={"attempts": 2, "gapSeconds": 0})
    workflow = flows.save(mail=mail, after=log("{{output}} {{item}}"))
    flows.hook(workflow, "POST_STEP", {"type": "NOTIFY", "text": "{{step.output}}"}, steps=["mail"])
    run = flows.once(workflow, input=[{"to": to, "sum": 2.5} for to in "xyz"])

    assert [e["output"] for e in run["steps"]] == [["a", "b", "c"], '["a", "b", "c"] {{item}}']
    assert run["notifications"] == [{"text": '["a", "b", "c"]'}]
    assert receiver.calls[-1].json == {"to": "z", "sum": 2.5, "n": 2}
    ids = [call.headers["webhook-id"] for call in receiver.calls]
    assert [ids.index(id) for id in ids] == [0, 1, 1, 3, 3]
    tries = [(e["index"], e["attempt"]) for e in flows.run(run["id"], ENTRIES)["entries"]]
    assert tries == [(0, 1), (1, 1), (1, 2), (2, 1), (2, 2)]


def test_an_entry_that_fails_for_good_ends_the_loop_and_is_named(flows, receiver):
    receiver.answers["/"] = ["sent", (400, "No such address")]
    run = flows.once(flows.save(mail=each(webhook(receiver.url))), input=[1, 2, 3])
    assert (run["status"], len(receiver.calls), run["steps"][0]["output"]) == ("ERROR", 2, ["sent"])
    assert "At index 1 of its 3 entries" in run["error"] and "No such address" in run["error"]


def test_a_condition_is_for_each_entry_only_if_it_uses_one(flows):
    tell = {"type": "NOTIFY", "text": "{{index}}:{{item}}"}
    workflow = flows.save(
        some=each(tell, when="item > 1"),
        none=each(tell, "input.absent", when="input.exists(item, item > 5)"),
        empty=each(tell, "input.filter(n, n > 5)"),
    )
    run = flows.once(workflow, input=[1, 2, 3])
    assert [each["output"] for each in run["steps"]] == [[None, "1:2", "2:3"], None, []]
    assert (run["status"], len(run["notifications"])) == ("SUCCESS", 2)


@pytest.mark.parametrize(
    ("input", "said"), [({}, "It gave MAP"), ([0] * (MAX_LOOP_ENTRIES + 1), "the limit is 1000")]
)
def test_no_entry_is_taken_unless_there_is_a_list_within_the_limit(flows, receiver, input, said):
    run = flows.once(flows.save(mail=each(webhook(receiver.url))), input=input)
    assert said in run["error"] and not receiver.calls


@pytest.mark.parametrize(
    ("given", "field"),
    [
        (each(wait()), "forEach"),
        (each(log(), "'text'"), "forEach"),
        (each(log(), "item.lines"), "forEach"),
        (each(log(), "steps.only.output"), "forEach"),
        (step(log(), when="item > 0"), "when"),
    ],
)
def test_a_bad_loop_is_refused_when_it_is_saved(flows, given, field):
    assert refusal(flows.save, only=given).field == f"workflow.steps[0].{field}"


def test_one_entrys_prompt_has_nothing_of_anothers(flows, chat):
    model = chat.model(lambda request: f"Dear {request['messages'][-1]['content'].split()[-1]}")
    steps = {"brief": ask("Be polite"), "write": each(ask("Write to {{item}}"))}
    run = flows.once(flows.save(flows.agent(model=model), **steps), input=["Okafor", "Lindqvist"])
    assert run["output"] == ["Dear Okafor", "Dear Lindqvist"]
    last = str(chat.requests[model][-1])
    assert ("Be polite" in last, "Okafor" in last) == (True, False)
    assert [run["usage"]["totalTokens"], run["steps"][1]["usage"]["totalTokens"]] == [390, 260]


def test_forgetting_a_user_stops_their_loop_and_erases_its_list(api, flows, receiver, cypher, uid):
    receiver.answers["/"] = ["quince", gate := Gate()]
    workflow = flows.save(mail=each(webhook(receiver.url)), approve=wait())
    run = flows.start(workflow, ["quince"] * 3, uid)
    gate.reached.wait(60)
    flows.resume(run, "quince", "approve")
    api.forget(scope={"userId": uid})
    gate.open.set()
    stored = cypher("MATCH (:Run {id: $id})-[:TOOK*0..1]->(n) RETURN properties(n) AS n", id=run)
    assert "quince" not in str(stored) and "Tags" not in str(stored)
    assert (flows.status(run), len(receiver.calls)) == ("CANCELLED", 2)
