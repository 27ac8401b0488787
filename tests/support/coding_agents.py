"""Stands in for Claude Code and Codex: sends a hook the events of their published schemas."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

HOOK = shlex.quote(str(Path(sys.executable).with_name("graphsvc-hook")))
_ELSEWHERE = "CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_STATE_HOME"


def environment_in(home, **settings):
    """A test's hook waits as long as it takes, unless it is about the deadline."""
    own = {name: value for name, value in os.environ.items() if name not in _ELSEWHERE}
    named = {f"GRAPHSVC_{k.upper()}": str(v) for k, v in ({"hook_seconds": 120} | settings).items()}
    return own | named | {"HOME": str(home)}


class Session:
    def __init__(self, tool, folder, environment, command=None):
        self.tool, self.folder, self.environment = tool, folder, environment
        self.command = command or f"{HOOK} {tool}"
        self.id, self.turn = str(uuid4()), None

    @classmethod
    def installed(cls, tool, settings, folder, environment):
        """With the command that is in this file of settings."""
        (group,) = json.loads(settings.read_bytes())["hooks"]["UserPromptSubmit"]
        return cls(tool, folder, environment, group["hooks"][0]["command"])

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def prompt(self, text, **more):
        self.turn = str(uuid4())
        return self.send("UserPromptSubmit", prompt=text, **more)

    def stop(self, text):
        assert self.send("Stop", last_assistant_message=text, stop_hook_active=False) == ""

    def say(self, text, reply="Noted."):
        added = self.prompt(text)
        self.stop(reply)
        return added

    def send(self, name, **fields):
        """The text that the hook adds."""
        event = {
            "session_id": self.id,
            "transcript_path": None if self.tool == "codex" else f"/none/{self.id}.jsonl",
            "cwd": str(self.folder),
            "hook_event_name": name,
            "permission_mode": "default",
            "model": "a-model",
        }
        if name != "SessionStart":
            event["turn_id" if self.tool == "codex" else "prompt_id"] = self.turn
        if not (printed := self.run(json.dumps(event | fields))):
            return ""
        (output,) = json.loads(printed).values()
        assert (
            list(json.loads(printed)) == ["hookSpecificOutput"] and output["hookEventName"] == name
        )
        return output["additionalContext"]

    def run(self, text):
        options = {"env": self.environment, "text": True, "capture_output": True, "timeout": 300}
        done = subprocess.run(self.command, shell=True, input=text, **options)
        assert done.returncode == 0, done.stderr
        self.errors = done.stderr
        return done.stdout
