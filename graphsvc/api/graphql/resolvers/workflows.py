"""The queries and mutations of workflows, runs and hooks."""

from datetime import datetime
from typing import Any

import strawberry
from strawberry import ID, UNSET
from strawberry.scalars import JSON

from graphsvc.admin.api_keys import ANYONE
from graphsvc.api.context import Info
from graphsvc.api.graphql.fields import given
from graphsvc.api.graphql.types.pagination import Connection, listed
from graphsvc.api.graphql.types.steps import Checkpoint, Hook
from graphsvc.api.graphql.types.workflow_inputs import (
    ActionInput,
    CheckpointType,
    DeliveryStatus,
    HookEvent,
    HookInput,
    RunStatus,
    StepReport,
    WorkflowInput,
)
from graphsvc.api.graphql.types.workflows import Agent, Delivery, Notification, Run, Workflow
from graphsvc.workflows.audience import audience_warnings
from graphsvc.workflows.run_filter import RunFilter


@strawberry.type
class WorkflowQueries:
    @strawberry.field(description="Null if nothing has been saved or stored under the id.")
    async def agent(self, info: Info, id: ID) -> Agent | None:
        found = await info.context.find(info.context.workflows.agents, id)
        return Agent.of(found) if found else None

    @strawberry.field(description="Null if there is no such workflow.")
    async def workflow(self, info: Info, id: ID) -> Workflow | None:
        found = await info.context.find(info.context.workflows.workflows, id)
        return Workflow.of(found) if found else None

    @strawberry.field(description="In the order of their ids.")
    async def workflows(
        self, info: Info, agent_id: str | None = UNSET, first: int = 50, after: str | None = UNSET
    ) -> Connection[Workflow]:
        listing = info.context.workflows.workflow_list(given(agent_id))
        return await listed(listing, Workflow.of, first, after)

    @strawberry.field(description="Null if there is no such run.")
    async def run(self, info: Info, id: ID) -> Run | None:
        found = await info.context.find(info.context.workflows.runs, id)
        return Run.of(found) if found else None

    @strawberry.field(
        description="Newest first. `since` and `until` are about createdAt. A run matches `input` "
        "or `output` if its own has each value given, at the same place."
    )
    async def runs(
        self,
        info: Info,
        workflow_id: ID | None = UNSET,
        trigger_id: ID | None = UNSET,
        status: RunStatus | None = UNSET,
        first: int = 50,
        after: str | None = UNSET,
        user_id: str | None = UNSET,
        since: datetime | None = UNSET,
        until: datetime | None = UNSET,
        input: JSON | None = UNSET,
        output: JSON | None = UNSET,
    ) -> Connection[Run]:
        wanted: Any = workflow_id, status, trigger_id, user_id, since, until, input, output
        listing = await info.context.workflows.run_list(RunFilter(*map(given, wanted)))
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
        listing = info.context.workflows.delivery_list(given(workflow_id), given(status))
        return await listed(listing, Delivery.of, first, after)

    @strawberry.field(
        description="The inbox: what reminders and NOTIFY actions sent, newest first."
    )
    async def notifications(
        self,
        info: Info,
        user_id: str | None = UNSET,
        workflow_id: ID | None = UNSET,
        unread: bool = False,
        first: int = 50,
        after: str | None = UNSET,
        agent_id: str | None = UNSET,
    ) -> Connection[Notification]:
        ids = {
            "userId": given(user_id),
            "agentId": given(agent_id),
            "workflowId": given(workflow_id),
        }
        listing = info.context.workflows.notification_list(ids, unread=unread)
        return await listed(listing, Notification.of, first, after)


