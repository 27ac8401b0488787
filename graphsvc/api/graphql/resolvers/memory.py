"""The queries and mutations of memories, threads, context blocks and agents' prompts."""

import asyncio
from datetime import datetime, tzinfo
from functools import partial
from typing import Annotated, cast

import strawberry
from strawberry import UNSET
from strawberry.scalars import JSON

from graphsvc.api.context import Info
from graphsvc.api.graphql.fields import given, selects
from graphsvc.api.graphql.types.context import (
    BudgetInput,
    Context,
    Explanation,
    Hit,
    ProfileEntry,
    Prompt,
    SessionInput,
    budget_of,
    session_of,
)
from graphsvc.api.graphql.types.memory import (
    Entity,
    ForgetEffect,
    Group,
    ImportedMemoryInput,
    Memory,
    MemoryFilter,
    MemoryInput,
    Remainder,
    Revision,
    TurnInput,
    User,
    filter_of,
)
from graphsvc.api.graphql.types.pagination import Connection, connection
from graphsvc.api.graphql.types.scopes import Reach, ScopeInput
from graphsvc.api.graphql.types.threads import Thread, ThreadInfo, Wipe
from graphsvc.api.graphql.types.workflow_inputs import AgentInput
from graphsvc.api.graphql.types.workflows import Agent
from graphsvc.memory.inputs import Held
from graphsvc.memory.lifecycle.editing import Edit
from graphsvc.memory.lifecycle.safe_wipe import KEEP_LAST
from graphsvc.memory.retrieval.request import SearchRequest
from graphsvc.runtime import clock
from graphsvc.schedules.zones import zone_named, zone_of
from graphsvc.shared.errors import (
    AmbiguousScheduleError,
    InvalidInputError,
    InvalidScheduleError,
    NotFoundError,
)
from graphsvc.shared.limits import MAX_TEXT_CHARS, PROFILE_CHARS, check_id, check_range

Timezone = Annotated[
    str | None,
    strawberry.argument('The asker\'s zone, such as Europe/Berlin, for words such as "yesterday".'),
]
ProfileChars = Annotated[
    int, strawberry.argument("Also give the profile block, and repeat none of it in the block.")
]
KnownKeys = Annotated[
    list[str] | None,
    strawberry.argument(
        "Keys of items that the caller's prompt holds already, and the externalIds of turns that "
        "it holds whole."
    ),
]


