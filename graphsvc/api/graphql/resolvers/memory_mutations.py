"""The schema's mutations. Each answers only once its write is committed."""

import strawberry
from strawberry import UNSET

from graphsvc.api.context import Info
from graphsvc.api.graphql.resolvers.api_keys import KeyMutations
from graphsvc.api.graphql.resolvers.triggers import TriggerMutations
from graphsvc.api.graphql.resolvers.workflow_mutations import WorkflowMutations
from graphsvc.api.graphql.types import memory as types
from graphsvc.api.graphql.types.memory_inputs import AgentInput, MemoryInput, ScopeInput, TurnInput
from graphsvc.api.graphql.types.workflows import Agent
from graphsvc.memory.agents import save_agent
from graphsvc.memory.lifecycle.forgetting import forget
from graphsvc.memory.lifecycle.safe_wipe import KEEP_LAST


@strawberry.type(description="Writes. Each answers once it is committed.")
class Mutation(WorkflowMutations, TriggerMutations, KeyMutations):
    @strawberry.mutation(description="Stores all or none. A text already known returns its memory.")
    async def remember(
        self, info: Info, scope: ScopeInput, memories: list[MemoryInput]
    ) -> list[types.Memory]:
        writer = info.context.service.writer
        stored = await writer.remember(scope.value(), [each.value() for each in memories])
        return list(map(types.Memory.of, stored))

    @strawberry.mutation(description="Adds all or none to the end of the scope's thread.")
    async def record_turns(
        self, info: Info, scope: ScopeInput, turns: list[TurnInput]
    ) -> list[types.Memory]:
        writer = info.context.service.writer
        stored = await writer.record_turns(scope.value(), [each.value() for each in turns])
        return list(map(types.Memory.of, stored))

    @strawberry.mutation(
        description="Erases these ids, or all within the scope, or given both, those of the ids "
        "that are within it. Counts what callers stored, not what was derived from it."
    )
    async def forget(
        self,
        info: Info,
        ids: list[strawberry.ID] | None = UNSET,
        scope: ScopeInput | None = UNSET,
    ) -> int:
        within = scope.value() if scope else None
        if within and types.given(ids) is None:
            # The runs go first, so that none can turn its text into lessons afterwards.
            await info.context.runs.erase_text(within)
        return await forget(info.context.service.database, types.given(ids), within)

    @strawberry.mutation(
        description="Summarises all but the last turns, if the thread is past the threshold. "
        "usedTokens takes the place of the service's estimate."
    )
    async def safe_wipe(
        self,
        info: Info,
        scope: ScopeInput,
        context_window: int,
        used_tokens: int | None = UNSET,
        keep_last: int = KEEP_LAST,
        force: bool = False,
    ) -> types.Wipe:
        ids = scope.value()
        wipe = await info.context.service.engine.wiper.wipe(
            ids,
            context_window,
            info.context.runs.wiping(ids),
            used_tokens=types.given(used_tokens),
            keep_last=keep_last,
            force=force,
        )
        return types.Wipe.of(wipe)

    @strawberry.mutation(description="Creates the agent, or replaces its definition.")
    async def save_agent(self, info: Info, agent: AgentInput) -> Agent:
        return Agent.of(await save_agent(info.context.service.database, agent.value()))
