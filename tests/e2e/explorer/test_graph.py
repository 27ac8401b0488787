import re

from playwright.sync_api import expect

from tests.support.pages import (
    MARKUP,
    fits_a_phone,
    go,
    press,
    related,
)


def test_the_graph_leads_by_keyboard_from_a_workflow_to_an_entity(page, visit, flows, api, uid):
    workflow = flows.save(agent=uid, name=MARKUP)
    flows.hook(workflow, "ON_COMPLETE", {"type": "LOG", "text": "x"}, name="Tell the desk")
    flows.fire(flows.trigger(workflow, type="MANUAL")["id"], user=uid)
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
    expect(listed).to_have_count(1)
    page.get_by_label("Agents").uncheck()
    # The one node that is left lies in the middle, a little above its label.
    box = page.locator(".canvas[aria-busy=false]").bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2 - 8)
    expect(page.get_by_role("heading", name="Job 777")).to_be_visible()

    page.get_by_label("Search").fill("job 7")
    expect(main).to_contain_text("of 111 workflows")
    expect(listed.first).to_have_text("workflow Job 7")
    go(page, f"graph/{workflow}-1")
    expect(page.get_by_role("heading", name="Job 1", exact=True)).to_be_visible()
    go(page, f"graph/{workflow}-900")
    expect(page.get_by_role("heading", name="Job 900")).to_be_visible()
    cypher("MATCH (w:Workflow WHERE w.id STARTS WITH $id + '-') DETACH DELETE w", id=workflow)


def test_a_workflows_state_goes_by_the_run_that_ended_last(page, visit, flows, uid):
    late, busy, stopped, _ = (flows.save(agent=uid, name=name) for name in "ABCD")
    first, second = (flows.begin(late)["id"] for _ in range(2))
    flows.finish(second), flows.finish(first, error="Too late")
    flows.begin(busy)
    trigger = flows.trigger(stopped, type="MANUAL")["id"]
    flows.cancel(flows.fire(trigger))

    main = visit("graph")
    listed = page.get_by_role("complementary").get_by_role("button", name="workflow")
    expect(listed).to_have_text(
        [f"workflow {each}" for each in ("AFailing", "BRunning", "CCancelled", "D")]
    )
    page.get_by_label("Health").select_option("idle")
    expect(listed).to_have_text(["workflow D"])

    for _ in range(2):
        flows.cancel(flows.fire(trigger))
    flows.fire(trigger), flows.finish(flows.claim(stopped)["id"])
    go(page, f"graph/{stopped}")
    expect(related(page, "Started by")).to_have_text(["trigger By hand"])
    press(page, "trigger By hand")
    expect(main).to_contain_text("1 succeeded, 3 cancelled")


def test_a_chain_and_a_lesson_have_their_directions_and_back_keeps_them(page, visit, flows, uid):
    first, second = (flows.save(agent=uid, name=name) for name in ("Export", "Upload"))
    flows.trigger(second, type="EVENT", event=f"run.succeeded:{first}")
    flows.note(run := flows.begin(first)["id"], "INSIGHT", "Split the ledger first.")
    flows.finish(run)

    main = visit("graph")
    page.get_by_label("Search").fill("export")
    expect(main).to_contain_text("1 workflow")
    press(page, "workflow Export")
    press(page, "Expand neighbours")
    expect(related(page, "Leads to")).to_have_text([re.compile("workflow Upload")])
    press(page, "workflow Upload")
    expect(related(page, "Comes after")).to_have_text(["workflow Export"])
    press(page, "workflow Export"), press(page, "run Success"), press(page, "Expand neighbours")
    press(page, "checkpoint Split")
    expect(related(page, "Became the memory")).to_have_text(["memory Split the ledger first."])
    page.get_by_label("Hooks").uncheck()

    press(page, "Runs", "link")
    expect(main).to_contain_text("Newest first")
    page.go_back()
    expect(related(page, "Became the memory")).to_have_count(1)
    expect(page.get_by_label("Search")).to_have_value("export")
    expect(page.get_by_label("Hooks")).not_to_be_checked()


def test_a_workflow_counts_those_that_it_starts_and_that_are_not_drawn(page, visit, flows, uid):
    first = flows.save(agent=uid, name="Café Øst")
    for number in range(11):
        later = flows.save(agent=uid, name=f"Job {number}")
        flows.trigger(later, type="EVENT", event=f"run.ended:{first}")
    visit("graph?search=cafe ost")
    press(page, "workflow Café Øst")
    press(page, "11 not drawn")
    expect(related(page, "Leads to")).to_have_count(11)


def test_a_checkpoint_with_a_secret_leads_to_its_masked_lesson(page, visit, flows, uid):
    run = flows.begin(workflow := flows.save(agent=uid))["id"]
    flows.note(run, "INSIGHT", "The portal's password is Xk29fjq81Lm.")
    flows.finish(run)
    visit(f"graph/{workflow}")
    (
        press(page, "run Success"),
        press(page, "Expand neighbours"),
        press(page, "checkpoint The portal"),
    )
    expect(related(page, "Became the memory")).to_contain_text("[secret]")
