"""Copies what a user says of all their work, from a turn with one agent to the user alone."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from graphsvc.language.embedder import Embedder
from graphsvc.language.statements.statement import NOT_OWN_WORD, NOT_PROSE
from graphsvc.language.text.secrets import masked
from graphsvc.language.text.segments import Span
from graphsvc.memory.indexing import Source, index_texts
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.drafts import NOTHING, Draft, draft_fact, new_fact
from graphsvc.memory.write.store import apply_changes, open_changes
from graphsvc.store.database import Transaction

# A wrong copy carries one project's words into another, which is worse than a missed one.
MIN_REACH = 0.8
MAX_CHARS = 400
MAX_READ_PER_TURN = 20


class Copy(NamedTuple):
    """It is a fact of its turn, so forgetting either one takes those words from both."""

    draft: Draft
    turn_id: str
    span: Span


async def general_copies(embedder: Embedder, turns: Sequence[Draft]) -> list[Copy]:
    lasting = {
        (turn.memory.id, span): (turn, each.labels.standing, text)
        for turn in turns
        if turn.memory.scope.user_id and turn.memory.scope != _user_alone(turn.memory.scope)
        for each in reversed(turn.search.indexed.statements[:MAX_READ_PER_TURN])
        if each.labels.standing and not each.statement.cues & (NOT_OWN_WORD | NOT_PROSE)
        for span in [each.statement.whole]
        if len(text := masked(turn.memory.safe_text[slice(*span)])) <= MAX_CHARS
    }
    chances = await embedder.reader.reach([text for *_, text in lasting.values()])
    copies = []
    for (id, span), chance in zip(lasting, chances, strict=True):
        if chance >= MIN_REACH:
            draft, standing, text = lasting[id, span]
            turn = draft.memory
            alone = replace(turn, scope=_user_alone(turn.scope))
            # With its turn's external id, it is `known` wherever that turn is.
            fact = replace(
                new_fact(alone, text),
                identity=None,
                standing=standing.name,
                external_id=turn.external_id,
            )
            (indexed,) = await index_texts(embedder, [Source.of(fact)])
            copies.append(Copy(draft_fact(fact, draft.speaker, indexed, NOTHING), id, span))
    return copies


def _user_alone(scope: Scope) -> Scope:
    return Scope(scope.user_id, hai_id=scope.hai_id)


async def store_copies(
    transaction: Transaction, recorded_in: Scope, copies: Sequence[Copy]
) -> None:
    """Under the user's lock, once their turns are stored."""
    drafts, ids = [each.draft for each in copies], [each.turn_id for each in copies]
    changes = await open_changes(transaction, drafts[0].memory.scope, drafts, ids=ids)
    for draft, turn_id, span in copies:
        changes.derive(changes.add(draft), changes[turn_id], span)
    await apply_changes(transaction, recorded_in, changes)
