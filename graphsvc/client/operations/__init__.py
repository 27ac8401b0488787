"""What both clients can do. Those that need a scope use the client's own."""

import re
from typing import Any

from graphsvc.client.calls import Call, operation
from graphsvc.client.operations.inbox import InboxOperations
from graphsvc.client.operations.keys import KeyOperations
from graphsvc.client.operations.memory import MemoryOperations
from graphsvc.client.operations.recall import RecallOperations
from graphsvc.client.operations.runs import RunOperations
from graphsvc.client.operations.triggers import TriggerOperations
from graphsvc.client.operations.workflows import WorkflowOperations


class Operations(
    RecallOperations,
    MemoryOperations,
    WorkflowOperations,
    TriggerOperations,
    RunOperations,
    InboxOperations,
    KeyOperations,
):
    @operation
    def graphql(self, query: str, /, **variables: Any) -> Call[dict[str, Any]]:
        """Any query or mutation. Gives its `data`."""
        return Call(query, variables, dict, is_idempotent=not re.search(r"\bmutation\b", query))
