"""The patterns that an ended run counts in. All of an agent's users read those."""

import re
from collections.abc import Sequence
from itertools import islice, takewhile

from graphsvc.language.extraction.dictionaries import is_common, is_first_name
from graphsvc.memory.hashes import digest
from graphsvc.memory.lifecycle.forgetting import MemoryRef, erase
from graphsvc.memory.lifecycle.summaries import shortened
from graphsvc.store.database import Database, Row, Transaction
from graphsvc.workflows.records import Run, RunStatus, reminders_workflow_id

NAMES_SHOWN = 12
PUBLIC_WORDS = 2
CUT = "…"

# A word that no digit, dot or @ joins to anything else. A capital may begin a part of camelCase.
_WORD = re.compile(r"(?:\A[A-Za-z]|[ _:-]+[a-z]|[A-Z])[a-z]*(?=\Z|[ _:-]|[A-Z])")


def patterns_of(run: Run, *, is_declared: bool) -> list[Row]:
    """The names of the steps are `declared` in the workflow, or else a worker reported them."""
    is_reminder = run.workflow_id == reminders_workflow_id(run.agent_id)
    if run.status is RunStatus.CANCELLED or run.is_private or is_reminder:
        return []

    def shown(name: str) -> str:
        return name if is_declared or not run.user_id else public_name(name, run)

    failed = sorted(set(map(shown, run.failed)) - {CUT})
    patterns = [_pattern(run, "failure", [name]) for name in failed]
    if set(path := list(map(shown, run.path))) - {CUT}:
        patterns.append(_pattern(run, "sequence", path))
    return patterns


def public_name(name: str, run: Run | None = None) -> str:
    """A worker may put a user's words into a name, so only its first ordinary words are kept."""
    given = f"{run.user_id} {run.input}".lower() if run else ""
    head = re.split(r"\S*@", name)[0]
    end = 0

    def is_public(match: re.Match[str]) -> bool:
        word = match[0].strip(" _:-").lower()
        if match.start() != end or (end and (is_first_name(word) or word in given)):
            return False
        return is_common(word) or (len(word) <= 3 and not is_first_name(word))

    for match in islice(takewhile(is_public, _WORD.finditer(head)), PUBLIC_WORDS):
        end = match.end()
    return name if end == len(name) else f"{name[:end]} {CUT}".lstrip()


def describe_pattern(kind: str, names: str) -> str:
    """What a pattern's vector is made from, after its workflow's name."""
    if kind == "failure":
        return f"The step {names} keeps failing, and has failed with an error in several runs."
    return f"The usual steps are {names}, and runs with them succeeded at this rate."


async def drop_private_patterns(database: Database) -> None:
    """Format 3 kept names whole. Drop each of its patterns that may hold a user's words."""

    async def drop(transaction: Transaction) -> None:
        rows = await transaction.run("learn.private_patterns", keys=keys)
        if memories := [MemoryRef.of(each) for row in rows for each in row["memories"]]:
            await erase(memories, transaction)
        await transaction.run("learn.delete_patterns", keys=[row["key"] for row in rows])

    keys = [
        [row["key"], names]
        for row in await database.read("learn.older_patterns")
        if (names := [name for name in row["steps"] if public_name(name) != name])
    ]
    if keys:
        await database.transact(drop)


def _pattern(run: Run, kind: str, steps: Sequence[str]) -> Row:
    names = " → ".join(steps[:NAMES_SHOWN]) + " → …" * (len(steps) > NAMES_SHOWN)
    workflow = shortened(" ".join(run.workflow_name.split()), 6)
    return {
        "key": digest(run.agent_id, run.workflow_id, kind, list(steps)),
        "agentId": run.agent_id,
        "workflowId": run.workflow_id,
        "workflowName": workflow,
        "kind": kind,
        "steps": list(steps),
        "gist": f"{workflow}: {describe_pattern(kind, names)}",
        "names": names,
    }
