"""The patterns that an ended run counts in."""

from collections.abc import Sequence

from graphsvc.memory.hashes import digest
from graphsvc.memory.lifecycle.forgetting import MemoryRef, erase
from graphsvc.memory.lifecycle.summaries import shortened
from graphsvc.memory.scope import Scope
from graphsvc.store.database import Database, Row, Transaction
from graphsvc.workflows.records import Run, RunStatus, reminders_workflow_id

NAMES_SHOWN = 12


def patterns_of(run: Run, *, is_declared: bool) -> list[Row]:
    """The names of the steps are `declared` in the workflow, or else a worker reported them.

    A worker may put a user's words into a name, so the patterns of such a run are that user's.
    """
    user_id = None if is_declared else run.user_id
    is_reminder = run.workflow_id == reminders_workflow_id(run.agent_id)
    if run.status is RunStatus.CANCELLED or (run.is_private and not user_id) or is_reminder:
        return []
    patterns = [_pattern(run, user_id, "failure", [name]) for name in sorted(run.failed)]
    return patterns + [_pattern(run, user_id, "sequence", run.path)] * bool(run.path)


def describe_pattern(kind: str, names: str) -> str:
    """What a pattern's vector is made from, after its workflow's name."""
    if kind == "failure":
        return f"The step {names} keeps failing, and has failed with an error in several runs."
    return f"The usual steps are {names}, and runs with them succeeded at this rate."


async def vet_older_patterns(database: Database) -> None:
    """Formats 3 and 4 shared workers' names among users. Drop each that may have a user's words."""

    async def vet(transaction: Transaction) -> None:
        await _erase_memories(transaction, rows := await transaction.run("learn.vet_patterns"))
        await transaction.run("learn.delete_patterns", keys=[row["key"] for row in rows])

    await database.transact(vet)


async def delete_users_patterns(scope: Scope, transaction: Transaction) -> None:
    rows = await transaction.run("learn.delete_patterns_of_user", ids=scope.named)
    await _erase_memories(transaction, rows)


async def _erase_memories(transaction: Transaction, patterns: Sequence[Row]) -> None:
    if memories := [MemoryRef.of(each) for row in patterns for each in row["memories"]]:
        await erase(memories, transaction)


def _pattern(run: Run, user_id: str | None, kind: str, steps: Sequence[str]) -> Row:
    names = " → ".join(steps[:NAMES_SHOWN]) + " → …" * (len(steps) > NAMES_SHOWN)
    workflow = shortened(" ".join(run.workflow_name.split()), 6)
    return {
        "key": digest(run.agent_id, run.workflow_id, kind, list(steps), *filter(None, [user_id])),
        "userId": user_id,
        "agentId": run.agent_id,
        "workflowId": run.workflow_id,
        "workflowName": workflow,
        "kind": kind,
        "steps": list(steps),
        "gist": f"{workflow}: {describe_pattern(kind, names)}",
        "names": names,
    }
