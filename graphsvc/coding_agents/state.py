"""What the hook keeps between events: an outbox of turns, and a file for each conversation."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path

from graphsvc.coding_agents.hashing import short_hash

# Importing `typing` would add a tenth to the hook's start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]
else:
    Json = dict

# Each tool's variable for its folder, that folder's usual name, and its file of hooks.
TOOLS = {
    "claude-code": ("CLAUDE_CONFIG_DIR", ".claude", "settings.json"),
    "codex": ("CODEX_HOME", ".codex", "hooks.json"),
}
EVENTS = "SessionStart", "UserPromptSubmit", "Stop"
SESSION_SECONDS = 30 * 86_400


class State:
    """Hooks run side by side, so each file is replaced whole, and any of them may be gone."""

    def __init__(self) -> None:
        base = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
        self.folder = base / "graphsvc/hook"

    def session_file(self, id: str) -> Path:
        return self.folder / "sessions" / short_hash(id, 16)

    def heard_file(self, tool: str) -> Path:
        return self.folder / "heard" / tool

    def files(self, kind: str) -> list[Path]:
        """Those of the outbox are oldest first."""
        return sorted((self.folder / kind).glob("[!.]*"))

    def read(self, file: Path) -> Json:
        with suppress(OSError, ValueError):
            return dict(json.loads(file.read_bytes()))
        return {}

    def write(self, file: Path, value: Json) -> None:
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        file.parent.mkdir(exist_ok=True)
        partial = file.with_name(f".{os.getpid()}-{file.name}")
        partial.write_bytes(json.dumps(value).encode())
        partial.replace(file)

    def delete_old_sessions(self) -> None:
        for file in self.files("sessions"):
            with suppress(OSError):
                if file.stat().st_mtime < time.time() - SESSION_SECONDS:
                    file.unlink()
