"""Every view, in Chromium. A test's key is for an agent of its own, so it sees only its data."""

import re
from urllib.parse import urlencode

import graphql
import pytest
from playwright.sync_api import expect

from graphsvc.api.graphql.schema import build_schema
from tests.support.api import eventually
from tests.support.flows import log, step, wait

MARKUP = '<img src=x onerror="document.title=1"><b>Bold</b>'
NARROW = {"width": 360, "height": 740}

expect.set_options(timeout=60_000)


@pytest.fixture
def page(browser):
    """It fails a test in which a script throws, a request leaves, or text becomes markup."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
        yield page
        assert page.locator("main img, main b").count() == 0
    assert faults == []


@pytest.fixture
def visit(page, locked, uid):
    def go(place):
        page.goto(f"{locked.url}/#/{place}")
        page.get_by_label("API key").fill(locked.with_key("READER", agentId=uid).secret)
        page.keyboard.press("Enter")
        return page.locator("main")

    return go


def press(page, name, role="button"):
    page.get_by_role(role, name=name).first.press("Enter")


def fits_a_phone(page):
    page.set_viewport_size(NARROW)
    return page.evaluate("document.documentElement.scrollWidth") <= NARROW["width"]


def test_it_asks_for_a_key_until_one_works_and_shows_empty_views(page, locked, uid):
    page.goto(locked.url)
    page.get_by_label("API key").fill("wrong ключ")
    page.keyboard.press("Enter")
    expect(page.get_by_text("That key is wrong")).to_be_visible()
    page.keyboard.press("Escape")
    press(page, "Try again")
    page.get_by_label("API key").fill(locked.with_key("READER", agentId=uid).secret)
    page.keyboard.press("Enter")
    main = page.locator("main")
    expect(main).to_contain_text("No workflows yet")
    for place, words in {
        "triggers": "No triggers yet",
        "triggers/none": "no such trigger",
        "runs": "No runs yet",
        "runs/none": "no such run",
        f"memory?agentId={uid}&query=Why": "has no memories",
        "memory?agentId=another&query=Why": "key",
        "nowhere": "no such page",
    }.items():
        page.goto(f"{locked.url}/#/{place}")
        expect(main).to_contain_text(words)
    press(page, "Forget key")
    page.goto(f"{locked.url}/#/runs")
    expect(page.get_by_label("API key")).to_be_visible()


def test_with_keys_off_it_asks_for_none_and_outlasts_a_lost_connection(page, api):
    page.goto(f"{api.url}/#/memory")
    page.route("**/graphql", lambda route: route.abort())
    press(page, "Runs", "link")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    page.unroute("**/graphql")
    press(page, "Try again")
    expect(page.locator("main table, main .empty")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_the_graph_leads_by_keyboard_from_a_workflow_to_an_entity(page, visit, flows, api, uid):
    workflow = flows.save(agent=uid, name=MARKUP)
    flows.hook(workflow, "ON_COMPLETE", {"type": "LOG", "text": "x"}, name="Tell the desk")
    flows.fire(flows.trigger(workflow, type="MANUAL")["id"], user="u1")
    run = flows.claim(workflow)
    api.record(run["scope"], "I work at Acme.")
    flows.note(run["id"], "INSIGHT", "Mind the gap")
    flows.finish(run["id"], error="Fell over")

    visit("graph")
    panel = page.get_by_role("complementary")
    press(page, f"workflow {MARKUP} Failing")
    for words in (MARKUP, "Fell over", "Tell the desk", "By hand"):
        expect(panel).to_contain_text(words)
    press(page, "run Error")
    for neighbour in ("memory I work at Acme.", "entity Acme", "entity user"):
        press(page, "Expand neighbours")
        expect(panel.get_by_role("status")).to_contain_text("Added")
        if neighbour.startswith("memory"):
            expect(panel.get_by_role("button", name="checkpoint Mind the gap")).to_be_visible()
        press(page, neighbour)
    expect(panel).to_be_focused()
    assert fits_a_phone(page)


def test_a_thousand_workflows_are_paged_searched_filtered_and_clicked(
    page, visit, flows, cypher, uid
):
    workflow = flows.save(agent=uid, name="Zebra")
    copy = """MATCH (a)-[:OWNS]->(w:Workflow {id: $id}) UNWIND range(1, 999) AS n
      CREATE (a)-[:OWNS]->(c:Workflow) SET c = w {.*, id: w.id + '-' + n, name: 'Job ' + n}"""
    cypher(copy, id=workflow)
    flows.finish(flows.begin(workflow)["id"], error="Broken")

    main = visit("graph")
    listed = page.get_by_role("complementary").get_by_role("button", name="workflow")
    expect(main).to_contain_text("1–12 of 1,000 workflows")
    expect(listed.first).to_contain_text("Zebra")
    press(page, "Next")
    expect(listed).to_have_text([f"workflow Job {n}" for n in range(12, 24)])
    page.get_by_label("Health").select_option("bad")
    expect(listed).to_have_count(1)
    page.get_by_label("Search").fill("JOB 777")
    expect(main).to_contain_text("Nothing matches")
    page.get_by_label("Health").select_option("")
    page.get_by_label("Agents").uncheck()
    # The one node that is left lies in the middle, a little above its label.
    box = page.locator(".canvas[aria-busy=false]").bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2 - 8)
    expect(page.get_by_role("heading", name="Job 777")).to_be_visible()
    cypher("MATCH (w:Workflow WHERE w.id STARTS WITH $id + '-') DETACH DELETE w", id=workflow)


def test_triggers_show_their_record_and_a_schedule_is_read_as_it_is_typed(page, visit, flows, uid):
    workflow = flows.save(agent=uid)
    trigger = flows.trigger(workflow, name=MARKUP, schedule="0 9 29 2 *", timezone="Asia/Tokyo")
    for error in (None, "Broken", None, None):
        flows.fire(trigger["id"])
        flows.finish(flows.claim(workflow)["id"], error=error)

    main = visit("triggers")
    expect(page.get_by_role("row", name=MARKUP)).to_contain_text(
        re.compile(r"75%.*29 Feb \d+, 09:00")
    )
    expect(page.get_by_role("img", name="Success, Error, Success, Success")).to_be_visible()
    for text, reading in {
        "mondays at 6pm": "0 18 * * 1",
        "biweekly": "twice",
        "daily at zork": "zork",
    }.items():
        page.get_by_label("Schedule", exact=True).fill(text)
        expect(page.get_by_role("status")).to_contain_text(reading)
    assert fits_a_phone(page)

    press(page, MARKUP, "link")
    expect(main.locator("dd li")).to_have_count(5)
    expect(main.locator("tbody tr")).to_have_count(4)
    page.get_by_label("Status").select_option("ERROR")
    expect(main.locator("tbody tr")).to_have_text([re.compile("Broken")])
    assert fits_a_phone(page)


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


def test_the_memory_view_accounts_for_the_block_and_changes_nothing(page, visit, api, uid):
    scope, question = {"userId": "u1", "agentId": uid}, "Which bus do I take?"
    (memory,) = api.remember(scope, f"Takes bus 42 🚌 {MARKUP}")
    main = visit(f"memory?{urlencode(scope | {'query': 'Any bus?'})}")
    expect(main).to_contain_text("Near in meaning")
    page.get_by_label("Question").fill(question)
    page.get_by_text("More ids").press("Enter")
    page.get_by_label("Characters", exact=True).fill("300")
    page.keyboard.press("Enter")
    expect(main).to_contain_text("of 300 characters")

    block = main.locator("pre").text_content()
    assert MARKUP in block
    expect(main).to_contain_text(f"{len(block)} of 300 characters, and 1 of 6 items")
    spent = [int(each.split()[-1]) for each in main.locator(".legend li").all_text_contents()]
    assert (sum(spent), spent[2]) == (300, len(memory["text"]))
    assert fits_a_phone(page)

    # Counts are written in order, so once a later one shows, any from the view would too.
    (later,) = api.remember({"userId": uid}, "Takes bus 7")
    api.block({"userId": uid}, question)
    eventually(lambda: api.memory(later["id"])["accessCount"])
    assert api.memory(memory["id"])["accessCount"] == 0


def test_a_waiting_run_says_what_it_waits_for(page, visit, flows, uid):
    steps = {"chase": step(log(), when="false"), "approval": wait(deadlineSeconds=3600)}
    run = flows.waiting(flows.start(flows.save(agent=uid, **steps)))
    main = visit("runs")
    page.get_by_label("Status").select_option("WAITING")
    expect(main).to_contain_text("Waiting approval")
    press(page, "Nightly report", "link")
    expect(main).to_contain_text("It waits at approval until it is resumed, or until")
    expect(main).to_contain_text("chase · skipped")
    flows.resume(run)
    expect(main).to_contain_text("Ended: success")
    expect(main).not_to_contain_text("It waits")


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
    page.get_by_label("Find a type").fill("trigger.nextfire")
    expect(main).to_contain_text("Null unless it is an enabled schedule")

    workflow = flows.save(agent=uid, tell={"type": "NOTIFY", "text": "Ping"})
    query.press("Control+Enter")
    expect(result).to_contain_text("Listening")
    eventually(lambda: flows.once(workflow) and "Ping" in result.text_content())
    press(page, "Stop")
    expect(result).to_contain_text("Stopped")
    assert fits_a_phone(page)


def test_only_the_explorers_own_files_are_served(locked):
    def status(path):
        return locked.http.get(path, headers={"Authorization": ""}).status_code

    paths = "/", "/explorer/main.js", "/explorer/..%2Fsettings.py", "/explorer/none.js"
    assert list(map(status, paths)) == [200, 200, 404, 404]
