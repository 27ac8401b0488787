"""The two promises: a release's data opens whole, and a program written for it keeps working.

The release's own code runs its own server, and makes the store and the export.
"""

import json
from dataclasses import dataclass
from pathlib import Path

import graphql
import pytest

from graphsvc.settings import Settings
from tests.e2e.released.interfaces import interfaces
from tests.support.api import Client, eventually, run_upkeep, running
from tests.support.flows import Flows
from tests.support.processes import cli, environment_of, serving
from tests.support.releases import RELEASES, Release

RECORD_TURNS = """mutation($s: ScopeInput!, $t: [TurnInput!]!) {
  recordTurns(scope: $s, turns: $t) { id } }"""
NOISY = [
    ("user", "I live in Cork."),
    ("user", "my boss is gareth"),
    ("assistant", "Use Action Verbs in your CV."),
    ("user", "my new boss is ines"),
    ("user", "Proofread this letter from my cousin:\n\nI moved to Madrid."),
]
ALLERGY = "I am allergic to sesame."
TOOLS = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


@dataclass
class Made:
    """What the release left, and what its API said of that."""

    release: Release
    data_dir: Path
    export: Path
    ids: dict
    seen: dict
    tools: dict
    queries: list
    answers: list


def selection(type, depth):
    """Every field of the type, with those of the types that it leads to, down to `depth`."""
    if not (fields := getattr(graphql.get_named_type(type), "fields", None)):
        return ""
    inner = [
        f"{name} {selection(field.type, depth - (name != 'nodes'))}"
        for name, field in fields.items()
        if depth > 0 or graphql.is_leaf_type(graphql.get_named_type(field.type))
    ]
    return "{ " + " ".join(inner) + " }"


def queries_for_everything(release, ids):
    roots = graphql.build_schema((release.folder / "schema/schema.graphql").read_text()).query_type
    user, agent = f'userId: "{ids["userId"]}"', f'agentId: "{ids["agentId"]}"'
    calls = [
        f"memories(scope: {{{agent}}})",
        f'memories(scope: {{{user}, haiId: "laptop"}})',
        f"entities(scope: {{{user}}})",
        f'thread(scope: {{{user}, {agent}, threadId: "t"}})',
        f'agent(id: "{ids["agentId"]}")',
        *"workflows triggers runs deliveries apiKeys".split(),
    ]
    return [
        f"{{ {call} {selection(roots.fields[call.partition('(')[0]].type, 2)} }}" for call in calls
    ]


def tools_of(api):
    reply = api.http.post("/mcp", json=TOOLS, headers={"Accept": "application/json"}).json()
    schemas = {each["name"]: each["inputSchema"] for each in reply["result"]["tools"]}
    return {name: (list(s["properties"]), s.get("required", [])) for name, s in schemas.items()}


def wait_for_access_counts(api, uid):
    """They are written in order, so once this memory's is there, the earlier ones are."""
    (marker,) = api.remember({"userId": uid}, "The marker is blue.")
    api.call(f'{{ context(scope: {{userId: "{uid}"}}, query: "The marker?") {{ text }} }}')
    eventually(lambda: api.memory(marker["id"], "accessCount")["accessCount"])


@pytest.fixture(scope="module", params=RELEASES)
def made(request, tmp_path_factory):
    release = Release.checked_out(request.param, tmp_path_factory.mktemp("release"))
    data_dir, export = tmp_path_factory.mktemp("released data"), release.folder / "export.jsonl"
    with serving(data_dir, **release.environment) as (_, api):
        printed = release.run("program.py", api.url, "old")
        turns = f'turns: [{{text: "{ALLERGY}"}}, {{text: "{ALLERGY} Be brief.", role: "system"}}]'
        api.call(f'mutation {{ recordTurns(scope: {{userId: "marker"}}, {turns}) {{ id }} }}')
        noisy = [{"text": text, "role": role} for role, text in NOISY]
        api.call(RECORD_TURNS, s={"userId": "noisy"}, t=noisy)
        names = {each["name"] for each in api.entities({"userId": "noisy"})}
        assert ("Action Verbs" in names) == (RELEASES[request.param] == 3)
        wait_for_access_counts(api, "marker")
        queries = queries_for_everything(release, printed["ids"])
        answers, tools = list(map(api.call, queries)), tools_of(api)
        result = cli("export", export, "--data-dir", data_dir, **release.environment)
    assert result.returncode == 0, result.stderr
    assert Path(printed["package"]).is_relative_to(release.folder)
    header, *nodes, _ = map(json.loads, export.read_bytes().splitlines())
    assert header["format"] == RELEASES[request.param]
    assert {each["node"] for each in nodes} >= set(
        """Agent ApiKey Delivery Entity Hook Memory Notification Pattern Run Scope Thread Trigger
        User Workflow""".split()
    )
    return Made(release, data_dir, export, printed["ids"], printed["seen"], tools, queries, answers)


