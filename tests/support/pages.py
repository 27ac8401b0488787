"""What the explorer's tests do to a page."""

from playwright.sync_api import expect

MARKUP = '<img src=x onerror="document.title=1"><b>Bold</b>'
NARROW = {"width": 360, "height": 740}


def press(page, name, role="button"):
    page.get_by_role(role, name=name).first.press("Enter")


def fits_a_phone(page):
    page.set_viewport_size(NARROW)
    return page.evaluate("document.documentElement.scrollWidth") <= NARROW["width"]


def go(page, place):
    page.goto(f"{page.url.partition('#')[0]}#/{place}")


def confirm(page, opener, verb):
    press(page, opener)
    button = page.get_by_role("dialog").get_by_role("button", name=verb, exact=True)
    button.dblclick()
    expect(page.get_by_role("dialog")).to_have_count(0)


def figure(page, name):
    return page.locator(".figures div").filter(has_text=name).locator("dd")


def related(page, relation):
    """The panel's nodes that have this relation to the selected one."""
    return page.get_by_role("region", name=relation, exact=True).get_by_role("button")


def reads_right_to_left(element, first, last):
    """Whether the first word is drawn to the right of the last."""
    script = """(element, words) => words.map((word) => {
      const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
      while (!walker.nextNode().data.includes(word));
      const range = new Range();
      range.setStart(walker.currentNode, walker.currentNode.data.indexOf(word));
      range.setEnd(walker.currentNode, range.startOffset + word.length);
      return range.getBoundingClientRect().x;
    })"""
    start, end = element.evaluate(script, [first, last])
    return start > end


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)
