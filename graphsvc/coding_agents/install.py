"""Adds the hook to a coding agent's settings, takes it out again, and says how it is doing."""

import argparse
import json
import os
import re
import shlex
import shutil
import sys
import sysconfig
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from graphsvc.coding_agents.state import EVENTS, TOOLS, State
from graphsvc.shared.errors import GraphsvcError, SetupError

# The hook ends by itself long before this.
TIMEOUT_SECONDS = 10

_OURS = re.compile(r"""graphsvc-hook(?:\.exe)?['"]?(?: [\w-]+)*\s*$""", re.IGNORECASE)


def settings_file(tool: str) -> Path:
    variable, folder, name = TOOLS[tool]
    return Path(os.environ.get(variable) or Path.home() / folder) / name


def install(tool: str, *, undo: bool = False) -> str:
    """Gives what to tell the user. All else in the file stays as it is."""
    before = _read(file := settings_file(tool))
    after = _without_ours(before) if undo else _with_ours(before, _command(tool))
    if after == before:
        return f"The hook is {'not' if undo else 'already'} in {file}."
    try:
        _write(file.resolve(), after)
    except OSError as error:
        raise SetupError(f"{file} cannot be written: {error.strerror}.") from None
    if undo:
        return f"Took the hook out of {file}. What it has stored stays."
    trust = " Codex runs it once you have trusted it under /hooks." * (tool == "codex")
    return f"Added the hook to {file}.{trust} Keep `graphsvc serve` running."


def status() -> str:
    """Whether each tool's hook has been heard from, and what has yet to be stored."""
    state, lines = State(), []
    for tool in (*TOOLS, "other"):
        name = tool if tool in TOOLS else "A hook"
        if heard := state.read(state.heard_file(tool)):
            at = datetime.fromtimestamp(heard["at"]).astimezone()
            problem = f" Its trouble then: {heard['error']}" if heard["error"] else ""
            lines.append(f"{name} was last heard from on {at:%Y-%m-%d at %H:%M}.{problem}")
        elif tool in TOOLS and _is_installed(tool):
            lines.append(f"{name} has the hook, and has not been heard from.")
    for kind, what in (("outbox", "wait to be sent"), ("refused", "were refused")):
        if files := state.files(kind):
            lines.append(f"{len(files)} turns {what}, in {state.folder / kind}.")
    return " ".join(lines) or "None has been heard from. `graphsvc install` adds one."


def main(arguments: list[str], program: str = "graphsvc-hook") -> None:
    """The client's package has no `graphsvc` command, so the hook can install itself too."""
    parser = argparse.ArgumentParser(
        program,
        description="Memory for Claude Code and Codex, which send it an event on standard input.",
        epilog=f"Hooks: {status()}",
    )
    parser.add_argument("command", choices=["install"], help="Add the hook to a tool's settings.")
    parser.add_argument("tool", choices=TOOLS)
    parser.add_argument("--undo", action="store_true", help="Take it out again.")
    given = parser.parse_args(arguments if "install" in arguments else ["--help"])
    try:
        print(install(given.tool, undo=given.undo))
    except GraphsvcError as error:
        sys.exit(f"{program}: {error}")


def _command(tool: str) -> str:
    """By its full path, since the tool will not have this environment on its PATH."""
    folders = sysconfig.get_path("scripts"), str(Path(sys.argv[0]).parent), *os.get_exec_path()
    if not (program := shutil.which("graphsvc-hook", path=os.pathsep.join(folders))):
        raise SetupError("graphsvc-hook was not found. Install the package again.")
    return shlex.join([Path(program).absolute().as_posix(), tool, "--background"])


def _is_installed(tool: str) -> bool:
    with suppress(SetupError):
        return (settings := _read(settings_file(tool))) != _without_ours(settings)
    return False


def _with_ours(settings: dict[str, Any], command: str) -> dict[str, Any]:
    """One that is there keeps its place, since Codex's trust goes by that."""
    hooks = json.loads(json.dumps(settings.get("hooks", {})))
    for event in EVENTS:
        groups = hooks.setdefault(event, [])
        if not (ours := [e for group in groups for e in group.get("hooks", ()) if _is_ours(e)]):
            ours = [{"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}]
            groups.append({"hooks": ours})
        for each in ours:
            each["command"] = _moved(each["command"], command)
    return settings | {"hooks": hooks}


def _moved(old: str, command: str) -> str:
    """Variables that the user has put before the command stay."""
    variables = re.match(r"""(?:env )?(?:\w+=(?:'[^']*'|"[^"]*"|\S*) )+""", old)
    return (variables[0] if variables else "") + command


def _without_ours(settings: dict[str, Any]) -> dict[str, Any]:
    """A group, an event or a section that is left empty goes too."""
    hooks = {}
    for event, groups in settings.get("hooks", {}).items():
        kept = []
        for group in groups:
            others = [each for each in group.get("hooks", ()) if not _is_ours(each)]
            if len(others) == len(group.get("hooks", ())):
                kept.append(group)
            elif others:
                kept.append(group | {"hooks": others})
        if kept or not groups:
            hooks[event] = kept
    if hooks == settings.get("hooks", {}):
        return settings
    return (
        settings | {"hooks": hooks}
        if hooks
        else {k: v for k, v in settings.items() if k != "hooks"}
    )


def _is_ours(handler: dict[str, Any]) -> bool:
    return bool(_OURS.search(str(handler.get("command"))))


def _read(file: Path) -> dict[str, Any]:
    try:
        settings: dict[str, Any] = json.loads(file.read_bytes().strip() or "{}")
        _without_ours(settings)
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise SetupError(f"{file} cannot be read as JSON, and is unchanged: {error}.") from None
    except (AttributeError, TypeError):
        raise SetupError(f"{file} has no lists of hooks by event, and is unchanged.") from None
    return settings


def _write(file: Path, settings: dict[str, Any]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with NamedTemporaryFile("w", encoding="utf-8", dir=file.parent, delete=False) as partial:
        partial.write(json.dumps(settings, indent=2, ensure_ascii=False) + "\n")
    if file.exists():
        shutil.copymode(file, partial.name)
    Path(partial.name).replace(file)
