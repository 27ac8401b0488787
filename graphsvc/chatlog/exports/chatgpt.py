"""ChatGPT's conversations.json. Each conversation is a tree, with one branch that was kept."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import AliasChoices, Field

from graphsvc.chatlog.exports.message import Entry, ExportedMessage, branch_to

# The app draws citations, names and widgets from fields between private-use characters.
_WIDGET = re.compile(
    " ?\ue200([^\ue200\ue201]*)\ue201| ?【\\d+(?::\\d+)?†[^【】]*】|[\ue203-\ue206]"
)
_NAME = re.compile(r'(?:entity|product)\ue202\["[^"]*", ?"([^"]+)"|url\ue202([^\ue202]+)')


class _Author(Entry):
    role: str


class _Content(Entry):
    content_type: str = "text"
    parts: list[Any] = Field(default_factory=list)


class _Message(Entry):
    author: _Author
    content: _Content = Field(default_factory=_Content)
    create_time: float = 0
    recipient: str = "all"
    channel: str = "final"
    metadata: dict[str, Any] = Field(default_factory=dict)

    def shown_text(self) -> str:
        """Reasoning, tools' calls and results, and custom instructions have none."""
        if (
            self.author.role not in ("user", "assistant")
            or self.content.content_type not in ("text", "multimodal_text")
            or self.recipient != "all"
            or self.channel == "analysis"
            or self.metadata.get("is_visually_hidden_from_conversation")
        ):
            return ""
        # A part that was spoken has its transcript under `text`.
        parts = (
            each.get("text") if isinstance(each, dict) else each for each in self.content.parts
        )
        return _WIDGET.sub(_words_of, "\n".join(each for each in parts if isinstance(each, str)))


class _Node(Entry):
    parent: str = ""
    message: Any = None


class _Conversation(Entry):
    id: str | None = Field(None, validation_alias=AliasChoices("conversation_id", "id"))
    title: str = ""
    create_time: float = 0
    update_time: float = 0
    current_node: str = ""
    mapping: dict[str, _Node | None] = Field(default_factory=dict)

    def kept(self, place: str, faults: list[ExportedMessage]) -> list[tuple[str, _Message]]:
        """If the file does not say where the kept branch ends, that is at the latest leaf."""
        nodes = {id: node for id, node in self.mapping.items() if node}
        messages = {
            id: _Message.unless_odd(f"{place}, message {id}", node.message, faults)
            for id, node in nodes.items()
            if node.message is not None
        }
        parents = {id: node.parent for id, node in nodes.items()}
        leaf, inner = self.current_node, set(parents.values())
        if leaf not in parents:
            times = {id: each.create_time for id, each in messages.items() if each}
            leaves = [id for id in reversed(parents) if id not in inner]
            leaf = max(leaves, key=lambda id: times.get(id, 0), default="")
        return [(id, each) for id in branch_to(leaf, parents) if (each := messages.get(id))]


def is_export(entry: Mapping[str, Any]) -> bool:
    return isinstance(entry.get("mapping"), dict)


def read(entries: Sequence[object]) -> Iterator[ExportedMessage]:
    faults: list[ExportedMessage] = []
    for number, entry in enumerate(entries, 1):
        place = f"conversation {number}"
        if not (conversation := _Conversation.unless_odd(place, entry, faults)):
            continue
        if not (kept := conversation.kept(place, faults)):
            yield ExportedMessage(place=place, text="")
        time = conversation.create_time or conversation.update_time
        for id, message in kept:
            time = message.create_time or time
            yield ExportedMessage(
                place=f"{place}, message {id}",
                text=message.shown_text(),
                role=message.author.role,
                time=str(time) if time else None,
                thread=conversation.id or kept[0][0],
                id=id,
                metadata={"title": conversation.title},
            )
    yield from faults


def _words_of(widget: re.Match[str]) -> str:
    named = _NAME.match(widget[1] or "")
    return " " * widget[0].startswith(" ") + (named[1] or named[2]) if named else ""
