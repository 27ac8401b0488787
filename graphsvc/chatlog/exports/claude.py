"""Claude's conversations.json."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import Field

from graphsvc.chatlog.exports.message import Entry, ExportedMessage, branch_to
from graphsvc.shared.errors import InvalidInputError

_WORKING = "thinking", "tool_use", "tool_result", "injected_prompt_block"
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
    chat_messages: list[Any] = Field(default_factory=list)

    def kept(self, place: str, faults: list[ExportedMessage]) -> list[_Message]:
        """Newer exports name each message's parent, and hold what was edited or retried too."""
        read, parents = [], {}
        for number, given in enumerate(self.chat_messages, 1):
            if message := _Message.unless_odd(f"{place}, message {number}", given, faults):
                read.append(message)
            if isinstance(given, dict):
                # An odd message still joins its branch.
                parents[str(given.get("uuid"))] = str(given.get("parent_message_uuid") or "")
        if not read or parents.keys().isdisjoint(parents.values()):
            return read
        messages, leaf = {each.uuid: each for each in read}, self.current_leaf_message_uuid
        if leaf not in parents:
            leaf = max(reversed(read), key=lambda each: each.created_at).uuid
        return [messages[id] for id in branch_to(leaf, parents) if id in messages]


def is_export(entry: Mapping[str, Any]) -> bool:
    return "chat_messages" in entry


def check_not_manifest(entry: Mapping[str, Any]) -> None:
    if "export_url" in str(entry.get("data_files")):
        raise InvalidInputError(
            "is Claude's list of download links, and has no chats. Download those named "
            "conversations, and import each zip, or the folder that they are in."
        )


def read(entries: Sequence[object]) -> Iterator[ExportedMessage]:
    faults: list[ExportedMessage] = []
    for number, entry in enumerate(entries, 1):
        place = f"conversation {number}"
        if not (conversation := _Conversation.unless_odd(place, entry, faults)):
            continue
        for message in conversation.kept(place, faults):
            yield ExportedMessage(
                place=f"{place}, message {message.uuid}",
                text=message.shown_text(),
                role=message.sender,
                time=message.created_at or conversation.created_at,
                thread=conversation.uuid,
                id=message.uuid,
                metadata={"title": conversation.name},
            )
    yield from faults
