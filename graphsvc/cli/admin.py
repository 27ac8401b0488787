"""`graphsvc export`, `restore`, `reembed`, `upkeep` and `doctor`."""

import os
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import AsyncExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from graphsvc.admin import export_file
from graphsvc.admin.doctor import Doctor
from graphsvc.admin.export import export
from graphsvc.admin.migrations import migrate
from graphsvc.admin.reembed import reembed
from graphsvc.admin.restore import restore
from graphsvc.application.bootstrap import embedder_shape, open_service, open_store
from graphsvc.cli.runner import progress_bar
from graphsvc.language.embedder import Embedder
from graphsvc.language.extraction.extractor import Extractor
from graphsvc.language.reader.adapter import reader_version
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.drafts import Drafter
from graphsvc.settings import Settings
from graphsvc.shared.errors import ConflictError, GraphsvcError, InvalidInputError, SetupError
from graphsvc.store.connection import connect, startup_step

STANDARD = Path("-")


async def export_to(file: Path, ids: dict[str, str | None], settings: Settings) -> None:
    scope = Scope.given(ids)
    async with open_store(settings) as database:
        try:
            with _whole_or_absent(file) as target:
                counts = await export(database, scope, target)
        except OSError as error:
            raise SetupError(f"Cannot write {file}: {error.strerror}.") from None
    print(f"Exported {_summary(counts)}.", file=sys.stderr)


async def restore_from(file: Path, settings: Settings) -> None:
    async with AsyncExitStack() as stack:
        try:
            source = stack.enter_context(_rereadable(file))
            header = export_file.verified(source)
        except OSError as error:
            raise InvalidInputError(f"Cannot read {file}: {error.strerror}.") from None
        except GraphsvcError as error:
            raise InvalidInputError(f"{file} {error} Nothing was changed.") from None
        database = await connect(settings, stack, join=True)
        stores = await startup_step(
            database, "checking the format of the graph", partial(database.read, "store.describe")
        )
        if stores:
            model, dimensions = stores[0]["model"], stores[0]["dimensions"]
        elif header.embedding_model == settings.embedding_model:
            model, dimensions = header.embedding_model, header.dimensions
        else:
            model, dimensions = await embedder_shape(settings)
        await startup_step(
            database,
            "bringing the graph and its indexes up to date",
            partial(migrate, database, model, dimensions),
        )
        size = source.seek(0, os.SEEK_END)
        with progress_bar("Restoring") as show:
            done = await restore(database, source, header.format, lambda: show(source.tell(), size))
    kept = f"; {_summary(done.kept)} were already there" * bool(done.kept)
    print(f"Restored {_summary(done.added)}{kept}.")


async def reembed_with(model: str | None, force: bool, settings: Settings) -> None:
    name = model or settings.embedding_model
    async with open_store(settings, while_reembedding=True) as database:
        (store,) = await database.read("store.describe")
        (progress,) = await database.read("backfill.progress", readBy=store["readBy"])
        is_done = store["reader"] == reader_version() and progress["after"] is None
        if store["model"] == name and is_done and not force:
            print(f"The graph's vectors are already by {name}.")
            return
        embedder = await Embedder.load(settings.model_copy(update={"embedding_model": name}))
        try:
            with progress_bar("Embedding") as show, closing(Extractor(settings)) as extractor:
                count = await reembed(Drafter(database, embedder, extractor), show, force=force)
        finally:
            await embedder.close()
    print(f"Embedded {count} memories. Start the service with GRAPHSVC_EMBEDDING_MODEL={name}")


async def run_upkeep(settings: Settings) -> None:
    async with open_service(settings, join=True, writes=False) as service:
        done = await service.upkeep.run()
    if done is None:
        raise ConflictError("Another replica is doing upkeep now.")
    print(f"Erased {done.erased} expired memories, and made {done.digests} digests.")
    if done.runs:
        print(f"Deleted {done.runs} old runs.")


async def run_doctor(repair: bool, settings: Settings) -> None:
    faults = []
    async for finding in Doctor(settings, repair).findings():
        print(f"{'ok' if finding.is_ok else 'FAIL':6}{finding.what:12}{finding.text}", flush=True)
        faults += [] if finding.is_ok else [finding.what]
    if faults:
        raise SetupError(f"Needs fixing: {', '.join(faults)}.")


@contextmanager
def _whole_or_absent(file: Path) -> Iterator[IO[bytes]]:
    """Writes the file atomically, and for its owner alone, since it holds webhooks' secrets."""
    if file == STANDARD:
        yield sys.stdout.buffer
    elif file.exists() and not file.is_file():
        with file.open("wb") as stream:
            yield stream
    else:
        file = file.resolve()
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".export-") as folder:
            (partial := Path(folder, file.name)).touch(0o600)
            with partial.open("wb") as target:
                yield target
                os.fsync(target.fileno())
            partial.replace(file)


@contextmanager
def _rereadable(file: Path) -> Iterator[IO[bytes]]:
    with sys.stdin.buffer if file == STANDARD else file.open("rb") as source:
        if source.seekable():
            yield source
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(source, copy)
            yield copy


def _summary(counts: Counter[str]) -> str:
    return (
        f"{counts['Memory']} memories, {counts['Workflow']} workflows, "
        f"{counts['Trigger']} triggers and {counts['Run']} runs"
    )
