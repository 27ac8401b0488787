"""The actions of steps, short of AGENT, and their placeholders."""

import base64
import hmac
import logging

import pytest

from tests.support.api import changed, running
from tests.support.flows import log, refusal, webhook
from tests.support.remotes import NEVER, Receiver, on_a_thread

KEY = bytes(range(32))


def test_steps_pass_their_outputs_on(api, flows, receiver, uid, caplog):
    receiver.answers["/price/a%2Fb%3Fc"] = [{"euros": 42, "big": 2**70}]
    workflow = flows.save(
        agent=uid,
        fetch=webhook(receiver.url + "/price/{{input.item}}"),
        keep={"type": "MEMORY", "text": "The kettle costs {{steps.fetch.output.euros}} euros."},
        tell={"type": "NOTIFY", "text": "Noted: {{output}}"},
        write=log("{{input.note}}"),
    )
    note = "two\nlines {{run.id}}"
    with caplog.at_level(logging.INFO, "graphsvc.actions"):
        run = flows.once(workflow, input={"item": "a/b?c", "note": note}, user="ada")

    assert (run["status"], run["output"]) == ("SUCCESS", note)
    assert run["steps"][0]["output"] == {"euros": 42, "big": 2**70}
    assert run["notifications"] == [{"text": "Noted: The kettle costs 42 euros."}]
    (memory,) = api.page({"agentId": uid})["nodes"]
    assert memory["text"] == "The kettle costs 42 euros."
    assert {name for name, id in memory["scope"].items() if id} == {
        "userId", "agentId", "workflowId"
    }  # fmt: skip
    logged = [getattr(each, "fields", {}) for each in caplog.records]
    (line,) = [each for each in logged if each.get("runId") == run["id"]]
    assert line.items() >= {"text": note, "step": "write"}.items()


def test_a_webhook_is_signed_as_standard_webhooks_says(flows, receiver):
    secret = "whsec_" + base64.b64encode(KEY).decode()
    workflow = flows.save(send=webhook(receiver.url, secret=secret))
    run = flows.once(workflow, input={"town": "Kraków"})
    (call,) = receiver.calls
    signed = f"{call.headers['webhook-id']}.{call.headers['webhook-timestamp']}.".encode()
    signature = base64.b64encode(hmac.digest(KEY, signed + call.body, "sha256")).decode()
    assert call.headers["webhook-signature"] == f"v1,{signature}"
    assert (call.json["data"]["input"], call.json["data"]["run"]["id"]) == (run["input"], run["id"])


@pytest.mark.parametrize(
    ("answers", "calls", "error"),
    [
        ([(503, b""), (429, b""), b"fine"], 3, None),
        ([(500, b"")], 3, "HTTP 500"),
        ([(404, b"")], 1, "HTTP 404"),
        ([(307, b"", {"Location": "/elsewhere"})], 1, "a redirect, which is not followed"),
    ],
    ids=["passing", "lasting", "wrong", "redirect"],
)
def test_a_step_is_tried_again_only_where_that_may_help(flows, receiver, answers, calls, error):
    receiver.answers["/a"] = list(answers)
    run = flows.once(flows.save(send=webhook(f"{receiver.url}/a"), after=log()))
    assert [call.path for call in receiver.calls] == ["/a"] * calls
    assert (run["status"], len(run["steps"])) == (("ERROR", 1) if error else ("SUCCESS", 2))
    assert error is None or error in run["error"]


def test_a_webhook_that_times_out_is_tried_again(flows, external, receiver, idle):
    receiver.answers["/"] = [NEVER]
    with running(changed(external, webhook_timeout_seconds=0.2, max_runs=1)):
        run = flows.once(flows.save(send=webhook(receiver.url)))
    assert "The webhook at 127.0.0.1 timed out after 0.2 seconds." in run["error"]
    assert len(receiver.calls) > 1


def test_a_loopback_address_that_is_not_listed_is_never_reached(flows):
    with on_a_thread(Receiver("127.0.0.2")) as hidden:
        for host in ("127.0.0.2", "2130706434", "[::ffff:127.0.0.2]"):
            run = flows.once(flows.save(send=webhook(f"http://{host}:{hidden.server_port}/")))
            assert "GRAPHSVC_WEBHOOK_ALLOW" in run["error"]
        assert hidden.calls == []


@pytest.mark.parametrize(
    ("action", "field"),
    [
        ({"type": "WEBHOOK"}, "url"),
        (webhook("file:///tmp/a"), "url"),
        (webhook("https://{{input.host}}/a"), "url"),
        (webhook("https://me:pw@example.org/"), "url"),
        (webhook("https://example.org/", secret="whsec_!"), "secret"),
        ({"type": "LOG"}, "text"),
        (log() | {"url": "https://example.org/"}, "url"),
    ],
)
def test_a_bad_action_is_refused_when_it_is_saved(flows, action, field):
    error = refusal(flows.save, step=action)
    assert (error.code, error.field) == ("INVALID_INPUT", f"workflow.steps[0].action.{field}")
