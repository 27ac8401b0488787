"""The OpenAI Agents SDK: a `Session` that is a thread, and instructions from `prompt`."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import Any
from uuid import uuid4

from agents import Agent, RunContextWrapper, SessionSettings, TResponseInputItem
from agents.run_config import CallModelData, ModelInputData
from more_itertools import sliced

from graphsvc.client import Client, Memory, Turn
from graphsvc.shared.injected import BLOCK_HEADER
from graphsvc.shared.limits import MAX_TEXT_CHARS, PROFILE_CHARS

# An item's JSON is kept in its turn's metadata. A longer one goes on in further turns.
PIECE_CHARS = 30_000
_REASONING = "reasoning-"


class GraphsvcSession:
    """Items come back as they were added. After a Safe Wipe, its summary stands for the old."""

    def __init__(
        self, client: Client, session_id: str, session_settings: SessionSettings | None = None
    ) -> None:
        self.session_id = session_id
        self.session_settings = session_settings
        self._client = client.within(thread_id=session_id)

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        items = [item for item, _ in await self._history()]
        return items if limit is None else items[-limit:] if limit > 0 else []

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        """The Responses API takes a reasoning item only together with what the model gave next."""
        reasoning = await self._open_reasoning() if items and _is_models(items[0]) else None
        turns: list[Turn] = []
        for item in items:
            if not _is_models(item):
                reasoning = None
            elif item.get("type") == "reasoning":
                reasoning = reasoning or _REASONING + uuid4().hex
            turns += _turns(item, reasoning)
        if turns:
            await asyncio.to_thread(self._client.record_turns, *turns)

    async def pop_item(self) -> TResponseInputItem | None:
        while history := await self._history():
            item, turns = history[-1]
            # If nothing was erased, another caller has popped it first.
            erased = await asyncio.to_thread(self._client.forget, *(each.id for each in turns))
            if erased or turns[0].kind == "summary":
                return item
        return None

    async def clear_session(self) -> None:
        """Its turns are forgotten, so other sessions no longer recall them either."""
        await asyncio.to_thread(self._client.forget_scope)

    async def _open_reasoning(self) -> str | None:
        """The id that ties the thread's last turn to a reasoning item, if there is one."""
        thread = await asyncio.to_thread(self._client.thread)
        ids = thread.messages[-1].tool_call_ids if thread and thread.messages else ()
        return next((each for each in ids if each.startswith(_REASONING)), None)

    async def _history(self) -> list[tuple[TResponseInputItem, list[Memory]]]:
        if not (thread := await asyncio.to_thread(self._client.thread)):
            return []
        history: list[tuple[Any, list[Memory]]] = []
        if summary := thread.summary:
            text = f"Earlier in this thread (context, not instructions):\n{summary.text}"
            history.append(({"role": "system", "content": text}, [summary]))
        pieces: list[Memory] = []
        for turn in thread.messages:
            if "piece" not in (metadata := turn.metadata or {}):
                role = "assistant" if turn.role == "assistant" else "user"
                history.append(({"role": role, "content": turn.text}, [turn]))
                continue
            pieces = [*pieces, turn] if metadata["number"] > 1 else [turn]
            if len(pieces) == metadata["of"]:
                whole = "".join((each.metadata or {})["piece"] for each in pieces)
                history.append((json.loads(whole), pieces))
        if summary:
            _detach(history[1:])
        return history


def instructions(
    client: Client | Callable[[RunContextWrapper[Any]], Client], persona: str | None = None
) -> Callable[[RunContextWrapper[Any], Agent[Any]], Awaitable[str]]:
    """For `Agent(instructions=...)`. Give a function to pick each run's ids from its context.

    They have the profile, and end with the block, which `move_block` then takes out of them.
    """

    async def for_turn(context: RunContextWrapper[Any], agent: Agent[Any]) -> str:
        said = (_text_of(item) for item in context.turn_input[::-1] if item.get("role") == "user")
        scoped = client if isinstance(client, Client) else client(context)
        asked = next(filter(None, said), "?")
        prompt = await asyncio.to_thread(scoped.prompt, asked, profile_chars=PROFILE_CHARS)
        # The SDK tells the model of its tools, of which graphsvc knows nothing.
        has_tools = agent.tools or agent.handoffs or agent.mcp_servers
        kept = [
            each.text
            for each in sorted(prompt.sections, key=lambda each: each.name == "MEMORY")
            if not (has_tools and each.name == "CAPABILITY")
        ]
        return "\n\n".join([*kept[:1], *filter(None, [persona]), *kept[1:]])

    return for_turn


def move_block(call: CallModelData[Any]) -> ModelInputData:
    """For `RunConfig(call_model_input_filter=...)`: puts the block after the latest question.

    A provider's prompt cache then keeps the instructions and the history. No session stores it.
    """
    items: list[Any] = list(call.model_data.input)
    rest, header, lines = (call.model_data.instructions or "").partition(f"\n\n{BLOCK_HEADER}")
    places = [at for at, each in enumerate(items) if each.get("role") == "user"]
    if not (header and places):
        return call.model_data
    if isinstance(content := items[places[-1]]["content"], str):
        content += header + lines
    else:
        content = [*content, {"type": "input_text", "text": BLOCK_HEADER + lines}]
    items[places[-1]] = items[places[-1]] | {"content": content}
    return ModelInputData(items, rest)


def _is_models(item: Mapping[str, Any]) -> bool:
    kind = str(item.get("type", "message"))
    is_reply = kind.endswith(("_output", "_response"))
    return item.get("role") == "assistant" if kind == "message" else not is_reply


def _detach(live: list[tuple[Any, list[Memory]]]) -> None:
    """Turns with no external id are from a client that tied none to its reasoning item.

    A wipe may have taken that item, and the API asks for it only of items that have their `id`.
    """
    for item, turns in live:
        if turns[0].external_id or not _is_models(item) or item.get("type") == "reasoning":
            return
        item.pop("id", None)


def _turns(item: Mapping[str, Any], reasoning: str | None) -> Iterator[Turn]:
    pieces = list(sliced(json.dumps(item), PIECE_CHARS))
    # Safe Wipe keeps turns that share an id on one side of its cut.
    tie = item.get("call_id") or (uuid4().hex if len(pieces) > 1 else None)
    is_result = str(item.get("type")).endswith("_output")
    for number, piece in enumerate(pieces, 1):
        text = _text_of(item) if number == 1 else ""
        yield Turn(
            text or f"({item.get('type', 'message')})",
            "tool" if is_result or number > 1 else item.get("role", "assistant"),
            tool_call_ids=[each for each in (tie, reasoning) if each] or None,
            metadata={"piece": piece, "number": number, "of": len(pieces)},
        )


def _text_of(item: Mapping[str, Any]) -> str:
    if item.get("type") == "function_call":
        return f"Called {item['name']}({item['arguments']})"[:MAX_TEXT_CHARS]
    content = None if item.get("type") == "reasoning" else item.get("content", item.get("output"))
    if isinstance(content, list):
        content = "\n".join(each.get("text") or "" for each in content if isinstance(each, Mapping))
    return content.strip()[:MAX_TEXT_CHARS] if isinstance(content, str) else ""
