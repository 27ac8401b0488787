"""Claude's conversations.json."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import Field

from graphsvc.chatlog.exports.message import Entry, ExportedMessage, branch_to

_WORKING = "thinking", "tool_use", "tool_result"
_NOT_SHOWN = re.compile(
    r"<antThinking>[^<]*</antThinking>|</?antArtifact[^<>]*>"
    r"|(?:```\n)?This block is not supported on your current device yet\.(?:\n```)?"
)


class _Block(Entry):
    type: str = "text"
    text: str = ""


class _Message(Entry):
    uuid: str
    sender: str
    text: str = ""
    content: list[_Block] = Field(default_factory=list)
    created_at: str = ""
    parent_message_uuid: str = ""

    def shown_text(self) -> str:
        """Where there are blocks, `text` has the model's thinking mixed into it."""
        blocks = [each.text for each in self.content if each.type not in _WORKING]
        return _NOT_SHOWN.sub("", "\n\n".join(filter(None, blocks)) if self.content else self.text)


class _Conversation(Entry):
    uuid: str
    name: str = ""
    created_at: str = ""
    current_leaf_message_uuid: str = ""
    chat_messages: list[_Message] = Field(default_factory=list)

    def kept(self) -> list[_Message]:
        """Newer exports name each message's parent, and hold what was edited or retried too."""
        messages = {each.uuid: each for each in self.chat_messages}
        parents = {id: each.parent_message_uuid for id, each in messages.items()}
        if parents.keys().isdisjoint(parents.values()):
            return self.chat_messages
        leaf = self.current_leaf_message_uuid
        if leaf not in messages:
            leaf = max(reversed(self.chat_messages), key=lambda each: each.created_at).uuid
        return [messages[id] for id in branch_to(leaf, parents)]


def is_export(first: Mapping[str, Any]) -> bool:
    return "chat_messages" in first


def read(entries: Sequence[object]) -> Iterator[ExportedMessage]:
    for number, entry in enumerate(entries, 1):
        conversation = _Conversation.at(place := f"conversation {number}", entry)
        for message in conversation.kept():
            yield ExportedMessage(
                place=f"{place}, message {message.uuid}",
                text=message.shown_text(),
                role=message.sender,
                time=message.created_at or conversation.created_at,
                thread=conversation.uuid,
                id=message.uuid,
                metadata={"title": conversation.name},
            )
