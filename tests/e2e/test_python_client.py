"""graphsvc-client: built, installed outside the checkout, and run against the real service."""

import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.manual import DOCS, samples
from tests.support.processes import output_of

ROOT = DOCS.parent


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
    (tmp_path / "sample.py").write_text(*samples("../README.md", "python"))
    assert "peanuts" in inside("python sample.py", GRAPHSVC_URL=api.url)


def test_the_two_wheels_have_the_same_client_and_install_together(wheels, inside):
    client, server = (
        {name: wheel.read(name) for name in wheel.namelist() if name.startswith("graphsvc/")}
        for wheel in map(zipfile.ZipFile, wheels)
    )
    assert client.items() < server.items()
    shared = [name for name in server if Path(name).parts[1] in ("client", "adapters")]
    assert client.keys() >= {*shared, "graphsvc/py.typed"}
    imported = set(re.findall(r"from (graphsvc\S*) import", b"".join(client.values()).decode()))
    modules = {re.sub(r"(/__init__)?\.py$", "", name).replace("/", ".") for name in client}
    assert "graphsvc.limits" in imported and imported <= modules
    inside(f"uv pip install {wheels[0]}; uv pip install --no-deps {wheels[1]}")
    inside("python -c 'import graphsvc.client, graphsvc.processes'")
    assert "graphsvc" not in inside("uv pip show graphsvc").partition("Requires:")[2]