@strawberry.type
class WorkflowMutations:
    @strawberry.mutation(
        description="Creates the workflow, or replaces its definition. Each user's runs can see "
        "what a run with no user remembers, and the reply's `extensions.warnings` says so."
    )
    async def save_workflow(self, info: Info, workflow: WorkflowInput) -> Workflow:
        definitions, is_unsaid = info.context.service.definitions, given(workflow.user_may) is None
        saved = await definitions.save(workflow.value(), keeps_rights=is_unsaid)
        info.context.warn(audience_warnings(saved, [step.action for step in saved.steps]))
        return Workflow.of(saved)

    @strawberry.mutation(
        description="With its triggers, hooks and ended runs. False if there is none. With force, "
        "it first stops the triggers and cancels the open runs."
    )
    async def delete_workflow(self, info: Info, id: ID, force: bool = False) -> bool:
        return await info.context.service.definitions.delete(id, force)

    @strawberry.mutation(description="Adds a hook, for the events from now on.")
    async def create_hook(self, info: Info, hook: HookInput) -> Hook:
        context = info.context
        made = await context.service.hooks.create(hook.value())
        if workflow := await context.find(context.workflows.workflows, made.workflow_id):
            context.warn(audience_warnings(workflow, [made.action]))
        return Hook.of(made)

    @strawberry.mutation(description="Changes what is given. An empty steps removes the filter.")
    async def update_hook(
        self,
        info: Info,
        id: ID,
        event: HookEvent | None = UNSET,
        action: ActionInput | None = UNSET,
        steps: list[str] | None = UNSET,
        priority: int | None = UNSET,
        enabled: bool | None = UNSET,
        name: str | None = UNSET,
    ) -> Hook:
        values = {
            "event": event,
            "action": action.value() if action else None,
            "steps": steps,
            "priority": priority,
            "enabled": enabled,
            "name": name,
        }
        changes = {key: value for key, value in values.items() if given(value) is not None}
        return Hook.of(await info.context.service.hooks.update(id, changes))

    @strawberry.mutation(description="Its deliveries stay on record. False if there is none.")
    async def delete_hook(self, info: Info, id: ID) -> bool:
        return await info.context.service.hooks.delete(id)

    @strawberry.mutation(description="Tries a failed or waiting delivery now, under the same id.")
    async def retry_delivery(self, info: Info, id: ID) -> Delivery:
        return Delivery.of(await info.context.service.hooks.retry_delivery(id))

    @strawberry.mutation(
        description="Queues a run. If this workflow and user have used the idempotencyKey before, "
        "it returns that run."
    )
    async def start_run(
        self,
        info: Info,
        workflow_id: ID,
        user_id: str | None = UNSET,
        input: JSON | None = UNSET,
        idempotency_key: str | None = UNSET,
    ) -> Run:
        arguments = given(user_id), given(input), given(idempotency_key), info.context.run_scope
        return Run.of(await info.context.service.runs.start(workflow_id, *arguments))

    @strawberry.mutation(description="Gives the oldest PENDING run to one caller, under a lease.")
    async def claim_run(self, info: Info, workflow_id: ID, lease_seconds: int = 300) -> Run | None:
        run = await info.context.service.runs.claim(
            workflow_id, lease_seconds, info.context.run_scope
        )
        return Run.of(run) if run else None

    @strawberry.mutation(description="Renews the lease, for a worker in a long step.")
    async def renew_lease(self, info: Info, run_id: ID, attempt: int | None = UNSET) -> Run:
        return Run.of(await info.context.service.runs.renew(run_id, given(attempt)))

    @strawberry.mutation(description="Records a worker's step, and renews the lease.")
    async def report_step(
        self, info: Info, run_id: ID, step: StepReport, attempt: int | None = UNSET
    ) -> Run:
        arguments = step.value(), given(attempt), info.context.run_scope
        return Run.of(await info.context.service.runs.report(run_id, *arguments))

    @strawberry.mutation(description="A note that this run sees now, and later runs learn from.")
    async def add_checkpoint(
        self, info: Info, run_id: ID, type: CheckpointType, text: str, attempt: int | None = UNSET
    ) -> Checkpoint:
        return Checkpoint.of(
            await info.context.service.runs.add_checkpoint(run_id, type, text, given(attempt))
        )

    @strawberry.mutation(description="Ends a worker's run: as ERROR if one is given, else SUCCESS.")
    async def finish_run(
        self,
        info: Info,
        run_id: ID,
        output: JSON | None = UNSET,
        error: str | None = UNSET,
        attempt: int | None = UNSET,
    ) -> Run:
        arguments = given(output), given(error), given(attempt)
        return Run.of(await info.context.service.runs.finish(run_id, *arguments))

    @strawberry.mutation(
        description="Ends the wait of a WAITING run. `output` becomes the WAIT step's output. "
        "Name the step, and an answer that comes early is kept until the run gets there, and one "
        "that is sent twice cannot end a later wait."
    )
    async def resume_run(
        self, info: Info, run_id: ID, output: JSON | None = UNSET, step: str | None = UNSET
    ) -> Run:
        arguments = (
            given(output),
            given(step),
            None if info.context.key is ANYONE else info.context.key.name,
        )
        return Run.of(await info.context.service.runs.resume(run_id, *arguments))

    @strawberry.mutation(description="Ends a run that is open, even in mid-step.")
    async def cancel_run(self, info: Info, run_id: ID) -> Run:
        return Run.of(await info.context.service.runs.cancel(run_id))

    @strawberry.mutation(description="Deletes the record of an ended run. False if there is none.")
    async def delete_run(self, info: Info, id: ID) -> bool:
        return await info.context.service.runs.delete(id)

    @strawberry.mutation(description="Marks notifications as read. Gives how many were unread.")
    async def mark_read(self, info: Info, ids: list[ID]) -> int:
        return await info.context.service.inbox.mark_read(ids, info.context.run_scope)
