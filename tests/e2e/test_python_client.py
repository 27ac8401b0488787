"""graphsvc-client: built, installed outside the checkout, and run against the real service."""

import re
import shutil
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from tests.support.api import eventually
from tests.support.coding_agents import Session, environment_in
from tests.support.manual import DOCS, samples
from tests.support.processes import environment_of, output_of, serving

ROOT = DOCS.parent


def readme_sample(module):
    (sample,) = (each for each in samples("../README.md", "python") if f"from {module}" in each)
    return sample


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the files as they are now, committed or not."""
    clone = tmp_path_factory.mktemp("clone")
    for name in output_of("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, clone / name)
    commit = "git -c user.name=Test -c user.email=test@example.com commit -qm Test --no-verify"
    output_of("bash", "-ec", f"git init -q; git add .; {commit}", cwd=clone)
    return clone


@pytest.fixture(scope="module")
def wheels(clone, tmp_path_factory):
    """The client's, which is built from its sdist, and the server's."""
    folder = tmp_path_factory.mktemp("wheels")
    output_of("uv", "build", "clients/python", "-o", folder, cwd=clone)
    output_of("uv", "build", "--wheel", "-o", folder, cwd=clone)
    return next(folder.glob("graphsvc_client-*.whl")), next(folder.glob("graphsvc-*.whl"))


@pytest.fixture
def inside(tmp_path):
    """Runs a command with a new virtual environment active."""
    output_of("uv", "venv", "--python", sys.executable, "venv", cwd=tmp_path)
    activating = "bash", "-ec", 'unset PYTHONPATH; . venv/bin/activate; eval "$0"'
    return lambda command, **more: output_of(*activating, command, cwd=tmp_path, **more)


def test_the_readmes_command_installs_a_light_client_that_runs_its_sample(
    clone, inside, tmp_path, api
):
    (command,) = (each for each in samples("../README.md", "sh") if "clients/python" in each)
    inside(f"uv {command}", CLONE=clone)
    installed = (each for each in (tmp_path / "venv/lib").rglob("*") if each.is_file())
    assert sum(each.stat().st_size for each in installed) < 25e6
    shown = inside("uv pip show graphsvc-client")
    assert "Requires: httpx, pydantic\n" in shown
    (tmp_path / "sample.py").write_text(readme_sample("graphsvc.client"))
    assert "peanuts" in inside("python sample.py", GRAPHSVC_URL=api.url)


def test_the_light_client_has_a_hook_that_installs_itself(wheels, inside, tmp_path, api, uid):
    inside(f"uv pip install {wheels[0]}")
    home = environment_in(tmp_path, url=api.url, user=uid)
    inside(f"HOME={tmp_path} CODEX_HOME= graphsvc-hook install codex")
    talk = Session.installed("codex", tmp_path / ".codex/hooks.json", tmp_path, home)
    assert talk.command.startswith(str(tmp_path / "venv"))
    talk.say("Never push to the main branch.")
    assert eventually(lambda: len(api.texts({"userId": uid}, kinds=["turn"])) == 2)


def test_the_readmes_three_ways_in_run_from_the_servers_wheel(
    wheels, inside, tmp_path, external, upstream, uid
):
    """The wheel's dependencies are too large to install again, so it finds those of the tests."""
    inside(f"uv pip install --no-deps {wheels[1]}")
    (packages,) = (tmp_path / "venv/lib").glob("*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    assert inside("python -c 'import graphsvc; print(graphsvc.__file__)'").startswith(str(packages))
    shutil.copytree(ROOT / "tests/samples/transcripts", tmp_path / ".claude/projects")
    model = {"GRAPHSVC_PROXY": "true", "GRAPHSVC_LLM_URL": upstream.url, "GRAPHSVC_MAX_RUNS": "0"}
    program = [tmp_path / "venv/bin/graphsvc"]
    with serving(tmp_path, program=program, **environment_of(external), **model) as (_, served):
        home = environment_in(tmp_path, url=served.url, user=uid)
        (commands,) = (each for each in samples("../README.md", "sh") if "graphsvc install" in each)
        assert "Stored 8 turns" in inside(commands, **home, CLAUDE_CONFIG_DIR="")
        talk = Session.installed(
            "claude-code", tmp_path / ".claude/settings.json", "/srv/shop", home
        )
        assert "time zone" in talk.start() + talk.prompt("Why was the checkout test flaky?")
        for module in ("openai", "mem0"):
            sample = readme_sample(module).replace("http://127.0.0.1:8000", served.url)
            (tmp_path / "sample.py").write_text(sample)
            printed = inside("python sample.py")
        assert "peanuts" in printed and "peanuts" in upstream.messages[0]["content"]


def test_the_two_wheels_have_the_same_client_and_install_together(wheels, inside):
    client, server = (
        {name: wheel.read(name) for name in wheel.namelist() if name.startswith("graphsvc/")}
        for wheel in map(zipfile.ZipFile, wheels)
    )
    assert client.items() < server.items()
    shared = [
        name for name in server if Path(name).parts[1] in ("client", "adapters", "coding_agents")
    ]
    assert client.keys() >= {*shared, "graphsvc/py.typed"}
    imported = set(re.findall(r"from (graphsvc\S*) import", b"".join(client.values()).decode()))
    modules = {re.sub(r"(/__init__)?\.py$", "", name).replace("/", ".") for name in client}
    assert "graphsvc.shared.limits" in imported and imported <= modules
    inside(f"uv pip install {wheels[0]}; uv pip install --no-deps {wheels[1]}")
    inside("python -c 'import graphsvc.client, graphsvc.runtime.processes'")
    assert "graphsvc" not in inside("uv pip show graphsvc").partition("Requires:")[2]
