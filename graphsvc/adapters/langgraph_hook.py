"""Puts the memory block into a LangGraph agent's prompt, and records its turns."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage
from langgraph.config import get_config

from graphsvc.client import Client, Turn
from graphsvc.limits import MAX_TEXT_CHARS


class MemoryHook(AgentMiddleware):
    """Middleware for `create_agent`. A graph of your own calls `with_block` and `record`.

    `user_id` and `thread_id` in the run's `configurable` are laid over the client's scope.
    """

    def __init__(self, client: Client) -> None:
        self._client = client

    def with_block(self, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
        """The messages for one call of the model. Keep them out of the graph's state."""
        asked = "".join(each.text for each in _last_turn(messages)[:1])[:MAX_TEXT_CHARS]
        if not (asked.strip() and (block := self._scoped().context(asked).text)):
            return list(messages)
        if not isinstance(first := messages[0], SystemMessage):
            return [SystemMessage(block), *messages]
        if isinstance(first.content, str):
            return [
                first.model_copy(update={"content": f"{first.content}\n\n{block}"}),
                *messages[1:],
            ]
        content = [*first.content, {"type": "text", "text": block}]
        return [first.model_copy(update={"content": content}), *messages[1:]]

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
        first, *rest = self.with_block([*filter(None, [request.system_message]), *request.messages])
        if isinstance(first, SystemMessage):
            return request.override(system_message=first, messages=rest)
        return request

    def _scoped(self) -> Client:
        given = get_config().get("configurable", {})
        ids: Any = {n: str(given[n]) for n in ("user_id", "thread_id") if given.get(n) is not None}
        return self._client.within(**ids)


def _last_turn(messages: Sequence[AnyMessage]) -> Sequence[AnyMessage]:
    """From the user's latest message on."""
    places = [place for place, each in enumerate(messages) if isinstance(each, HumanMessage)]
    return messages[places[-1] :] if places else []
