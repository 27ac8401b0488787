"""Brings a graph up to this release's format, and refuses one that it must not touch."""

from pathlib import Path

from graphsvc.bundled import bundled
from graphsvc.errors import SetupError
from graphsvc.store.database import Database, Row
from graphsvc.store.queries import without_comments

MAX_DIMENSIONS = 4096


def migrations() -> dict[int, Path]:
    files = sorted(bundled("schema").glob("[0-9]*.cypher"))
    return {int(file.name.partition("_")[0]): file for file in files}


async def check_store(database: Database, model: str) -> None:
    """Refuse early, before a model is fetched that the graph could not use."""
    for store in await database.read("store.describe"):
        _check(store, model)


async def migrate(database: Database, model: str, dimensions: int) -> None:
    if dimensions > MAX_DIMENSIONS:
        raise SetupError(
            f"{model} makes vectors of {dimensions} dimensions, and Neo4j indexes at most "
            f"{MAX_DIMENSIONS}. Choose another GRAPHSVC_EMBEDDING_MODEL."
        )
    await check_store(database, model)
    await database.write("store.make_unique")
    (store,) = await database.write("store.claim", model=model, dimensions=dimensions)
    _check(store, model)
    if store["dimensions"] != dimensions:
        raise SetupError(
            f"This graph's vectors have {store['dimensions']} dimensions, but {model} now gives "
            f"{dimensions}. Serve the model that the graph was made with, or use a new database."
        )
    for number, file in migrations().items():
        if number > store["format"]:
            for statement in without_comments(file.read_text(encoding="utf-8")).split(";"):
                if statement.strip():
                    await database.migrate(statement, dimensions=dimensions)
            await database.write("store.set_format", format=number)
    await database.migrate("CALL db.awaitIndexes(86400)")


def _check(store: Row, model: str) -> None:
    if store["format"] > (known := max(migrations())):
        raise SetupError(
            f"This graph is in format {store['format']}, and this graphsvc knows formats up to "
            f"{known}. Upgrade graphsvc, or use another data folder or database."
        )
    if store["model"] != model:
        raise SetupError(
            f"This graph's vectors were made by {store['model']}, and cannot be compared with "
            f"those of {model}. Set GRAPHSVC_EMBEDDING_MODEL={store['model']}, or use another "
            "data folder or database."
        )