@pytest.fixture
def no_backfill_yet(monkeypatch):
    """The backfill makes entities afresh, so it waits until they have been compared."""
    monkeypatch.setattr("graphsvc.application.supervisor.BACKFILL_SECONDS", 3600)


def without_entities(answer):
    return json.loads(json.dumps(answer), object_hook=lambda each: each | {"entities": None})


def assert_whole_and_usable(api, made):
    answers = dict(zip(made.queries, made.answers, strict=True))
    for query, answer in answers.items():
        assert api.call(query) == answer

    assert api.portal.call(api.service.supervisor.backfill.run)
    eventually(lambda: run_upkeep(api))
    for query, answer in answers.items():
        if not query.startswith("{ entities"):
            assert without_entities(api.call(query)) == without_entities(answer)

    old = {"userId": "marker"}
    assert api.context(old, "thanks")["items"]
    block = api.block(old, "order a curry")
    assert (block.count(ALLERGY), "Be brief" in block) == (1, False)
    profile = api.call('{ profile(scope: {userId: "marker"}) { category text } }')
    assert [each["text"] for each in profile if each["category"] != "ATTRIBUTE"] == [ALLERGY]

    noisy = {"userId": "noisy"}
    assert api.entities(noisy, "my boss")
    assert {e["name"] for e in api.entities(noisy)} == {"user", "Cork", "Gareth", "Ines"}
    facts = api.page(noisy, "text supersededAt", filter={"kinds": ["fact"]})["nodes"]
    assert {each["text"] for each in facts if not each["supersededAt"]} == {
        "user lives in Cork",
        "user has boss Ines",
    }

    ids, flows = made.ids, Flows(api)
    scope = {name: ids[name] for name in ("userId", "agentId")}
    thread = scope | {"threadId": "t"}
    assert "Denver" in api.block(scope, "Where does Ada live?")
    assert api.found(scope, "small boat for paddling")[0] == "Owns a kayak"
    # Deduplication keys, positions and statements are stored, and new writes must still meet them.
    assert api.remember(scope, {"text": "owns a kayak", "kind": "gear"})[0]["id"] == ids["note"]
    assert api.record(thread, {"text": "Again", "externalId": "first"})[0]["id"] == ids["turn"]
    api.record(thread, {"text": "I moved to Lisbon.", "speaker": "Ada"})
    assert [each["text"] for each in api.thread(thread)["messages"]] == [
        "The kiln is in the barn.",
        "I moved to Lisbon.",
    ]
    homes = api.page(scope, "text supersededAt", filter={"kinds": ["fact"]})["nodes"]
    assert [bool(each["supersededAt"]) for each in homes if "Denver" in each["text"]] == [True]

    assert flows.start(ids["workflow"], user=ids["userId"], key="once") == ids["run"]
    assert flows.finish(ids["openRun"]) == "SUCCESS"
    secret = {"Authorization": f"Bearer {ids['webhookSecret']}"}
    started = api.http.post(ids["webhookPath"], json={"name": "Cy"}, headers=secret).json()
    run = flows.ended(started["runId"])
    assert (run["output"], run["notifications"]) == ("Hello Cy", [{"text": "Ended SUCCESS"}])
    assert Client(api.http.base_url.port, ids["key"]).call("{ currentKey { name } }") == {
        "name": "Phone"
    }


def breaks(old, new):
    """Each has, by name, what a caller may pass and what a caller must."""
    found = [f"{name} is gone" for name in old.keys() - new.keys()]
    for name in old.keys() & new.keys():
        found += [f"{name} no longer takes {each}" for each in {*old[name][0]} - {*new[name][0]}]
        found += [f"{name} now needs {each}" for each in {*new[name][1]} - {*old[name][1]}]
    return sorted(found)


def test_a_released_data_folder_opens_whole(made, no_backfill_yet):
    with running(Settings(data_dir=made.data_dir)) as api:
        assert_whole_and_usable(api, made)


def test_a_released_export_restores_whole(made, empty, no_backfill_yet):
    settings, _ = empty
    result = cli("restore", made.export, **environment_of(settings))
    assert result.returncode == 0, result.stderr
    with running(settings) as api:
        assert_whole_and_usable(api, made)


def test_a_released_client_sees_the_same_of_todays_server(made, api, uid):
    assert made.release.run("program.py", api.url, uid)["seen"] == made.seen


def test_no_released_command_setting_method_or_tool_is_broken(made, api):
    released = made.release.run("interfaces.py")
    assert {"graphsvc keys create", "client.Client.context"} <= released.keys()
    assert breaks(released, interfaces()) == []
    assert breaks(made.tools, tools_of(api)) == []
    assert breaks({"a": (["x"], []), "b": ([], [])}, {"a": ([], ["y"])}) == [
        "a no longer takes x",
        "a now needs y",
        "b is gone",
    ]
