"""The mutations of workflows, runs and hooks."""

import strawberry
from strawberry import ID, UNSET
from strawberry.scalars import JSON

from graphsvc.api.context import Info
from graphsvc.api.graphql.types.memory import given
from graphsvc.api.graphql.types.workflow_inputs import (
    ActionInput,
    CheckpointType,
    HookEvent,
    HookInput,
    StepReport,
    WorkflowInput,
)
from graphsvc.api.graphql.types.workflows import Checkpoint, Delivery, Hook, Run, Workflow
from graphsvc.workflows import definitions


@strawberry.type
class WorkflowMutations:
    @strawberry.mutation(description="Creates the workflow, or replaces its definition.")
    async def save_workflow(self, info: Info, workflow: WorkflowInput) -> Workflow:
        service = info.context.service
        saved = await definitions.save_workflow(service.database, workflow.value())
        await service.engine.triggers.follow(saved.id)
        return Workflow.of(saved)

    @strawberry.mutation(
        description="With its triggers, hooks and ended runs. False if there is none."
    )
    async def delete_workflow(self, info: Info, id: ID) -> bool:
        return await definitions.delete_workflow(info.context.service.database, id)

    @strawberry.mutation(description="Adds a hook, for the events from now on.")
    async def create_hook(self, info: Info, hook: HookInput) -> Hook:
        return Hook.of(await definitions.create_hook(info.context.service.database, hook.value()))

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
        return Hook.of(await definitions.update_hook(info.context.service.database, id, changes))

    @strawberry.mutation(description="Its deliveries stay on record. False if there is none.")
    async def delete_hook(self, info: Info, id: ID) -> bool:
        return await definitions.delete_hook(info.context.service.database, id)

    @strawberry.mutation(description="Tries a failed or waiting delivery now, under the same id.")
    async def retry_delivery(self, info: Info, id: ID) -> Delivery:
        return Delivery.of(await info.context.service.engine.courier.retry(id))

    @strawberry.mutation(
        description="Queues a run. A key that this workflow and user have used returns that run."
    )
    async def start_run(
        self,
        info: Info,
        workflow_id: ID,
        user_id: str | None = UNSET,
        input: JSON | None = UNSET,
        idempotency_key: str | None = UNSET,
    ) -> Run:
        arguments = given(user_id), given(input), given(idempotency_key), info.context.bounds
        return Run.of(await info.context.runs.start(workflow_id, *arguments))

    @strawberry.mutation(description="Gives the oldest PENDING run to one caller, under a lease.")
    async def claim_run(self, info: Info, workflow_id: ID, lease_seconds: int = 300) -> Run | None:
        run = await info.context.runs.claim(workflow_id, lease_seconds)
        return Run.of(run) if run else None

    @strawberry.mutation(description="Renews the lease, for a worker in a long step.")
    async def renew_lease(self, info: Info, run_id: ID, attempt: int | None = UNSET) -> Run:
        return Run.of(await info.context.runs.renew(run_id, given(attempt)))

    @strawberry.mutation(description="Records a worker's step, and renews the lease.")
    async def report_step(
        self, info: Info, run_id: ID, step: StepReport, attempt: int | None = UNSET
    ) -> Run:
        arguments = step.value(), given(attempt), info.context.bounds
        return Run.of(await info.context.runs.report(run_id, *arguments))

    @strawberry.mutation(description="A note that this run sees now, and later runs learn from.")
    async def add_checkpoint(
        self, info: Info, run_id: ID, type: CheckpointType, text: str, attempt: int | None = UNSET
    ) -> Checkpoint:
        return Checkpoint.of(await info.context.runs.note(run_id, type, text, given(attempt)))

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
        return Run.of(await info.context.runs.finish(run_id, *arguments))

    @strawberry.mutation(description="Ends a run that is PENDING or RUNNING, even in mid-step.")
    async def cancel_run(self, info: Info, run_id: ID) -> Run:
        return Run.of(await info.context.runs.cancel(run_id))

    @strawberry.mutation(description="Deletes the record of an ended run. False if there is none.")
    async def delete_run(self, info: Info, id: ID) -> bool:
        return await info.context.runs.delete(id)
