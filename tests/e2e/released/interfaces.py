"""Prints as JSON the commands, settings, client and adapters of whichever graphsvc is imported.

Each has what a caller may pass to it, and what a caller must.
"""

import inspect
import json
from importlib import import_module

import typer
import typing_extensions

from graphsvc import client
from graphsvc.cli.main import app
from graphsvc.settings import Settings

ADAPTERS = {
    "adk": ["GraphsvcMemoryService"],
    "langgraph": ["GraphsvcStore", "MemoryHook"],
    "openai_agents": ["GraphsvcSession", "instructions"],
}


def commands(command, path):
    flags = [flag for each in command.params for flag in (*each.opts, *each.secondary_opts)]
    yield path, (flags, [each.name for each in command.params if each.required])
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{path} {name}")


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    named = [
        each for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
    ]
    by_position = [
        f"{index}: {each.name}"
        for index, each in enumerate(named)
        if each.kind != each.KEYWORD_ONLY
    ]
    needed = [each.name for each in named if each.default is each.empty]
    return [each.name for each in named] + by_position, needed


def members(path, value):
    if fields := getattr(value, "model_fields", None):
        yield path, (list(fields), [])
    elif annotations := typing_extensions.is_typeddict(value) and value.__annotations__:
        yield path, (list(annotations), [])
    elif inspect.isfunction(value):
        yield path, signature(value)
    else:
        yield path, signature(value.__init__)
        own = (each for each in value.__mro__ if each.__module__.startswith("graphsvc"))
        instance = value() if value in (client.Client, client.AsyncClient) else value
        for name in {name for each in own for name in vars(each) if not name.startswith("_")}:
            if callable(method := getattr(instance, name)):
                yield f"{path}.{name}", signature(method)


def interfaces():
    found = {"settings": (list(Settings.model_fields), [])}
    found |= commands(typer.main.get_command(app), "graphsvc")
    for name in client.__all__:
        found |= members(f"client.{name}", getattr(client, name))
    for module, names in ADAPTERS.items():
        for name in names:
            value = getattr(import_module(f"graphsvc.adapters.{module}"), name)
            found |= members(f"adapters.{module}.{name}", value)
    return found


if __name__ == "__main__":
    print(json.dumps(interfaces()))
