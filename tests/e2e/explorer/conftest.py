import pytest
from playwright.sync_api import expect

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
    """Opens a place with a new key, which is `page.key`. By default it is for the test's agent."""

    def go(place, role="READER", **scope):
        page.key = locked.with_key(role, **(scope or {"agentId": uid}))
        page.goto(f"{locked.url}/#/{place}")
        page.get_by_label("API key").fill(page.key.secret)
        page.keyboard.press("Enter")
        return page.locator("main")

    return go
