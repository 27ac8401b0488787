"""Reads of workflows, triggers, runs, hooks and deliveries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from graphsvc.limits import check_id
from graphsvc.memory.agents import Agent
from graphsvc.memory.key_scope import UNBOUNDED, Bounds
from graphsvc.memory.paging import Page, cursor_of, page_of, page_parameters, position_in
from graphsvc.store.database import Database, Row
from graphsvc.store.read_retry import from_rows, rereading
from graphsvc.workflows.records import (
    Checkpoint,
    Delivery,
    DeliveryStatus,
    Hook,
    Notification,
    Run,
    RunStatus,
    StepResult,
    Workflow,
)
from graphsvc.workflows.triggers.records import Trigger, TriggerType

T = TypeVar("T")


class _Identified(Protocol):
    @property
    def id(self) -> str: ...


Listed = TypeVar("Listed", bound=_Identified)

# Sorts after every id that the service makes.
_LAST_ID = "~"


@dataclass(frozen=True)
class Listing(Generic[Listed]):
    """A list whose members the query part `name` picks. `start` is the id before its first."""

    database: Database
    name: str
    choice: dict[str, Any]
    convert: Callable[[Row], Listed]
    start: str

    @rereading
    async def page(self, first: int, after: str | None) -> Page[Listed]:
        position = position_in(self.convert.__qualname__, after)
        paging = page_parameters(first, None) | {"after": position[1] if position else self.start}
        rows = await self.database.read(f"lists.{self.name}_page", **self.choice, **paging)
        with from_rows():
            found = [self.convert(row["node"]) for row in rows]
        return page_of(found, first, lambda each: cursor_of(self.convert.__qualname__, "", each.id))

    async def count(self) -> int:
        query = f"lists.{self.name}_count"
        (row,) = await self.database.read(query, after=self.start, **self.choice)
        return int(row["count"])


class Register:
    """Methods that take `ids` answer with a list for each id in turn, as a data loader needs."""

    def __init__(self, database: Database, bounds: Bounds = UNBOUNDED) -> None:
        self._database = database
        self._bounds = bounds

    async def agents(self, ids: Sequence[str]) -> list[list[Agent]]:
        return await self._grouped("agents", ids, Agent.of)

    async def workflows(self, ids: Sequence[str]) -> list[list[Workflow]]:
        return await self._grouped("workflows", ids, Workflow.of, self._bounds.for_definitions)

    async def workflows_of_runs(self, ids: Sequence[str]) -> list[list[Workflow]]:
        """Whatever the bounds, for the ids that reached runs have."""
        return await self._grouped("workflows", ids, Workflow.of, UNBOUNDED)

    async def workflows_of(self, ids: Sequence[str]) -> list[list[Workflow]]:
        return await self._grouped("workflows_of", ids, Workflow.of, self._bounds.for_definitions)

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

    async def steps_of(self, ids: Sequence[str]) -> list[list[StepResult]]:
        return await self._grouped("steps_of", ids, StepResult.of)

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
        choice = {"agentId": agent_id, "bounds": self._bounds.for_definitions.ids}
        return Listing(self._database, "workflow", choice, Workflow.of, "")

    def trigger_list(
        self,
        workflow_id: str | None,
        agent_id: str | None,
        type: TriggerType | None,
        enabled: bool | None,
    ) -> Listing[Trigger]:
        check_id(workflow_id, "workflowId")
        check_id(agent_id, "agentId")
        wanted = {"workflowId": workflow_id, "agentId": agent_id, "type": type, "enabled": enabled}
        having = {key: value for key, value in wanted.items() if value is not None}
        choice = {"having": having, "bounds": self._bounds.ids}
        return Listing(self._database, "trigger", choice, Trigger.of, "")

    def run_list(
        self, workflow_id: str | None, status: RunStatus | None, trigger_id: str | None = None
    ) -> Listing[Run]:
        check_id(trigger_id, "triggerId")
        name, choice = _by_status("run", workflow_id, [status] if status else list(RunStatus))
        name = "user_run" if "userId" in self._bounds.ids else "trigger_run" if trigger_id else name
        choice |= {"triggerId": trigger_id, "bounds": self._bounds.ids}
        return Listing(self._database, name, choice, Run.of, _LAST_ID)

    def delivery_list(
        self, workflow_id: str | None, status: DeliveryStatus | None
    ) -> Listing[Delivery]:
        statuses = [status] if status else list(DeliveryStatus)
        name, choice = _by_status("delivery", workflow_id, statuses)
        choice |= {"bounds": self._bounds.ids}
        return Listing(self._database, name, choice, Delivery.of, _LAST_ID)

    @rereading
    async def _grouped(
        self,
        query: str,
        ids: Sequence[str],
        convert: Callable[[Any], T],
        bounds: Bounds | None = None,
    ) -> list[list[T]]:
        groups: dict[str, list[T]] = {id: [] for id in ids}
        within = (bounds or self._bounds).ids
        rows = await self._database.read(f"lists.{query}", ids=list(groups), bounds=within)
        with from_rows():
            for row in rows:
                groups[row["id"]].append(convert(row["node"]))
        return [groups[id] for id in ids]


def _by_status(
    name: str, workflow_id: str | None, statuses: Sequence[RunStatus | DeliveryStatus]
) -> tuple[str, dict[str, Any]]:
    check_id(workflow_id, "workflowId")
    choice = {"workflowId": workflow_id, "statuses": [each.value for each in statuses]}
    return f"workflow_{name}" if workflow_id else name, choice
