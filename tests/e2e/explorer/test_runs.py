import json
import re

from playwright.sync_api import expect

from tests.support.api import eventually
from tests.support.flows import ask, log, step, wait, webhook
from tests.support.pages import (
    MARKUP,
    confirm,
    figure,
    fits_a_phone,
    press,
)


def test_a_runs_timeline_follows_it_live(page, visit, flows, receiver, uid):
    workflow = flows.save(agent=uid)
    flows.hook(workflow, "ON_COMPLETE", {"type": "WEBHOOK", "url": receiver.url}, name="Call home")
    run = flows.start(workflow, input={"note": MARKUP})
    main = visit("runs")
    press(page, "Nightly report", "link")
    expect(main).to_contain_text("Updates live")

    flows.claim(workflow)
    flows.report(run, "draft", output=MARKUP, usage={"inputTokens": 1200, "outputTokens": 34})
    flows.note(run, "DECISION", MARKUP)
    flows.finish(run)
    steps = (
        "Queued",
        "Started",
        "draft.*1,234 tokens",
        "Decision<img",
        "success",
        "Call home.*Delivered",
    )
    expect(main.locator(".timeline li")).to_have_text(list(map(re.compile, steps)))
    expect(main).not_to_contain_text("Updates live")
    assert fits_a_phone(page)


def test_a_waiting_run_says_what_it_waits_for_and_is_approved(page, visit, flows, uid):
    steps = {"chase": step(log(), when="false"), "approval": wait(deadlineSeconds=3600)}
    run = flows.waiting(flows.start(flows.save(agent=uid, **steps)))
    main = visit("runs", "WRITER")
    page.get_by_label("Status").select_option("WAITING")
    expect(main).to_contain_text("Waiting approval")
    press(page, "Nightly report", "link")
    expect(main).to_contain_text("It waits at approval until it is resumed, or until")
    expect(main).to_contain_text("chase · skipped")
    expect(main.locator(".timeline li").last).to_have_text("nowStep approval · waiting")
    confirm(page, "Approve", "Approve")
    expect(main).to_contain_text("Ended: success")
    expect(main).not_to_contain_text("It waits")
    assert flows.run(run)["output"] == {"approved": True}


def test_an_update_keeps_the_scroll_and_the_selection_and_a_run_is_cancelled(
    page, visit, flows, uid
):
    run = flows.start(workflow := flows.save(agent=uid))
    flows.claim(workflow, seconds=1)
    eventually(lambda: flows.status(run) == "PENDING")
    flows.claim(workflow)
    flows.report(run, "list", output=list(range(200)))
    flows.report(run, "load", error="Traceback:\n  File a.py\nKeyError: 7")
    main = visit(f"runs/{run}", "WRITER")
    expect(main).to_contain_text("Lease lapsed")
    assert main.locator("pre.bad").inner_text().count("\n") == 2

    output = main.locator(".timeline pre").first
    output.evaluate("(pre) => { pre.scrollTop = 300; getSelection().selectAllChildren(pre); }")
    flows.note(run, "DECISION", "Carry on")
    expect(main).to_contain_text("Carry on")
    kept = output.evaluate("(pre) => [pre.scrollTop, getSelection().toString()]")
    assert (kept[0], json.loads(kept[1])) == (300, list(range(200)))
    confirm(page, "Cancel run", "Cancel the run")
    expect(main).to_contain_text("Ended: cancelled")


def test_an_agents_tokens_and_a_webhooks_retries_are_shown_and_it_is_retried(
    page, visit, flows, chat, receiver
):
    agent = flows.agent(model=chat.model("Drafted."))
    workflow = flows.save(agent=agent, draft=ask("Write the report"))
    flows.hook(workflow, "ON_COMPLETE", webhook(f"{receiver.url}/done"), name="Call home")
    receiver.answers["/done"] = [(503, b"")]
    run = flows.once(workflow)["id"]

    main = visit(f"runs/{run}", "WRITER", agentId=agent)
    expect(main.locator(".timeline")).to_contain_text(re.compile("draft.*130 tokens"))
    expect(figure(page, "reasoning")).to_have_text("20")
    delivery = main.locator(".timeline li").last
    expect(delivery).to_contain_text(re.compile("Call home.*Failed · 3 attempts.*503"))
    receiver.answers["/done"] = [b""]
    page.get_by_role("button", name="Retry now").dblclick()
    expect(delivery).to_contain_text("Delivered · 4 attempts")
    assert len(receiver.calls) == 4


def test_a_loops_entries_are_on_the_timeline_and_a_delay_is_skipped(page, visit, flows, uid):
    steps = {"mail": step(log("{{item}}"), forEach="input"), "an hour": wait(seconds=3600)}
    run = flows.waiting(flows.start(flows.save(agent=uid, **steps), list(range(14))))
    main = visit(f"runs/{run}", "WRITER")
    expect(main).to_contain_text("4 more entries of mail")
    press(page, "Show all entries")
    expect(main.locator(".timeline li").filter(has_text="Entry mail, index")).to_have_count(14)
    expect(main.locator(".actions button")).to_have_text(["Skip the wait…", "Cancel run…"])
    confirm(page, "Skip the wait", "Skip the wait")
    expect(main).to_contain_text("resumed by Test")


def test_a_users_key_is_offered_only_what_the_workflow_allows(page, visit, flows, uid):
    run = flows.waiting(flows.start(flows.save(uid, may=["START"], ask=wait()), user=uid))
    main = visit(f"runs/{run}", "WRITER", userId=uid, agentId=uid)
    expect(main.locator(".actions button")).to_have_text(["Cancel run…"])
