"""The manual's links, and its lists of settings and commands."""

import re
from pathlib import Path

from graphsvc.admin.migrations import migrations
from graphsvc.cli.main import app
from graphsvc.cli.reports import reports
from graphsvc.settings import Settings
from tests.support.releases import RELEASES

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


def test_the_table_of_formats_names_each_release():
    rows = re.findall(
        r"^\| (\d+) \|.*\| (.*) \|$", (DOCS / "internals.md").read_text("utf-8"), re.M
    )
    assert [int(format) for format, _ in rows] == list(migrations())
    assert {
        c: int(format) for format, cell in rows for c in re.findall("`(.+?)`", cell)
    } == RELEASES


def test_every_file_that_the_contributors_guide_names_exists():
    root = DOCS.parent
    text = (root / "CONTRIBUTING.md").read_text("utf-8") + (DOCS / "internals.md").read_text(
        "utf-8"
    )
    folders = "graphsvc", "tests", "scripts", "cypher", "schema", "docs", "benchmarks", "clients"
    folders += ("training",)
    paths = [
        f"/{each.relative_to(root).as_posix()}"
        for f in folders
        for each in (root / f, *(root / f).rglob("*"))
    ]
    paths += [f"/{each.name}" for each in root.iterdir()]
    named = re.findall(r"`([\w/]+(?:\.(?:py|js|cypher|md|json|graphql)|/))`", text)
    assert len(named) > 50
    assert [n for n in named if not any(p.endswith(f"/{n.rstrip('/')}") for p in paths)] == []