@strawberry.type
class MemoryQueries:
    @strawberry.field(description="What the agent should know for this turn, within the budget.")
    async def context(
        self,
        info: Info,
        scope: ScopeInput,
        query: str,
        budget: BudgetInput | None = UNSET,
        filter: MemoryFilter | None = UNSET,
        rerank: bool = False,
        count_access: Annotated[
            bool, strawberry.argument("If false, being shown does not raise its items' later rank.")
        ] = True,
        timezone: Timezone = UNSET,
        profile_chars: ProfileChars = 0,
        known: KnownKeys = UNSET,
    ) -> Context:
        request = await _request(info, scope, query, timezone, filter)
        held = Held(profile_chars, known or ())
        block = await info.context.service.recall.context(
            request, budget_of(budget), held, rerank=rerank, counts=count_access
        )
        return Context.of(block)

    @strawberry.field(description="The system block for this turn of the scope's agent.")
    async def prompt(
        self,
        info: Info,
        scope: ScopeInput,
        query: str,
        session: SessionInput | None = UNSET,
        budget: BudgetInput | None = UNSET,
        timezone: Timezone = UNSET,
        profile_chars: ProfileChars = 0,
        known: KnownKeys = UNSET,
    ) -> Prompt:
        request = await _request(info, scope, query, timezone)
        prompts, held = info.context.service.prompts, Held(profile_chars, known or ())
        return Prompt.of(await prompts.build(request, budget_of(budget), session_of(session), held))

    @strawberry.field(description="The best matches by meaning and by keyword, however weak.")
    async def search(
        self,
        info: Info,
        scope: ScopeInput,
        query: str,
        limit: int = 12,
        reach: Reach = Reach.CASCADE,
        filter: MemoryFilter | None = UNSET,
        rerank: bool = False,
        timezone: Timezone = UNSET,
    ) -> list[Hit]:
        request = await _request(info, scope, query, timezone, filter, reach)
        hits = await info.context.service.retriever.search(request, limit, rerank=rerank)
        return list(map(Hit.of, hits))

    @strawberry.field(description="The scope's lasting statements, with safety limits first.")
    async def profile(self, info: Info, scope: ScopeInput) -> list[ProfileEntry]:
        request = await _request(info, scope, "", None)
        profile = await info.context.service.profiles.reader.profile(request)
        return list(map(ProfileEntry.of, profile.by_class()))

    @strawberry.field(
        description="Lasting statements, as dated lines for a system prompt. It is the same "
        "text throughout a thread."
    )
    async def profile_block(
        self, info: Info, scope: ScopeInput, max_chars: int = PROFILE_CHARS
    ) -> Context:
        check_range(max_chars, 1, MAX_TEXT_CHARS, "maxChars")
        request = await _request(info, scope, "", None)
        return Context.of(await info.context.service.profiles.block(request, max_chars))

    @strawberry.field(
        description="Why a memory is, or is not, in the block for a message. Null if there is none."
    )
    async def explain(
        self,
        info: Info,
        scope: ScopeInput,
        query: str,
        memory_id: strawberry.ID,
        budget: BudgetInput | None = UNSET,
        timezone: Timezone = UNSET,
        profile_chars: ProfileChars = 0,
        known: KnownKeys = UNSET,
    ) -> Explanation | None:
        request = await _request(info, scope, query, timezone)
        explainer, held = info.context.service.explainer, Held(profile_chars, known or ())
        found = await explainer.explain(request, budget_of(budget), memory_id, held)
        return Explanation.of(found) if found else None

    @strawberry.field(description="Null if there is no such memory, or it has expired.")
    async def memory(self, info: Info, id: strawberry.ID) -> Memory | None:
        found = await info.context.find(info.context.memories.memories_by_id, id)
        return Memory.of(found) if found else None

    @strawberry.field(
        description="For `explain`: the ids of the memories with all these words, even superseded "
        "or expired ones. They are of those that the scope sees, and then of its user's others."
    )
    async def memory_ids(
        self, info: Info, scope: ScopeInput, words: str, first: int = 3
    ) -> list[strawberry.ID]:
        found = await info.context.memories.ids_by_words(scope.value(), words, first)
        return list(map(strawberry.ID, found))

    @strawberry.field(description="The links between the scope's statements, the latest first.")
    async def revisions(
        self, info: Info, scope: ScopeInput, reach: Reach = Reach.WITHIN, first: int = 200
    ) -> list[Revision]:
        found = await info.context.memories.revisions_in(scope.value(), reach, first)
        return list(map(Revision.of, found))

    @strawberry.field(description="What `forget` would erase or cut for these memories' ids.")
    async def forget_preview(self, info: Info, ids: list[strawberry.ID]) -> list[ForgetEffect]:
        effects = await info.context.service.editor.preview_forget(ids, info.context.key_scope)
        return [ForgetEffect(memory=Memory.of(each), remaining_text=text) for each, text in effects]

    @strawberry.field(
        description="The runs and triggers that name it, which `forgetEntity` leaves."
    )
    async def entity_remains(self, info: Info, id: strawberry.ID) -> list[Remainder]:
        erasure, key_scope = info.context.service.erasure, info.context.key_scope
        try:
            _, left = await erasure.forget_entity(id, key_scope, dry_run=True)
        except NotFoundError:
            return []
        return [Remainder(kind=each.kind, id=strawberry.ID(each.id)) for each in left]

    @strawberry.field(description="All within the scope, newest first, superseded memories too.")
    async def memories(
        self,
        info: Info,
        scope: ScopeInput,
        filter: MemoryFilter | None = UNSET,
        first: int = 50,
        after: str | None = UNSET,
        reach: Reach = Reach.WITHIN,
    ) -> Connection[Memory]:
        repository, choice = info.context.memories, (scope.value(), reach, filter_of(filter))
        page = await repository.memories(*choice, first, given(after))
        return connection(page, Memory.of, partial(repository.memory_count, *choice))

    @strawberry.field(
        description="The scope's entities by name. Names and aliases match in any case."
    )
    async def entities(
        self,
        info: Info,
        scope: ScopeInput,
        name: str | None = UNSET,
        first: int = 50,
        after: str | None = UNSET,
        name_contains: str | None = UNSET,
        reach: Reach = Reach.WITHIN,
    ) -> Connection[Entity]:
        repository = info.context.memories
        choice = scope.value(), reach, given(name), given(name_contains)
        page = await repository.entities(*choice, first, given(after))
        return connection(page, Entity.of, partial(repository.entity_count, *choice))

    @strawberry.field(description="Those who have memories within this key's scope, by id.")
    async def users(
        self, info: Info, first: int = 50, after: str | None = UNSET
    ) -> Connection[User]:
        repository = info.context.memories
        return connection(
            await repository.users(first, given(after)), User.of, repository.user_count
        )

    @strawberry.field(description="Those that have memories within this key's scope, by id.")
    async def groups(
        self, info: Info, first: int = 50, after: str | None = UNSET
    ) -> Connection[Group]:
        repository = info.context.memories
        page = await repository.groups(first, given(after))
        return connection(page, Group.of, repository.group_count)

    @strawberry.field(
        description="The latest version of each that the scope, or else the key, can see, by name."
    )
    async def documents(
        self,
        info: Info,
        scope: ScopeInput | None = UNSET,
        first: int = 50,
        after: str | None = UNSET,
    ) -> Connection[Memory]:
        repository, asking = info.context.memories, scope.value() if scope else None
        page = await repository.documents(asking, first, given(after))
        return connection(page, Memory.of, partial(repository.document_count, asking))

    @strawberry.field(description="All within the scope, the one with the latest turn first.")
    async def threads(
        self,
        info: Info,
        scope: ScopeInput,
        first: int = 50,
        after: str | None = UNSET,
        reach: Reach = Reach.WITHIN,
    ) -> Connection[ThreadInfo]:
        repository, within = info.context.memories, scope.value()
        page = await repository.threads(within, reach, first, given(after))
        return connection(page, ThreadInfo.of, partial(repository.thread_count, within, reach))

    @strawberry.field(description="The scope's thread, or null if it has no turns.")
    async def thread(self, info: Info, scope: ScopeInput) -> Thread | None:
        with_messages = selects(info.selected_fields, "messages")
        thread = await info.context.memories.thread(scope.value(), with_messages=with_messages)
        return Thread.of(thread) if thread else None

    @strawberry.field(description="The share of a window, 0 to 1, above which Safe Wipe acts.")
    def wipe_threshold(self, info: Info, context_window: int) -> float:
        return info.context.service.safe_wipe.threshold(context_window)


