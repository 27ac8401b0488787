"""The warning that says who will see what a run with no user remembers."""

from collections.abc import Iterable

from graphsvc.workflows.records import Action, ActionType, Workflow


def audience_warnings(workflow: Workflow, actions: Iterable[Action]) -> list[str]:
    """There is none unless one of these actions, of its steps or hooks, stores text."""
    if not any(each.type in (ActionType.MEMORY, ActionType.AGENT) for each in actions):
        return []
    return [
        f"What a run of {workflow.id} with no user remembers is shared: it can reach the block of "
        "every user's run of this workflow, and of any request that names the workflow and its "
        "agent. If a run is about one person, give it a userId, or its trigger a userFrom."
    ]
