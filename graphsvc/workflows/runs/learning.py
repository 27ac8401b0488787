"""What runs leave in memory: checkpoints while they last, then lessons and patterns."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from graphsvc.memory.lifecycle.forgetting import MemoryRef, erase
from graphsvc.memory.lifecycle.summaries import MAX_WORDS, Source, Summariser, shortened
from graphsvc.memory.records import Layer, NewMemory
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.derived import DerivedDrafter, store_derived
from graphsvc.memory.write.drafts import Draft
from graphsvc.runtime import clock
from graphsvc.shared.errors import UnavailableError
from graphsvc.store.database import Database, Row, Transaction
from graphsvc.store.lock_queue import LockKey
from graphsvc.workflows.records import Checkpoint, CheckpointType, Run, RunStatus
from graphsvc.workflows.runs.lesson_drafts import DraftsMissingError, LessonDrafts
from graphsvc.workflows.runs.patterns import patterns_of
from graphsvc.workflows.runs.transitions import Transition

log = logging.getLogger(__name__)

# A transition waits for the models, so they have a time limit.
MODEL_SECONDS = 8
POSTPONED_MODEL_SECONDS = 60
RETRY_SECONDS = 15
RECURS = 2

T = TypeVar("T")

_LESSONS = CheckpointType.INSIGHT, CheckpointType.DECISION, CheckpointType.ERROR
_OUTCOMES = {
    RunStatus.SUCCESS: "succeeded",
    RunStatus.ERROR: "failed",
    RunStatus.CANCELLED: "was cancelled",
}


@dataclass(frozen=True)
class Lessons:
    """`drafts` are empty if a model failed. `working` are the memories that they replace."""

    drafts: Sequence[Draft]
    working: Sequence[Row] = ()


class RunLearner:
    def __init__(self, database: Database, drafter: DerivedDrafter, summariser: Summariser) -> None:
        self._database = database
        self._drafter = drafter
        self._summariser = summariser
        self._hung_until = 0.0

    async def transact(self, work: Callable[[Transaction, LessonDrafts], Awaitable[T]]) -> T:
        """Commit `work`, and run it again whenever it lacks drafts."""
        drafts = LessonDrafts()
        while True:
            with suppress(DraftsMissingError):
                return await self._database.transact(lambda each: work(each, drafts))
            await drafts.make_missing()

    async def prepare(
        self, transaction: Transaction, transition: Transition, drafts: LessonDrafts
    ) -> Lessons | None:
        """What the transition adds to memory. Call it before the transition is written."""
        run, added = transition.run, transition.checkpoints
        if transition.ends:
            return await self._lessons(transaction, run, added, drafts)
        if not added:
            return None
        notes = [_memory(run, each, Layer.WORKING, "checkpoint") for each in added]
        make = partial(self._draft, run.scope, notes)
        return Lessons(drafts.get((run.id, *_contents(added)), make))

    async def follow(
        self,
        transaction: Transaction,
        transition: Transition,
        lessons: Lessons | None,
        drafts: LessonDrafts,
    ) -> None:
        """A model's failure never fails the transition. The lessons are postponed instead."""
        if transition.ends:
            await _store(transaction, transition.run, lessons)
            await self._count(transaction, transition, drafts)
        elif lessons and lessons.drafts:
            await store_derived(transaction, transition.run.scope, lessons.drafts)

    async def learn_postponed(self, id: str) -> None:
        """Does nothing if another replica has claimed the run's lessons first."""

        async def work(transaction: Transaction, drafts: LessonDrafts) -> None:
            for row in await transaction.run("learn.claim_postponed", id=id, now=clock.now_ms()):
                run = Run.of(row["run"])
                lessons = await self._lessons(transaction, run, (), drafts, is_postponed=True)
                drafts.require()
                await _store(transaction, run, lessons)

        await self.transact(work)

    async def _lessons(
        self,
        transaction: Transaction,
        run: Run,
        added: Sequence[Checkpoint],
        drafts: LessonDrafts,
        *,
        is_postponed: bool = False,
    ) -> Lessons | None:
        if not (run.checkpoint_count or run.error):
            return None
        (row,) = await transaction.run("learn.notes", id=run.id, scopeKey=run.scope.key)
        checkpoints = [*map(Checkpoint.of, row["checkpoints"]), *added]

        async def make() -> list[Draft]:
            lessons = [
                await asyncio.to_thread(self._summary, run, checkpoints),
                *(
                    _memory(run, each, Layer.GRAPH, "step_reflection")
                    for each in checkpoints
                    if each.type in _LESSONS
                ),
            ]
            return await self._draft(run.scope.lasting, lessons, is_postponed=is_postponed)

        key = run.id, run.status, run.error, *_contents(checkpoints)
        return Lessons(drafts.get(key, make), row["working"])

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

    async def _count(
        self, transaction: Transaction, transition: Transition, drafts: LessonDrafts
    ) -> None:
        run = transition.run
        if not (patterns := patterns_of(run, is_declared=bool(transition.before.steps_json))):
            return
        won = run.status is RunStatus.SUCCESS
        scope = Scope(patterns[0]["userId"], run.agent_id)
        for row in await transaction.run("learn.count", patterns=patterns, won=won, recurs=RECURS):
            # The counts are no part of what is embedded, so that later runs need no model.
            gist = NewMemory(text=row["gist"], layer=Layer.PATTERNS, kind="pattern")
            make = partial(self._draft, scope, [gist], deduplicate=False)
            if made := drafts.get(row["key"], make):
                (memory,) = await store_derived(transaction, scope, made)
                await transaction.run("learn.link_memory", key=row["key"], memory=memory.id)

    async def _draft(
        self,
        scope: Scope,
        memories: list[NewMemory],
        *,
        is_postponed: bool = False,
        deduplicate: bool = True,
    ) -> list[Draft]:
        # Once a model has hung, the transitions that follow do not each wait for it.
        if not is_postponed and time.monotonic() < self._hung_until:
            return []
        try:
            async with asyncio.timeout(POSTPONED_MODEL_SECONDS if is_postponed else MODEL_SECONDS):
                return await self._drafter.draft(scope, memories, deduplicate=deduplicate)
        except (UnavailableError, TimeoutError) as error:
            if isinstance(error, TimeoutError):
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


def _contents(checkpoints: Sequence[Checkpoint]) -> list[tuple[CheckpointType, str]]:
    return [(each.type, each.text) for each in checkpoints]


async def _store(transaction: Transaction, run: Run, lessons: Lessons | None) -> None:
    """Store an ended run's lessons, or else mark the run for another try."""
    if lessons is None:
        return
    if lessons.drafts:
        await store_derived(transaction, run.scope, lessons.drafts)
    else:
        await transaction.run("learn.postpone", id=run.id, at=clock.now_ms() + RETRY_SECONDS * 1000)
    if lessons.working:
        await erase(list(map(MemoryRef.of, lessons.working)), transaction)
