"""Telegram Desktop's result.json, for one chat or for a whole account."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from pydantic import AliasPath, Field, NaiveDatetime

from graphsvc.chatlog.exports.message import Entry, ExportedMessage

_CHAT_TYPES = "_chat", "group", "_channel", "saved_messages", "replies", "verification_codes"


class _Span(Entry):
    type: str = "plain"
    text: str = ""
    href: str = ""

    def __str__(self) -> str:
        if self.type == "strikethrough":
            return f"~{self.text}~"
        if self.type == "pre":
            return f"```\n{self.text}\n```"
        return f"{self.text} ({self.href})" if self.href not in ("", self.text) else self.text


class _Message(Entry):
    id: str
    type: str = "message"
    date: NaiveDatetime
    date_unixtime: int | None = Field(None, ge=0, lt=2**33)
    sender: str = Field("", alias="from")
    from_id: str = ""
    forwarded_from: str = ""
    text: str | list[str | _Span] = ""

    def time(self) -> datetime:
        """`date` is the exporter's local time, and older exports have only that."""
        if self.date_unixtime is None:
            return self.date
        instant = datetime.fromtimestamp(self.date_unixtime, UTC)
        offset = self.date.replace(tzinfo=UTC) - instant
        is_zone = abs(offset) <= timedelta(hours=14) and not offset % timedelta(minutes=15)
        return instant.astimezone(timezone(offset)) if is_zone else instant


class _Chat(Entry):
    id: str
    name: str = ""
    type: str = ""
    messages: list[_Message] = Field(default_factory=list)


class _Account(Entry):
    chats: list[object] = Field([], validation_alias=AliasPath("chats", "list"))
    left_chats: list[object] = Field([], validation_alias=AliasPath("left_chats", "list"))


def is_export(first: Mapping[str, Any]) -> bool:
    if isinstance(chats := first.get("chats"), dict):
        return "list" in chats
    messages = first.get("messages")
    return (
        str(first.get("type")).endswith(_CHAT_TYPES)
        and isinstance(messages, list)
        and all(isinstance(each, dict) and {"date", "type"} <= each.keys() for each in messages[:1])
    )


def read(entries: Sequence[object]) -> Iterator[ExportedMessage]:
    for number, entry in enumerate(_chats(entries), 1):
        chat = _Chat.at(place := f"chat {number}", entry)
        for each in chat.messages:
            is_bot = chat.type == "bot_chat" and each.from_id.removeprefix("user") == chat.id
            yield ExportedMessage(
                place=f"{place}, message {each.id}",
                text="" if each.type == "service" else "".join(map(str, each.text)),
                role="assistant" if is_bot else "user",
                # The "I" of a forwarded message is its author.
                speaker=each.forwarded_from or each.sender or "Deleted account",
                time=each.time().isoformat(),
                thread=chat.id,
                id=each.id,
                metadata={"title": chat.name, "forwarded_by": each.forwarded_from and each.sender},
            )


def _chats(entries: Sequence[object]) -> Iterator[object]:
    for entry in entries:
        if isinstance(entry, dict) and "chats" in entry:
            account = _Account.at("the account", entry)
            yield from account.chats + account.left_chats
        else:
            yield entry
