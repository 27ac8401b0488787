"""For the processes that the service starts with `multiprocessing`."""

import multiprocessing
import os
import threading


def exit_with_parent() -> None:
    """End this process as soon as its parent has ended, even by SIGKILL."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    threading.Thread(target=wait, daemon=True).start()
