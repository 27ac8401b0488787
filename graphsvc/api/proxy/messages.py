"""The messages of a chat completion request: the turns that they hold, and where memory goes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from graphsvc.language.models.chat import without_thought
from graphsvc.memory.records import NewTurn
from graphsvc.shared.errors import InvalidInputError
from graphsvc.shared.injected import EARLIER_BLOCK
from graphsvc.shared.limits import MAX_BATCH, MAX_TEXT_CHARS

Message = dict[str, Any]

# Open WebUI opens its own prompts so: for a title or tags, and around a question with documents.
_TASK = "### Task:"


def messages_in(body: dict[str, Any]) -> list[Message]:
    messages = body.get("messages")
    if not (isinstance(messages, list) and all(isinstance(each, dict) for each in messages)):
        raise InvalidInputError("must be a list of objects.", "messages")
    return messages


def turns_in(messages: Sequence[Message]) -> list[NewTurn]:
    """The user's and the assistant's words. Tools' calls and results, and images, are left out."""
    spoken = (each for each in messages if each.get("role") in ("user", "assistant"))
    found = [
        NewTurn(text=text, role=each["role"]) for each in spoken if (text := spoken_text(each))
    ]
    return found[-MAX_BATCH:]


def with_last_shared(turns: Sequence[NewTurn]) -> list[NewTurn]:
    """Only the user's latest message, since a reply may repeat their private memories."""
    last = max((at for at, each in enumerate(turns) if each.role == "user"), default=None)
    return [replace(each, shared=at == last) for at, each in enumerate(turns)]


def is_hosts_own(messages: Sequence[Message]) -> bool:
    """Whether the chat app is asking for something of its own, such as a title."""
    text = _text_of(messages[-1]) if messages else ""
    return text.startswith(_TASK) and "</chat_history>" in text and "</context>" not in text


def question_in(messages: Sequence[Message]) -> str:
    return next((spoken_text(e) for e in reversed(messages) if e.get("role") == "user"), "")


def spoken_text(message: Message) -> str:
    text = _text_of(message)
    if message.get("role") == "assistant":
        text = without_thought(text)
    elif text.startswith(_TASK) and "</context>" in text:
        text = re.sub("</?user_query>", "", text.rpartition("</context>")[2])
    text = re.sub(EARLIER_BLOCK, "", text).strip()[:MAX_TEXT_CHARS]
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


def with_memory(messages: Sequence[Message], profile: str, block: str) -> list[Message]:
    """Only the block changes from turn to turn, so it goes where the least comes after it."""
    found = list(messages)
    if block:
        at = max(at for at, each in enumerate(found) if each.get("role") == "user")
        found[at] = _extended(found[at], block)
    if profile and found[0].get("role") in ("system", "developer"):
        found[0] = _extended(found[0], profile)
    elif profile:
        found.insert(0, {"role": "system", "content": profile})
    return found


def _extended(message: Message, text: str) -> Message:
    if isinstance(content := message.get("content"), list):
        return message | {"content": [*content, {"type": "text", "text": text}]}
    return message | {"content": f"{content}\n\n{text}" if content else text}


def _text_of(message: Message) -> str:
    content = message.get("content")
    parts = content if isinstance(content, list) else [{"type": "text", "text": content}]
    texts = (e.get("text") for e in parts if isinstance(e, dict) and e.get("type") == "text")
    return "\n".join(each for each in texts if isinstance(each, str)).strip()
