"""Stops the database when the service dies without doing so, as it does on SIGKILL.

Run as a process of its own, with the database's process id as its argument. Its standard input
is a pipe that only the service holds open, and that therefore closes however the service ends.
"""

import subprocess
import sys
from contextlib import suppress
from typing import Any

import psutil

SHUTDOWN_SECONDS = 60


def detached() -> dict[str, Any]:
    """Popen's options for a child that the user's Ctrl-C does not reach.

    On Windows that is a hidden console of its own. A new process group would ignore every Ctrl-C,
    and so could not be stopped cleanly.
    """
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NO_WINDOW}
    return {"process_group": 0}


def stop(process: psutil.Process) -> None:
    """Ask the process to end, and kill it if it has not ended after SHUTDOWN_SECONDS."""
    with suppress(psutil.NoSuchProcess):
        if sys.platform == "win32":
            # There `terminate` kills at once, and Neo4j would have to replay its log.
            command = [sys.executable, "-m", f"{__package__}.ctrl_c", str(process.pid)]
            subprocess.run(command, check=False, **detached())
        else:
            process.terminate()
        for _ in range(SHUTDOWN_SECONDS * 10):
            with suppress(psutil.TimeoutExpired):
                process.wait(0.1)
                return
            # An orphan stays a zombie where the system's first process reaps none.
            if process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1:
                return
        process.kill()


if __name__ == "__main__":
    with suppress(psutil.NoSuchProcess):
        database = psutil.Process(int(sys.argv[1]))
        sys.stdin.read()
        stop(database)
