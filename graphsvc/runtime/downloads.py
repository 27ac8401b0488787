"""The download cache that all data folders share. A folder in it is either complete or absent."""

import asyncio
import hashlib
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from math import ceil
from pathlib import Path
from threading import Lock

from filelock import FileLock

# Imported here and not lazily: two threads fetch at once, and rattler's circular imports then fail.
from rattler import Channel, Client
from rattler.package_streaming import download_to_writer, extract
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn

from graphsvc.shared.errors import GraphsvcError, SetupError

Advance = Callable[[int], None]

_bars_lock = Lock()


@dataclass(frozen=True)
class CondaPin:
    """A conda-forge package, by its path under the channel."""

    path: str
    sha256: str
    size: int


def cached_folder(folder: Path, fill: Callable[[Path], None]) -> Path:
    """Return `folder`, first having `fill` build it under another name if it is not there."""
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.is_dir():
            partial = Path(f"{folder}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            fill(partial)
            partial.rename(folder)
    return folder


def checked_file(path: Path, sha256: str, download: Callable[[], object]) -> Path:
    """Return `path` with the right content. A whole file from an interrupted run is kept."""
    if path.is_file() and file_hash(path) == sha256:
        return path
    path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        download()
    except GraphsvcError:
        raise
    except Exception as error:  # the fetching libraries share no base class
        raise SetupError(
            f"Could not download {path.name}: {error}. Check the network and start again; "
            "what was already fetched is kept."
        ) from error
    if (found := file_hash(path)) != sha256:
        path.unlink()
        raise SetupError(f"{path.name} has the SHA-256 {found}, not {sha256}, so it was discarded.")
    return path


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def progress(label: str, total_bytes: int) -> Iterator[Advance]:
    """Show a bar on standard error. Downloads that overlap share one display."""
    bars = _bars()
    if not bars.console.is_terminal:
        bars.console.print(f"Fetching {label} ({ceil(total_bytes / 1e6)} MB), once", markup=False)
    with _bars_lock:
        task = bars.add_task(f"Fetching {label}", total=total_bytes)
        bars.start()
    try:
        yield lambda size: bars.advance(task, size)
    finally:
        with _bars_lock:
            bars.remove_task(task)
            if not bars.tasks:
                bars.stop()


@cache
def _bars() -> Progress:
    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), DownloadColumn()
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def unpack_conda(label: str, pins: Sequence[CondaPin], target: Path) -> None:
    """Download the packages, check them, and unpack them all into `target`."""
    archives = Path(f"{target}.downloads")
    with progress(label, sum(pin.size for pin in pins)) as advance:
        for pin in pins:
            extract(_fetch_conda(pin, archives / Path(pin.path).name, advance), target)
    shutil.rmtree(archives)


def _fetch_conda(pin: CondaPin, path: Path, advance: Advance) -> Path:
    async def download() -> None:
        with path.open("wb") as file:

            class Counter:
                def write(self, chunk: bytes) -> None:
                    advance(file.write(chunk))

            await download_to_writer(
                Client(), Channel("conda-forge").base_url + pin.path, Counter()
            )

    return checked_file(path, pin.sha256, lambda: asyncio.run(download()))
