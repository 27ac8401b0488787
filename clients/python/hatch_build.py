"""Takes the client's files from the server's package, so that there is one copy of them."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FILES = (
    "__init__.py",
    "py.typed",
    "shared/*.py",
    "client/**/*.py",
    "adapters/*.py",
    "coding_agents/*.py",
)


class SharedFiles(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An unpacked sdist has its own copy, and no repository around it.
        here = Path(self.root)
        root = here if (here / "PKG-INFO").exists() else here.parents[1]
        for pattern in FILES:
            for file in root.glob(f"graphsvc/{pattern}"):
                build_data["force_include"][str(file)] = file.relative_to(root).as_posix()
