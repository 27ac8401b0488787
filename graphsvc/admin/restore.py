"""Puts an export into a graph. What is there already stays, so a restore can be run again."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import IO, Any

from neo4j.exceptions import ConstraintError

from graphsvc.admin.export_file import Node, batches
from graphsvc.admin.export_schema import NODE_SPECS, decoded
from graphsvc.admin.migrations import rewrite_data
from graphsvc.shared.errors import ConflictError
from graphsvc.store.database import Database, Transaction


@dataclass
class Restored:
    added: Counter[str] = field(default_factory=Counter)
    kept: Counter[str] = field(default_factory=Counter)


async def restore(
    database: Database, file: IO[bytes], format: int, advance: Callable[[], object]
) -> Restored:
    """The file has been verified. What other models have read is left to the backfill."""
    for batch in batches(file):
        await _refuse_conflicts(database, batch)
    done = Restored()
    for batch in batches(file):
        try:
            added = await database.transact(partial(_store, batch))
        except ConstraintError:
            raise ConflictError(
                "The same scope was written to during the restore, which is now part done. "
                "Stop those writes, and run it again."
            ) from None
        done.added += added
        done.kept += Counter(each.node for each in batch) - added
        advance()
    await rewrite_data(database, format)
    return done


async def _refuse_conflicts(database: Database, batch: Sequence[Node]) -> None:
    names = "id", "identity", "threadKey", "position", "once"
    memories, runs = (
        [{name: n.properties.get(name) for name in names} for n in batch if n.node == label]
        for label in ("Memory", "Run")
    )
    for row in await database.read("export.conflicts", memories=memories, runs=runs):
        raise ConflictError(
            f"The graph has {row['theirs']} in the place of the file's {row['ours']}. Restore into "
            "an empty database, or first delete what is there. Nothing was changed."
        )


async def _store(batch: Sequence[Node], transaction: Transaction) -> Counter[str]:
    """A node is created with its parts and links in one transaction, or else is skipped."""
    added: list[Node] = []
    for label, spec in NODE_SPECS.items():
        if not (nodes := {each.key: each for each in batch if each.node == label}):
            continue
        words = {"label": label, "key": spec.key}
        rows = [{"key": key, **_row(label, each.properties)} for key, each in nodes.items()]
        made = await transaction.fill("export.create", words, rows=rows)
        added += (new := [nodes[row["key"]] for row in made])
        for type, part_label in spec.parts.items():
            parts = [
                [each.key, _row(part_label, part.properties)]
                for each in new
                for part in each.parts
                if part.type == type
            ]
            more = {"type": type, "part": part_label}
            await transaction.fill("export.create_parts", words | more, parts=parts)

    if any(n.node == "Memory" and not _is_read(n, transaction) for n in added):
        await transaction.run("backfill.restart")

    if threads := {key for each in added if (key := each.properties.get("threadKey"))}:
        await transaction.run("export.unmeasure_threads", keys=sorted(threads))

    links = defaultdict(list)
    for link in (link for each in added for link in each.links):
        ends = [link.start[1], link.end[1], link.properties]
        links[link.type, link.start[0], link.end[0]].append(ends)
    for (type, start, end), found in links.items():
        words = {"type": type, "start": start, "end": end}
        words |= {"start_key": NODE_SPECS[start].key, "end_key": NODE_SPECS[end].key}
        await transaction.fill("export.link", words, links=found)
    return Counter(each.node for each in added)


def _is_read(memory: Node, transaction: Transaction) -> bool:
    return bool(memory.properties.get("readBy", "") == transaction.read_by)


def _row(label: str, encoded: dict[str, Any]) -> dict[str, Any]:
    properties = decoded(label, encoded)
    return {"vector": properties.pop("embedding", None), "properties": properties}
