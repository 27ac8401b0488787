"""Runs a command: its settings, its log, its signals, and its errors as one clear line."""

import asyncio
import io
import logging
import signal
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NoReturn

from pydantic import ValidationError

from graphsvc.errors import GraphsvcError
from graphsvc.settings import Settings


def run(
    command: Callable[[Settings], Awaitable[None]],
    data_dir: Path | None,
    *,
    stopping_is_success: bool = False,
) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("graphsvc").setLevel(logging.INFO)
    # The driver logs each retry and lost connection, which callers hear of as UNAVAILABLE.
    logging.getLogger("neo4j").setLevel(logging.CRITICAL)
    try:
        settings = Settings(data_dir=data_dir) if data_dir else Settings()
    except ValidationError as error:
        first = error.errors()[0]
        _fail(f"GRAPHSVC_{str(first['loc'][0]).upper()}: {first['msg']}.")
    try:
        with asyncio.Runner(loop_factory=_new_loop) as runner:
            runner.run(_until_signalled(command(settings)))
    except GraphsvcError as error:
        _fail(str(error))
    except (asyncio.CancelledError, KeyboardInterrupt):
        sys.exit(0 if stopping_is_success else 130)


async def _until_signalled(work: Awaitable[None]) -> None:
    task = asyncio.ensure_future(work)

    def stop() -> None:
        # Once only: a second cancellation would cut the clean-up short.
        if not task.cancelling():
            task.cancel()

    if sys.platform != "win32":
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop)
    await task


def _new_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()


def _fail(message: str) -> NoReturn:
    sys.exit(f"graphsvc: {message}")
