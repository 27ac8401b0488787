"""Requests to other services' APIs, and their signed webhooks."""

import hmac
import json
import time
from urllib.parse import parse_qs, urlencode

import pytest

from tests.support.flows import Flows, ask, log, refusal, webhook
from tests.support.remotes import tool_call

TOKEN = "opensesame-4417"
SECRET = "whsec_not-base64-and-used-whole!"
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def test_a_placeholder_stays_inside_its_string(flows, receiver):
    said = 'Zoë", "admin": true, "x": "\\ \n {{run.id}}'
    body = {"text": "Hi {{input.said}}", "tags": ["{{input.n}}", 7], "{{input.n}}": None}
    headers = {"Authorization": f"Bearer {TOKEN}", "X-Order": "{{input.n}}"}
    workflow = flows.save(call=webhook(receiver.url, method="patch", headers=headers, body=body))
    flows.once(workflow, input={"said": said, "n": 5})
    (call,) = receiver.calls
    assert call.json == {"text": f"Hi {said}", "tags": ["5", 7], "{{input.n}}": None}
    assert (call.method, call.headers["X-Order"]) == ("PATCH", "5")
    assert call.headers["Authorization"] == f"Bearer {TOKEN}"

    run = flows.once(workflow, input={"said": "", "n": "5\r\nX-Admin: yes"})
    assert "line break" in run["error"] and len(receiver.calls) == 1


def test_a_get_has_no_body_and_a_form_is_encoded(flows, receiver):
    read = webhook(f"{receiver.url}/read", method="GET")
    form = webhook(f"{receiver.url}/form", headers=FORM, body={"to": "{{input}}", "urgent": True})
    flows.once(flows.save(read=read, form=form), input="a&b=c")
    first, second = receiver.calls
    assert (first.method, first.body, first.headers["Content-Type"]) == ("GET", b"", None)
    assert parse_qs(second.body.decode()) == {"to": ["a&b=c"], "urgent": ["true"]}


def test_a_headers_value_is_shown_nowhere(api, flows, receiver, uid, caplog):
    headers = {"Authorization": f"Bearer {TOKEN}", "X-Api-Version": "2022-11-28"}
    receiver.answers["/echo"] = [{"seen": f"Bearer {TOKEN}", "day": "2022-11-28"}]
    receiver.answers["/deny"] = [(401, {"error": {"message": f"The key {TOKEN} has expired"}})]
    steps = {e: webhook(f"{receiver.url}/{e}", headers=headers) for e in ("echo", "deny")}
    workflow = flows.save(uid, **steps)
    run = flows.once(workflow)
    assert run["steps"][0]["output"] == {"seen": "[secret]", "day": "2022-11-28"}
    assert run["error"].endswith("HTTP 401: The key [secret] has expired")
    query = "query($id: ID!) { workflow(id: $id) { steps { action { headerNames method body } } } }"
    shown = api.call(query, id=workflow)
    assert shown["steps"][0]["action"]["headerNames"] == list(headers)
    errors = [
        refusal(flows.save, call=webhook(receiver.url, **given)).message
        for given in ({"header": headers}, {"headers": {f"X-Key: {TOKEN}": ""}}, {"headers": TOKEN})
    ]
    assert TOKEN not in str([run, shown, errors, api.texts({"agentId": uid}), caplog.text])


@pytest.mark.parametrize(
    ("given", "field"),
    [
        ({"method": "CONNECT"}, "method"),
        ({"method": "GET", "body": {}}, "body"),
        ({"body": {}, "text": "unused"}, "text"),
        ({"headers": {"Host": "internal"}}, "headers.Host"),
        ({"headers": {"X-A": "b\nX-C: d"}}, "headers.X-A"),
        ({"headers": {"X-A": 1}}, "headers"),
        ({"headers": {"Content-Type": "text/xml"}, "body": "<a>{{input}}</a>"}, "headers"),
        ({"headers": FORM, "body": {"a": {"b": 1}}}, "body"),
    ],
)
def test_a_bad_request_is_refused_when_it_is_saved(flows, given, field):
    error = refusal(flows.save, call=webhook("https://example.com", **given))
    assert error.field == f"workflow.steps[0].action.{field}"


