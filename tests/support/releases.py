"""A released commit's own code, taken from git and run with today's dependencies."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
# Each released commit, with its format. docs/internals.md has the same table.
RELEASES = {"e76e67b": 3, "ead1880": 4}


@dataclass(frozen=True)
class Release:
    folder: Path

    @classmethod
    def checked_out(cls, commit, folder):
        files = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=files, check=True)
        return cls(folder)

    @property
    def environment(self):
        """Python then imports the release, and not the working directory. Coverage is off."""
        return {
            "PYTHONPATH": str(self.folder),
            "PYTHONSAFEPATH": "1",
            "COVERAGE_PROCESS_CONFIG": "",
        }

    def run(self, script, *arguments):
        """What a script in tests/e2e/released prints."""
        command = [sys.executable, ROOT / "tests/e2e/released" / script, *arguments]
        return json.loads(subprocess.check_output(command, env=os.environ | self.environment))
