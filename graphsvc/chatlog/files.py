"""The files of an import: one file, or those in a zip or a folder."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from io import TextIOWrapper
from pathlib import Path, PurePosixPath
from typing import IO

from graphsvc.shared.errors import InvalidInputError, LimitExceededError

MAX_FILE_BYTES = 256 * 2**20
MAX_TOTAL_BYTES = 2**30

_UTF8_FLAG = 0x800


@dataclass(frozen=True)
class File:
    """`path` is within its zip or folder."""

    path: PurePosixPath
    size: int
    open: Callable[[], IO[bytes]]
    encoding: str

    @classmethod
    def at(cls, path: Path, root: Path, encoding: str) -> "File":
        inner = PurePosixPath(path.relative_to(root).as_posix())
        return cls(inner, path.stat().st_size, lambda: path.open("rb"), encoding)

    def text(self) -> str:
        if self.size > MAX_FILE_BYTES:
            raise LimitExceededError(f"is over the limit of {MAX_FILE_BYTES >> 20} MiB. Split it.")
        with self._opened() as file:
            text = file.read().removeprefix("\ufeff")
        if "\0" in text:
            raise InvalidInputError("has a NUL character. If it is UTF-16, say so with --encoding.")
        return text

    def lines(self) -> Iterator[str]:
        """Of a file of any size, which a program may be writing. A line has the limit of a file."""
        with self._opened() as file:
            try:
                yield from iter(partial(file.readline, MAX_FILE_BYTES), "")
            except UnicodeDecodeError as error:
                if error.reason != "unexpected end of data":
                    raise

    @contextmanager
    def _opened(self) -> Iterator[IO[str]]:
        try:
            with (
                naming_read_errors(),
                self.open() as raw,
                TextIOWrapper(raw, self.encoding) as file,
            ):
                yield file
        except (UnicodeError, LookupError) as error:
            raise InvalidInputError(
                f"is not {self.encoding} text ({error}). "
                "Name its encoding, as in --encoding cp1252."
            ) from None


@contextmanager
def files_in(path: Path, encoding: str) -> Iterator[list[File]]:
    """Those of a folder or a zip, in the order of their paths, less what macOS adds."""
    if path.is_dir():
        with naming_read_errors():
            files = [File.at(each, path, encoding) for each in path.rglob("*") if each.is_file()]
        yield _visible(files)
        return
    with naming_read_errors():
        file = File.at(path, path.parent, encoding)
    with members_of(file) as files:
        yield files


@contextmanager
def members_of(file: File) -> Iterator[list[File]]:
    """Of a zip, which may itself be in one."""
    with ExitStack() as stack:
        with naming_read_errors():
            archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(file.open())))
        members = (each for each in archive.infolist() if not each.is_dir())
        yield _visible(
            [
                File(_path_of(m), m.file_size, partial(archive.open, m), file.encoding)
                for m in members
            ]
        )


def check_total(files: list[File]) -> None:
    if sum(each.size for each in files) > MAX_TOTAL_BYTES:
        raise LimitExceededError(
            f"has more chats than the limit of {MAX_TOTAL_BYTES >> 20} MiB. Import it in parts."
        )


@contextmanager
def naming_read_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInputError(f"cannot be read: {error.strerror or error}.") from None
    # zipfile raises RuntimeError for a password, and for a compression that it lacks.
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InvalidInputError(f"is a zip that cannot be read, or is cut off: {error}.") from None


def _path_of(member: zipfile.ZipInfo) -> PurePosixPath:
    """Slack and macOS write names in UTF-8 without the flag that says so."""
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        name = name.encode("cp437").decode(errors="replace")
    return PurePosixPath(name)


def _visible(files: list[File]) -> list[File]:
    kept = (each for each in files if not each.path.name.startswith("."))
    return sorted(kept, key=lambda each: each.path)
