"""What an install gets, and the compose file."""

import ast
import json
import os
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


def test_every_package_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [each for extra in project["optional-dependencies"].values() for each in extra]
    providers, undeclared = packages_distributions(), set()
    for file in (ROOT / "graphsvc").rglob("*.py"):
        lines = project["dependencies"] + extras * (file.parent.name == "adapters")
        declared = {canonicalize_name(Requirement(each).name) for each in lines}
        for name in {each.partition(".")[0] for each in imported_by(file)}:
            is_third_party = name not in (*sys.stdlib_module_names, "graphsvc")
            if is_third_party and declared.isdisjoint(map(canonicalize_name, providers[name])):
                undeclared.add(name)
    assert undeclared == set()


def test_the_clients_package_has_the_servers_version_and_its_bounds():
    server, client = (
        tomllib.loads((ROOT / each / "pyproject.toml").read_text("utf-8"))["project"]
        for each in (".", "clients/python")
    )
    npm = json.loads((ROOT / "clients/typescript/package.json").read_bytes())
    assert server["version"] == client["version"] == npm["version"]
    assert set(client["dependencies"]) < set(server["dependencies"])
    (helper,) = (each for each in server["dependencies"] if each.startswith("more-itertools"))
    extras = {name: [*lines, helper] for name, lines in server["optional-dependencies"].items()}
    assert client["optional-dependencies"] == extras


@pytest.mark.parametrize("password", ["a/b/true", "-p $HOME 'x\" *"])
def test_compose_hands_any_password_to_neo4j_whole(tmp_path, password):
    """Runs the container's command, with scripts in the place of the image's two programs."""
    neo4j = yaml.safe_load((ROOT / "docker-compose.yml").read_text("utf-8"))["services"]["neo4j"]
    (variable,) = (k for k, v in neo4j["environment"].items() if "NEO4J_PASSWORD" in v)
    for name, text in {"neo4j-admin": 'printf "%s\\n" "$@"', "start": 'echo "$@"'}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)
    script = (
        neo4j["command"][0].replace("$$", "$").replace("/startup/docker-entrypoint.sh", "start")
    )
    shell = neo4j["entrypoint"][neo4j["entrypoint"].index("bash") :]
    environment = {"PATH": f"{tmp_path}{os.pathsep}{os.defpath}", variable: password}
    printed = subprocess.check_output([*shell, script], env=environment, text=True)
    assert printed.splitlines() == ["dbms", "set-initial-password", "--", password, "neo4j"]
