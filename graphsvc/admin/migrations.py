"""Brings a graph up to this release's format, and refuses one that it must not touch."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import numpy as np

from graphsvc.settings import FORMER_EMBEDDER, OWN_EMBEDDER
from graphsvc.shared.errors import SetupError
from graphsvc.store.database import Database, Row
from graphsvc.store.queries import bare, bundled, without_comments
from graphsvc.store.run_tags import tag_older_runs
from graphsvc.workflows.runs.patterns import vet_older_patterns

MAX_DIMENSIONS = 4096
# One model's vectors agree to 0.97 or better, whether it runs in int8 or in full.
MIN_PROBE_COSINE = 0.95

_MAKES = re.compile(r"CREATE (?:VECTOR |FULLTEXT )?(CONSTRAINT|INDEX) (\w+)")
_AWAIT_INDEXES = "CALL db.awaitIndexes(86400)"


def migrations() -> dict[int, Path]:
    files = sorted(bundled("schema").glob("[0-9]*.cypher"))
    return {int(file.name.partition("_")[0]): file for file in files}


def index_names(format: int) -> dict[str, str]:
    """The indexes of a graph of that format. Each is an INDEX, or belongs to a CONSTRAINT."""
    return {match[2]: match[1] for match in _indexes(format)}


class Models(NamedTuple):
    """What reads a graph's memories. `probe` is the embedder's vector for a fixed text."""

    embedder: str
    dimensions: int
    probe: Sequence[float]
    reader: str


async def check_store(database: Database, model: str, dimensions: int | None = None) -> None:
    """Refuse early, before a model is fetched that the graph could not use."""
    for store in await database.read("store.describe"):
        _check(store, model, dimensions)


async def describe_store(database: Database) -> Row:
    (store,) = await database.read("store.describe")
    _check(store, store["model"], None)
    return store


async def migrate(database: Database, model: str, dimensions: int) -> None:
    """An empty database is claimed for that embedding model."""
    check_dimensions(model, dimensions)
    await check_store(database, model)
    await database.migrate(bare("store.make_unique"))
    if not await database.read("store.describe"):
        await database.write("store.claim", model=model, dimensions=dimensions)
    (store,) = await database.read("store.describe")
    _check(store, model, dimensions)
    await upgrade_format(database, store)
    database.read_by = store["readBy"]


async def upgrade_format(database: Database, store: Row) -> None:
    """The data is rewritten last, since that uses today's queries and so today's indexes."""
    newer = [number for number in migrations() if number > store["format"]]
    for statement in (each for number in newer for each in _statements(number)):
        await database.migrate(statement, dimensions=store["dimensions"])
    await database.migrate(_AWAIT_INDEXES)
    if newer:
        await rewrite_data(database, store["format"])
        await database.write("store.set_format", format=newer[-1])


async def _drop_unused_properties(database: Database) -> None:
    after = ""
    while after is not None:
        (row,) = await database.write("store.drop_unused_properties", after=after, limit=5_000)
        after = row["last"]


async def _number_older_notifications(database: Database) -> None:
    while (await database.write("inbox.number_older", limit=10_000))[0]["count"]:
        pass


# What each format changes beyond its Cypher. Each is safe to repeat.
_REWRITES = (
    (5, _drop_unused_properties),
    (6, _number_older_notifications),
    (6, vet_older_patterns),
    (7, tag_older_runs),
)


async def rewrite_data(database: Database, format: int) -> None:
    """Bring up to date what was stored in that format, or restored from a file of it."""
    for number, rewrite in _REWRITES:
        if number > format:
            await rewrite(database)


async def adopt_models(database: Database, models: Models) -> None:
    """Take up a new reader, and refuse an embedder that has changed under its name."""
    (store,) = await database.read("store.describe")
    if store["reader"] != models.reader:
        await move_to(database, models)
    elif np.dot(store["probe"], models.probe) < MIN_PROBE_COSINE:
        raise SetupError(
            f"{store['model']} no longer gives the vectors that this graph was made with. Go back "
            "to the earlier GRAPHSVC_EMBEDDING_REVISION, prefix or endpoint, or run "
            "`graphsvc reembed --force`."
        )


async def move_to(database: Database, models: Models, *, again: bool = False) -> None:
    """Leave to the backfill all that these models have not read, or `again` all that there is."""
    check_dimensions(models.embedder, models.dimensions)
    (store,) = await database.read("store.describe")
    read_by = f"{models.embedder} {models.reader}" + f" {uuid4()}" * again
    database.read_by = hashlib.sha256(read_by.encode()).hexdigest()[:12]
    if store["dimensions"] != models.dimensions or store["nextModel"]:
        for index in ("memory_vectors", "statement_vectors"):
            await database.migrate(f"DROP INDEX {index} IF EXISTS")
        await make_indexes(database, models.dimensions)
    values = models._asdict() | {"model": models.embedder, "readBy": database.read_by}
    await database.write("store.set_models", **values)


async def make_indexes(database: Database, dimensions: int) -> None:
    """Create the indexes and constraints that are missing."""
    for match in _indexes(max(migrations())):
        await database.migrate(match.string, dimensions=dimensions)
    await database.migrate(_AWAIT_INDEXES)


def check_dimensions(model: str, dimensions: int) -> None:
    if dimensions > MAX_DIMENSIONS:
        raise SetupError(
            f"{model} makes vectors of {dimensions} dimensions, and Neo4j indexes at most "
            f"{MAX_DIMENSIONS}. Choose another GRAPHSVC_EMBEDDING_MODEL."
        )


def _indexes(format: int) -> list[re.Match[str]]:
    """The statements that make those which the format has, and has not dropped."""
    statements = [each for n in migrations() if n <= format for each in _statements(n)]
    made = filter(None, map(_MAKES.match, statements))
    return [each for each in made if f"DROP INDEX {each[2]} IF EXISTS" not in statements]


def _statements(format: int) -> list[str]:
    text = without_comments(migrations()[format].read_text(encoding="utf-8"))
    return list(filter(None, map(str.strip, text.split(";"))))


def _check(store: Row, model: str, dimensions: int | None) -> None:
    if store["format"] > (known := max(migrations())):
        raise SetupError(
            f"This graph is in format {store['format']}, and this graphsvc knows formats up to "
            f"{known}. Upgrade graphsvc, or use another data folder or database."
        )
    if store["nextModel"]:
        raise SetupError(
            f"This graph is part way through a move to {store['nextModel']}. Finish that with "
            f"`graphsvc reembed --model {store['nextModel']}`."
        )
    has_former_default = (store["model"], store["reader"]) == (FORMER_EMBEDDER, None)
    if store["model"] != model and not (has_former_default and model == OWN_EMBEDDER):
        raise SetupError(
            f"This graph's vectors were made by {store['model']}, and cannot be compared with "
            f"those of {model}. Set GRAPHSVC_EMBEDDING_MODEL={store['model']}, or move the graph "
            "to the new model with `graphsvc reembed`."
        )
    if dimensions not in (None, store["dimensions"]):
        raise SetupError(
            f"This graph's vectors have {store['dimensions']} dimensions, but {model} now gives "
            f"{dimensions}. Serve the model that the graph was made with, or run "
            "`graphsvc reembed --force`."
        )