@strawberry.type
class MemoryMutations:
    @strawberry.mutation(
        description="Stores all or none. A known text returns its existing memory."
    )
    async def remember(
        self, info: Info, scope: ScopeInput, memories: list[MemoryInput]
    ) -> list[Memory]:
        writer = info.context.service.writer
        stored = await writer.remember(scope.value(), [each.value() for each in memories])
        return list(map(Memory.of, stored))

    @strawberry.mutation(
        description="Adds all or none to the end of the scope's thread. A turn whose externalId "
        "was forgotten is left out."
    )
    async def record_turns(
        self,
        info: Info,
        scope: ScopeInput,
        turns: list[TurnInput],
        generalize: Annotated[
            bool,
            strawberry.argument(
                "Also keeps what the user says of all their work under the user alone, if the key "
                "may write there, so that their other agents see it."
            ),
        ] = False,
    ) -> list[Memory]:
        within, writer = scope.value(), info.context.service.writer
        generalize &= info.context.key_scope.allows(
            {"userId": within.user_id, "haiId": within.hai_id}
        )
        stored = await writer.record_turns(
            within, [each.value() for each in turns], generalize=generalize
        )
        return list(map(Memory.of, stored))

    @strawberry.mutation(
        description="Stores another store's memories, and counts the new ones. One whose "
        "externalId is stored or was forgotten is left out, unless it is later and has another "
        "text, which then supersedes the stored one."
    )
    async def import_memories(
        self, info: Info, scope: ScopeInput, memories: list[ImportedMemoryInput]
    ) -> int:
        importer, rows = info.context.service.importer, [each.value() for each in memories]
        return await importer.store(scope.value(), rows, info.context.key_scope)

    @strawberry.mutation(
        description="Keeps the id. What is not given stays as it was, and null clears the metadata "
        "or the expiry."
    )
    async def update_memory(
        self,
        info: Info,
        id: strawberry.ID,
        text: str | None = UNSET,
        metadata: JSON | None = UNSET,
        pinned: bool | None = UNSET,
        expires_at: datetime | None = UNSET,
        expected_version: Annotated[
            int | None, strawberry.argument("CONFLICT if the memory has changed since.")
        ] = UNSET,
    ) -> Memory:
        fields = {"text": text, "pinned": pinned, "metadata": metadata, "expires_at": expires_at}
        edit = {
            name: value
            for name, value in fields.items()
            if value is not UNSET and (value is not None or name in ("metadata", "expires_at"))
        }
        editor = info.context.service.editor
        return Memory.of(await editor.update(id, cast(Edit, edit), given(expected_version)))

    @strawberry.mutation(description="Makes a link sure, so the earlier statement is outdated.")
    async def confirm_revision(self, info: Info, id: strawberry.ID) -> bool:
        await info.context.service.reviewer.confirm(id, info.context.key_scope)
        return True

    @strawberry.mutation(description="Removes a wrong link, so the earlier statement holds again.")
    async def remove_revision(self, info: Info, id: strawberry.ID) -> bool:
        await info.context.service.reviewer.remove(id, info.context.key_scope)
        return True

    @strawberry.mutation(
        description="Erases every memory that is about this entity, under any of its names, in "
        "all its user's scopes, and the reminders that name it. It gives the memories, and under "
        "the reply's `extensions.notErased`, what `entityRemains` gives. A dry run erases nothing."
    )
    async def forget_entity(
        self,
        info: Info,
        id: strawberry.ID,
        dry_run: bool = False,
        only: Annotated[
            list[strawberry.ID] | None,
            strawberry.argument("The ids from a dry run. No other memory is erased."),
        ] = UNSET,
    ) -> list[Memory]:
        forget, key_scope = info.context.service.erasure.forget_entity, info.context.key_scope
        memories, left = await forget(id, key_scope, dry_run=dry_run, only=given(only))
        info.context.extensions.setdefault("notErased", []).extend(e._asdict() for e in left)
        return list(map(Memory.of, memories))

    @strawberry.mutation(
        description="Erases these ids, or all within the scope, or given both, those of the ids "
        "that are within it. Erasing a fact also erases the sentences that state it. The count "
        "leaves out derived memories that were erased with their sources."
    )
    async def forget(
        self,
        info: Info,
        ids: list[strawberry.ID] | None = UNSET,
        scope: ScopeInput | None = UNSET,
    ) -> int:
        within = scope.value() if scope else None
        return await info.context.service.erasure.forget(given(ids), within, info.context.key_scope)

    @strawberry.mutation(
        description="Summarises all but the last turns, if the thread is past the threshold. "
        "usedTokens takes the place of the service's estimate."
    )
    async def safe_wipe(
        self,
        info: Info,
        scope: ScopeInput,
        context_window: int,
        used_tokens: int | None = UNSET,
        keep_last: int = KEEP_LAST,
        force: bool = False,
    ) -> Wipe:
        wipe = await info.context.service.safe_wipe.wipe(
            scope.value(),
            context_window,
            used_tokens=given(used_tokens),
            keep_last=keep_last,
            force=force,
            with_messages=selects(info.selected_fields, "messages"),
        )
        return Wipe.of(wipe)

    @strawberry.mutation(description="Creates the agent, or replaces its definition.")
    async def save_agent(self, info: Info, agent: AgentInput) -> Agent:
        return Agent.of(await info.context.service.agents.save(agent.value()))


async def _request(
    info: Info,
    scope: ScopeInput,
    query: str,
    timezone: str | None,
    filter: MemoryFilter | None = None,
    reach: Reach = Reach.CASCADE,
) -> SearchRequest:
    now, key_scope = clock.now(), info.context.key_scope
    zone = await asyncio.to_thread(_zone, timezone) if timezone else None
    return SearchRequest(scope.value(), query, now, filter_of(filter), reach, key_scope, zone)


def _zone(name: str) -> tzinfo:
    """The first use of a town's name loads a gazetteer, which is slow."""
    check_id(name, "timezone")
    try:
        return zone_of(zone_named(name))
    except (InvalidScheduleError, AmbiguousScheduleError) as error:
        raise InvalidInputError(error.reason, "timezone") from None
