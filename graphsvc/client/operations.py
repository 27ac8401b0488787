"""What both clients can do. Those that need a scope use the client's own."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, Unpack

from pydantic.alias_generators import to_camel

from graphsvc.client import replies
from graphsvc.client.calls import Call, field, operation
from graphsvc.client.inputs import (
    Action,
    CheckpointType,
    Filter,
    MemoryChanges,
    NewMemory,
    Scope,
    Step,
    Turn,
    Usage,
)
from graphsvc.client.replies import Memory, Page, Run, Workflow
from graphsvc.errors import InvalidInputError


class Operations:
    scope: Scope

    @property
    def _scope(self) -> tuple[str, Any]:
        return "ScopeInput!", {to_camel(name): id for name, id in self.scope.items()}

    @operation
    def graphql(self, query: str, /, **variables: Any) -> Call[dict[str, Any]]:
        """Any query or mutation. Gives its `data`."""
        return Call(query, variables, dict)

    @operation
    def context(
        self,
        query: str,
        *,
        max_chars: int = 900,
        max_items: int = 6,
        max_item_chars: int = 120,
        filter: Filter | None = None,
        rerank: bool = False,
        timezone: str | None = None,
    ) -> Call[replies.Context]:
        """What the agent should know for this turn."""
        budget = {"maxChars": max_chars, "maxItems": max_items, "maxItemChars": max_item_chars}
        return field(
            "query context",
            replies.Context,
            scope=self._scope,
            query=("String!", query),
            budget=("BudgetInput", budget),
            filter=("MemoryFilter", filter),
            timezone=("String", timezone),
            **({"rerank": ("Boolean!", True)} if rerank else {}),
        )

    @operation
    def prompt(self, query: str, *, timezone: str | None = None) -> Call[replies.Prompt]:
        """The whole system block of the scope's agent, with its memory block in it."""
        return field(
            "query prompt",
            replies.Prompt,
            scope=self._scope,
            query=("String!", query),
            timezone=("String", timezone),
        )

    @operation
    def profile(self) -> Call[list[replies.ProfileEntry]]:
        """The instructions, limits, tastes and attributes that stand now."""
        return field("query profile", list[replies.ProfileEntry], scope=self._scope)

    @operation
    def search(
        self,
        query: str,
        *,
        limit: int = 12,
        reach: Literal["CASCADE", "WITHIN"] = "CASCADE",
        filter: Filter | None = None,
        timezone: str | None = None,
    ) -> Call[list[replies.Hit]]:
        """The best matches, however weak."""
        return field(
            "query search",
            list[replies.Hit],
            scope=self._scope,
            query=("String!", query),
            limit=("Int!", limit),
            reach=("Reach!", reach),
            timezone=("String", timezone),
            filter=("MemoryFilter", filter),
        )

    @operation
    def memories(
        self, *, filter: Filter | None = None, first: int = 50, after: str | None = None
    ) -> Call[Page[Memory]]:
        """One page of all within the scope, newest first."""
        choice = {"scope": self._scope, "filter": ("MemoryFilter", filter)}
        return field("query memories", Page[Memory], **choice, **_paging(first, after))

    @operation
    def explain(
        self, query: str, memory_id: str, *, timezone: str | None = None
    ) -> Call[replies.Explanation | None]:
        """Why the memory is, or is not, in the block for this message."""
        given = {"query": ("String!", query), "memoryId": ("ID!", memory_id)}
        choice = {"scope": self._scope, "timezone": ("String", timezone)}
        return field("query explain", replies.Explanation | None, **given, **choice)

    @operation
    def history(self, id: str) -> Call[list[Memory]]:
        """The memory's earlier versions, and what it superseded, the latest first."""
        call = field("query memory", replies.WithHistory | None, id=("ID!", id))
        return replace(call, convert=lambda data: getattr(call.convert(data), "history", []))

    @operation
    def entities(
        self, name: str | None = None, *, first: int = 50, after: str | None = None
    ) -> Call[Page[replies.Entity]]:
        """Those within the scope. A name may be an alias, such as "my sister"."""
        choice = {"scope": self._scope, "name": ("String", name)}
        return field("query entities", Page[replies.Entity], **choice, **_paging(first, after))

    @operation
    def users(self, *, first: int = 50, after: str | None = None) -> Call[Page[replies.User]]:
        """All that the key can see, whatever the client's scope."""
        return field("query users", Page[replies.User], **_paging(first, after))

    @operation
    def threads(
        self, *, first: int = 50, after: str | None = None
    ) -> Call[Page[replies.ThreadInfo]]:
        """Those within the scope, the one with the latest turn first."""
        return field(
            "query threads", Page[replies.ThreadInfo], scope=self._scope, **_paging(first, after)
        )

    @operation
    def thread(self) -> Call[replies.Thread | None]:
        """The live turns of the scope's thread, oldest first."""
        return field("query thread", replies.Thread | None, scope=self._scope)

    @operation
    def remember(self, *memories: str | NewMemory) -> Call[list[Memory]]:
        given = [NewMemory(each) if isinstance(each, str) else each for each in memories]
        items = "[MemoryInput!]!", given
        return field("mutation remember", list[Memory], scope=self._scope, memories=items)

    @operation
    def record_turns(self, *turns: str | Turn) -> Call[list[Memory]]:
        """A plain string is the user's turn."""
        items = "[TurnInput!]!", [Turn(each) if isinstance(each, str) else each for each in turns]
        return field("mutation recordTurns", list[Memory], scope=self._scope, turns=items)

    @operation
    def update_memory(self, id: str, **changes: Unpack[MemoryChanges]) -> Call[Memory]:
        """What is not given stays as it was. None clears the metadata or the expiry."""
        types = {
            "text": "String",
            "metadata": "JSON",
            "pinned": "Boolean",
            "expires_at": "DateTime",
        }
        if unknown := changes.keys() - types.keys():
            raise TypeError(f"update_memory cannot change {', '.join(sorted(unknown))}")
        given = {to_camel(name): (types[name], value) for name, value in changes.items()}
        return field("mutation updateMemory", Memory, id=("ID!", id), **given)

    @operation
    def forget_entity(self, id: str, *, dry_run: bool = False) -> Call[list[Memory]]:
        """Erase all that is about the entity, and give it. A dry run only gives it."""
        return field(
            "mutation forgetEntity", list[Memory], id=("ID!", id), dryRun=("Boolean!", dry_run)
        )

    @operation
    def forget(self, *ids: str) -> Call[int]:
        """Those of the ids that are within the scope. With no ids it erases nothing."""
        within = {"scope": self._scope} if set(self.scope.values()) - {None} else {}
        return field("mutation forget", int, ids=("[ID!]", ids), **within)

    @operation
    def forget_scope(self) -> Call[int]:
        """Erase everything within the scope."""
        return field("mutation forget", int, scope=self._scope)

    @operation
    def safe_wipe(self, context_window: int, *, keep_last: int = 6) -> Call[replies.Wipe]:
        """Summarise the thread's older turns, if it is past the threshold."""
        sizes = {"contextWindow": ("Int!", context_window), "keepLast": ("Int!", keep_last)}
        return field("mutation safeWipe", replies.Wipe, scope=self._scope, **sizes)

    @operation
    def compact(self, context_window: int, *, keep_last: int = 6) -> Call[replies.Compaction]:
        """`safe_wipe` without the thread in its reply, so that a long thread costs no more."""
        sizes = {"contextWindow": ("Int!", context_window), "keepLast": ("Int!", keep_last)}
        return field("mutation safeWipe", replies.Compaction, scope=self._scope, **sizes)

    @operation
    def save_workflow(
        self,
        id: str,
        name: str,
        steps: Mapping[str, Action | Step] | None = None,
        *,
        description: str | None = None,
    ) -> Call[Workflow]:
        """For the scope's agent. With no steps, a worker of your own runs it."""
        listed = [
            {"name": step, **vars(each if isinstance(each, Step) else Step(each))}
            for step, each in (steps or {}).items()
        ]
        workflow = {"id": id, "name": name, "description": description, "steps": listed}
        given = "WorkflowInput!", workflow | {"agentId": self.scope.get("agent_id")}
        return field("mutation saveWorkflow", Workflow, workflow=given)

    @operation
    def workflows(self, *, first: int = 50, after: str | None = None) -> Call[Page[Workflow]]:
        """Of the scope's agent, if it has one."""
        agent = "String", self.scope.get("agent_id")
        return field("query workflows", Page[Workflow], agentId=agent, **_paging(first, after))

    @operation
    def parse_schedule(self, text: str, timezone: str | None = None) -> Call[replies.Schedule]:
        given = {"text": ("String!", text), "timezone": ("String", timezone)}
        return field("query parseSchedule", replies.Schedule, **given)

    @operation
    def create_trigger(
        self,
        workflow_id: str,
        schedule: str | None = None,
        *,
        type: Literal["SCHEDULE", "WEBHOOK", "EVENT", "MANUAL"] = "SCHEDULE",
        timezone: str | None = None,
        event: str | None = None,
        input: Any = None,
        name: str | None = None,
        secret: str | None = None,
        signature: Literal["STANDARD", "GITHUB", "STRIPE", "SLACK"] = "STANDARD",
    ) -> Call[replies.Trigger]:
        """It is the scope's user's, if the scope has one."""
        trigger = {
            "workflowId": workflow_id,
            "type": type,
            "schedule": schedule,
            "timezone": timezone,
            "event": event,
            "input": input,
            "name": name,
            "secret": secret,
            "signature": signature,
            "userId": self.scope.get("user_id"),
        }
        return field("mutation createTrigger", replies.Trigger, trigger=("TriggerInput!", trigger))

    @operation
    def remind(
        self, text: str, schedule: str, *, timezone: str | None = None
    ) -> Call[replies.Trigger]:
        """Notify the scope's user, as in `remind("Call the vet", "in 20 minutes")`."""
        if self.scope.get("user_id") is None:
            raise InvalidInputError("is needed, since a reminder is one user's.", "user_id")
        return field(
            "mutation remind",
            replies.Trigger,
            userId=("String!", self.scope["user_id"]),
            agentId=("String", self.scope.get("agent_id")),
            text=("String!", text),
            schedule=("String!", schedule),
            timezone=("String", timezone),
        )

    @operation
    def triggers(
        self, *, include_spent: bool = False, first: int = 50, after: str | None = None
    ) -> Call[Page[replies.Trigger]]:
        """Of the scope's user and agent, oldest first."""
        return field(
            "query triggers",
            Page[replies.Trigger],
            userId=("String", self.scope.get("user_id")),
            agentId=("String", self.scope.get("agent_id")),
            includeSpent=("Boolean!", include_spent),
            **_paging(first, after),
        )

    @operation
    def update_trigger(
        self, id: str, schedule: str | None = None, *, enabled: bool | None = None
    ) -> Call[replies.Trigger]:
        """Give it a new time, or pause or resume it."""
        given = {"schedule": ("String", schedule), "enabled": ("Boolean", enabled)}
        return field("mutation updateTrigger", replies.Trigger, id=("ID!", id), **given)

    @operation
    def delete_trigger(self, id: str) -> Call[bool]:
        return field("mutation deleteTrigger", bool, id=("ID!", id))

    @operation
    def fire_trigger(self, id: str, input: Any = None, key: str | None = None) -> Call[Run | None]:
        """For the scope's user. None if it was skipped."""
        given = {"id": ("ID!", id), "input": ("JSON", input)}
        return field("mutation fireTrigger", Run | None, **given, **self._start(key))

    @operation
    def emit_event(self, name: str, payload: Any = None, key: str | None = None) -> Call[list[Run]]:
        given = {"name": ("String!", name), "payload": ("JSON", payload)}
        cause = "ID", self.scope.get("run_id")
        return field("mutation emitEvent", list[Run], runId=cause, **given, **self._start(key))

    @operation
    def start_run(self, workflow_id: str, input: Any = None, key: str | None = None) -> Call[Run]:
        """For the scope's user. A `key` that was used before gives that run."""
        given = {"workflowId": ("ID!", workflow_id), "input": ("JSON", input)}
        return field("mutation startRun", Run, **given, **self._start(key))

    @operation
    def run(self, id: str) -> Call[Run | None]:
        return field("query run", Run | None, id=("ID!", id))

    @operation
    def resume_run(self, run: Run | str, output: Any = None) -> Call[Run]:
        """A `Run` brings the step that it waits at, so that no later wait is ended by mistake."""
        id, step = (run, None) if isinstance(run, str) else (run.id, run.waiting_for)
        given = {"runId": ("ID!", id), "output": ("JSON", output), "step": ("String", step)}
        return field("mutation resumeRun", Run, **given)

    @operation
    def cancel_run(self, run: Run | str) -> Call[Run]:
        return field("mutation cancelRun", Run, runId=_attempt(run)["runId"])

    @operation
    def claim_run(self, workflow_id: str, lease_seconds: int = 300) -> Call[Run | None]:
        given = {"workflowId": ("ID!", workflow_id), "leaseSeconds": ("Int!", lease_seconds)}
        return field("mutation claimRun", Run | None, **given)

    @operation
    def report_step(
        self,
        run: Run | str,
        name: str,
        output: Any = None,
        *,
        error: str | None = None,
        usage: Usage | None = None,
    ) -> Call[Run]:
        step = "StepReport!", {"name": name, "output": output, "error": error, "usage": usage}
        return field("mutation reportStep", Run, step=step, **_attempt(run))

    @operation
    def add_checkpoint(
        self, run: Run | str, type: CheckpointType, text: str
    ) -> Call[replies.Checkpoint]:
        given = {"type": ("CheckpointType!", type), "text": ("String!", text)}
        return field("mutation addCheckpoint", replies.Checkpoint, **given, **_attempt(run))

    @operation
    def finish_run(
        self, run: Run | str, output: Any = None, *, error: str | None = None
    ) -> Call[Run]:
        given = {"output": ("JSON", output), "error": ("String", error)}
        return field("mutation finishRun", Run, **given, **_attempt(run))

    @operation
    def current_key(self) -> Call[replies.Key | None]:
        return field("query currentKey", replies.Key | None)

    def _start(self, key: str | None) -> dict[str, tuple[str, Any]]:
        return {"userId": ("String", self.scope.get("user_id")), "idempotencyKey": ("String", key)}


def _attempt(run: Run | str) -> dict[str, tuple[str, Any]]:
    """A `Run` brings its attempt, so that a worker which has lost it is refused."""
    id, attempt = (run, None) if isinstance(run, str) else (run.id, run.attempt)
    return {"runId": ("ID!", id), "attempt": ("Int", attempt)}


def _paging(first: int, after: str | None) -> dict[str, tuple[str, Any]]:
    return {"first": ("Int!", first), "after": ("String", after)}
