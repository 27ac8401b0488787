import re
from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.support.api import eventually
from tests.support.pages import (
    MARKUP,
    confirm,
    fits_a_phone,
    go,
    press,
    reads_right_to_left,
    related,
)


def test_the_memory_view_accounts_for_the_block_and_changes_nothing(page, visit, api, uid):
    scope, question = {"userId": uid, "agentId": uid}, "Which bus do I take?"
    (memory,) = api.remember(scope, f"Takes bus 42 🚌 {MARKUP}")
    main = visit(f"memory?{urlencode(scope | {'query': 'Any bus?', 'profileChars': 0})}")
    expect(main).to_contain_text("Near in meaning")
    page.get_by_label("Question", exact=True).fill(question)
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


def test_one_users_block_is_never_shown_under_anothers_id(page, visit, api, uid):
    api.remember({"userId": "ada", "agentId": uid}, "Takes bus 42")
    main = visit(f"memory?userId=ada&agentId={uid}&query=Which bus?")
    expect(main).to_contain_text("bus 42")
    held = []
    page.route("**/graphql", lambda route: held.append(route))
    page.get_by_label("User").fill("bo")
    page.keyboard.press("Enter")
    expect(main).to_contain_text("Loading")
    expect(main).not_to_contain_text("bus 42")
    page.unroute_all()

    page.get_by_text("More ids").press("Enter")
    page.get_by_label("Items", exact=True).fill("5000")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Items is 5000")


def test_each_memory_has_its_own_reason_and_a_replacement_no_score(page, visit, api, user, uid):
    (old,) = api.remember(user, "The office wifi password hint is otter.")
    api.remember(user, {"text": "The guest network is all we have.", "supersedes": old["id"]})
    api.record(user | {"threadId": "t"}, "I live in Leeds.", "Thanks!", "I moved to Bristol.")
    asked = "What is on in Leeds"
    place = f"memory?userId={uid}&query={asked}&memoryId={old['id']}&profileChars=0"
    main = visit(place, userId=uid)
    asked, shown, rest = (
        main.get_by_role("region", name=each).locator(".hits > li")
        for each in ("you asked about", "Why each", "left out")
    )
    expect(asked).to_contain_text(re.compile("Superseded A later memory.*guest network"))
    replacement = shown.filter(has_text="Replacement")
    expect(replacement).to_contain_text(re.compile("Bristol.*Replaces: I live in Leeds.*no score"))
    expect(replacement).not_to_contain_text("Score")
    expect(rest.filter(has_text="Thanks!")).to_contain_text("only a pleasantry")
    page.get_by_label("A memory to explain").fill("guest network")
    page.keyboard.press("Enter")
    expect(asked.first).to_contain_text(re.compile("^The guest network.*Below floor"))


def test_a_user_is_browsed_from_the_list_to_a_forgotten_person(page, visit, api, user, uid):
    said = "I live in Leeds.", "I'm allergic to peanuts.", "My sister Priya lives in Toronto."
    api.record(user | {"threadId": MARKUP}, *said)
    api.record(user, "I moved to Bristol.")
    main = visit("memory", "WRITER", userId=uid)
    press(page, uid, "link")
    expect(main.get_by_role("region", name="Constraints")).to_contain_text("peanuts")
    expect(main).not_to_contain_text("Leeds")
    for thread, turns in {MARKUP: 3, "With no name": 1}.items():
        press(page, "Threads", "link"), press(page, thread, "link")
        expect(main.get_by_role("region", name=thread).locator("tbody tr")).to_have_count(turns)

    press(page, "Memories", "link")
    expect(main.locator("tbody")).to_contain_text(re.compile("Leeds.?Superseded by: .*Bristol"))
    page.get_by_label("Search").fill("sibling in Canada")
    expect(main.locator("tbody tr").first).to_contain_text("Priya")
    assert fits_a_phone(page)

    press(page, "People and things", "link")
    press(page, re.compile("^entity user$"))
    expect(related(page, "user moved to …")).to_have_text(["entity Bristol"])
    expect(related(page, "No longer: user lives in …")).to_have_text(["entity Leeds"])
    press(page, "All on show"), press(page, "entity Priya"), press(page, "Forget…")
    expect(page.get_by_role("dialog")).to_contain_text("Priya lives in Toronto")
    press(page, "Close")
    assert said[2] in api.texts(user)
    confirm(page, "Forget…", "Forget for good")
    expect(main).to_contain_text("entity Leeds")
    assert "Priya" not in " ".join(api.texts(user))


def test_a_memory_is_edited_pinned_and_forgotten_as_its_preview_said(page, visit, api, user, uid):
    (note,) = api.remember(user, "The van is red.")
    main = visit(f"memory/{note['id']}", "WRITER", userId=uid)
    press(page, "Edit")
    page.get_by_role("textbox", name="Text").fill(" ")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_have_text("Text must not be empty.")
    page.get_by_role("textbox", name="Text").fill(f"The van is\n{MARKUP}")
    press(page, "Save")
    expect(main).to_contain_text("The van is red.An earlier wording")
    press(page, "Pin")
    expect(main).to_contain_text("Pinned")
    assert api.memory(note["id"], "text pinned") == {
        "text": f"The van is\n{MARKUP}",
        "pinned": True,
    }

    (turn,) = api.record(user, "I work at Acme. The canteen there is dreadful.")
    (fact,) = (each for each in api.page(user)["nodes"] if each["derived"])
    go(page, f"memory/{fact['id']}")
    expect(main).to_contain_text("made by the service")
    press(page, "Forget…")
    becomes = page.get_by_role("dialog").locator("li .said").last
    expect(page.get_by_role("dialog")).to_contain_text("1 turn will be cut")
    promised = becomes.inner_text()
    press(page, "Forget for good")
    expect(main).to_contain_text("It has been forgotten")
    assert api.memory(turn["id"])["text"] == promised and "Acme" not in promised


def test_right_to_left_text_with_a_latin_word_keeps_its_order(page, visit, api, flows, uid):
    first, last = "עובדת", "בחיפה"
    scope, text = {"userId": uid, "agentId": uid}, f"{first} Acme {last}"
    (note,) = api.remember(scope, text)
    run = flows.start(flows.save(agent=uid, name=text), input={"note": text})
    main = visit("graph")
    for place, selector in (
        ("graph", ".nodes li:last-child"),
        ("runs", "tbody"),
        (f"runs/{run}", "h1"),
        (f"runs/{run}", "pre"),
        (f"memory/{note['id']}", ".said"),
        (f"users/{uid}?tab=memories", "tbody"),
        (f"memory?{urlencode(scope | {'query': text})}", "pre"),
    ):
        go(page, place)
        page.reload()
        expect(element := main.locator(selector)).to_contain_text(text)
        assert reads_right_to_left(element, first, last), place
