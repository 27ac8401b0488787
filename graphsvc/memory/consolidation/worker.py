"""The worker: takes turns from the queue, asks the chat model, and stores the supported facts."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from graphsvc.language.embedder import Embedder
from graphsvc.language.models.chat import ChatModel
from graphsvc.language.models.usage import Usage, UsageMeter, estimate_tokens
from graphsvc.language.statements.standing import Labels, Standing
from graphsvc.language.text.terms import terms
from graphsvc.memory.consolidation.prompt import facts_in, messages_for
from graphsvc.memory.consolidation.queue import Batch, TurnQueue
from graphsvc.memory.consolidation.support import SupportedFact, supported
from graphsvc.memory.hashes import fingerprint
from graphsvc.memory.indexing import Source, index_texts
from graphsvc.memory.records import Memory
from graphsvc.memory.write.drafts import Draft, draft_fact, new_fact
from graphsvc.memory.write.revisions import MIN_CHANCE_OF_HARM
from graphsvc.memory.write.store import apply_changes, open_changes
from graphsvc.observability.tracing import Tracing
from graphsvc.settings import Settings
from graphsvc.shared.errors import ModelError, PromptError, UnavailableError
from graphsvc.store.database import Database, Transaction

log = logging.getLogger(__name__)

# A model that answers nonsense gets this many tries. One that does not answer gets any number.
NONSENSE_TRIES = 3
MAX_RETRY_SECONDS = 3_600
# A lease outlasts the model's time limit by this much, for storing what it answered.
STORING_SECONDS = 60
MAX_REPLACED = 2
# A fact with no term in common can replace another that is this near, by `Calibration.likenesses`.
MIN_LIKENESS = 0.3


@dataclass(frozen=True)
class CallReport:
    """`outcome` is "stored", "unavailable", "refused", "nonsense", or "discarded".

    An answer is discarded if one of its turns has changed meanwhile.
    """

    outcome: str
    usage: Usage
    kept: int = 0
    dropped: int = 0


class Consolidator:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        embedder: Embedder,
        chat: ChatModel,
        tracing: Tracing,
    ) -> None:
        self._settings = settings
        self._database = database
        self._queue = TurnQueue(database)
        self._embedder = embedder
        self._chat = chat
        self._tracing = tracing
        self._listeners: list[Callable[[CallReport], None]] = []

    def listen(self, listener: Callable[[CallReport], None]) -> None:
        self._listeners.append(listener)

    async def run(self) -> None:
        """Work until the queue is empty, the day's tokens are spent, or the model fails."""
        settings = self._settings
        while await self._queue.spent_today() < settings.consolidate_daily_tokens:
            if not (
                batch := await self._queue.claim(settings.llm_timeout_seconds + STORING_SECONDS)
            ):
                return
            try:
                report = await self._traced(batch)
            except asyncio.CancelledError:
                with suppress(UnavailableError):
                    await self._queue.release(batch, 0, failed=False)
                raise
            for listener in self._listeners:
                listener(report)
            if report.outcome == "unavailable":
                return

    async def _traced(self, batch: Batch) -> CallReport:
        with self._tracing.span("consolidate", "chain") as span:
            report = await self._consolidate(batch)
            counts = {"turns": len(batch.turns), "facts": report.kept, "dropped": report.dropped}
            span.set({f"graphsvc.{name}": count for name, count in counts.items()})
            span.set({"graphsvc.outcome": report.outcome})
            return report

    async def _consolidate(self, batch: Batch) -> CallReport:
        messages, meter = messages_for(batch.turns, batch.known), UsageMeter()
        gap = min(
            self._settings.consolidate_seconds * 2 ** min(batch.attempts, 20), MAX_RETRY_SECONDS
        )
        try:
            reply = (await self._chat.reply(messages, meter)).text
        except UnavailableError as error:
            if isinstance(error, PromptError) and await self._is_due_to_turns(error, meter):
                return await self._refused(batch, error, meter.usage)
            gap = max(gap, error.retry_after or 0) if isinstance(error, ModelError) else gap
            log.warning("Consolidation waits %g seconds. %s", gap, error)
            await self._queue.spent_today(meter.usage.total_tokens)
            await self._queue.release(batch, gap, failed=True)
            return CallReport("unavailable", meter.usage)
        # A server that reports no usage must not escape the cap.
        guess = Usage(
            estimate_tokens(*(each["content"] for each in messages)), estimate_tokens(reply)
        )
        usage = meter.usage if meter.usage.total_tokens else guess
        await self._queue.spent_today(usage.total_tokens)

        if (given := facts_in(reply)) is None:
            gives_up = batch.attempts + 1 >= NONSENSE_TRIES
            log.warning("The chat model's answer had no list of facts.")
            await self._queue.release(batch, None if gives_up else gap, failed=True)
            return CallReport("nonsense", usage)
        checked = [await supported(e, batch.turns, self._embedder.reader) for e in given if e]
        distinct = {fingerprint(each.text): each for each in checked if each}
        known = {fingerprint(each.text) for each in batch.known}
        facts = [each for key, each in distinct.items() if key not in known]
        drafts = await self._drafts(facts)
        replaced = await self._replaced(batch, facts, drafts)
        if not await self._database.transact(partial(_store, batch, facts, drafts, replaced)):
            await self._queue.release(batch, 0, failed=False)
            return CallReport("discarded", usage)
        return CallReport("stored", usage, len(facts), len(given) - len(distinct))

    async def _is_due_to_turns(self, error: PromptError, meter: UsageMeter) -> bool:
        """A server that also refuses the prompt with no turns is wrongly set up."""
        try:
            return error.is_certain or bool(await self._chat.reply(messages_for([], []), meter))
        except UnavailableError:
            return False

    async def _refused(self, batch: Batch, error: PromptError, usage: Usage) -> CallReport:
        """The batch is halved until the turn at fault is alone, and that one leaves the queue."""
        if is_alone := len(batch.turns) == 1:
            log.warning("Consolidation passes over the turn %s. %s", batch.ids[0], error)
        await self._queue.spent_today(usage.total_tokens)
        await self._queue.release(batch, None if is_alone else 0, failed=True)
        return CallReport("refused", usage)

    async def _drafts(self, facts: Sequence[SupportedFact]) -> list[Draft]:
        """A fact has no identity, since it is erased with any of its own turns."""
        turns = [each.sources[0][0] for each in facts]
        memories = [
            replace(new_fact(turn.memory, each.text), identity=None, standing=each.standing.name)
            for each, turn in zip(facts, turns, strict=True)
        ]
        indexed = await index_texts(self._embedder, list(map(Source.of, memories)))
        parts = zip(memories, turns, indexed, facts, strict=True)
        return [draft_fact(m, turn.speaker, i, fact.extraction) for m, turn, i, fact in parts]

    async def _replaced(
        self, batch: Batch, facts: Sequence[SupportedFact], drafts: Sequence[Draft]
    ) -> list[tuple[Memory, Memory]]:
        """The older and the newer of each change that the model named, and that could be one."""
        by_text = {fingerprint(m.text): m for m in (*batch.known, *(d.memory for d in drafts))}
        found = []
        for fact, draft in zip(facts, drafts, strict=True):
            new, named = draft.memory, (by_text.get(fingerprint(each)) for each in fact.replaces)
            older = [m for m in named if m and (m.occurred_at, m.id) < (new.occurred_at, new.id)]
            readings = await self._embedder.read([each.text for each in older[:MAX_REPLACED]])
            for old, reading in zip(older, readings, strict=False):
                vectors = reading.vector[None], draft.search.indexed.vector[None]
                is_near = self._embedder.calibration.likenesses(*vectors).item() >= MIN_LIKENESS
                shared = set(terms(old.text)) & set(terms(new.text)) - {"user"}
                if (is_near or shared) and not _is_limit(old, Labels.of(reading)):
                    found.append((old, new))
        return found


