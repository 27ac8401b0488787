"""Moves a graph to another embedding model, in place. Each batch is committed with its progress."""

from collections.abc import Callable

from graphsvc.errors import ConflictError
from graphsvc.language.models.quantized import quantize
from graphsvc.memory.indexing import Source
from graphsvc.memory.lifecycle.backfill import Backfill
from graphsvc.memory.scope import LOCK_STRIPES
from graphsvc.memory.write.drafts import Drafter
from graphsvc.store.database import Database, Row
from graphsvc.store.migrations import check_dimensions, make_indexes
from graphsvc.workflows.runs.patterns import describe_pattern

BATCH = 128


async def reembed(
    database: Database, drafter: Drafter, advance: Callable[[int, int], object]
) -> int:
    """Returns how many memories this call embedded. `advance` gets the count and the total."""
    embedder = drafter.embedder
    check_dimensions(embedder.name, embedder.dimensions)
    model = {"model": embedder.name, "dimensions": embedder.dimensions}
    (begun,) = await database.write("reembed.begin", **model)
    # New writes are refused from here on. One in progress holds a lock, which this waits for.
    await database.write("store.lock", stripes=list(range(LOCK_STRIPES)))
    await database.migrate("DROP INDEX memory_vectors IF EXISTS")
    await database.migrate("DROP INDEX statement_vectors IF EXISTS")

    after, count = begun["after"], 0
    (left,) = await database.read("reembed.left", after=after)
    while rows := await database.read("reembed.next", after=after, limit=BATCH):
        vectors = await embedder.passages(list(map(_embedded, rows)))
        changes = [
            {"id": row["id"], "vector": vector.tolist(), "quantized": quantize(vector)}
            for row, vector in zip(rows, vectors, strict=True)
        ]
        upto = rows[-1]["id"]
        if not await database.write("reembed.store", changes=changes, upTo=upto, **model):
            raise ConflictError("Another `graphsvc reembed` has taken over.")
        after, count = upto, count + len(rows)
        advance(count, left["count"])
    await make_indexes(database, embedder.dimensions)
    await database.write("store.set_probe", probe=embedder.probe.tolist())
    await database.write("reembed.finish", **model)
    database.model = embedder.name
    await Backfill(database, drafter).run()
    return count


def _embedded(row: Row) -> str:
    """What the memory's vector was made from, which for a trigger or pattern is not its text."""
    if source := row["source"]:
        return str(source.get("gist") or describe_pattern(source["kind"], source["names"]))
    return Source(row["text"], row["role"], row["speaker"]).passage
