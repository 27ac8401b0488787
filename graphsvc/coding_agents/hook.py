"""`graphsvc-hook`: reads one event on standard input, and prints what to add to the prompt."""

import json
import os
import sys
import time
from contextlib import suppress

from graphsvc.coding_agents.events import EventHandler
from graphsvc.coding_agents.state import EVENTS, TOOLS, State

# The process that sends the outbox ends after this long, whatever is left.
SENDING_SECONDS = 20


def main() -> None:
    """For an event it always exits with 0, since another status can block the user's prompt."""
    arguments = sys.argv[1:]
    if {"install", "--help", "-h"} & set(arguments[:1]) or sys.stdin.isatty():
        from graphsvc.coding_agents.install import main as install

        return install(arguments)
    with suppress(Exception):
        state, tool = State(), next((each for each in arguments if each in TOOLS), "other")
        try:
            _answer(state, tool, waits="--background" not in arguments)
        except Exception as error:
            _report(state, tool, f"An event could not be handled: {type(error).__name__}: {error}")
    # A call that is still under way must not hold up the exit.
    os._exit(0)


def _answer(state: State, tool: str, *, waits: bool) -> None:
    """If it `waits`, a turn ends once it is stored, for where no process outlives the tool."""
    event = json.loads(sys.stdin.buffer.read())
    # What a subagent is told is not the person's word.
    if (name := event["hook_event_name"]) not in EVENTS or event.get("agent_id"):
        return
    if text := (handler := EventHandler(event, state)).handle():
        output = {"hookEventName": name, "additionalContext": text}
        print(json.dumps({"hookSpecificOutput": output}), flush=True)
    if not (handler.error or handler.outbox.is_empty()):
        if (waits and name == "Stop") or not hasattr(os, "fork"):
            handler.attempt(handler.outbox.send)
        elif os.fork() == 0:
            _detach()
            handler.attempt(handler.outbox.send, SENDING_SECONDS)
            if not handler.error:
                return
    _report(state, tool, handler.error)


def _detach() -> None:
    """The tool waits until the hook's pipes are closed, and may then signal its process group."""
    os.setsid()
    for descriptor in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)


def _report(state: State, tool: str, error: str | None) -> None:
    if error:
        print(f"graphsvc-hook: {error}", file=sys.stderr, flush=True)
    with suppress(OSError):
        state.write(state.heard_file(tool), {"at": time.time(), "error": error})
