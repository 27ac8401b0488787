"""What the explorer shows once an agent, a thread or a group is named."""

import re

from playwright.sync_api import expect

from tests.support.pages import MARKUP, confirm, fits_a_phone, go, press, region


def test_a_memory_is_explained_by_its_words_whatever_its_scope_and_state(
    page, visit, api, user, uid
):
    (old,) = api.remember(user, "The locker code is four one.")
    api.remember(user, {"text": "Lockers open by badge.", "supersedes": old["id"]})
    api.remember(user, "Takes bus 42.", {"text": "Has a tram pass.", "expiresAt": "2020-01-01"})
    api.remember(user | {"agentId": "other"}, "Rides a unicycle.")
    visit(f"memory?userId={uid}&agentId=a&threadId=t&query=Which bus do I take?", userId=uid)
    for words, reason in {
        "bus 42": "Takes bus 42.*Shown",
        "locker code": "four one.*Superseded",
        "tram pass": "Expired",
        "unicycle": "Out of scope",
        "zeppelin": "No memory has that id or all those words",
    }.items():
        page.get_by_label("A memory to explain").fill(words)
        page.keyboard.press("Enter")
        expect(region(page, "What you asked about")).to_contain_text(re.compile(reason))


def test_the_profile_block_is_shown_with_its_budget_and_what_it_left_out(
    page, visit, api, user, uid
):
    api.record(user, "I'm allergic to peanuts.", "I really love long walks along the old canal.")
    visit(f"memory?userId={uid}&query=Hello&profileChars=150", userId=uid)
    profile = region(page, "The profile block")
    expect(profile.locator("pre")).to_contain_text("peanuts")
    expect(profile).to_contain_text(re.compile(r"of 150 characters.*Left out: 1.*canal.*no room"))
    assert fits_a_phone(page)


def test_naming_an_agent_shows_all_that_it_sees_and_one_person_is_one_node(
    page, visit, api, user, uid
):
    api.record(user, "My sister Priya lives in Toronto.")
    api.record(user | {"agentId": "coach"}, "Priya runs marathons with me.")
    api.record(user | {"agentId": "chef"}, "I cooked for my sister Priya.")
    main = visit(f"users/{uid}?tab=memories&kind=turn&agentId=coach", "WRITER", userId=uid)
    expect(main.locator("tbody tr")).to_have_text([re.compile("marathons"), re.compile("Toronto")])
    page.get_by_label("Agent").fill("stranger")
    expect(main.locator("tbody tr")).to_have_text([re.compile("Toronto")])

    go(page, f"users/{uid}?tab=entities")
    expect(page.get_by_role("button", name="entity Priya")).to_have_count(1)
    press(page, "entity Priya")
    confirm(page, "Forget…", "Forget for good")
    assert "Priya" not in str(api.texts(user))


def test_a_group_and_a_documents_versions_are_browsed(page, visit, api, uid):
    ids = {"agentId": uid, "groupId": uid}
    for days in (30, 14):
        api.remember({"agentId": uid}, {"name": MARKUP, "text": f"Return it in {days} days."})
    api.record(ids | {"userId": "ann"}, {"text": "The export is slow.", "shared": True}, "Hush.")
    main = visit("memory")
    expect(region(page, "Documents").locator("tbody td").nth(2)).to_have_text("2")
    press(page, MARKUP, "link")
    expect(region(page, "Earlier versions")).to_contain_text("30 days")
    page.go_back()
    region(page, "Groups").get_by_role("link").click()
    press(page, "Memories", "link")
    rows = main.locator("tbody tr")
    expect(rows.filter(has_text="Hush")).to_contain_text("Only ann")
    expect(rows.filter(has_text="slow").filter(has_text="Everyone")).to_contain_text("ann")
    assert fits_a_phone(page)
