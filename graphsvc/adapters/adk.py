"""Google ADK's `BaseMemoryService`. An app is an agent, and a session a thread."""

import asyncio
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from google.adk.agents.callback_context import CallbackContext
from google.adk.events import Event
from google.adk.memory import BaseMemoryService
from google.adk.memory.base_memory_service import SearchMemoryResponse
from google.adk.memory.memory_entry import MemoryEntry
from google.adk.models.llm_request import LlmRequest
from google.adk.sessions import Session
from google.genai import types
from more_itertools import constrained_batches

from graphsvc.client import Client, Filter, NewMemory, Turn
from graphsvc.shared.limits import (
    MAX_BATCH_CHARS,
    MAX_KNOWN_KEYS,
    MAX_PAGE,
    MAX_TEXT_CHARS,
    PROFILE_CHARS,
)

Metadata = Mapping[str, object] | None


class GraphsvcMemoryService(BaseMemoryService):
    """A search gives the items of the memory block, so it is empty when nothing is relevant."""

    def __init__(self, client: Client) -> None:
        self._client = client

    async def with_memory(self, callback_context: CallbackContext, llm_request: LlmRequest) -> None:
        """For `before_model_callback`, in place of the tool `preload_memory`.

        The profile goes in the system instruction, and the block after the user's latest message,
        so that a provider's prompt cache keeps all that comes before.
        """
        session, contents = callback_context.session, llm_request.contents
        client = self._of(session.app_name, session.user_id).within(thread_id=session.id)
        places = [at for at, e in enumerate(contents) if e.role == "user" and _text_of(e)]
        if not (places and (asked := _text_of(callback_context.user_content))):
            profile = (await asyncio.to_thread(client.profile_block)).text
        else:
            # The model is given the session's events, unless they have been compacted.
            shown = set(map(_text_of, contents))
            known = [each.id for each in session.events if _text_of(each.content) in shown]
            memory = await asyncio.to_thread(
                client.context, asked, profile_chars=PROFILE_CHARS, known=known[-MAX_KNOWN_KEYS:]
            )
            if memory.text:
                parts = [*(contents[places[-1]].parts or ()), types.Part(text=memory.text)]
                contents[places[-1]] = types.Content(role="user", parts=parts)
            profile = memory.profile
        if profile:
            llm_request.append_instructions([profile])

    async def add_session_to_memory(self, session: Session) -> None:
        await self.add_events_to_memory(
            app_name=session.app_name,
            user_id=session.user_id,
            events=session.events,
            session_id=session.id,
        )

    async def add_events_to_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        events: Sequence[Event],
        session_id: str | None = None,
        custom_metadata: Metadata = None,
    ) -> None:
        client = self._client.within(
            agent_id=app_name, user_id=user_id, thread_id=session_id or None
        )
        await asyncio.to_thread(_record, client, events, dict(custom_metadata or {}))

    async def add_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        memories: Sequence[MemoryEntry],
        custom_metadata: Metadata = None,
    ) -> None:
        notes = [
            NewMemory(
                _text_of(each.content),
                metadata={**(custom_metadata or {}), **each.custom_metadata, "author": each.author},
                occurred_at=datetime.fromisoformat(each.timestamp) if each.timestamp else None,
                external_id=each.id,
            )
            for each in memories
        ]
        await asyncio.to_thread(self._of(app_name, user_id).remember, *notes)

    async def search_memory(
        self, *, app_name: str, user_id: str, query: str
    ) -> SearchMemoryResponse:
        if not query.strip():
            return SearchMemoryResponse()
        block = await asyncio.to_thread(self._of(app_name, user_id).context, query[:MAX_TEXT_CHARS])
        entries = []
        for item in block.joined():
            metadata = dict(item.memory.metadata or {})
            role = "model" if item.memory.role == "assistant" else "user"
            entry = MemoryEntry(
                id=item.memory.id,
                content=types.Content(role=role, parts=[types.Part(text=item.text)]),
                author=metadata.pop("author", None),
                timestamp=item.memory.occurred_at.isoformat(),
                custom_metadata=metadata,
            )
            entries.append(entry)
        return SearchMemoryResponse(memories=entries)

    async def delete_memory(
        self, *, app_name: str, user_id: str, memory_id: str | None = None
    ) -> None:
        if memory_id:
            await asyncio.to_thread(self._of(app_name, user_id).forget, memory_id)

    def _of(self, app_name: str, user_id: str) -> Client:
        return self._client.within(agent_id=app_name, user_id=user_id)


def _record(client: Client, events: Sequence[Event], metadata: dict[str, object]) -> None:
    """What a rewind has undone is left out, and forgotten if it was stored before."""
    live: list[Event] = []
    for event in events:
        if undone := event.actions.rewind_before_invocation_id:
            start = next((n for n, each in enumerate(live) if each.invocation_id == undone), None)
            gone, live = (live[start:], live[:start]) if start is not None else ([], live)
            for id in {undone, *(each.invocation_id for each in gone)}:
                page = client.memories(filter=Filter(metadata={"invocationId": id}), first=MAX_PAGE)
                client.forget(*(each.id for each in page.nodes))
        else:
            live.append(event)
    turns = [
        Turn(
            text,
            "user" if event.author == "user" else "assistant",
            metadata=metadata | {"author": event.author, "invocationId": event.invocation_id},
            occurred_at=datetime.fromtimestamp(event.timestamp, UTC),
            external_id=event.id,
        )
        for event in live
        if not event.partial and (text := _text_of(event.content))
    ]
    for batch in constrained_batches(turns, MAX_BATCH_CHARS, 100, lambda turn: len(turn.text)):
        client.record_turns(*batch)


def _text_of(content: types.Content | None) -> str:
    parts = content.parts or () if content else ()
    return " ".join(p.text for p in parts if p.text and not p.thought).strip()[:MAX_TEXT_CHARS]
