"""The MCP server. Its tools call the GraphQL API as their caller, so keys and limits hold."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Annotated, Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BeforeValidator, Field
from pydantic.alias_generators import to_camel

from graphsvc.client import (
    AsyncClient,
    ForbiddenError,
    GraphsvcError,
    InvalidInputError,
    NotFoundError,
    Scope,
    Trigger,
)
from graphsvc.client.inputs import CheckpointType, NewMemory
from graphsvc.client.replies import Notification, selection
from graphsvc.shared.limits import MAX_PAGE

# Gives a client whose scope has the ids that the key, the URL or the command line has fixed.
Connect = Callable[[Context], AbstractAsyncContextManager[AsyncClient]]

DEFAULT_USER = "default"

# Some hosts send "null" or "" for an argument that the model left out.
Omittable = Annotated[str | None, BeforeValidator(lambda v: None if v in ("", "null") else v)]
User = Annotated[Omittable, Field(description="Leave out, unless you have been told whose memory.")]
Agent = Annotated[Omittable, Field(description="Your own id, for memory that is only yours.")]
Zone = Annotated[Omittable, Field(description="The user's, as an IANA name. UTC if not given.")]

_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ADDS = ToolAnnotations(destructive_hint=False, open_world_hint=False)
_ERASES = ToolAnnotations(destructive_hint=True, idempotent_hint=True, open_world_hint=False)
_CHANGES = ToolAnnotations(destructive_hint=False, idempotent_hint=True, open_world_hint=False)

# A tool's result goes to a model, so its texts are masked.
_FIELDS = "id text: maskedText kind version occurred_at: occurredAt"
_SEARCH = f"""query($scope: ScopeInput!, $query: String!, $limit: Int!) {{
  search(scope: $scope, query: $query, limit: $limit) {{
    memory {{ {_FIELDS} name speaker }} }} }}"""
_FORGET_ENTITY = f"""mutation($id: ID!, $dryRun: Boolean!, $only: [ID!]) {{
  forgetEntity(id: $id, dryRun: $dryRun, only: $only) {{ {_FIELDS} }} }}"""
_SCOPE_OF = f"query($id: ID!) {{ memory(id: $id) {{ sharedBy scope {selection(Scope)} }} }}"
_UPDATE = """mutation($id: ID!, $text: String, $pinned: Boolean, $version: Int) {
  updateMemory(id: $id, text: $text, pinned: $pinned, expectedVersion: $version) { id } }"""
_TRIGGER_FIELDS: dict[str, Any] = {
    **dict.fromkeys(("id", "name", "enabled", "next_fire_at", "spent_at"), True),
    "schedule": {"description"},
}


def build_mcp(connect: Connect, *, any_user: bool) -> MCPServer:
    """Only with `any_user` does the model choose the user of a connection that has none."""
    server = MCPServer(
        "graphsvc",
        instructions="Long-term memory. Call get_profile once as a conversation begins, and "
        "get_context with the user's message before you answer. Remember what will matter in a "
        "later conversation.",
        log_level=None,
        # The tools never change, and each idle listener would hold one of the route's slots.
        subscriptions=False,
    )

    @asynccontextmanager
    async def scoped(context: Context, **given: str | None) -> AsyncIterator[AsyncClient]:
        """Ids that the connection has fixed need not be given, and cannot differ."""
        try:
            async with connect(context) as client:
                fixed: Any = dict(client.scope)
                if not (any_user or fixed.get("user_id")):
                    fixed["user_id"] = DEFAULT_USER
                for name, id in given.items():
                    if id and fixed.get(name) not in (None, id):
                        raise ForbiddenError(f"This connection is only for {fixed[name]!r}.", name)
                    fixed[name] = fixed.get(name) or id or None
                yield client.within(**fixed)
        except GraphsvcError as error:
            raise ToolError(f"{error.code}: {error}") from None

    @server.tool(annotations=_READS, structured_output=False)
    async def get_context(
        context: Context,
        query: Annotated[str, Field(description="The user's message, or the task in hand.")],
        user_id: User = None,
        agent_id: Agent = None,
        timezone: Zone = None,
        profile_chars: Annotated[
            int, Field(description="Begin with a profile of this size, if you have none yet.")
        ] = 0,
    ) -> str:
        """What is known that bears on a message, as dated lines, 900 characters at most."""
        async with scoped(context, user_id=user_id, agent_id=agent_id) as client:
            block = await client.context(query, timezone=timezone, profile_chars=profile_chars)
        return f"{block.profile}\n\n{block.text}".strip() or "Nothing relevant is known."

    @server.tool(annotations=_READS, structured_output=False)
    async def get_profile(
        context: Context, max_chars: int = 1800, user_id: User = None, agent_id: Agent = None
    ) -> str:
        """The user's safety limits, instructions, people, facts and tastes, as dated lines."""
        async with scoped(context, user_id=user_id, agent_id=agent_id) as client:
            return (await client.profile_block(max_chars)).text or "Nothing is known yet."

    @server.tool(annotations=_READS)
    async def search(
        context: Context, query: str, limit: int = 12, user_id: User = None, agent_id: Agent = None
    ) -> list[dict[str, Any]]:
        """The nearest memories, whole and with their ids, even if they are only weak matches."""
        async with scoped(context, user_id=user_id, agent_id=agent_id) as client:
            found = await client.graphql(_SEARCH, scope=_ids(client), query=query, limit=limit)
        return [_with_utc_time(hit["memory"]) for hit in found["search"]]

    @server.tool(annotations=_ADDS)
    async def remember(
        context: Context,
        text: Annotated[str, Field(description="One fact or preference that stands alone.")],
        user_id: User = None,
        agent_id: Agent = None,
        pinned: Annotated[
            bool, Field(description="Show it whatever is asked. Use rarely.")
        ] = False,
        shared: Annotated[
            bool, Field(description="Let the user's whole group see it, under the user's name.")
        ] = False,
    ) -> dict[str, str]:
        """Store something for later conversations."""
        async with scoped(context, user_id=user_id, agent_id=agent_id) as client:
            (stored,) = await client.remember(NewMemory(text, pinned=pinned, shared=shared))
        return {"id": stored.id}

    @server.tool(annotations=_ERASES)
    async def forget(
        context: Context,
        ids: Annotated[list[str], Field(description="From search or remember.")],
        user_id: User = None,
        agent_id: Agent = None,
    ) -> dict[str, int]:
        """Erase these memories for good, with all that was drawn from them."""
        async with scoped(context, user_id=user_id, agent_id=agent_id) as client:
            return {"erased": await client.forget(*ids)}

    @server.tool(annotations=_CHANGES)
    async def update_memory(
        context: Context,
        id: Annotated[str, Field(description="From search or remember.")],
        text: Annotated[Omittable, Field(description="The whole new text.")] = None,
        pinned: bool | None = None,
        expected_version: Annotated[
            int | None, Field(description="From search. It is refused if it has changed since.")
        ] = None,
        user_id: User = None,
        agent_id: Agent = None,
    ) -> dict[str, str]:
        """Correct, pin or unpin a memory. It keeps its id, and its earlier text as history."""
        async with scoped(context, user_id=user_id, agent_id=agent_id) as client:
            memory = (await client.graphql(_SCOPE_OF, id=id))["memory"]
            wanted = {
                name: each for name, each in _ids(client).items() if each and name != "threadId"
            }
            ids = (
                memory["scope"] | {"userId": memory["scope"]["userId"] or memory["sharedBy"]}
                if memory
                else {}
            )
            if not memory or any(ids.get(name) != each for name, each in wanted.items()):
                raise NotFoundError("names no memory in this scope.", "id")
            await client.graphql(_UPDATE, id=id, text=text, pinned=pinned, version=expected_version)
        return {"id": id}

    @server.tool(annotations=_ERASES)
    async def forget_about(
        context: Context,
        name: Annotated[str, Field(description='A name, or such as "my ex".')],
        dry_run: Annotated[
            bool, Field(description="Only list them. Show the user that list first.")
        ] = True,
        only: Annotated[
            list[str] | None, Field(description="The ids in that list, to erase no more than it.")
        ] = None,
        user_id: User = None,
        agent_id: Agent = None,
    ) -> dict[str, Any]:
        """Erase for good every memory about one person, place or thing."""
        async with scoped(context, user_id=user_id, agent_id=agent_id) as client:
            if not (found := (await client.entities(name)).nodes):
                raise NotFoundError("names no one and nothing that is known. Try search.", "name")
            if len(found) > 1:
                known = "; ".join(", ".join([each.name, *each.aliases]) for each in found)
                raise InvalidInputError(f"could be any of these: {known}.", "name")
            left = [each.model_dump() for each in await client.entity_remains(found[0].id)]
            erased = await client.graphql(_FORGET_ENTITY, id=found[0].id, dryRun=dry_run, only=only)
        return {"erased": not dry_run, "memories": erased["forgetEntity"], "not_erased": left}

    @server.tool(annotations=_ADDS)
    async def add_checkpoint(
        context: Context, run_id: str, type: CheckpointType, text: str
    ) -> dict[str, str]:
        """Note something in a running run. Later runs learn from an INSIGHT, DECISION or ERROR."""
        async with scoped(context) as client:
            user, run = client.scope.get("user_id"), await client.run(run_id)
            if user and run and run.scope.get("user_id") not in (None, user):
                raise NotFoundError("names no run.", "runId")
            return {"id": (await client.add_checkpoint(run_id, type, text)).id}

    @server.tool(annotations=_READS)
    async def list_workflows(context: Context, agent_id: Agent = None) -> list[dict[str, str]]:
        """The ids and names of the first 200 workflows that can be scheduled."""
        async with scoped(context, agent_id=agent_id) as client:
            return [each.model_dump() for each in (await client.workflows(first=200)).nodes]

    @server.tool(annotations=_ADDS)
    async def schedule_workflow(
        context: Context,
        workflow_id: str,
        schedule: Annotated[str, Field(description='Cron, or such as "every weekday at 9am".')],
        timezone: Zone = None,
        input: Annotated[dict[str, Any] | None, Field(description="For each run.")] = None,
        user_id: User = None,
    ) -> dict[str, Any]:
        """Run a saved workflow on a schedule. Tell the user how the schedule was understood."""
        async with scoped(context, user_id=user_id) as client:
            made = await client.create_trigger(
                workflow_id, schedule, timezone=timezone, input=input
            )
        return made.model_dump(mode="json", include={"id", "schedule"})

    @server.tool(annotations=_ADDS)
    async def remind(
        context: Context,
        text: Annotated[str, Field(description='What the user will read, such as "Call the vet".')],
        schedule: Annotated[
            str, Field(description='Such as "in 20 minutes", "at 7am" or "every Friday at 4pm".')
        ],
        timezone: Zone = None,
        user_id: User = None,
        agent_id: Agent = None,
    ) -> dict[str, Any]:
        """Set a reminder for the user. Tell them how its time was understood."""
        async with scoped(context, user_id=user_id, agent_id=agent_id) as client:
            made = await client.remind(text, schedule, timezone=timezone)
        return made.model_dump(mode="json", include={"id", "schedule"})

    @server.tool(annotations=_READS)
    async def list_triggers(
        context: Context, user_id: User = None, agent_id: Agent = None
    ) -> list[dict[str, Any]]:
        """The user's reminders and schedules. Those with spent_at fired in the last day or so."""
        async with scoped(context, user_id=user_id, agent_id=agent_id) as client:
            return [
                each.model_dump(mode="json", include=_TRIGGER_FIELDS, exclude_none=True)
                for each in await _own_triggers(client)
            ]

    @server.tool(annotations=_ERASES)
    async def delete_trigger(
        context: Context,
        id: Annotated[str, Field(description="From list_triggers.")],
        user_id: User = None,
        agent_id: Agent = None,
    ) -> dict[str, bool]:
        """Cancel one of the user's reminders or schedules."""
        async with scoped(context, user_id=user_id, agent_id=agent_id) as client:
            if id not in (each.id for each in await _own_triggers(client)):
                raise NotFoundError("names none of this user's triggers.", "id")
            return {"deleted": await client.delete_trigger(id)}

    @server.tool(annotations=_READS)
    async def list_notifications(
        context: Context, unread: bool = True, user_id: User = None, agent_id: Agent = None
    ) -> list[dict[str, Any]]:
        """Reminders that came due, newest first. Tell the user of each, then call mark_read."""
        async with scoped(context, user_id=user_id, agent_id=agent_id) as client:
            return [
                each.model_dump(mode="json", include={"id", "text", "at", "late"})
                for each in await _own_notifications(client, unread=unread)
            ]

    @server.tool(annotations=_CHANGES)
    async def mark_read(
        context: Context,
        ids: Annotated[list[str], Field(description="From list_notifications.")],
        user_id: User = None,
        agent_id: Agent = None,
    ) -> dict[str, int]:
        """Mark notifications as read, once the user has been told of them."""
        async with scoped(context, user_id=user_id, agent_id=agent_id) as client:
            own = {each.id for each in await _own_notifications(client, unread=True)}
            return {"marked": await client.mark_read(*own.intersection(ids))}

    return server


async def _own_notifications(client: AsyncClient, *, unread: bool) -> list[Notification]:
    _require_user(client)
    return (await client.inbox(unread=unread, first=MAX_PAGE)).nodes


async def _own_triggers(client: AsyncClient) -> list[Trigger]:
    _require_user(client)
    return (await client.triggers(include_spent=True, first=MAX_PAGE)).nodes


def _require_user(client: AsyncClient) -> None:
    if not client.scope.get("user_id"):
        raise InvalidInputError("is needed.", "user_id")


def _ids(client: AsyncClient) -> dict[str, Any]:
    return {to_camel(name): id for name, id in client.scope.items()}


def _with_utc_time(memory: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in memory.items() if value is not None}
    return given | {"occurred_at": memory["occurred_at"].replace("+00:00", "Z")}
