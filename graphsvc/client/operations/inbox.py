"""Notifications."""

from graphsvc.client.calls import Argument, Call, Scoped, field, operation, page
from graphsvc.client.replies import Notification, Page


class InboxOperations(Scoped):
    @operation
    def inbox(
        self,
        *,
        workflow_id: str | None = None,
        unread: bool = False,
        first: int = 50,
        after: str | None = None,
        count: bool = False,
    ) -> Call[Page[Notification]]:
        """The notifications of the scope's user and agent, newest first."""
        choice = self._whose(workflow_id) | {"unread": ("Boolean!", unread)}
        return page("notifications", Notification, first, after, count, **choice)

    @operation
    def mark_read(self, *ids: str) -> Call[int]:
        """Gives how many of them were unread."""
        return field("mutation markRead", int, ids=("[ID!]!", ids)).idempotent()

    def _notifications(
        self, workflow_id: str | None, after: str | None = None
    ) -> Call[Notification | None]:
        choice = self._whose(workflow_id) | {"after": ("ID", after)}
        return field("subscription notifications", Notification, **choice)

    def _whose(self, workflow_id: str | None) -> dict[str, Argument]:
        return {
            "userId": ("String", self.scope.get("user_id")),
            "agentId": ("String", self.scope.get("agent_id")),
            "workflowId": ("ID", workflow_id),
        }
