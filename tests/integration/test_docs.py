import re

import pytest
from agents.testing import ScriptedModel, assistant_message

from tests.support import scripted
from tests.support.manual import DOCS, samples


def data(api, query, **variables):
    reply = api.http.post("/graphql", json={"query": query, "variables": variables}).json()
    assert "errors" not in reply
    return reply["data"]


@pytest.fixture
def run_python(api, monkeypatch):
    """Runs a page's nth Python sample against the service, and gives its names."""
    monkeypatch.setenv("GRAPHSVC_URL", api.url)

    def run(page, number, **names):
        exec(samples(page, "python")[number], names)
        return names

    return run


def test_the_quickstart_runs(run_python, flows, capsys):
    run_python("quickstart.md", 0)
    trigger = run_python("quickstart.md", 1)["trigger"].id
    printed = capsys.readouterr().out
    assert "Lisbon last week" in printed and "09:00 (Europe/Lisbon)" in printed
    assert flows.ended(flows.fired(trigger)[0]["id"])["output"] == "Time for the stand-up."
    flows.delete("Trigger", trigger)


@pytest.mark.anyio
async def test_each_agent_sample_remembers(run_python):
    turns = {"a": "My canary is called Dot.", "b": "What is my canary called?"}
    systems, lang, adk = [], scripted.for_langgraph("Noted.", "Dot."), scripted.ForAdk(prompts=[])
    sdk = ScriptedModel([[assistant_message("Noted.")]] * 2)
    plain = run_python(
        "agents.md", 0, ask_model=lambda system, user: systems.append(system + user) or "Oh"
    )
    first, second, third = (
        run_python("agents.md", n, model=m) for n, m in enumerate((lang, adk, sdk), 1)
    )
    for thread, text in turns.items():
        plain["answer"](text)
        first["answer"](text, thread)
        await second["runner"].run_debug(text, user_id="u5", session_id=thread, quiet=True)
        await third["answer"](text, thread)
    prompts = (
        systems[-1],
        lang.prompts[-1][0].text,
        adk.prompts[-1],
        sdk.last_call.system_instructions,
    )
    assert ["called Dot" in each for each in prompts] == [True] * 4


def test_the_frontend_sample_pages_by_an_edges_cursor(api, uid):
    api.remember({"userId": uid}, "One", "Two", "Three")
    (sample,) = samples("frontends.md")
    edges = data(api, sample.replace("u1", uid))["memories"]["edges"]
    rest = api.page({"userId": uid}, "id", after=edges[0]["cursor"])["nodes"]
    assert rest == [{"id": each["node"]["id"]} for each in edges[1:]] and len(rest) == 2


def test_the_api_samples_run(api, uid):
    _, asked, both, _, _, listed = (
        data(api, each.replace("u1", uid)) for each in samples("api.md")
    )
    assert "Lisbon" in both["context"]["profile"]
    assert [each["turnCount"] for each in listed["threads"]["nodes"]] == [1]
    assert "I moved to Lisbon last week (of 2 March 2026)." in asked["context"]["text"]


def test_a_failed_run_teaches_the_next_as_the_manual_shows(api, flows):
    begin, fail, ask, find, greet = samples("workflows.md")
    assert data(api, find) == {"runs": {"nodes": []}}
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