@pytest.mark.parametrize(
    "body",
    [
        b"file over 5 MB; split the ledger by month",
        {"error": {"code": 7, "message": "file over 5 MB; split the ledger by month"}},
        b"<html><head><title>413</title></head><p>file over 5 MB;\n split the ledger by month</p>",
    ],
)
def test_the_reason_for_a_failure_becomes_the_lesson(api, flows, receiver, body):
    receiver.answers["/"] = [(413, body)]
    scope = flows.once(flows.save(upload=webhook(receiver.url)))["scope"] | {"runId": None}
    block = api.block(scope, "Upload the ledger")
    assert "HTTP 413: file over 5 MB; split the ledger by month" in block


def test_a_models_call_of_a_tool_goes_back_as_it_came(flows, chat):
    message = tool_call("add_checkpoint", type="INSIGHT", text="Ask first.")
    message["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": "c2ln"}}
    message |= {"role": "assistant", "reasoning_content": "I should note this."}
    model = chat.model(message, "Noted.")
    assert flows.once(flows.save(flows.agent(model=model), think=ask("Go")))["output"] == "Noted."
    assert chat.requests[model][1]["messages"][-2] == message


def signed(signature, body, secret=SECRET, age=0):
    at = int(time.time()) - age

    def mac(prefix):
        return hmac.new(secret.encode(), prefix.encode() + body, "sha256").hexdigest()

    return {
        "GITHUB": {
            "X-Hub-Signature-256": f"sha256={mac('')}",
            "X-GitHub-Delivery": "e1",
            "X-GitHub-Event": "push",
        },
        "STRIPE": {"Stripe-Signature": f"t={at},v1={'0' * 64},v1={mac(f'{at}.')},v0=old"},
        "SLACK": {
            "X-Slack-Signature": f"v0={mac(f'v0:{at}:')}",
            "X-Slack-Request-Timestamp": str(at),
        },
    }[signature]


@pytest.fixture
def inbound(api, flows):
    def make(signature, secret=SECRET):
        made = flows.trigger(
            flows.save(only=log()), type="WEBHOOK", signature=signature, secret=secret
        )

        def post(body, headers=None, **more):
            given = signed(signature, body) if headers is None else headers
            return api.http.post(made["path"], content=body, headers=given | more)

        return post, lambda: flows.fired(made["id"], "input event")

    return make


@pytest.mark.parametrize(
    ("signature", "payload"),
    [
        ("GITHUB", {"ref": "refs/heads/é"}),
        ("STRIPE", {"id": "evt_1", "type": "push"}),
        ("SLACK", {"type": "event_callback", "event_id": "Ev1", "event": {"type": "push"}}),
    ],
)
def test_a_senders_event_starts_one_run_and_a_forgery_none(inbound, signature, payload):
    (post, runs), body = inbound(signature), json.dumps(payload, ensure_ascii=False).encode()
    forged = [
        {},
        {"Authorization": f"Bearer {SECRET}"},
        signed(signature, body, "another secret"),
        signed(signature, body + b" "),
        *(signed(signature, body, age=age) for age in (400, -400) if signature != "GITHUB"),
    ]
    assert {post(body, headers).status_code for headers in forged} == {401}
    first, again = post(body), post(body, signed(signature, body, age=60))
    assert (first.status_code, again.json()) == (202, first.json() | {"outcome": "repeated"})
    assert runs() == [{"input": payload, "event": "push"}]


def test_githubs_published_example_is_verified_and_its_ping_starts_nothing(inbound):
    post, _ = inbound("GITHUB", "It's a Secret to Everybody")
    digest = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    assert "is not JSON" in post(b"Hello, World!", {"X-Hub-Signature-256": f"sha256={digest}"}).text
    post, runs = inbound("GITHUB")
    assert (post(b"{}", **{"X-GitHub-Event": "ping"}).status_code, runs()) == (200, [])
    post(urlencode({"payload": '{"ref": "a+b"}'}).encode(), **FORM)
    assert runs()[0]["input"] == {"ref": "a+b"}


def test_slacks_challenge_is_answered_and_its_commands_are_read(inbound):
    post, runs = inbound("SLACK")
    challenge = json.dumps({"type": "url_verification", "challenge": "3eZ"}).encode()
    assert (post(challenge, {}).status_code, post(challenge).json()) == (401, {"challenge": "3eZ"})
    command = {"command": "/deploy", "text": "", "trigger_id": "1.2"}
    replies = [post(urlencode(command).encode(), **FORM) for _ in range(2)]
    assert [(each.status_code, each.content) for each in replies] == [(200, b"")] * 2
    assert runs() == [{"input": command, "event": "/deploy"}]


