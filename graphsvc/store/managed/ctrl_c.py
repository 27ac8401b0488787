"""Sends Ctrl-C to a process on Windows, where it is the one signal that shuts Java down cleanly.

It can be sent only from within the target's console, so run this as a process of its own, with
the target's process id as its argument.
"""

import ctypes
import sys
from typing import Any

CTRL_C_EVENT = 0
WHOLE_CONSOLE = 0


def send(kernel32: Any, pid: int) -> bool:
    kernel32.FreeConsole()
    if not kernel32.AttachConsole(pid):
        return False
    # This process is now in that console too, and must not be interrupted itself.
    kernel32.SetConsoleCtrlHandler(None, True)
    return bool(kernel32.GenerateConsoleCtrlEvent(CTRL_C_EVENT, WHOLE_CONSOLE))


if __name__ == "__main__" and sys.platform == "win32":
    sys.exit(0 if send(ctypes.windll.kernel32, int(sys.argv[1])) else 1)
