"""Telegram Desktop's result.json, for one chat or for a whole account."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from pydantic import AliasPath, Field, NaiveDatetime

from graphsvc.chatlog.exports.message import Entry, ExportedMessage
from graphsvc.chatlog.exports.telegram_text import inline_text, rich_text

_CHAT_TYPES = "_chat", "group", "_channel", "saved_messages", "replies", "verification_codes"


class _Message(Entry):
    id: str
    type: str = "message"
    date: NaiveDatetime
    date_unixtime: int | None = Field(None, ge=0, lt=2**33)
    sender: str = Field("", alias="from")
    from_id: str = ""
    forwarded_from: str = ""
    text: Any = ""
    rich_message: Any = None

    def shown_text(self) -> str:
        text = "" if self.type == "service" else inline_text(self.text)
        return text or rich_text(self.rich_message)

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
    messages: list[Any] = Field(default_factory=list)


class _Account(Entry):
    chats: list[object] = Field([], validation_alias=AliasPath("chats", "list"))
    left_chats: list[object] = Field([], validation_alias=AliasPath("left_chats", "list"))


def is_export(entry: Mapping[str, Any]) -> bool:
    if isinstance(chats := entry.get("chats"), dict):
        return "list" in chats
    messages = entry.get("messages")
    return (
        str(entry.get("type")).endswith(_CHAT_TYPES)
        and isinstance(messages, list)
        and (
            not messages
            or any(isinstance(e, dict) and {"id", "type"} <= e.keys() for e in messages)
        )
    )


def read(entries: Sequence[object]) -> Iterator[ExportedMessage]:
    faults: list[ExportedMessage] = []
    for number, entry in enumerate(_chats(entries), 1):
        if chat := _Chat.unless_odd(f"chat {number}", entry, faults):
            yield from _messages(chat, f"chat {number}", faults)
    yield from faults


def _messages(chat: _Chat, place: str, faults: list[ExportedMessage]) -> Iterator[ExportedMessage]:
    for number, given in enumerate(chat.messages, 1):
        if isinstance(given, dict) and given.get("type") == "unsupported":
            yield ExportedMessage(place=place, text="")
        elif each := _Message.unless_odd(f"{place}, row {number}", given, faults):
            is_bot = chat.type == "bot_chat" and each.from_id.removeprefix("user") == chat.id
            # The "I" of a forwarded message is its author, whose name may be null.
            is_forwarded = "forwarded_from" in given
            yield ExportedMessage(
                place=f"{place}, message {each.id}",
                text=each.shown_text(),
                role="assistant" if is_bot else "user",
                speaker=(each.forwarded_from or "Unknown author")
                if is_forwarded
                else each.sender or "Deleted account",
                time=each.time().isoformat(),
                thread=chat.id,
                id=each.id,
                metadata={"title": chat.name, "forwarded_by": each.sender * is_forwarded},
            )


def _chats(entries: Sequence[object]) -> Iterator[object]:
    for entry in entries:
        if isinstance(entry, dict) and "chats" in entry:
            account = _Account.at("the account", entry)
            yield from account.chats + account.left_chats
        else:
            yield entry
