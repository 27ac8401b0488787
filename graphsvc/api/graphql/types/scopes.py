"""The types of scopes."""

import strawberry
from strawberry import UNSET

from graphsvc.api.graphql.fields import about, given_fields
from graphsvc.memory import scope

Level = scope.Level
Reach = scope.Reach
strawberry.enum(
    Level,
    description="RUN with a run or thread id, else USER or GROUP with that id, else AGENT.",
)
strawberry.enum(
    Reach,
    description="CASCADE: what these ids may see. WITHIN: all that was recorded under them. "
    "BOTH: what either gives.",
)


@strawberry.input(
    description="Whose memory. Needs userId, agentId, workflowId or groupId. Ids match exactly."
)
class ScopeInput:
    user_id: str | None = about("The person, such as an account id or a wallet.", UNSET)
    agent_id: str | None = about(
        "The agent. With no user, it is shared by all the agent's users.", UNSET
    )
    workflow_id: str | None = about("The workflow, whose runs share their lessons.", UNSET)
    thread_id: str | None = about("One conversation.", UNSET)
    run_id: str | None = about("One run, which is also a thread if none is named.", UNSET)
    hai_id: str | None = about(
        "A local installation. It must be equal on both sides, even when absent.", UNSET
    )
    group_id: str | None = about(
        "A team, a household or a customer's organisation. With no user, all its members see it.",
        UNSET,
    )

    def value(self) -> scope.Scope:
        return scope.Scope(**given_fields(self))


@strawberry.type(description="The ids that a memory carries.")
class Scope:
    user_id: str | None = about("The person, such as an account id or a wallet.")
    agent_id: str | None = about("The agent. With no user, it is shared by all the agent's users.")
    workflow_id: str | None = about("The workflow, whose runs share their lessons.")
    thread_id: str | None = about("One conversation.")
    run_id: str | None = about("One run, which is also a thread if none is named.")
    hai_id: str | None = about(
        "A local installation. It must be equal on both sides, even when absent."
    )
    group_id: str | None = about("A team, a household or a customer's organisation.")
