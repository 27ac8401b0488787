"""What runs leave in memory: checkpoints while they last, then lessons and patterns."""

import asyncio
import logging
import time
from collections.abc import Iterator, Sequence

from graphsvc.errors import UnavailableError
from graphsvc.memory.hashes import digest
from graphsvc.memory.lifecycle.forgetting import MemoryRef, erase
from graphsvc.memory.lifecycle.summaries import MAX_WORDS, Source, Summariser, shortened
from graphsvc.memory.records import Layer, NewMemory
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.derived import DerivedDrafter, store_derived
from graphsvc.memory.write.drafts import Draft
from graphsvc.store.database import Row, Transaction
from graphsvc.store.lock_queue import LockKey
from graphsvc.store.values import now_ms
from graphsvc.workflows.records import Checkpoint, CheckpointType, Run, RunStatus
from graphsvc.workflows.runs.transitions import Transition

log = logging.getLogger(__name__)

# The models run under the run's lock, so they have a time limit.
MODEL_SECONDS = 8
POSTPONED_MODEL_SECONDS = 60
RETRY_SECONDS = 15
RECURS = 2
NAMES_SHOWN = 12

_LESSONS = CheckpointType.INSIGHT, CheckpointType.DECISION, CheckpointType.ERROR
_OUTCOMES = {
    RunStatus.SUCCESS: "succeeded",
    RunStatus.ERROR: "failed",
    RunStatus.CANCELLED: "was cancelled",
}


class RunLearner:
    def __init__(self, drafter: DerivedDrafter, summariser: Summariser) -> None:
        self._drafter = drafter
        self._summariser = summariser
        self._hung_until = 0.0

    async def follow(self, transaction: Transaction, transition: Transition) -> None:
        """A model's failure never fails the transition. The lessons are postponed instead."""
        run = transition.run
        if transition.ends:
            # An agent's runs end a few at a time, so they must not each wait for a hung model.
            is_hung = time.monotonic() < self._hung_until
            await self.learn(transaction, run, 0 if is_hung else MODEL_SECONDS)
            if run.status is not RunStatus.CANCELLED and not run.is_private:
                await self._count(transaction, run)
        elif transition.checkpoints:
            notes = [
                _memory(run, each, Layer.WORKING, "checkpoint") for each in transition.checkpoints
            ]
            if drafts := await self._draft(run.scope, notes, MODEL_SECONDS):
                await store_derived(transaction, run.scope, drafts)

    async def learn(self, transaction: Transaction, run: Run, seconds: float) -> None:
        """Turn an ended run's checkpoints into lessons, or else mark the run for another try."""
        if not (run.checkpoint_count or run.error):
            return
        (row,) = await transaction.run("learn.notes", id=run.id, scopeKey=run.scope.key)
        checkpoints = list(map(Checkpoint.of, row["checkpoints"]))
        lessons = [
            await asyncio.to_thread(self._summary, run, checkpoints),
            *(
                _memory(run, each, Layer.GRAPH, "step_reflection")
                for each in checkpoints
                if each.type in _LESSONS
            ),
        ]
        if drafts := await self._draft(run.scope.lasting, lessons, seconds):
            await store_derived(transaction, run.scope, drafts)
        else:
            await transaction.run("learn.postpone", id=run.id, at=now_ms() + RETRY_SECONDS * 1000)
        if row["working"]:
            await erase(list(map(MemoryRef.of, row["working"])), transaction)

    async def learn_postponed(self, id: str, transaction: Transaction) -> None:
        """Does nothing if another replica has claimed the run's lessons first."""
        for row in await transaction.run("learn.claim_postponed", id=id, now=now_ms()):
            await self.learn(transaction, Run.of(row["run"]), POSTPONED_MODEL_SECONDS)

    def _summary(self, run: Run, checkpoints: Sequence[Checkpoint]) -> NewMemory:
        name = shortened(" ".join(run.workflow_name.split()), 20)
        outcome = f"A run of {name} {_OUTCOMES[run.status]}"
        head = f"{outcome}: {shortened(run.error, 40)}" if run.error else f"{outcome}."
        sources = [
            Source(
                each.type.value.title(),
                each.text,
                each.created_at.date(),
                weight=4 if each.type in _LESSONS else 2,
            )
            for each in checkpoints
            if not (run.error and each.text.endswith(run.error))
        ]
        room = MAX_WORDS - len(head.split())
        whole = "\n".join(f"{each.label}: {each.text}" for each in sources)
        body = whole if shortened(whole, room) == whole else self._summariser.summary(sources, room)
        return NewMemory(
            text=f"{head}\n{body}".strip(),
            layer=Layer.SCENE,
            kind="checkpoint_summary",
            metadata={"runId": run.id, "status": run.status.value},
        )

    async def _count(self, transaction: Transaction, run: Run) -> None:
        patterns = [_pattern(run.agent_id, "failure", [name]) for name in sorted(run.failed)]
        if run.path:
            patterns.append(_pattern(run.agent_id, "sequence", run.path))
        if not patterns:
            return
        won = run.status is RunStatus.SUCCESS
        scope = Scope(agent_id=run.agent_id)
        for row in await transaction.run("learn.count", patterns=patterns, won=won, recurs=RECURS):
            # The counts are no part of what is embedded, so that later runs need no model.
            gist = NewMemory(text=row["gist"], layer=Layer.PATTERNS, kind="pattern")
            if drafts := await self._draft(scope, [gist], MODEL_SECONDS, deduplicate=False):
                (memory,) = await store_derived(transaction, scope, drafts)
                await transaction.run("learn.link_memory", key=row["key"], memory=memory.id)

    async def _draft(
        self, scope: Scope, memories: list[NewMemory], seconds: float, *, deduplicate: bool = True
    ) -> list[Draft]:
        try:
            async with asyncio.timeout(seconds):
                return await self._drafter.draft(scope, memories, deduplicate=deduplicate)
        except (UnavailableError, TimeoutError) as error:
            if seconds and isinstance(error, TimeoutError):
                self._hung_until = time.monotonic() + RETRY_SECONDS
            log.warning("A run's %s is not in memory yet: %r", memories[0].kind, error)
            return []


def locks_of(transition: Transition) -> Iterator[LockKey]:
    """The contended locks that `RunLearner.follow` will take for this transition."""
    run = transition.run
    if transition.checkpoints or (transition.ends and (run.checkpoint_count or run.error)):
        yield "writes", run.scope.stripe
    if transition.ends:
        yield "patterns", run.agent_id


def _memory(run: Run, checkpoint: Checkpoint, layer: Layer, kind: str) -> NewMemory:
    metadata = {"runId": run.id, "type": checkpoint.type.value}
    return NewMemory(text=checkpoint.text, layer=layer, kind=kind, metadata=metadata)


def describe_pattern(kind: str, names: str) -> str:
    """What a pattern's vector is made from."""
    if kind == "failure":
        return f"The step {names} keeps failing, and has failed with an error in several runs."
    return f"The usual steps are {names}, and runs with them succeeded at this rate."


def _pattern(agent_id: str, kind: str, steps: Sequence[str]) -> Row:
    names = " → ".join(steps[:NAMES_SHOWN]) + " → …" * (len(steps) > NAMES_SHOWN)
    return {
        "key": digest(agent_id, kind, list(steps)),
        "agentId": agent_id,
        "kind": kind,
        "steps": list(steps),
        "gist": describe_pattern(kind, names),
        "names": names,
    }
