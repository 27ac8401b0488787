"""The npm package: packed, installed outside the checkout, and run against the real service."""

import json
import re
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.api import ADMIN_KEY
from tests.support.coverage_of_api import unused_by
from tests.support.manual import DOCS, samples
from tests.support.processes import output_of
from tests.support.remotes import on_a_thread
from tests.support.upstream import chunk

ROOT = DOCS.parent
PACKAGE = "clients/typescript"


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    """A project that has installed the package by the README's commands, and has its tests."""
    clone, app = tmp_path_factory.mktemp("clone"), tmp_path_factory.mktemp("app")
    built = shutil.ignore_patterns("node_modules", "dist", "generated.ts", "*.tgz")
    for folder in (PACKAGE, "schema"):
        shutil.copytree(ROOT / folder, clone / folder, ignore=built)
    shutil.copytree(ROOT / PACKAGE / "test", app, dirs_exist_ok=True)
    tools = json.loads((ROOT / PACKAGE / "package.json").read_bytes())["devDependencies"]
    wanted = {name: tools[name] for name in ("ai", "typescript")} | {
        "@types/node": "^20",
        "@ai-sdk/openai-compatible": "^2",
    }
    (app / "package.json").write_text(json.dumps({"type": "module", "dependencies": wanted}))
    (commands,) = (each for each in samples("../README.md", "sh") if "npm" in each)
    output_of("bash", "-ec", commands, cwd=app, CLONE=clone)
    return app


def test_the_packages_own_tests_pass_and_its_types_hold(app, locked):
    output_of("npx", "tsc", cwd=app)
    files = sorted(app.glob("*.test.js"))
    keyed = {"GRAPHSVC_URL": locked.url, "GRAPHSVC_KEY": ADMIN_KEY}
    report = output_of("node", "--test", "--test-reporter=tap", *files, cwd=app, **keyed)
    written = sum(each.read_text().count("\ntest(") for each in app.glob("*.test.ts"))
    assert f"# pass {written}\n" in report and written > 5


def test_the_readmes_sample_runs(app, api):
    (app / "readme.mjs").write_text(*samples("../README.md", "ts"))
    assert "peanuts" in output_of("node", "readme.mjs", cwd=app, GRAPHSVC_URL=api.url)


def test_the_ai_sdk_has_a_memory_through_the_proxy(app, proxy, upstream, api, user, uid):
    call = {"index": 0, "id": "1", "function": {"name": "clock", "arguments": "{}"}}
    upstream.replies = [
        "Noted.",
        [chunk(tool_calls=[call]), chunk("tool_calls"), "[DONE]"],
        "It is Dot.",
    ]
    output_of("npx", "tsc", cwd=app)
    printed = output_of("node", "proxy.js", uid, cwd=app, GRAPHSVC_URL=proxy.url)
    assert json.loads(printed) == ["Noted.", "It is Dot."]
    assert "called Dot" in str(upstream.messages) and upstream.messages[-1]["content"] == "Noon"
    said = ["My canary is called Dot.", "Noted.", "What is my canary called?", "It is Dot."]
    assert api.texts(user, kinds=["turn"])[::-1] == said


def test_it_covers_the_whole_api():
    operations = (ROOT / PACKAGE / "src/operations.graphql").read_text()
    assert unused_by([operations]) == []
    source = "".join(each.read_text() for each in (ROOT / PACKAGE / "src").glob("*.ts"))
    names = re.findall(r"^(?:query|mutation|subscription) (\w+)", operations, re.MULTILINE)
    assert [name for name in names if not re.search(rf"api\.{name}[,.]", source)] == []


def test_it_works_in_a_browser_on_another_origin(app, serve_with, browser, uid):
    files = partial(SimpleHTTPRequestHandler, directory=app / "node_modules/graphsvc-client")
    script = """async ([url, id]) => {
      const { Client } = await import("/dist/index.js");
      const client = new Client({ url, userId: id, agentId: id });
      await client.recordTurns("My canary is called Dot.");
      await client.saveWorkflow(id, "Greet", { say: { type: "NOTIFY", text: "Hello" } });
      const notes = await client.notifications();
      await client.startRun(id);
      const block = await client.within({ threadId: "b" }).context("What is my canary called?");
      for await (const note of notes) return [block.text, note.text];
    }"""
    with on_a_thread(ThreadingHTTPServer(("127.0.0.1", 0), files)) as site:
        origin = f"http://127.0.0.1:{site.server_port}"
        with browser.new_page() as page:
            page.goto(origin)
            block, note = page.evaluate(script, [serve_with(allowed_origins=origin).url, uid])
    assert ("called Dot" in block, note) == (True, "Hello")
