"""The queries and subscriptions of workflows, runs and hooks."""

from collections.abc import AsyncGenerator

import strawberry
from strawberry import ID, UNSET

from graphsvc.api.context import Info
from graphsvc.api.graphql.types.memory import Connection, given, listed
from graphsvc.api.graphql.types.workflow_inputs import DeliveryStatus, RunStatus
from graphsvc.api.graphql.types.workflows import Agent, Delivery, Notification, Run, Workflow


@strawberry.type
class WorkflowQueries:
    @strawberry.field(description="Null if nothing has been saved or stored under the id.")
    async def agent(self, info: Info, id: ID) -> Agent | None:
        found = await info.context.find(info.context.register.agents, id)
        return Agent.of(found) if found else None

    @strawberry.field(description="Null if there is no such workflow.")
    async def workflow(self, info: Info, id: ID) -> Workflow | None:
        found = await info.context.find(info.context.register.workflows, id)
        return Workflow.of(found) if found else None

    @strawberry.field(description="In the order of their ids.")
    async def workflows(
        self, info: Info, agent_id: str | None = UNSET, first: int = 50, after: str | None = UNSET
    ) -> Connection[Workflow]:
        listing = info.context.register.workflow_list(given(agent_id))
        return await listed(listing, Workflow.of, first, after)

    @strawberry.field(description="Null if there is no such run.")
    async def run(self, info: Info, id: ID) -> Run | None:
        found = await info.context.find(info.context.register.runs, id)
        return Run.of(found) if found else None

    @strawberry.field(description="Newest first.")
    async def runs(
        self,
        info: Info,
        workflow_id: ID | None = UNSET,
        trigger_id: ID | None = UNSET,
        status: RunStatus | None = UNSET,
        first: int = 50,
        after: str | None = UNSET,
    ) -> Connection[Run]:
        listing = info.context.register.run_list(
            given(workflow_id), given(status), given(trigger_id)
        )
        return await listed(listing, Run.of, first, after)

    @strawberry.field(description="Hooks' deliveries, newest first.")
    async def deliveries(
        self,
        info: Info,
        workflow_id: ID | None = UNSET,
        status: DeliveryStatus | None = UNSET,
        first: int = 50,
        after: str | None = UNSET,
    ) -> Connection[Delivery]:
        listing = info.context.register.delivery_list(given(workflow_id), given(status))
        return await listed(listing, Delivery.of, first, after)


@strawberry.type(description="News from every copy, by the graphql-transport-ws protocol.")
class Subscription:
    @strawberry.subscription(description="A run, each time that it moves or adds a step or note.")
    async def run_updated(
        self, info: Info, workflow_id: ID | None = UNSET
    ) -> AsyncGenerator[Run, None]:
        feed = info.context.service.engine.feed
        async for run in feed.runs(given(workflow_id), info.context.bounds):
            yield Run.of(run)

    @strawberry.subscription(description="What NOTIFY actions publish from now on.")
    async def notifications(
        self, info: Info, workflow_id: ID | None = UNSET
    ) -> AsyncGenerator[Notification, None]:
        feed = info.context.service.engine.feed
        async for each in feed.notifications(given(workflow_id), info.context.bounds):
            yield Notification.of(each)
