import re

from playwright.sync_api import expect

from tests.support.pages import (
    MARKUP,
    figure,
    fits_a_phone,
    press,
)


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


def ran(flows, workflow, trigger, *errors):
    for error in errors:
        flows.fire(trigger)
        flows.finish(flows.claim(workflow)["id"], error=error)


def test_a_zone_that_is_an_offset_is_shown_and_a_bad_one_is_named(page, visit, flows, uid):
    trigger = flows.trigger(flows.save(agent=uid), schedule="every 29 February at 9am UTC+2")
    main = visit("triggers")
    expect(main.locator("tbody")).to_contain_text("09:00 GMT+2")
    page.get_by_label("Schedule", exact=True).fill("every day at 9am UTC-5:30")
    expect(page.get_by_role("status")).to_contain_text("09:00 GMT-5:30")
    page.get_by_label("Zone").fill("Mars")
    expect(page.get_by_role("alert")).to_contain_text("not a time zone")
    flows.delete("Trigger", trigger["id"])


def test_the_figures_are_refreshed_with_the_history_and_never_round_to_all(
    page, visit, flows, cypher, uid
):
    trigger = flows.trigger(workflow := flows.save(agent=uid), type="MANUAL")["id"]
    ran(flows, workflow, trigger, None, "Broken")
    main = visit(f"triggers/{trigger}")
    expect(figure(page, "Success rate")).to_have_text("50% of 2")
    flows.cancel(flows.fire(trigger))
    press(page, "Refresh")
    expect(figure(page, "Success rate")).to_have_text("33% of 3")
    expect(figure(page, "Cancelled")).to_have_text("1")
    expect(main.locator("tbody tr")).to_have_count(3)
    cypher("MATCH (t:Trigger {id: $id}) SET t.successes = 200, t.cancelled = 0", id=trigger)
    press(page, "Refresh")
    expect(figure(page, "Success rate")).to_have_text("99.5% of 201")


def test_triggers_are_searched_sorted_and_paged_once_for_a_double_click(page, visit, flows, uid):
    workflow = flows.save(agent=uid)
    ids = [flows.trigger(workflow, type="MANUAL", name=f"Job {n}")["id"] for n in range(55, 0, -1)]
    ran(flows, workflow, ids[-20], "Broken")
    main = visit("triggers")
    names = main.locator("tbody a")
    page.get_by_role("button", name="Show more").dblclick()
    expect(names).to_have_text([f"Job {n}" for n in range(55, 5, -1)])
    page.get_by_label("Order").select_option("failing")
    expect(names.first).to_have_text("Job 20")
    page.get_by_label("Search").fill("job 5")
    expect(names).to_have_text([f"Job {n}" for n in (5, 55, 54, 53, 52, 51, 50)])
    press(page, "Job 55", "link")
    expect(main).to_contain_text("History")
    page.go_back()
    expect(names).to_have_count(7)
    expect(page.get_by_label("Order")).to_have_value("failing")


def test_a_trigger_is_fired_once_paused_and_resumed(page, visit, flows, uid):
    trigger = flows.trigger(flows.save(agent=uid), type="MANUAL", userId=uid)["id"]
    main = visit(f"triggers/{trigger}", "WRITER", agentId=uid)
    press(page, "Fire now")
    page.get_by_label("Input").fill("{")
    page.get_by_role("button", name="Fire", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("Input, as JSON: this is not JSON")
    page.get_by_label("Input").fill('{"n": 1234567890123456789}')
    page.get_by_role("button", name="Fire", exact=True).dblclick()
    expect(main).to_contain_text("It has started a run")
    assert [each["input"] for each in flows.fired(trigger)] == [{"n": 1234567890123456789}]
    for button, enabled in (("Pause", False), ("Resume", True)):
        press(page, button)
        expect(page.get_by_role("button", name="Fire now")).to_have_count(int(enabled))
        assert flows.look(trigger)["enabled"] is enabled


def test_pause_works_while_the_page_is_still_being_read_again_after_a_fire(page, visit, flows, uid):
    trigger = flows.trigger(flows.save(agent=uid), type="MANUAL", userId=uid)["id"]
    main = visit(f"triggers/{trigger}", "WRITER", agentId=uid)
    press(page, "Fire now")
    page.route(
        "**/graphql", lambda route: "mutation" in route.request.post_data and route.continue_()
    )
    page.get_by_role("button", name="Fire", exact=True).click()
    expect(main).to_contain_text("It has started a run")
    press(page, "Pause")
    expect(page.get_by_role("button", name="Resume")).to_be_focused()
    assert flows.look(trigger)["enabled"] is False


def test_a_stopped_chain_is_shown_and_errors_are_in_the_pages_words(page, visit, flows, uid):
    workflow = flows.save(agent=uid, only={"type": "LOG", "text": "Again"})
    trigger = flows.trigger(workflow, type="EVENT", event=f"run.ended:{workflow}")["id"]
    flows.start(workflow)
    main = visit(f"triggers/{trigger}", "WRITER")
    expect(main).to_contain_text("1 chain of events stopped here")
    flows.delete("Trigger", trigger)
    press(page, "Pause")
    expect(main).to_contain_text("This trigger no longer exists")
    page.goto(page.url + "%E0%A4")
    expect(main).to_contain_text("There is no such page")
