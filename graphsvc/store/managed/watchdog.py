"""Stops the database when the service dies without doing so, as it does on SIGKILL.

Run as a process of its own, with the database's process id as its argument. Its standard input
is a pipe that only the service holds open, and that therefore closes however the service ends.
"""

import sys
from contextlib import suppress

import psutil

SHUTDOWN_SECONDS = 60


def stop(process: psutil.Process) -> None:
    """Terminate the process, and kill it if it has not ended after SHUTDOWN_SECONDS."""
    with suppress(psutil.NoSuchProcess):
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
