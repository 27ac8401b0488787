import re

import graphql
from playwright.sync_api import expect

from graphsvc.api.graphql.schema import build_schema
from tests.support.api import eventually
from tests.support.pages import (
    fits_a_phone,
    press,
)


def test_the_console_runs_subscribes_and_explains(page, visit, flows, locked, uid):
    main = visit("graph")
    expect(main).to_contain_text("No workflows yet")
    page.goto(f"{locked.url}/graphql")
    query, result = page.get_by_role("textbox", name="Query"), page.get_by_role("status")
    query.press("Control+Enter")
    expect(result).to_contain_text('"cron": "0 9 * * 1-5"')
    page.get_by_label("Variables").fill("{")
    query.press("Control+Enter")
    expect(result).to_contain_text("not JSON")
    page.get_by_label("Variables").fill("")

    schema = graphql.build_schema(build_schema().as_str())
    for root in (schema.query_type, schema.mutation_type, schema.subscription_type):
        press(page, re.compile(f"^{root.name}$"))
        examples = page.evaluate("""() => [...document.querySelectorAll("article > button")]
          .map((each) => (each.click(), document.querySelector("textarea").value))""")
        assert [graphql.validate(schema, graphql.parse(e)) for e in examples] == [[]] * len(
            root.fields
        )
    for wanted, found in {
        "trigger.nextfire": "Null unless it is an enabled schedule",
        "datetime": "ISO 8601",
        "leaseseconds": "Mutation.claimRun",
    }.items():
        page.get_by_label("Find a type").fill(wanted)
        expect(main).to_contain_text(found)

    workflow = flows.save(agent=uid, tell={"type": "NOTIFY", "text": "Ping"})
    query.fill("fragment F on Notification { text }\nsubscription { notifications { ...F } }")
    query.press("Control+Enter")
    expect(result).to_contain_text("Listening")
    eventually(lambda: flows.once(workflow) and "Ping" in result.text_content())
    press(page, "Stop")
    expect(result).to_contain_text("Stopped")
    assert fits_a_phone(page)


def test_the_chosen_operation_is_sent_once_with_every_digit(page, visit, flows, uid):
    workflow, number = flows.save(agent=uid), "1234567890123456789"
    visit("console", "WRITER")
    draft = f"""# query Commented {{ x }}
      query Look {{ __typename }}
      mutation Start($in: JSON) {{ startRun(workflowId: "{workflow}", input: $in) {{ input }} }}"""
    query = page.get_by_role("textbox", name="Query")
    query.fill(draft)
    page.get_by_label("Variables").fill(f'{{"in": {{"n": {number}}}}}')
    expect(page.get_by_label("Operation").locator("option")).to_have_text(["Look", "Start"])
    page.get_by_label("Operation").select_option("Start")
    page.get_by_role("region", name="Request").get_by_role("button", name="Run").dblclick(delay=150)
    expect(page.get_by_role("status")).to_contain_text(f'"n": {number}')
    runs = flows.call("query($w: ID) { runs(workflowId: $w) { nodes { input } } }", w=workflow)
    assert runs["nodes"] == [{"input": {"n": int(number)}}]

    press(page, "Try agent"), press(page, "Try workflows")
    press(page, "Back to my draft")
    expect(query).to_have_value(draft)
    expect(page.get_by_label("Variables")).to_have_value(re.compile(number))


def test_a_request_that_hangs_can_be_stopped(page, visit):
    visit("console")
    expect(page.get_by_role("button", name="Run", exact=True)).to_be_visible()
    page.route("**/graphql", lambda route: None)
    press(page, re.compile("^Run$")), press(page, "Stop")
    expect(page.get_by_role("status")).to_contain_text("Stopped")
    page.unroute_all()
    press(page, re.compile("^Run$"))
    expect(page.get_by_role("status")).to_contain_text('"cron"')
