import re
from pathlib import Path

from graphsvc.settings import Settings

DOCS = Path(__file__).parent.parent / "docs"


def test_the_api_samples_run(api):
    samples = re.findall(r"```graphql\n(.*?)```", (DOCS / "api.md").read_text("utf-8"), re.DOTALL)
    replies = [api.http.post("/graphql", json={"query": each}).json() for each in samples]
    assert [reply.get("errors") for reply in replies] == [None, None]
    assert "I moved to Lisbon last week (of 2 March 2026)." in replies[1]["data"]["context"]["text"]


def test_every_setting_is_documented():
    manual = (DOCS / "running.md").read_text("utf-8")
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in manual] == []
