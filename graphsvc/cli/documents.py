"""`graphsvc import FOLDER --documents`."""

import sys
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from graphsvc.chatlog.files import File, check_total, files_in
from graphsvc.cli.connecting import connected
from graphsvc.cli.runner import progress_bar
from graphsvc.client import AsyncClient, Memory, NewMemory
from graphsvc.memory.scope import Scope
from graphsvc.settings import Settings
from graphsvc.shared.errors import GraphsvcError, InvalidInputError
from graphsvc.shared.limits import MAX_PIECE_CHARS, check_id

SUFFIXES = ".md", ".markdown", ".mdx", ".txt", ".text"
# In the metadata of each document that this command has stored: the path of its file.
FILE_KEY = "importedFile"


class Changes(NamedTuple):
    """`missing` have no file any more. `surplus` are the last parts of a file that has shrunk."""

    new: list[NewMemory]
    changed: list[NewMemory]
    unchanged: int
    missing: list[Memory]
    surplus: list[Memory]


@dataclass(frozen=True)
class ImportDocuments:
    folder: Path
    ids: dict[str, str | None]
    encoding: str
    deletes: bool
    dry_run: bool
    url: str | None

    async def run(self, settings: Settings) -> None:
        if not (scope := Scope.given(self.ids)):
            raise InvalidInputError("Say whose documents they are: --agent, --group or --user.")
        documents, ids = read_documents(self.folder, self.encoding), dict[str, Any](scope.ids)
        async with connected(self.url, settings, writes=not self.dry_run) as anyone:
            client = anyone.within(**ids)
            stored = [e async for e in client.each(client.documents) if e.scope == scope.ids]
            changes = compare(documents, stored)
            deleted = changes.missing if self.deletes else []
            for what, some in (
                ("new", changes.new),
                ("changed", changes.changed),
                ("deleted", deleted),
            ):
                for each in some:
                    print(f"{what}: {each.name}")
            if not self.dry_run:
                await _store(client, [*changes.new, *changes.changed])
                for document in (*changes.surplus, *deleted):
                    await _forget_all_versions(client, document)
        counts = len(changes.new), len(changes.changed), changes.unchanged, len(deleted)
        summary = "{} new, {} changed, {} unchanged, {} deleted.".format(*counts)
        print(summary + " Nothing was stored." * self.dry_run)
        if kept := [str(each.name) for each in changes.missing if not self.deletes]:
            print(f"Kept {len(kept)} with no file, such as {kept[0]}. --delete erases those.")


def read_documents(folder: Path, encoding: str) -> list[NewMemory]:
    """A file that cannot be read refuses the whole folder, or it would be taken for deleted."""
    if not folder.is_dir():
        raise InvalidInputError(f"{folder} is not a folder.")
    with files_in(folder, encoding) as every:
        shown = [e for e in every if not any(part.startswith(".") for part in e.path.parts)]
        files = [each for each in shown if each.path.suffix.lower() in SUFFIXES]
        check_total(files)
        documents = [document for file in files for document in _documents_in(folder, file)]
    if not documents:
        raise InvalidInputError(f"{folder} has no text in a file of {', '.join(SUFFIXES)}.")
    if others := [each for each in shown if each not in files]:
        note = f"Passed over {len(others)} files of other kinds, such as {others[0].path}."
        print(f"graphsvc: {note}", file=sys.stderr)
    return documents


def compare(documents: list[NewMemory], stored: list[Memory]) -> Changes:
    by_name = {each.name: each for each in stored}
    new = [each for each in documents if each.name not in by_name]
    changed = [e for e in documents if e.name in by_name and by_name[e.name].text != e.text]
    names, files = {each.name for each in documents}, set(map(_file_of, documents))
    left = [each for each in stored if each.name not in names and _file_of(each)]
    return Changes(
        new,
        changed,
        len(documents) - len(new) - len(changed),
        [each for each in left if _file_of(each) not in files],
        [each for each in left if _file_of(each) in files],
    )


def _file_of(document: Memory | NewMemory) -> str:
    return str((document.metadata or {}).get(FILE_KEY, ""))


def _documents_in(folder: Path, file: File) -> Iterator[NewMemory]:
    # macOS stores a name's accents apart from their letters.
    path = unicodedata.normalize("NFC", str(file.path))
    try:
        check_id(path, "Its name")
        text = file.text().strip()
    except GraphsvcError as error:
        raise InvalidInputError(f"{folder / path}: {error} Nothing was stored.") from None
    for number, part in enumerate(_parts(text), 1):
        name = path + f" ({number})" * (number > 1)
        yield NewMemory(part, name=name, kind="document", metadata={FILE_KEY: path})


def _parts(text: str) -> Iterator[str]:
    """A text that is too long for one memory is divided at a heading, or else at a line's end."""
    while len(text) > MAX_PIECE_CHARS:
        ends = (
            text.rfind(mark, MAX_PIECE_CHARS // 2, MAX_PIECE_CHARS)
            for mark in ("\n#", "\n\n", "\n", " ")
        )
        end = next((each for each in ends if each > 0), MAX_PIECE_CHARS)
        yield text[:end].strip()
        text = text[end:].strip()
    if text:
        yield text


async def _store(client: AsyncClient, documents: list[NewMemory]) -> None:
    with progress_bar("Importing") as show:
        for done, document in enumerate(documents, 1):
            await client.remember(document)
            show(done, len(documents))


async def _forget_all_versions(client: AsyncClient, document: Memory) -> None:
    """The earlier ones go first, since each would be current again without its successor."""
    while earlier := [each.id for each in await client.history(document.id)]:
        if not await client.forget(*earlier):
            break
    await client.forget(document.id)
