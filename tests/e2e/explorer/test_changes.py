"""Pins, edits, and the links between statements."""

import re

from playwright.sync_api import expect

from tests.support.api import UPDATE
from tests.support.pages import confirm, fits_a_phone, go, press, region


def test_a_pin_says_where_it_is_shown_and_what_it_displaces(page, visit, api, user, uid):
    api.remember(
        user, *({"text": f"The {e} is in the shed.", "pinned": True} for e in ("saw", "axe"))
    )
    long = " ".join(
        f"Shelf {n} of the garage holds the spare parts in crate {n}." for n in range(40)
    )
    third, long, old = api.remember(user, "The ladder is on the roof.", long, "The van is red.")
    api.remember(user, {"text": "The van is blue.", "supersedes": old["id"]})
    visit("memory", "WRITER", userId=uid)
    report = region(page, "Its place in the prompt")
    expect(region(page, "Users")).to_be_visible()
    for memory, said in (
        (third, "Shown whole.*full of matches.*(Left out|It displaces).*in the shed"),
        (long, "In part.*only this much"),
        (old, "in no prompt, since a later memory"),
    ):
        go(page, f"memory/{memory['id']}")
        expect(region(page, "Text")).to_contain_text(memory["text"])
        press(page, "Pin")
        expect(report).to_contain_text(re.compile(said))
    assert fits_a_phone(page)


def test_an_edit_does_not_undo_anothers_unseen(page, visit, api, user, uid):
    (note,) = api.remember(user, "The van is red.")
    visit(f"memory/{note['id']}", "WRITER", userId=uid)
    press(page, "Edit")
    api.call(UPDATE, id=note["id"], text="The van is blue.")
    page.get_by_role("textbox", name="Text").fill("The van is red and old.")
    press(page, "Save")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text(re.compile("The van is blue.*Someone has changed this memory"))
    assert api.texts(user) == ["The van is blue."]
    press(page, "Save")
    expect(region(page, "Text")).to_contain_text("red and old")


def test_a_changed_turn_leads_to_its_change_and_a_fact_to_its_source(page, visit, api, user, uid):
    (old,) = api.record(user, "I live in Leeds.")
    api.record(user, "I moved to Bristol.")
    main = visit(f"memory/{old['id']}", userId=uid)
    expect(main.locator(".title .badge")).to_have_text(re.compile("[Cc]hanged"))
    press(page, "I moved to Bristol.", "link")
    expect(region(page, "Text").locator(".said")).to_have_text("I moved to Bristol.")
    go(page, f"users/{uid}?tab=memories&kind=fact")
    expect(main.locator("tbody")).to_contain_text("Drawn from: I live in Leeds.")


def test_a_story_is_told_in_order_and_its_link_is_confirmed_and_removed(page, visit, client, uid):
    client.record_turns("I live in Leeds.")
    client.record_turns("I moved to Bristol.")
    main = visit(f"users/{uid}?tab=story", "WRITER", userId=uid)
    lines = main.locator(".story > li")
    expect(lines).to_have_text([re.compile("live in Leeds"), re.compile("Bristol.*Leeds")])
    confirm(page, "Confirm…", "Confirm")
    expect(lines).to_have_text([re.compile("Leeds. Changed"), re.compile("Replaces.*Confirmed")])
    page.get_by_label("Subject").select_option("Bristol")
    expect(region(page, "Bristol").locator("li")).to_have_count(2)
    assert fits_a_phone(page)
    confirm(page, "Remove…", "Remove")
    expect(lines).to_have_text([re.compile(r"Bristol\. $")])
    assert client.revisions() == []
