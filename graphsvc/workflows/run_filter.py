"""What a list of runs can be narrowed to, and the index that serves each choice."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from graphsvc.memory.metadata import check_json
from graphsvc.shared.limits import MAX_METADATA_BYTES, check_id, in_utc
from graphsvc.store.run_tags import tags_of
from graphsvc.store.values import LAST_ID, first_id_at
from graphsvc.workflows.records import RunStatus

# A run's id is made a moment before its time of creation is read.
_SLACK = timedelta(minutes=1)


@dataclass(frozen=True)
class RunFilter:
    """`since` and `until` are about a run's creation. It contains `input` and `output`."""

    workflow_id: str | None = None
    status: RunStatus | None = None
    trigger_id: str | None = None
    user_id: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    input: Any = None
    output: Any = None

    def __post_init__(self) -> None:
        check_id(self.workflow_id, "workflowId")
        check_id(self.trigger_id, "triggerId")
        check_id(self.user_id, "userId")
        check_json(self.input, MAX_METADATA_BYTES, "input")
        check_json(self.output, MAX_METADATA_BYTES, "output")

    @property
    def query(self) -> str:
        """The name of the list in lists.cypher whose index is the most selective."""
        if self.user_id:
            return "user_run"
        return "trigger_run" if self.trigger_id else "workflow_run" if self.workflow_id else "run"

    def parameters(self) -> dict[str, Any]:
        """Ids sort by time, so each index that ends in the id also serves `since` and `until`."""
        since, until = in_utc(self.since, "since"), in_utc(self.until, "until")
        ids = {"workflowId": self.workflow_id, "triggerId": self.trigger_id, "userId": self.user_id}
        return {
            "having": {name: id for name, id in ids.items() if id},
            "statuses": [each.value for each in ([self.status] if self.status else RunStatus)],
            "since": since,
            "until": until,
            "fromId": first_id_at("run", since, -_SLACK) if since else "",
            "toId": first_id_at("run", until, _SLACK) if until else LAST_ID,
            "inputTags": tags_of(self.input) or [],
            "outputTags": tags_of(self.output) or [],
        }
