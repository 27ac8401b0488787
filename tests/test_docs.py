import re
from pathlib import Path

from graphsvc.settings import Settings

DOCS = Path(__file__).parent.parent / "docs"


def samples(page, language="graphql"):
    fenced = re.findall(r"```(\w*)\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    return [text for name, text in fenced if name == language]


def data(api, query, **variables):
    reply = api.http.post("/graphql", json={"query": query, "variables": variables}).json()
    assert "errors" not in reply
    return reply["data"]


def test_the_api_samples_run(api):
    _, asked = (data(api, each) for each in samples("api.md"))
    assert "I moved to Lisbon last week (of 2 March 2026)." in asked["context"]["text"]


def test_a_failed_run_teaches_the_next_as_the_manual_shows(api, flows):
    begin, fail, ask, greet = samples("workflows.md")
    data(api, fail, run=data(api, begin)["claimRun"]["id"])
    scope = flows.begin("vat-return", user="u1")["scope"]
    blocks = (
        data(api, ask)["context"]["text"],
        api.block(scope, "Upload the ledger to the tax portal"),
    )
    (shown,) = samples("workflows.md", "")
    assert all(line in block for line in shown.splitlines() for block in blocks)
    assert flows.ended(data(api, greet)["startRun"]["id"])["output"] == "Noted: Ada has signed up."


def test_the_trigger_samples_run(api, flows):
    first, second = (data(api, each)["createTrigger"] for each in samples("triggers.md"))
    assert first["schedule"]["cron"] == "0 9 * * 1-5"
    flows.ended(flows.fire(first["id"]))
    flows.delete("Trigger", first["id"])
    assert flows.fired(second["id"])[-1]["input"]["output"] == "The digest is ready."


def test_each_schedule_in_the_manual_is_read(api):
    manual = (DOCS / "triggers.md").read_text("utf-8")
    table = manual.partition("| Kind |")[2].partition("\n\n")[0]
    query = "query($t: String!) { parseSchedule(text: $t) { next(count: 1) } }"
    times = [api.call(query, t=text)["next"] for text in re.findall("`(.+?)`", table)]
    assert times and all(times)


def test_the_key_sample_runs(api):
    (sample,) = samples("access.md")
    assert data(api, sample)["createApiKey"]["secret"].startswith("gsk_")


def test_every_setting_is_documented():
    manual = (DOCS / "running.md").read_text("utf-8")
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in manual] == []
