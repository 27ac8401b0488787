"""The workflow repository: reads of workflows, triggers, runs, hooks and deliveries."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from graphsvc.memory.agents import Agent
from graphsvc.memory.key_scope import UNRESTRICTED, KeyScope
from graphsvc.memory.paging import Listing
from graphsvc.runtime.cost_budget import CostBudget
from graphsvc.shared.limits import check_id
from graphsvc.store.database import Database
from graphsvc.store.read_retry import retry_torn_reads
from graphsvc.store.values import LAST_ID
from graphsvc.workflows.records import (
    Checkpoint,
    Delivery,
    DeliveryStatus,
    Hook,
    Notification,
    Run,
    StepResult,
    Workflow,
)
from graphsvc.workflows.run_filter import RunFilter
from graphsvc.workflows.triggers.records import Trigger, TriggerType

T = TypeVar("T")

MAX_TAGGED = 2_000
MAX_TERMS = 20


class WorkflowRepository:
    """Methods that take `ids` answer with a list for each id in turn, as a data loader needs."""

    def __init__(self, database: Database, key_scope: KeyScope = UNRESTRICTED) -> None:
        self._database = database
        self._key_scope = key_scope

    def for_request(self, key_scope: KeyScope, budget: CostBudget) -> "WorkflowRepository":
        """One that reads only within the key's scope, and charges each row to the budget."""
        return WorkflowRepository(self._database.metered(budget), key_scope)

    async def agents(self, ids: Sequence[str]) -> list[list[Agent]]:
        return await self._grouped("agents", ids, Agent.of)

    async def workflows(self, ids: Sequence[str]) -> list[list[Workflow]]:
        return await self._grouped("workflows", ids, Workflow.of, self._key_scope.for_definitions)

    async def workflows_of_runs(self, ids: Sequence[str]) -> list[list[Workflow]]:
        """Ignores the key's scope, since the ids come from runs or triggers that it has read."""
        return await self._grouped("workflows", ids, Workflow.of, UNRESTRICTED)

    async def workflows_of(self, ids: Sequence[str]) -> list[list[Workflow]]:
        return await self._grouped(
            "workflows_of", ids, Workflow.of, self._key_scope.for_definitions
        )

    async def hooks(self, ids: Sequence[str]) -> list[list[Hook]]:
        return await self._grouped("hooks", ids, Hook.of)

    async def hooks_of(self, ids: Sequence[str]) -> list[list[Hook]]:
        return await self._grouped("hooks_of", ids, Hook.of)

    async def triggers(self, ids: Sequence[str]) -> list[list[Trigger]]:
        return await self._grouped("triggers", ids, Trigger.of)

    async def triggers_of(self, ids: Sequence[str]) -> list[list[Trigger]]:
        return await self._grouped("triggers_of", ids, Trigger.of)

    async def runs(self, ids: Sequence[str]) -> list[list[Run]]:
        return await self._grouped("runs", ids, Run.of)

    async def last_runs(self, ids: Sequence[str]) -> list[list[Run]]:
        return await self._grouped("last_runs", ids, Run.of)

    async def newest_runs(self, ids: Sequence[str]) -> list[list[Run]]:
        return await self._grouped("newest_runs", ids, Run.of)

    async def steps_of(self, ids: Sequence[str]) -> list[list[StepResult]]:
        return await self._grouped("steps_of", ids, StepResult.of)

    async def entries_of(self, ids: Sequence[str]) -> list[list[StepResult]]:
        return await self._grouped("entries_of", ids, StepResult.of)

    async def results_of(self, id: str) -> list[StepResult]:
        """Those of a run's steps, and then those of the entries of the loop that it is in."""
        (steps,), (entries,) = await self.steps_of([id]), await self.entries_of([id])
        ended = {each.name for each in steps}
        return steps + [each for each in entries if each.name not in ended]

    async def checkpoints_of(self, ids: Sequence[str]) -> list[list[Checkpoint]]:
        return await self._grouped("checkpoints_of", ids, Checkpoint.of)

    async def deliveries(self, ids: Sequence[str]) -> list[list[Delivery]]:
        return await self._grouped("deliveries", ids, Delivery.of)

    async def deliveries_of(self, ids: Sequence[str]) -> list[list[Delivery]]:
        return await self._grouped("deliveries_of", ids, Delivery.of)

    async def notifications_of(self, ids: Sequence[str]) -> list[list[Notification]]:
        return await self._grouped("notifications_of", ids, Notification.of)

    def workflow_list(self, agent_id: str | None) -> Listing[Workflow]:
        check_id(agent_id, "agentId")
        choice = {"agentId": agent_id, "keyScope": self._key_scope.for_definitions.ids}
        return Listing(self._database, "workflow", choice, Workflow.of, "")

    def trigger_list(
        self,
        workflow_id: str | None,
        agent_id: str | None,
        type: TriggerType | None,
        enabled: bool | None,
        user_id: str | None,
        include_spent: bool,
    ) -> Listing[Trigger]:
        check_id(workflow_id, "workflowId")
        check_id(agent_id, "agentId")
        check_id(user_id, "userId")
        user_id = user_id or self._key_scope.ids.get("userId")
        wanted = {"workflowId": workflow_id, "agentId": agent_id, "type": type, "enabled": enabled}
        having = {
            key: value for key, value in (wanted | {"userId": user_id}).items() if value is not None
        }
        choice = {"having": having, "includeSpent": include_spent, "keyScope": self._key_scope.ids}
        name = "user_trigger" if user_id else "trigger"
        return Listing(self._database, name, choice, Trigger.of, "")

    async def run_list(self, filter: RunFilter) -> Listing[Run]:
        filter = replace(filter, user_id=filter.user_id or self._key_scope.ids.get("userId"))
        name, choice = filter.query, filter.parameters()
        choice["keyScope"] = self._key_scope.ids
        if choice["inputTags"] and not filter.user_id:
            # An input that many runs have is soon found by reading the newest.
            terms = " AND ".join(choice["inputTags"][:MAX_TERMS])
            rows = await self._database.read("lists.tagged", terms=terms, limit=MAX_TAGGED + 1)
            if len(ids := rows[0]["ids"]) <= MAX_TAGGED:
                name, choice = "tagged_run", choice | {"ids": ids}
        return Listing(self._database, name, choice, Run.of, LAST_ID)

    def delivery_list(
        self, workflow_id: str | None, status: DeliveryStatus | None
    ) -> Listing[Delivery]:
        check_id(workflow_id, "workflowId")
        statuses = [each.value for each in ([status] if status else DeliveryStatus)]
        choice = {"workflowId": workflow_id, "statuses": statuses, "keyScope": self._key_scope.ids}
        name = "workflow_delivery" if workflow_id else "delivery"
        return Listing(self._database, name, choice, Delivery.of, LAST_ID)

    def notification_list(
        self, ids: Mapping[str, str | None], *, unread: bool
    ) -> Listing[Notification]:
        """Those that have all of the `ids` that are given."""
        for name, id in ids.items():
            check_id(id, name)
        ids = {**ids, "userId": ids.get("userId") or self._key_scope.ids.get("userId")}
        having = {name: id for name, id in ids.items() if id}
        choice = {"having": having, "unread": unread, "keyScope": self._key_scope.ids}
        name = "user_notification" if "userId" in having else "notification"
        return Listing(self._database, name, choice, Notification.of, f"ntf-{2**62}")

    @retry_torn_reads
    async def _grouped(
        self,
        query: str,
        ids: Sequence[str],
        convert: Callable[[Any], T],
        key_scope: KeyScope | None = None,
    ) -> list[list[T]]:
        groups: dict[str, list[T]] = {id: [] for id in ids}
        within = (key_scope or self._key_scope).ids
        rows = await self._database.read(f"lists.{query}", ids=list(groups), keyScope=within)
        for row in rows:
            groups[row["id"]].append(convert(row["node"]))
        return [groups[id] for id in ids]
