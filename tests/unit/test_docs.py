"""The manual's links, and its lists of settings and commands."""

import re
from pathlib import Path

from graphsvc.cli.main import app
from graphsvc.cli.reports import reports
from graphsvc.settings import Settings

DOCS = Path(__file__).parents[2] / "docs"


def test_every_setting_is_documented():
    manual = (DOCS / "running.md").read_text("utf-8")
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in manual] == []


def test_every_command_and_report_is_documented():
    manual = "".join((DOCS / page).read_text("utf-8") for page in ("running.md", "explorer.md"))
    commands = [each.name or each.callback.__name__ for each in app.registered_commands]
    missing = [n for n in (*commands, *reports()) if not re.search(f"`(graphsvc )?{n}[ `]", manual)]
    assert missing == []


def test_every_link_leads_somewhere():
    for page in (*DOCS.parent.glob("*.md"), *DOCS.glob("*.md")):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall("^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
                assert anchor in [each.replace(" ", "-") for each in headings], (page.name, anchor)
