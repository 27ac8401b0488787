"""The queries and subscriptions of workflows, runs and hooks."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from typing import TypeVar

import strawberry
from strawberry import ID, UNSET

from graphsvc.api.context import Info
from graphsvc.api.types import Connection, given
from graphsvc.api.workflow_inputs import DeliveryStatus, RunStatus
from graphsvc.api.workflow_types import Agent, Delivery, Notification, Run, Workflow, listed
from graphsvc.limits import check_id

T = TypeVar("T")


@strawberry.type
class WorkflowQueries:
    @strawberry.field(description="Null if nothing has been saved or stored under the id.")
    async def agent(self, info: Info, id: ID) -> Agent | None:
        return next(map(Agent.of, await _by_id(info, info.context.register.agents, id)), None)

    @strawberry.field(description="Null if there is no such workflow.")
    async def workflow(self, info: Info, id: ID) -> Workflow | None:
        return next(map(Workflow.of, await _by_id(info, info.context.register.workflows, id)), None)

    @strawberry.field(description="In the order of their ids.")
    async def workflows(
        self, info: Info, agent_id: str | None = UNSET, first: int = 50, after: str | None = UNSET
    ) -> Connection[Workflow]:
        listing = info.context.register.workflow_list(given(agent_id))
        return await listed(listing, Workflow.of, first, after)

    @strawberry.field(description="Null if there is no such run.")
    async def run(self, info: Info, id: ID) -> Run | None:
        return next(map(Run.of, await _by_id(info, info.context.register.runs, id)), None)

    @strawberry.field(description="Newest first.")
    async def runs(
        self,
        info: Info,
        workflow_id: ID | None = UNSET,
        status: RunStatus | None = UNSET,
        first: int = 50,
        after: str | None = UNSET,
    ) -> Connection[Run]:
        listing = info.context.register.run_list(given(workflow_id), given(status))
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


@strawberry.type
class Subscription:
    @strawberry.subscription(description="A run, each time that it moves or adds a step or note.")
    async def run_updated(
        self, info: Info, workflow_id: ID | None = UNSET
    ) -> AsyncGenerator[Run, None]:
        async for run in info.context.service.engine.feed.runs(given(workflow_id)):
            yield Run.of(run)

    @strawberry.subscription(description="What NOTIFY actions publish from now on.")
    async def notifications(
        self, info: Info, workflow_id: ID | None = UNSET
    ) -> AsyncGenerator[Notification, None]:
        async for each in info.context.service.engine.feed.notifications(given(workflow_id)):
            yield Notification.of(each)


async def _by_id(info: Info, load: Callable[..., Awaitable[Sequence[list[T]]]], id: str) -> list[T]:
    check_id(id, "id")
    return await info.context.load(load, id)
