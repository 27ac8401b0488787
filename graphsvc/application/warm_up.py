"""Makes each common kind of call once before the service is ready.

Neo4j takes up to seconds to plan a query and to load the code that runs it, and the first commit
opens the search indexes. So the calls are real, in a scope of their own that is then erased.
"""

import logging
from dataclasses import replace

from graphsvc.application.service import Service
from graphsvc.memory.inputs import Budget, Filter, Held
from graphsvc.memory.records import NewMemory, NewTurn
from graphsvc.memory.retrieval.request import SearchRequest
from graphsvc.memory.scope import Scope
from graphsvc.runtime import clock
from graphsvc.shared.errors import DatabaseUnreachableError, UnavailableError
from graphsvc.shared.limits import PROFILE_CHARS
from graphsvc.store.database import Database, Transaction

log = logging.getLogger(__name__)

# It has no user or agent, so no list shows it. It is the same in every replica, so that one start
# erases what another left when it was killed.
SCOPE = Scope(workflow_id="graphsvc-warm-up-6f1d0c5e9b7a4c32", thread_id="warm-up")

_EXCHANGES = [
    ("I live in Lima with my sister Noor. I am allergic to celery.", "Noted:\n\n- **No** celery"),
    ("actually we moved to quito last week, and pay 400 euros", "I hope that the move went well."),
]
_NOTE = "Always answer briefly."
_MESSAGES = "Where did I live last week?", "Can she eat that?"


async def warm_up(service: Service, database: Database) -> None:
    """With a full disk or a model that is down, it does what it can."""
    try:
        await _call(service)
        await database.transact(_erase)
    except DatabaseUnreachableError:
        raise
    except UnavailableError as error:
        log.warning("The first calls will be slow. %s", error)


async def _call(service: Service) -> None:
    writer = replace(service.writer, consolidates=False)
    for at, (said, reply) in enumerate(_EXCHANGES):
        turns = [NewTurn(text=said, external_id=str(at)), NewTurn(text=reply, role="assistant")]
        await writer.record_turns(SCOPE, turns[:1])
        await writer.record_turns(SCOPE, turns[1:])
    notes = await writer.remember(SCOPE, [NewMemory(text=_NOTE)])
    for message in _MESSAGES:
        request = SearchRequest(SCOPE, message, clock.now(), Filter())
        await service.recall.ranked_block(request, Budget(), Held(PROFILE_CHARS))
    await service.memories.sources([each.id for each in notes])
    await service.memories.thread(SCOPE)


async def _erase(transaction: Transaction) -> None:
    await transaction.lock([SCOPE.stripe])
    await transaction.run("forget.warm_up", key=SCOPE.key)
    await transaction.run("profile.delete_within", within=SCOPE.within())