def test_only_a_webhook_trigger_has_a_signature(flows):
    error = refusal(flows.trigger, flows.save(), type="MANUAL", signature="GITHUB")
    assert error.field == "trigger.signature"


def test_slacks_unsigned_check_of_the_certificate_is_answered(inbound):
    post, runs = inbound("SLACK")
    assert (post(b"token=t&ssl_check=1", {}, **FORM).status_code, runs()) == (200, [])


def test_only_a_string_that_is_wholly_a_json_placeholder_keeps_its_type(flows, receiver):
    input = {"n": 40, "list": [{"a": None}], "text": "{{json input.n}}", "none": None}
    body = {name: f"{{{{ json input.{name} }}}}" for name in input}
    form = webhook(receiver.url, headers=FORM, body=body)
    mixed = webhook(receiver.url, body=["{{input.n}}", "n={{json input.n}}", "{{json other}}"])
    flows.once(
        flows.save(typed=webhook(receiver.url, body=body), form=form, mixed=mixed), input=input
    )
    assert receiver.calls[0].json == input
    assert parse_qs(receiver.calls[1].body.decode())["list"] == ['[{"a": null}]']
    assert receiver.calls[2].json == ["40", "n=40", "{{json other}}"]


@pytest.mark.parametrize(("headers", "calls"), [({"Retry-After": "1"}, 2), ({}, 1)])
def test_a_403_is_tried_again_only_if_it_says_when(flows, receiver, headers, calls):
    receiver.answers["/"] = [(403, "Rate limit", headers), "fine"]
    flows.once(flows.save(call=webhook(receiver.url)))
    assert len(receiver.calls) == calls


def test_a_webhook_names_its_runs_user_or_starts_none(api, flows, uid):
    workflow = flows.save(uid, keep={"type": "MEMORY", "text": "Refunded 400 on order A-2"})
    made = flows.trigger(workflow, type="WEBHOOK", userFrom="input.customer.id")

    def post(customer):
        headers = {"Authorization": f"Bearer {made['secret']}"}
        return api.http.post(made["path"], json={"customer": customer}, headers=headers)

    assert flows.ended(post({"id": uid}).json()["runId"])["scope"]["userId"] == uid
    assert flows.ended(post({"id": 12345678}).json()["runId"])["scope"]["userId"] == "12345678"
    ids = {"agentId": uid, "workflowId": workflow}
    seen = ["A-2" in api.block(ids | {"userId": e}, "Was my order refunded?") for e in (uid, "bo")]
    assert seen == [True, False]
    refused = [post(each) for each in (None, {}, {"id": None}, {"id": " "}, {"id": [uid]})]
    assert {(each.status_code, "userFrom" in each.text) for each in refused} == {(400, True)}
    named = flows.fire(made["id"], {"customer": {"id": uid}}, user="caller")
    assert (flows.run(named)["scope"]["userId"], len(flows.fired(made["id"]))) == ("caller", 3)


def test_a_user_that_a_payload_names_gives_an_agents_key_nothing_more(locked, chat, uid):
    locked.remember({"userId": uid}, "The safe's code is 4417.")
    owner, model = Flows(locked.with_key(agentId=uid)), chat.model("Done")
    owner.agent(id=uid, model=model)
    workflow = owner.save(uid, think=ask("What is the safe's code?"))
    made = owner.trigger(workflow, type="WEBHOOK", userFrom="input")
    headers = {"Authorization": f"Bearer {made['secret']}"}
    owner.ended(locked.http.post(made["path"], json=uid, headers=headers).json()["runId"])
    assert "4417" not in str(chat.requests[model][0])


def test_saving_says_who_sees_what_a_run_with_no_user_remembers(api, uid):
    query = """mutation($a: String!, $t: ActionType!) { saveWorkflow(workflow:
      {name: "W", agentId: $a, steps: [{name: "s", action: {type: $t, text: "x"}}]}) { id } }"""
    (warning,) = api.send(query, a=uid, t="MEMORY")["extensions"]["warnings"]
    assert "with no user" in warning and "userFrom" in warning
    assert "extensions" not in api.send(query, a=uid, t="LOG")
