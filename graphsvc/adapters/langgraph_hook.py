"""Puts the profile and the block into a LangGraph agent's prompt, and records its turns."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage
from langgraph.config import get_config

from graphsvc.client import Client, Turn
from graphsvc.shared.limits import MAX_KNOWN_KEYS, MAX_TEXT_CHARS, PROFILE_CHARS


class MemoryHook(AgentMiddleware):
    """Middleware for `create_agent`. A graph of your own calls `with_block` and `record`.

    `user_id` and `thread_id` in the run's `configurable` are laid over the client's scope.
    """

    def __init__(self, client: Client) -> None:
        self._client = client

    def with_block(self, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
        """The messages for one call of the model. Keep them out of the graph's state.

        The profile goes in the system message, and the block after the user's latest message, so
        that a provider's prompt cache keeps all that comes before.
        """
        found, client = list(messages), self._scoped()
        if (at := _latest_human(found)) is None:
            return found
        asked = _last_question(client) if _is_injected(found[at]) else found[at].text
        if asked.strip():
            known = [each.id for each in found[-MAX_KNOWN_KEYS:] if each.id]
            memory = client.context(
                asked[:MAX_TEXT_CHARS], profile_chars=PROFILE_CHARS, known=known
            )
            found[at], profile = _extended(found[at], memory.text), memory.profile
        else:
            profile = client.profile_block().text
        if isinstance(found[0], SystemMessage):
            return [_extended(found[0], profile), *found[1:]]
        return [SystemMessage(profile), *found] if profile else found

    def record(self, state: Mapping[str, Any]) -> None:
        """A node for after the model: stores the last question and its replies, once each."""
        turns = [
            Turn(
                each.text[:MAX_TEXT_CHARS],
                "user" if isinstance(each, HumanMessage) else "assistant",
                external_id=each.id,
            )
            for each in _last_turn(state["messages"])
            if isinstance(each, HumanMessage | AIMessage) and each.text.strip()
            if not _is_injected(each)
        ]
        if turns:
            self._scoped().record_turns(*turns)

    def wrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]
    ) -> ModelResponse:
        return handler(self._informed(request))

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        return await handler(await asyncio.to_thread(self._informed, request))

    def after_agent(self, state: Any, runtime: Any) -> None:
        self.record(state)

    async def aafter_agent(self, state: Any, runtime: Any) -> None:
        await asyncio.to_thread(self.record, state)

    def _informed(self, request: ModelRequest) -> ModelRequest:
        """The question is stored at its first call, since a summariser may drop it before the end.

        By then other middleware has redacted it, which it has not when the agent starts.
        """
        messages = self.with_block([*filter(None, [request.system_message]), *request.messages])
        if _latest_human(request.messages) == len(request.messages) - 1:
            self.record({"messages": request.messages})
        if messages and isinstance(first := messages[0], SystemMessage):
            return request.override(system_message=first, messages=messages[1:])
        return request.override(messages=messages)

    def _scoped(self) -> Client:
        given = get_config().get("configurable", {})
        ids: Any = {n: str(given[n]) for n in ("user_id", "thread_id") if given.get(n) is not None}
        return self._client.within(**ids)


def _is_injected(message: AnyMessage) -> bool:
    """LangChain's middleware marks what it writes in the user's name, such as a summary."""
    return "lc_source" in message.additional_kwargs


def _latest_human(messages: Sequence[AnyMessage]) -> int | None:
    """The place of the user's latest message, or else of what a summariser left of it."""
    places = [at for at, each in enumerate(messages) if isinstance(each, HumanMessage)]
    return max(places, key=lambda at: (not _is_injected(messages[at]), at), default=None)


def _last_turn(messages: Sequence[AnyMessage]) -> Sequence[AnyMessage]:
    """With the messages that the user sent just before their latest."""
    if (start := _latest_human(messages)) is None:
        return []
    while start and isinstance(messages[start - 1], HumanMessage):
        start -= 1
    return messages[start:]


def _last_question(client: Client) -> str:
    turns = thread.messages if (thread := client.thread()) else []
    return next((each.text for each in reversed(turns) if each.role == "user"), "")


def _extended(message: AnyMessage, text: str) -> AnyMessage:
    if not text:
        return message
    if isinstance(message.content, str):
        return message.model_copy(update={"content": f"{message.content}\n\n{text}"})
    content = [*message.content, {"type": "text", "text": text}]
    return message.model_copy(update={"content": content})
