"""A person's verdict on a link between two statements, which is otherwise a guess."""

from dataclasses import dataclass
from functools import partial

from graphsvc.memory.key_scope import KeyScope
from graphsvc.memory.lifecycle.forgetting import update_predecessors
from graphsvc.memory.records import Revised, RevisionId
from graphsvc.memory.write.revisions import Revision
from graphsvc.memory.write.store import apply_changes, open_changes
from graphsvc.shared.errors import ForbiddenError, NotFoundError
from graphsvc.store.database import Database, Transaction
from graphsvc.store.read_retry import retry_torn_reads

_ABSENT = "names no link."


@dataclass(frozen=True)
class RevisionReviewer:
    """A verdict outlasts reading the memories again, and ends when one of them is edited."""

    database: Database

    async def confirm(self, id: str, key_scope: KeyScope) -> None:
        """The older statement is retired, as by a sure link, even if it is a safety limit."""
        await self.database.transact(partial(_confirm, await self._link(id, key_scope)))

    async def remove(self, id: str, key_scope: KeyScope) -> None:
        """What the link had superseded is current again."""
        await self.database.transact(partial(_remove, await self._link(id, key_scope)))

    @retry_torn_reads
    async def _link(self, id: str, key_scope: KeyScope) -> Revised:
        if link := RevisionId.of(id):
            choice = {"link": link._asdict(), "keyScope": key_scope.ids}
            for row in await self.database.read("reviews.find", **choice):
                if not row["isWritable"]:
                    raise ForbiddenError("names a link that this key can only read.", "id")
                return Revised.of(row)
        raise NotFoundError(_ABSENT, "id")


async def _confirm(link: Revised, transaction: Transaction) -> None:
    older, newer = link.memory, link.newer
    await transaction.lock([older.scope.stripe])
    if not await transaction.run("reviews.confirm", link=link.place._asdict()):
        raise NotFoundError(_ABSENT, "id")
    changes = await open_changes(transaction, older.scope, [], ids=[older.id, newer.id])
    changes.retire(
        Revision(
            newer.id, link.newer_span, older.id, link.span, link.kind, 1, True, newer.occurred_at
        )
    )
    await apply_changes(transaction, older.scope, changes)


async def _remove(link: Revised, transaction: Transaction) -> None:
    await transaction.lock([link.memory.scope.stripe])
    restored = await transaction.run("reviews.undo", link=link.place._asdict())
    await update_predecessors(transaction, restored)
    if not await transaction.run("reviews.reject", link=link.place._asdict()):
        raise NotFoundError(_ABSENT, "id")
