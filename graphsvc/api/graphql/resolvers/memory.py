"""The schema's queries."""

import asyncio
from datetime import UTC, datetime
from functools import partial
from typing import Annotated

import strawberry
from strawberry import UNSET
from strawberry.scalars import JSON

from graphsvc.api.context import Info
from graphsvc.api.graphql.resolvers.api_keys import KeyQueries
from graphsvc.api.graphql.resolvers.triggers import TriggerQueries
from graphsvc.api.graphql.resolvers.workflows import WorkflowQueries
from graphsvc.api.graphql.types import memory as types
from graphsvc.api.graphql.types.memory import Connection, connection, given
from graphsvc.api.graphql.types.memory_inputs import (
    BudgetInput,
    MemoryFilter,
    Reach,
    ScopeInput,
    SessionInput,
    budget_of,
    filter_of,
    session_of,
)
from graphsvc.memory.agents import find_agent
from graphsvc.memory.context.prompt import sections
from graphsvc.memory.retrieval.candidates import Request


@strawberry.type(description="Reads, within the scope of the key.")
class Query(WorkflowQueries, TriggerQueries, KeyQueries):
    @strawberry.field(description="What the agent should know for this turn, within the budget.")
    async def context(
        self,
        info: Info,
        scope: ScopeInput,
        query: str,
        budget: BudgetInput | None = UNSET,
        filter: MemoryFilter | None = UNSET,
        rerank: bool = False,
        count_access: Annotated[
            bool, strawberry.argument("False looks without making its items rank higher.")
        ] = True,
    ) -> types.Context:
        request = _request(info, scope, query, filter)
        block = await info.context.service.recall.context(
            request, budget_of(budget), rerank=rerank, counts=count_access
        )
        return types.Context.of(block)

    @strawberry.field(description="The system block for this turn of the scope's agent.")
    async def prompt(
        self,
        info: Info,
        scope: ScopeInput,
        query: str,
        session: SessionInput | None = UNSET,
        budget: BudgetInput | None = UNSET,
    ) -> types.Prompt:
        request, limits = _request(info, scope, query), budget_of(budget)
        service, in_session = info.context.service, session_of(session)
        block, agent = await asyncio.gather(
            service.recall.context(request, limits),
            find_agent(service.database, request.scope.agent_id, info.context.bounds),
        )
        parts = sections(agent, block.text, in_session)
        return types.Prompt(
            text="\n\n".join(parts.values()),
            sections=[types.Section(name=name, text=text) for name, text in parts.items()],
            context=types.Context.of(block),
        )

    @strawberry.field(description="The best matches by meaning and by keyword, however weak.")
    async def search(
        self,
        info: Info,
        scope: ScopeInput,
        query: str,
        limit: int = 12,
        reach: Reach = Reach.CASCADE,
        filter: MemoryFilter | None = UNSET,
        rerank: bool = False,
    ) -> list[types.Hit]:
        request = _request(info, scope, query, filter, reach)
        return [
            types.Hit(
                memory=types.Memory.of(hit.memory),
                score=hit.ranked.score,
                signals=JSON(hit.ranked.signals),
            )
            for hit in await info.context.service.recall.search(request, limit, rerank=rerank)
        ]

    @strawberry.field(description="Null if there is no such memory, or it has expired.")
    async def memory(self, info: Info, id: strawberry.ID) -> types.Memory | None:
        found = await info.context.find(info.context.catalog.memories_by_id, id)
        return types.Memory.of(found) if found else None

    @strawberry.field(description="All within the scope, newest first, superseded memories too.")
    async def memories(
        self,
        info: Info,
        scope: ScopeInput,
        filter: MemoryFilter | None = UNSET,
        first: int = 50,
        after: str | None = UNSET,
    ) -> Connection[types.Memory]:
        catalog, choice = info.context.catalog, (scope.value(), filter_of(filter))
        page = await catalog.memories(*choice, first, given(after))
        return connection(page, types.Memory.of, partial(catalog.memory_count, *choice))

    @strawberry.field(description="The scope's entities by name. Names match in any case.")
    async def entities(
        self,
        info: Info,
        scope: ScopeInput,
        name: str | None = UNSET,
        first: int = 50,
        after: str | None = UNSET,
        name_contains: str | None = UNSET,
    ) -> Connection[types.Entity]:
        catalog = info.context.catalog
        choice = scope.value(), given(name), given(name_contains)
        page = await catalog.entities(*choice, first, given(after))
        return connection(page, types.Entity.of, partial(catalog.entity_count, *choice))

    @strawberry.field(description="The scope's thread, or null if it has no turns.")
    async def thread(self, info: Info, scope: ScopeInput) -> types.Thread | None:
        thread = await info.context.catalog.thread(scope.value())
        return types.Thread.of(thread) if thread else None

    @strawberry.field(description="The share of a window, 0 to 1, above which Safe Wipe acts.")
    def wipe_threshold(self, info: Info, context_window: int) -> float:
        return info.context.service.engine.wiper.threshold(context_window)


def _request(
    info: Info,
    scope: ScopeInput,
    query: str,
    filter: MemoryFilter | None = None,
    reach: Reach = Reach.CASCADE,
) -> Request:
    now, bounds = datetime.now(UTC), info.context.bounds
    return Request(scope.value(), query, now, filter_of(filter), reach, bounds)
