"""Views that follow runs as they move, and that keep the reader's place."""

import re

from playwright.sync_api import expect

from tests.support.pages import MARKUP, confirm, figure, fits_a_phone, press


def test_a_fired_trigger_shows_its_outcome(page, visit, flows, uid):
    trigger = flows.trigger(workflow := flows.save(agent=uid), type="MANUAL", input={"a": 1})["id"]
    main = visit(f"triggers/{trigger}", "WRITER")
    press(page, "Fire now")
    expect(page.get_by_role("dialog")).to_contain_text(
        re.compile('own input is sent.*"a": 1', re.S)
    )
    press(page, "Close")
    confirm(page, "Fire now", "Fire")
    expect(main.locator("tbody")).to_contain_text("Pending")
    flows.finish(flows.claim(workflow)["id"], error="Fell over")
    expect(main.locator("tbody")).to_contain_text("Error Fell over")
    expect(figure(page, "Errors")).to_have_text("1")


def test_a_workflow_that_fails_while_the_graph_is_open_is_failing(page, visit, flows, uid):
    workflow = flows.save(agent=uid)
    visit(f"graph/{workflow}")
    panel = page.get_by_role("complementary")
    expect(panel).to_contain_text("Not yet run")
    flows.finish(flows.begin(workflow)["id"], error="Fell over")
    expect(panel).to_contain_text(re.compile("StateFailing.*Fell over"))
    expect(page.get_by_label("Health")).to_contain_text("Failing (1)")


def test_back_returns_to_the_same_rows_and_scroll(page, visit, flows, uid):
    workflow = flows.save(agent=uid)
    for _ in range(55):
        flows.start(workflow)
    main = visit("runs")
    press(page, "Show more")
    expect(links := main.locator("tbody a")).to_have_count(50)
    links.nth(45).click()
    expect(main).to_contain_text("Timeline")
    page.go_back()
    expect(links).to_have_count(50)
    expect(links.nth(45)).to_be_in_viewport()


def test_the_inbox_fills_as_it_is_watched_and_is_marked_read(page, visit, flows, uid):
    main = visit("inbox?unread=yes", "WRITER")
    expect(main).to_contain_text("No notifications")
    flows.once(flows.save(uid, tell={"type": "NOTIFY", "text": MARKUP}))
    expect(main.locator("tbody")).to_contain_text(MARKUP)
    assert fits_a_phone(page)
    press(page, "Mark read")
    expect(main).to_contain_text("No notifications")