def _is_limit(fact: Memory, labels: Labels) -> bool:
    is_likely = labels.chances[Standing.HARD_LIMIT] >= MIN_CHANCE_OF_HARM
    return fact.standing == Standing.HARD_LIMIT.name or bool(is_likely)


async def _store(
    batch: Batch,
    facts: Sequence[SupportedFact],
    drafts: Sequence[Draft],
    replaced: Sequence[tuple[Memory, Memory]],
    transaction: Transaction,
) -> bool:
    """False if a turn was forgotten or changed meanwhile, since any fact may have drawn on it."""
    await transaction.lock([batch.recorded_in.stripe])
    held = await transaction.run("consolidate.held", ids=batch.ids, lease=batch.lease)
    if len(held) != len(batch.turns):
        return False
    await transaction.run(
        "consolidate.release", ids=batch.ids, lease=batch.lease, due=None, attempts=0
    )
    if not drafts:
        return True
    ids = [old.id for old, _ in replaced]
    changes = await open_changes(transaction, drafts[0].memory.scope, drafts, ids=ids)
    for fact, draft in zip(facts, drafts, strict=True):
        changes.add(draft)
        for turn, span in fact.sources:
            changes.derive(draft.memory.id, turn.memory, span)
    for old, new in replaced:
        if old.id in changes:
            changes.supersede(old.id, new.id, new.occurred_at)
    await apply_changes(transaction, batch.recorded_in, changes)
    return True
