"""The queue of turns for the chat model. It is in the graph, so replicas share it and it lasts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from more_itertools import constrained_batches

from graphsvc.language.models.usage import estimate_tokens
from graphsvc.language.statements.boilerplate import without_boilerplate
from graphsvc.language.statements.statement import NOT_OWN_WORD
from graphsvc.memory.consolidation.prompt import QueuedTurn
from graphsvc.memory.records import Memory
from graphsvc.memory.scope import Scope
from graphsvc.memory.statement_table import rows_of, statements_in
from graphsvc.memory.write.store import require_model
from graphsvc.runtime import clock
from graphsvc.store.database import Database, Row, Transaction

TURNS_PER_CALL = 12
TOKENS_PER_CALL = 1_500
KNOWN_FACTS = 20
ASKED_CHARS = 160


@dataclass(frozen=True)
class Batch:
    """Turns that were recorded in one scope. `lease` is when they are due again."""

    recorded_in: Scope
    turns: Sequence[QueuedTurn]
    known: Sequence[Memory]
    attempts: int
    lease: int

    @property
    def ids(self) -> list[str]:
        return [each.memory.id for each in self.turns]


@dataclass(frozen=True)
class TurnQueue:
    database: Database

    async def claim(self, lease_seconds: float) -> Batch | None:
        """The turns that have waited longest. Each failure halves their number."""
        while heads := await self.database.read("consolidate.due", now=clock.now_ms()):
            scope, id = Scope.of(heads[0]["scope"]), heads[0]["id"]
            if batch := await self.database.transact(partial(_claim, scope, id, lease_seconds)):
                return batch
        return None

    async def release(self, batch: Batch, due_in_seconds: float | None, *, failed: bool) -> None:
        """With no time, the turns leave the queue."""
        due = None if due_in_seconds is None else clock.now_ms() + int(due_in_seconds * 1000)
        choice = {"ids": batch.ids, "lease": batch.lease, "due": due}
        await self.database.write("consolidate.release", attempts=batch.attempts + failed, **choice)

    async def spent_today(self, tokens: int = 0) -> int:
        """Adds these tokens to all replicas' count for the day, in UTC, and returns that."""
        day = clock.now().toordinal()
        if not tokens:
            rows = await self.database.read("consolidate.spent", day=day)
        else:
            rows = await self.database.write("consolidate.spend", day=day, tokens=tokens)
        return int(rows[0]["tokens"]) if rows else 0


async def _claim(scope: Scope, id: str, seconds: float, transaction: Transaction) -> Batch | None:
    await transaction.lock([scope.stripe])
    await require_model(transaction)
    now, lease = clock.now(), clock.now_ms() + int(seconds * 1000)
    choice = {"id": id, "scopeKey": scope.key, "now": clock.now_ms(), "limit": TURNS_PER_CALL}
    if not (rows := await transaction.run("consolidate.turns", heldAt=now, **choice)):
        return None
    attempts = max(row["attempts"] for row in rows)
    turns = list(map(_turn, rows[: max(1, TURNS_PER_CALL >> min(attempts, 8))]))
    sizes = constrained_batches(turns, TOKENS_PER_CALL, get_len=_tokens, strict=False)
    batch = list(next(sizes))
    ids = [each.memory.id for each in batch]
    known = await transaction.run(
        "consolidate.lease",
        ids=ids,
        lease=lease,
        nowMs=clock.now_ms(),
        limit=KNOWN_FACTS,
        readBy=transaction.read_by,
    )
    return Batch(scope, batch, [Memory.of(row["memory"]) for row in known], attempts, lease)


def _turn(row: Row) -> QueuedTurn:
    before = without_boilerplate(row["before"] or "", "assistant").strip()
    asked = before.splitlines()[-1] if before.endswith(("?", "？")) else ""
    statements = statements_in(rows_of(row["statements"] or b""))
    return QueuedTurn(
        Memory.of(row["memory"]),
        asked if len(asked) <= ASKED_CHARS else "",
        [(start, end) for start, end in row["standing"]],
        [(start, end) for start, end, _ in row["outdated"]],
        [each.span for each in statements if each.cues & NOT_OWN_WORD],
    )


def _tokens(turn: QueuedTurn) -> int:
    return estimate_tokens(" ".join(turn.prose.split()), turn.asked)
