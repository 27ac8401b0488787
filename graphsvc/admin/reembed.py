"""Moves a graph to another embedding model, in place, by the backfill that follows an upgrade."""

from collections.abc import Callable

from graphsvc.admin.migrations import Models, move_to, upgrade_format
from graphsvc.language.embedder import Embedder
from graphsvc.language.reader.adapter import reader_version
from graphsvc.memory.lifecycle.backfill import Backfill
from graphsvc.memory.scope import LOCK_STRIPES
from graphsvc.memory.write.drafts import Drafter
from graphsvc.store.database import Row
from graphsvc.workflows.runs.patterns import describe_pattern


def models_of(embedder: Embedder) -> Models:
    return Models(embedder.name, embedder.dimensions, embedder.probe.tolist(), reader_version())


def gist_of(source: Row) -> str:
    """What the vector of a trigger's or a pattern's memory is made from, which is not its text."""
    return str(source.get("gist") or describe_pattern(source["kind"], source["names"]))


async def reembed(drafter: Drafter, advance: Callable[[int, int], object], *, force: bool) -> int:
    """Returns how many memories this call read. `advance` gets the count and the total."""
    database, models = drafter.database, models_of(drafter.embedder)
    (store,) = await database.read("store.describe")
    await upgrade_format(database, store)
    if force or (store["model"], store["reader"]) != (models.embedder, models.reader):
        await move_to(database, models, again=force)
    # A write that began under the earlier models holds a lock, which this waits for.
    await database.write("store.lock", stripes=list(range(LOCK_STRIPES)))
    (left,) = await database.read("backfill.count", readBy=database.read_by)
    return await Backfill(database, drafter, gist_of).run(
        lambda count: advance(count, left["count"])
    )
