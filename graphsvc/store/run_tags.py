"""The tags by which runs are found: a digest of each value in a run's input or output."""

import hashlib
import json
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any

from graphsvc.shared.limits import MAX_RUN_TAGS
from graphsvc.store.database import Database

BATCH_SIZE = 500


def tags_of(value: Any) -> list[str] | None:
    """One for each value that is no object, with its path. The shallowest come first."""
    if value is None:
        return None
    return [_digest(each) for each in islice(_leaves(value), MAX_RUN_TAGS)]


async def tag_older_runs(database: Database) -> None:
    """Runs from before format 7 have no tags."""
    after = ""
    while rows := await database.read("runs.untagged", after=after, limit=BATCH_SIZE):
        tagged = [
            [row["id"], *(tags_of(json.loads(row[name] or "null")) for name in ("input", "output"))]
            for row in rows
        ]
        await database.write("runs.tag", runs=tagged)
        after = rows[-1]["id"]


def _leaves(value: Any) -> Iterator[tuple[list[str], Any]]:
    waiting: deque[tuple[list[str], Any]] = deque([([], value)])
    while waiting:
        path, value = waiting.popleft()
        if isinstance(value, dict):
            waiting.extend(([*path, key], inner) for key, inner in value.items())
        else:
            yield path, value


def _digest(leaf: object) -> str:
    """JSON has one kind of number, so 1.0 has the tag of 1."""
    same = json.loads(json.dumps(leaf), parse_float=lambda text: _whole_if_so(float(text)))
    return hashlib.blake2b(json.dumps(same, sort_keys=True).encode(), digest_size=10).hexdigest()


def _whole_if_so(number: float) -> float:
    return int(number) if number.is_integer() else number
