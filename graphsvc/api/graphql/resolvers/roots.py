"""The schema's root types, and the subscriptions."""

from collections.abc import AsyncGenerator
from typing import Annotated

import strawberry
from strawberry import ID, UNSET

from graphsvc.api.context import Info
from graphsvc.api.graphql.fields import given
from graphsvc.api.graphql.resolvers.api_keys import KeyMutations, KeyQueries
from graphsvc.api.graphql.resolvers.memory import MemoryMutations, MemoryQueries
from graphsvc.api.graphql.resolvers.triggers import TriggerMutations, TriggerQueries
from graphsvc.api.graphql.resolvers.workflows import (
    WorkflowMutations,
    WorkflowQueries,
)
from graphsvc.api.graphql.types.workflows import (
    Notification,
    Run,
)


@strawberry.type(description="Reads, within the scope of the key.")
class Query(WorkflowQueries, TriggerQueries, KeyQueries, MemoryQueries):
    pass


@strawberry.type(description="Writes. Each answers once it is committed.")
class Mutation(WorkflowMutations, TriggerMutations, KeyMutations, MemoryMutations):
    pass


@strawberry.type(description="News from every replica, by graphql-transport-ws or graphql-sse.")
class Subscription:
    @strawberry.subscription(description="A run, each time that it moves or adds a step or note.")
    async def run_updated(
        self, info: Info, workflow_id: ID | None = UNSET
    ) -> AsyncGenerator[Run, None]:
        feed, started = info.context.service.feed, info.context.on_subscribed
        async for run in feed.runs(given(workflow_id), info.context.run_scope, started):
            yield Run.of(run)

    @strawberry.subscription(description="What reminders and NOTIFY actions send, in order.")
    async def notifications(
        self,
        info: Info,
        workflow_id: ID | None = UNSET,
        after: Annotated[
            ID | None, strawberry.argument("First replay what came after this one.")
        ] = UNSET,
        user_id: str | None = UNSET,
        agent_id: str | None = UNSET,
    ) -> AsyncGenerator[Notification, None]:
        ids = {
            "userId": given(user_id),
            "agentId": given(agent_id),
            "workflowId": given(workflow_id),
        }
        context = info.context
        inbox, started = context.service.inbox, context.on_subscribed
        async for each in inbox.subscribe(ids, given(after), context.run_scope, started):
            yield Notification.of(each)
