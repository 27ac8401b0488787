"""Runs a command: its settings, its log, its signals, and its errors as one clear line."""

import asyncio
import io
import signal
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import NoReturn

from pydantic import ValidationError
from rich.console import Console
from rich.progress import Progress

from graphsvc.observability import logs
from graphsvc.settings import Settings
from graphsvc.shared.errors import GraphsvcError, InvalidInputError


def run(
    command: Callable[[Settings], Awaitable[None]],
    data_dir: Path | None,
    *,
    as_server: bool = False,
) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        settings = Settings(data_dir=data_dir) if data_dir else Settings()
    except ValidationError as error:
        first = error.errors()[0]
        _fail(f"GRAPHSVC_{str(first['loc'][0]).upper()}: {first['msg']}.")
    logs.start(settings, as_server=as_server)
    try:
        with asyncio.Runner(loop_factory=_new_loop) as runner:
            runner.run(_until_signalled(command(settings)))
    except GraphsvcError as error:
        _fail(str(error))
    except (asyncio.CancelledError, KeyboardInterrupt):
        sys.exit(0 if as_server else 130)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function that takes how much is done, of how much."""
    with Progress(console=Console(stderr=True)) as progress:
        task = progress.add_task(title, total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)


def time_in(text: str | None, option: str) -> datetime | None:
    try:
        return None if text is None else datetime.fromisoformat(text.upper())
    except ValueError:
        raise InvalidInputError("must be a time such as 2027-03-10T12:00Z.", option) from None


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
