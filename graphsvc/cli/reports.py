"""`graphsvc report` and `graphsvc connect`."""

import csv
import json
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psutil
from rich.console import Console
from rich.table import Table
from rich.text import Text

from graphsvc.application.bootstrap import open_store
from graphsvc.settings import Settings
from graphsvc.shared.errors import InvalidInputError, SetupError
from graphsvc.store.managed.folder import DataFolder
from graphsvc.store.queries import bundled

Rows = Sequence[Sequence[Any]]

# A spreadsheet may split a line at a semicolon or tab, too, whatever the quotes say.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])|^(?=[\t\r])")


def reports() -> dict[str, Path]:
    return {file.stem: file for file in sorted((bundled("cypher") / "analytics").glob("*.cypher"))}


async def show_report(name: str | None, format: str, settings: Settings) -> None:
    if name is None:
        for each, file in reports().items():
            print(f"{each:21}{file.read_text('utf-8').splitlines()[0].removeprefix('// ')}")
        return
    if (found := reports().get(name.lower().replace("_", "-"))) is None:
        raise InvalidInputError(f"There is no such report. Choose from {', '.join(reports())}.")
    if (show := _FORMATS.get(format.lower())) is None:
        raise InvalidInputError(f"must be one of {', '.join(_FORMATS)}.", "--format")
    async with open_store(settings) as database:
        columns, rows = await database.table(found.read_text("utf-8"))
    show(columns, rows)


async def show_connection(settings: Settings) -> None:
    uri, user, password = settings.neo4j_uri, settings.neo4j_user, '"$GRAPHSVC_NEO4J_PASSWORD"'
    if uri is None:
        folder = DataFolder(settings.data_dir)
        if not ((server := folder.server_info()) and psutil.pid_exists(server.service_pid)):
            raise SetupError(f"No Neo4j is running in {folder.path}. Start `graphsvc serve` first.")
        uri, user = server.uri, "neo4j"
        password = f'"$(cat {shlex.quote(str(folder.path / "password"))})"'
    print(f"NEO4J_PASSWORD={password} cypher-shell -a {shlex.quote(uri)} -u {shlex.quote(user)}\n")
    print(f"In Neo4j Browser or Desktop, connect to {uri} as {user}, with the password that")
    print(f"`echo {password}` prints. That user can read and change every scope.")
    print(f"Ready queries are in {bundled('cypher') / 'analytics'}.")


def _as_table(columns: Sequence[str], rows: Rows) -> None:
    table = Table(box=None, pad_edge=False)
    for name in columns:
        table.add_column(name, overflow="fold")
    for row in rows:
        cells = ("" if value is None else str(value) for value in row)
        table.add_row(
            *(Text("".join(c if c.isprintable() else " " for c in cell)) for cell in cells)
        )
    Console(width=None if sys.stdout.isatty() else 10_000).print(table if rows else "No rows.")


def _as_json(columns: Sequence[str], rows: Rows) -> None:
    print(json.dumps([dict(zip(columns, row, strict=True)) for row in rows], indent=2))


def _as_csv(columns: Sequence[str], rows: Rows) -> None:
    safe = ([_FORMULA.sub(r"\1'", v) if isinstance(v, str) else v for v in row] for row in rows)
    csv.writer(sys.stdout).writerows([columns, *safe])


_FORMATS = {"table": _as_table, "json": _as_json, "csv": _as_csv}
