"""Agents, their workflows, and the workflows' hooks."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from graphsvc.client import replies
from graphsvc.client.calls import Call, Scoped, field, operation, page
from graphsvc.client.inputs import Action, HookEvent, Step, UserRight, fields_as_json
from graphsvc.client.replies import Agent, Delivery, Hook, Page, SavedWorkflow, Workflow

log = logging.getLogger("graphsvc.client")


class WorkflowOperations(Scoped):
    @operation
    def save_agent(
        self,
        id: str,
        name: str,
        *,
        description: str | None = None,
        system_prompt: str | None = None,
        tools: list[str] | None = None,
        model: str | None = None,
        context_window: int | None = None,
    ) -> Call[Agent]:
        """Creates the agent, or replaces its definition."""
        agent = {
            "id": id,
            "name": name,
            "description": description,
            "systemPrompt": system_prompt,
            "tools": tools,
            "model": model,
            "contextWindow": context_window,
        }
        return field("mutation saveAgent", Agent, agent=("AgentInput!", agent)).idempotent()

    @operation
    def agent(self, id: str) -> Call[Agent | None]:
        return field("query agent", Agent | None, id=("ID!", id))

    @operation
    def save_workflow(
        self,
        id: str | None,
        name: str,
        steps: Mapping[str, Action | Step] | None = None,
        *,
        description: str | None = None,
        user_may: Sequence[UserRight] | None = None,
    ) -> Call[Workflow]:
        """For the scope's agent. With no steps, a worker of your own runs it.

        `user_may` is what a user's key may do with it. Left out, that stays as it was.
        """
        listed = [
            {"name": step, **fields_as_json(each if isinstance(each, Step) else Step(each))}
            for step, each in (steps or {}).items()
        ]
        workflow = {"id": id, "name": name, "description": description, "steps": listed}
        given = (
            "WorkflowInput!",
            workflow | {"agentId": self.scope.get("agent_id"), "userMay": user_may},
        )
        call = field("mutation saveWorkflow", SavedWorkflow, workflow=given)

        def convert(data: Any) -> Workflow:
            saved: SavedWorkflow = call.convert(data)
            for warning in saved.warnings:
                log.warning("%s", warning)
            return Workflow(id=saved.id, name=saved.name)

        return replace(call, convert=convert).idempotent(id is not None)

    @operation
    def workflow(self, id: str) -> Call[replies.WorkflowDetails | None]:
        return field("query workflow", replies.WorkflowDetails | None, id=("ID!", id))

    @operation
    def workflows(
        self, *, first: int = 50, after: str | None = None, count: bool = False
    ) -> Call[Page[Workflow]]:
        """Of the scope's agent, if it has one."""
        agent = "String", self.scope.get("agent_id")
        return page("workflows", Workflow, first, after, count, agentId=agent)

    @operation
    def delete_workflow(self, id: str, *, force: bool = False) -> Call[bool]:
        """With `force`, its open runs are cancelled first."""
        return field("mutation deleteWorkflow", bool, id=("ID!", id), force=("Boolean!", force))

    @operation
    def create_hook(
        self,
        workflow_id: str,
        event: HookEvent,
        action: Action,
        *,
        steps: list[str] | None = None,
        priority: int = 0,
        enabled: bool = True,
        name: str | None = None,
    ) -> Call[Hook]:
        hook = {
            "workflowId": workflow_id,
            "event": event,
            "action": action,
            "steps": steps,
            "priority": priority,
            "enabled": enabled,
            "name": name,
        }
        return field("mutation createHook", Hook, hook=("HookInput!", hook))

    @operation
    def update_hook(
        self,
        id: str,
        *,
        event: HookEvent | None = None,
        action: Action | None = None,
        steps: list[str] | None = None,
        priority: int | None = None,
        enabled: bool | None = None,
        name: str | None = None,
    ) -> Call[Hook]:
        """What is not given stays as it was."""
        return field(
            "mutation updateHook",
            Hook,
            id=("ID!", id),
            event=("HookEvent", event),
            action=("ActionInput", action),
            steps=("[String!]", steps),
            priority=("Int", priority),
            enabled=("Boolean", enabled),
            name=("String", name),
        ).idempotent()

    @operation
    def delete_hook(self, id: str) -> Call[bool]:
        return field("mutation deleteHook", bool, id=("ID!", id))

    @operation
    def deliveries(
        self,
        workflow_id: str | None = None,
        *,
        status: Literal["PENDING", "DELIVERED", "FAILED"] | None = None,
        first: int = 50,
        after: str | None = None,
        count: bool = False,
    ) -> Call[Page[Delivery]]:
        """Newest first."""
        choice = {"workflowId": ("ID", workflow_id), "status": ("DeliveryStatus", status)}
        return page("deliveries", Delivery, first, after, count, **choice)

    @operation
    def retry_delivery(self, id: str) -> Call[Delivery]:
        return field("mutation retryDelivery", Delivery, id=("ID!", id))
